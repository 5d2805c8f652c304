/* Everything that chance decides in one run, so that every rule meets the same world. */
#ifndef SIM_PLAN_H
#define SIM_PLAN_H

#include "scenario.h"

/* Later than any round. */
#define NEVER INT64_MAX

/* An event as it falls on one node, from one round up to another. */
struct episode {
    const struct event *event;
    size_t node;
    int64_t from, to;
    int64_t saved; /* of a restart: when its snapshot was taken; below 0 if there is none */
    double seconds;
};

/* The readings of one node, from one up to another, over which its truth stands still. */
struct stretch {
    size_t node, from, to;
};

struct plan {
    const struct scenario *scenario;
    size_t run;
    uint64_t network_seed, probe_seed;
    struct topology *topology; /* the scenario's own, if it lists the links */
    struct episode *episodes;  /* by node, then by start; a node's outages do not overlap */
    size_t episode_count;
    int64_t last_round; /* of readings and episodes */

    struct stretch *stretches; /* by node, then by start */
    size_t stretch_count, *first_stretch;
    double *truths; /* a vector per stretch */
    size_t *owners; /* per stretch and parameter, the first stretch with the same value */

    double *rows;
    int64_t *forgotten; /* per node and reading, the round in which it is lost; NULL: none is */
    double *central;    /* the central estimate at the last round, a vector per node */
    struct arena arena;
};

struct plan *plan_new(const struct scenario *scenario, size_t run);
void plan_free(struct plan *plan);

const double *plan_row(const struct plan *plan, size_t node, size_t reading);
/* Whether a reading that is due by the round has been taken, and not lost in a restart. */
bool plan_holds(const struct plan *plan, size_t node, size_t reading, int64_t round);
/* The stretch that a node is in after a round, and its truth then. */
size_t plan_stretch(const struct plan *plan, size_t node, int64_t round);
const double *plan_truth(const struct plan *plan, size_t node, int64_t round);

#endif
