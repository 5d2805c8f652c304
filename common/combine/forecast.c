#include "combine/forecast.h"

#include "base/memory.h"
#include "combine/instance.h"
#include "combine/newcomer/newcomer.h"
#include "math/special.h"
#include "model/linear/linear.h"

#include <math.h>
#include <stdlib.h>

struct estimate *forecast_add(struct forecast *forecast, double share,
                              const struct estimate *estimates)
{
    struct forecast_line *line = &forecast->lines[forecast->count++];
    *line = (struct forecast_line){share, estimates_new(forecast->shape),
                                   student_quantile(TAIL_HIGH, estimates->dof)};
    estimates_copy(line->estimates, estimates, forecast->shape);
    return line->estimates;
}

struct forecast *forecast_new(struct estimator *estimator, const struct instance *instance)
{
    struct forecast *forecast = newcomer_forecast(estimator, instance);
    if (forecast || !instance)
        return forecast;
    instance = instance_current(instance);
    if (!instance_has_line(instance) || instance_unsupplied(instance))
        return NULL;
    forecast = memory_new(1, sizeof *forecast);
    forecast->spec = estimator->spec;
    forecast->shape = model_shape(estimator->spec, 0);
    evidence_copy(forecast->shape, instance->own);
    forecast_add(forecast, 1, instance->pooled);
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    if (!forecast)
        return;
    for (size_t i = 0; i < forecast->count; i++)
        free(forecast->lines[i].estimates);
    evidence_release(forecast->shape);
    free(forecast);
}

void forecast_blend(struct marginals total, struct marginals make, size_t k, double before,
                    double share)
{
    double part = share / (before + share), gap = make.estimate[k] - total.estimate[k];
    total.estimate[k] += part * gap;
    total.sd[k] = sqrt((1 - part) * (total.sd[k] * total.sd[k] + part * gap * gap) +
                       part * make.sd[k] * make.sd[k]);
    total.low[k] = fmin(total.low[k], make.low[k]);
    total.high[k] = fmax(total.high[k], make.high[k]);
}

static struct marginals marginals_of(struct prediction *prediction)
{
    return (struct marginals){prediction->mean, prediction->sd, prediction->low, prediction->high};
}

static void predict_line(const struct forecast *forecast, const struct forecast_line *line,
                         const double *row, struct prediction *prediction)
{
    const struct model_spec *spec = forecast->spec;
    struct belief belief = {forecast->shape, line->estimates};
    prediction->count = 0;
    if (spec->type != &model_regression) {
        spec->type->predict(&(struct model){.spec = spec}, belief, row, prediction);
        return;
    }
    /* The type would look up the quantile for each row, which takes far longer than the rest. */
    double mean, variance;
    linear_predictor(belief, row, &mean, &variance);
    variance += forecast->shape->factors->noise ? *line->estimates[1].mean : spec->noise_variance;
    double half = line->quantile * sqrt(variance);
    prediction_add(prediction, spec->response, mean, variance,
                   (struct interval){mean - half, mean + half});
}

void forecast_predict(const struct forecast *forecast, const double *row,
                      struct prediction *prediction)
{
    predict_line(forecast, forecast->lines, row, prediction);
    prediction->fleet = forecast->fleet;
    double before = forecast->lines->share;
    for (size_t i = 1; i < forecast->count; before += forecast->lines[i++].share) {
        struct prediction other;
        predict_line(forecast, &forecast->lines[i], row, &other);
        forecast_blend(marginals_of(prediction), marginals_of(&other), 0, before,
                       forecast->lines[i].share);
    }
}

/* A reading is no surprise if it is usual for some make. */
void forecast_score(const struct forecast *forecast, const double *row, struct score *score)
{
    const struct model unfed = {.spec = forecast->spec};
    double densities[FORECAST_MAKES];
    *score = (struct score){.fleet = forecast->fleet};
    for (size_t i = 0; i < forecast->count; i++) {
        struct score one = {0};
        unfed.spec->type->score(
            &unfed, (struct belief){forecast->shape, forecast->lines[i].estimates}, row, &one);
        densities[i] = one.log_density + log(forecast->lines[i].share);
        score->tail_probability = fmax(score->tail_probability, one.tail_probability);
    }
    score->log_density = special_normalise(densities, forecast->count);
}
