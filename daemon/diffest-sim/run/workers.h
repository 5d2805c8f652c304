/* Plays every run of every contender, on several cores. Each job depends on its seed alone, so the
 * outcomes do not depend on who played which. */
#ifndef SIM_WORKERS_H
#define SIM_WORKERS_H

#include "outcome.h"
#include "plan.h"
#include "view.h"

/* Run 0 in full, for a report. */
struct exhibit {
    struct plan *plan;
    struct node_estimates *views[MOST_RULES + 1]; /* per contender, each node's */
};

/* `exhibit` may be NULL. Fails if a worker process died. */
bool workers_play(const struct scenario *scenario, size_t processes, struct outcomes *outcomes,
                  struct exhibit *exhibit, struct error *error);
void exhibit_free(struct exhibit *exhibit);

#endif
