/* How a panel's units stand to each other at one time: a joint Gaussian of their deviations from
 * their daily patterns. A unit is judged against the others only, never against its own last
 * reading, or a drift would be followed. */
#ifndef SIGNAL_RELATION_H
#define SIGNAL_RELATION_H

#include "signal/moments.h"
#include "signal/recent.h"
#include "signal/running.h"

/* All zeros is empty. */
struct relation_model {
    struct running_moments moments;
    double smoothed[LIMIT_PANEL];
    bool wild[LIMIT_PANEL];    /* in the last period */
    double *precision;         /* from the last fit */
    double ridge[LIMIT_PANEL]; /* what that fit added to each variance */
    struct scatter {
        double periods;
        double distance; /* the usual Mahalanobis distance of what is learned, squared, per unit */
        double recent, usual; /* of the sound units' residuals, in their sd */
    } scatter;
};

/* What the others say of each unit in one period. */
struct judgement {
    double expected[LIMIT_PANEL], sd[LIMIT_PANEL];
    double cleaned[LIMIT_PANEL]; /* the reading, tamed if wild, or failing that `expected` */
    double scatter;              /* the factor by which this period's residuals exceed `sd` */
};

void relation_grow(struct relation_model *relation, size_t count);
void relation_free(struct relation_model *relation);
/* Replaces what is known of a unit, given that many periods. A line of zeros takes it out. */
void relation_define(struct relation_model *relation, size_t unit, const struct recent_line *line,
                     double periods);
/* Makes `precision` current. `floors` has each unit's least variance. */
void relation_fit(struct relation_model *relation, const double *floors);
/* `x` has each unit's deviation, or NAN. Only the `sound` units are gone by. */
void relation_judge(struct relation_model *relation, const double *x, const bool *sound,
                    struct judgement *judgement);
/* How much the period just judged can be trusted to teach, up to 1. */
double relation_calm(const struct relation_model *relation);
/* Replaces the deviations of the units that are not `sound` by what the rest say of them. */
void relation_impute(const struct relation_model *relation, double *x, const bool *sound);
/* Returns the weight, up to `calm`, that the period was given. */
double relation_learn(struct relation_model *relation, const double *cleaned, const bool *sound,
                      double calm);
/* The correlation of two units' residuals, which a fault in either brings about. */
double relation_coupling(const struct relation_model *relation, size_t one, size_t other);
void relation_archive(struct relation_model *relation, struct archive *archive);

#endif
