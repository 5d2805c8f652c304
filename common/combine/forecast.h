/* What a model with a response expects of one unit. A forecast owns its numbers, so it outlasts
 * changes to the estimator, and it is quick to apply to many rows. */
#ifndef COMBINE_FORECAST_H
#define COMBINE_FORECAST_H

#include "combine/estimator.h"

enum { FORECAST_MAKES = 6 };

/* One line, or one for each make that the unit may be of. */
struct forecast {
    const struct model_spec *spec;
    struct evidence *shape;
    struct fleet_basis fleet;
    size_t count;
    struct forecast_line {
        double share;
        struct estimate *estimates;
        double quantile; /* Student's, for the interval */
    } lines[FORECAST_MAKES];
};

/* `instance` is NULL for a unit that has none. Returns NULL if nothing is known. */
struct forecast *forecast_new(struct estimator *estimator, const struct instance *instance);
void forecast_free(struct forecast *forecast);

/* For a row that has every regressor. */
void forecast_predict(const struct forecast *forecast, const double *row,
                      struct prediction *prediction);
/* For a whole row. */
void forecast_score(const struct forecast *forecast, const double *row, struct score *score);

/* For those who make and report forecasts. */

/* Appends a copy of the estimates, whose degrees of freedom are final. */
struct estimate *forecast_add(struct forecast *forecast, double share,
                              const struct estimate *estimates);
/* Adds element k of one make's numbers to those of the makes before it, whose shares add up to
 * `before`. The interval holds each make's own, since a rare make needs it as much. */
void forecast_blend(struct marginals total, struct marginals make, size_t k, double before,
                    double share);

#endif
