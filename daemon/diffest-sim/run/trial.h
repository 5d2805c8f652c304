/* One run of one contender. */
#ifndef SIM_TRIAL_H
#define SIM_TRIAL_H

#include "outcome.h"
#include "plan.h"
#include "view.h"

/* Fills a fresh outcome, and returns each node's last view. */
struct node_estimates *trial_play(const struct plan *plan, size_t job, struct outcome *outcome);

#endif
