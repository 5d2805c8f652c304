/* Plays every run of every contender, on several cores. Each job depends on its seed alone, so the
 * outcomes do not depend on who played which. */
#ifndef SIM_WORKERS_H
#define SIM_WORKERS_H

#include "outcome.h"
#include "plan.h"
#include "view.h"

/* Run 0 in full, for a report. */
struct first_run {
    struct plan *plan;
    struct node_estimates *views[MOST_RULES + 1]; /* per contender, each node's */
};

/* `first_run` may be NULL. Fails if a worker process died. */
bool workers_play(const struct scenario *scenario, size_t processes, struct outcomes *outcomes,
                  struct first_run *first_run, struct error *error);
void first_run_free(struct first_run *first_run);

#endif
