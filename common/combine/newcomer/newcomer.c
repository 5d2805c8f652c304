#include "combine/newcomer/newcomer.h"

#include "base/memory.h"
#include "combine/instance.h"
#include "combine/newcomer/lines.h"
#include "family/normal.h"
#include "math/special.h"
#include "math/vector.h"

#include <math.h>

/* A unit is new while its rows are worth fewer independent ones than this, and others have so many
 * times more. Until then `pool` cannot tell its group, and hedges on its being in none. */
static const double FEW_ROWS = 10, OUTNUMBERED = 4;
/* Rows that a make would give more seldom than this are not of that make. */
static const double SELDOM = 1e-3;

static bool is_dictated(const struct block *block)
{
    return block->settings.prior || block->settings.share == SHARE_ALWAYS;
}

static size_t count_dictated(const struct factor *line)
{
    size_t count = 0;
    for (size_t b = 0; b < line->block_count; b++)
        count += is_dictated(&line->blocks[b]);
    return count;
}

static const struct fleet_lines *fleet_of(struct estimator *estimator)
{
    if (!estimator->fleet)
        estimator->fleet = fleet_lines_new(estimator);
    return estimator->fleet;
}

/* NULL if it has no line. */
static const struct fleet_lines *fitted_fleet(struct estimator *estimator)
{
    if (!fleet_of(estimator)->fitted)
        fleet_lines_fit(estimator->fleet, estimator);
    return estimator->fleet->forecast ? estimator->fleet : NULL;
}

static struct forecast *forecast_like(const struct forecast *fleet)
{
    struct forecast *forecast = memory_copy(fleet, 1, sizeof *fleet);
    forecast->count = 0;
    forecast->shape->references++;
    return forecast;
}

/* A short record cannot show its own serial correlation, so it is given the fleet's. */
static double worth(const struct fleet_lines *fleet, const struct factor *own)
{
    return 1 / fmax(fleet_inflation_of(own), fleet->inflation);
}

static void read_own(double *h, const struct fleet_lines *fleet, const struct factor *own)
{
    const struct forecast *forecast = fleet->forecast;
    double typical = 0;
    for (size_t i = 0; own->noise && i < forecast->count; i++)
        typical += forecast->lines[i].share * *forecast->lines[i].estimates[1].mean;
    double noise = fleet_noise_for(own, worth(fleet, own), typical);
    factor_rescale(h, own, &noise);
    family_scale(&family_normal, h, fleet->blunting * fleet_inflation_of(own) * worth(fleet, own),
                 own->dimension);
    if (own->anchor)
        normal_move_anchor(h, own->dimension, own->anchor, forecast->shape->factors->anchor);
}

/* Bayes' rule, with the fleet for a prior. NULL if the rows fit none of its makes. */
static struct forecast *adjust(const struct fleet_lines *fleet, const struct factor *own)
{
    const struct forecast *prior = fleet->forecast;
    struct forecast *forecast = forecast_like(prior);
    struct line_update updates[FORECAST_MAKES];
    double h[FAMILY_SIZE], best = -INFINITY, total = 0;
    read_own(h, fleet, own);
    for (size_t i = 0; i < prior->count; i++) {
        const struct estimate *make = prior->lines[i].estimates;
        line_update(&updates[i], h, make->anchored, make->covariance, own->dimension);
        best = updates[i].tail > SELDOM ? fmax(best, updates[i].log_likelihood) : best;
    }
    for (size_t i = 0; i < prior->count; i++) {
        double likelihood = exp(updates[i].log_likelihood - best);
        if (!(updates[i].tail > SELDOM && likelihood > TAIL_LOW))
            continue;
        total += likelihood * prior->lines[i].share;
        struct estimate *line =
            forecast_add(forecast, likelihood * prior->lines[i].share, prior->lines[i].estimates);
        for (size_t k = 0; k < own->dimension; k++)
            line->anchored[k] += updates[i].move[k];
        vector_copy(line->covariance, updates[i].covariance, own->dimension * own->dimension);
        factor_unanchor(forecast->shape->factors, line);
        if (own->noise)
            *line[1].mean = fleet_noise_for(own, worth(fleet, own), *line[1].mean);
    }
    for (size_t i = 0; i < forecast->count; i++)
        forecast->lines[i].share /= total;
    forecast->fleet.makes = forecast->count;
    if (forecast->count)
        return forecast;
    forecast_free(forecast);
    return NULL;
}

static struct forecast *adjust_if_new(struct estimator *estimator, const struct instance *instance)
{
    const struct factor *own = instance->own->factors;
    if (estimator->spec->type != &model_regression || count_dictated(own) ||
        (own->noise && is_dictated(own->noise->blocks)))
        return NULL;
    const struct fleet_lines *fleet = fleet_of(estimator);
    return OUTNUMBERED * own->count <= fleet->long_record &&
                   own->count * worth(fleet, own) < FEW_ROWS && fitted_fleet(estimator)
               ? adjust(fleet, own)
               : NULL;
}

struct forecast *newcomer_forecast(struct estimator *estimator, const struct instance *instance)
{
    if (!estimator->spec->response || estimator->rule->blends || !estimator->living)
        return NULL;
    if (instance) {
        instance = instance_current(instance);
        const struct factor *own = instance->own->factors;
        struct forecast *adjusted =
            instance->model.taken ? adjust_if_new(estimator, instance) : NULL;
        bool supplied = instance->model.taken || count_dictated(own) == own->block_count;
        if (adjusted || (supplied && instance_has_line(instance)))
            return adjusted;
    }
    const struct fleet_lines *fleet = fitted_fleet(estimator);
    struct forecast *forecast = fleet ? forecast_like(fleet->forecast) : NULL;
    for (size_t i = 0; fleet && i < fleet->forecast->count; i++)
        forecast_add(forecast, fleet->forecast->lines[i].share,
                     fleet->forecast->lines[i].estimates);
    return forecast;
}
