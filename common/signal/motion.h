/* How a panel's units move from one period to the next: a first-order autoregression of them all.
 * It carries a silent unit on from its own last reading, which the others alone cannot. */
#ifndef SIGNAL_MOTION_H
#define SIGNAL_MOTION_H

#include "signal/moments.h"
#include "signal/recent.h"

/* All zeros is empty. */
struct motion {
    struct running_moments moments; /* element 2i is unit i, and 2i + 1 its value before */
    double *transition, *precision; /* from the last fit; the latter of the shocks */
    double last[LIMIT_PANEL];       /* each unit's reading, or what was made of it */
    double seen;                    /* the share of units that `last` has readings of */
};

/* What the last period and the others say of each unit. */
struct motion_forecast {
    double expected[LIMIT_PANEL], sd[LIMIT_PANEL];
};

void motion_grow(struct motion *motion, size_t count);
void motion_free(struct motion *motion);
/* As relation_define(). */
void motion_define(struct motion *motion, size_t unit, const struct recent_line *line,
                   double periods);
/* `noise` has each unit's variance given the others at the same time. */
void motion_fit(struct motion *motion, const double *noise);
/* Moves on by one period, in which the `sound` units had these deviations, and learns from it. */
void motion_step(struct motion *motion, const double *x, const bool *sound,
                 struct motion_forecast *forecast);
void motion_archive(struct motion *motion, struct archive *archive);

#endif
