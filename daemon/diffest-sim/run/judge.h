/* Holds what nodes say against the truth. `views` has one view per node, and `scores` one score
 * per kind of parameter. */
#ifndef SIM_JUDGE_H
#define SIM_JUDGE_H

#include "outcome.h"
#include "plan.h"
#include "view.h"

/* Sets the scores: errors, intervals and pull. */
void judge_estimates(const struct plan *plan, int64_t round, const struct node_estimates *views,
                     struct error_sums *scores);
/* Adds what is judged only at the end: clusters, agreement, and the gap to the central estimate. */
void judge_ending(const struct plan *plan, const struct node_estimates *views,
                  struct error_sums *scores);
/* Whether a node counts exactly the readings it should hold, and no source twice. */
bool judge_count(const struct plan *plan, int64_t round, size_t index,
                 const struct node_estimates *view);
/* Asks a node to predict fresh readings, and notes which fell inside the interval. */
void judge_predictions(const struct plan *plan, size_t index, const struct node *node,
                       struct mean *inside);

#endif
