/* What to expect of a unit with few rows or none, such as a sensor that has never been beside a
 * reference. Its line is one more draw from the population of the fleet's lines, so its intervals
 * include how much they differ. None of this is ever published. */
#ifndef COMBINE_NEWCOMER_NEWCOMER_H
#define COMBINE_NEWCOMER_NEWCOMER_H

#include "combine/forecast.h"

/* As forecast_new(), but NULL too if the instance's pooled estimates are the better guide. */
struct forecast *newcomer_forecast(struct estimator *estimator, const struct instance *instance);
/* query.c: as instance_predict(), for a unit that has no instance. If the fleet has no line, it
 * leaves the error as it was. */
bool newcomer_predict(struct estimator *estimator, const double *row, struct prediction *prediction,
                      struct error *error);

/* fleet.c: the population, which an estimator caches. */

struct fleet_lines {
    bool fitted;
    struct forecast *forecast; /* for a unit with no rows; NULL if there is none to learn from */
    double long_record;        /* the rows that a few of the units have at least */
    double inflation;          /* their median */
    double blunting;           /* the factor, at most 1, on the weight of every row */
};

struct fleet_lines *fleet_lines_new(struct estimator *estimator);
/* Sets `forecast`. This is the slow part, and most units never need it. */
void fleet_lines_fit(struct fleet_lines *fleet, struct estimator *estimator);
void fleet_lines_free(struct fleet_lines *fleet);

/* A few rows can fit a line closely by luck, so a unit's noise is drawn toward the fleet's. Each
 * row is `worth` so many independent ones. */
double fleet_noise_for(const struct factor *line, double worth, double typical);
/* How many of its rows are worth an independent one, for the level or else for the slopes. */
double fleet_inflation_of(const struct factor *line);

#endif
