/* Counts of events at a steady rate per unit of exposure. */
#include "math/special.h"
#include "math/vector.h"
#include "model/model.h"

#include <math.h>

static const char *check_row(const struct model_spec *spec, const double *row)
{
    if (row[0] < 0)
        return "negative count";
    if (row[0] != floor(row[0]))
        return "count not whole";
    return spec->exposure && row[1] <= 0 ? "exposure not positive" : NULL;
}

static void shape(const struct model_spec *spec, struct evidence *evidence)
{
    evidence->type = spec->type->name;
    evidence->of = spec->exposure ? spec->exposure : "";
    evidence_add_factor(evidence, &family_gamma, 1);
    evidence_add_parameter(evidence, spec, "rate", spec->fields.items, 1);
}

static double mean_exposure(const struct model *model)
{
    return model->spec->exposure ? model->sample.mean[1] : 1;
}

/* The counts' variance over a Poisson's, where that is clearly above 1. */
static double dispersion(const struct model *model, struct level *level)
{
    const struct sample *sample = &model->sample;
    double mean = sample->mean[0], rows = sample->weight * series_gain(&sample->series), squares;
    double weights[] = {1, mean > 0 ? -mean / mean_exposure(model) : 0};
    *level = sample_residual_level(sample, weights, &squares);
    double ratio = squares * level->kept / (sample->weight * mean) * rows / (rows - 1);
    return rows > 1.5 && ratio > 1 + 2 * sqrt((2 + 1 / mean) / (rows - 1)) ? ratio : 1;
}

static void summarise(const struct model *model, struct evidence *evidence)
{
    const struct sample *sample = &model->sample;
    struct level level;
    double excess = dispersion(model, &level);
    double sums[] = {sample->weight * sample->mean[0], sample->weight * mean_exposure(model)};
    factor_set_counts(
        evidence->factors, sums, sample->weight, series_gain(&sample->series),
        (struct inflation){excess * level.inflation.lag_one, excess * level.inflation.long_run});
    evidence->factors->ripples[0] = level.ripple;
    evidence->factors->variance_scale = 1 / level.kept;
}

static void iterate(const struct model *model, const struct window *window, struct evidence *prior,
                    struct evidence *posterior, size_t passes)
{
    (void)passes;
    double rows = (double)window->count;
    double sums[] = {vector_sum(window_column(window, 0), window->count),
                     model->spec->exposure ? vector_sum(window_column(window, 1), window->count)
                                           : rows};
    factor_update(posterior->factors, prior->factors, sums, rows);
}

/* The next count is negative binomial, with the rate's doubt and the counts' own dispersion. */
static bool next_count(const struct model *model, struct belief belief, const double *row,
                       double *mean, double *variance)
{
    struct level level;
    double exposure = model->spec->exposure && !isnan(row[1]) ? row[1] : 1;
    *mean = belief.estimates->mean[0] * exposure;
    *variance =
        *mean * dispersion(model, &level) + belief.estimates->variance[0] * exposure * exposure;
    return belief.estimates->known && exposure > 0;
}

static bool predict(const struct model *model, struct belief belief, const double *row,
                    struct prediction *prediction)
{
    double mean, variance;
    if (!next_count(model, belief, row, &mean, &variance))
        return false;
    struct interval interval = {count_quantile(TAIL_LOW, mean, variance),
                                count_quantile(TAIL_HIGH, mean, variance)};
    prediction_add(prediction, model->spec->fields.items[0], mean, variance, interval);
    return true;
}

static bool score(const struct model *model, struct belief belief, const double *row,
                  struct score *score)
{
    double mean, variance;
    if (!next_count(model, belief, row, &mean, &variance))
        return false;
    score->log_density = count_log_density(row[0], mean, variance);
    score->tail_probability = fmin(2 * count_tail(row[0], mean, variance, row[0] > mean), 1);
    return true;
}

const struct model_type model_poisson = {
    .name = "poisson",
    .keys = (const char *const[]){"fields", "exposure", NULL},
    .single_field = true,
    .counts = true,
    .detail = DETAIL_JOINT,
    .screening = SCREEN_EVENTS,
    .check_row = check_row,
    .factors = 1,
    .shape = shape,
    .summarise = summarise,
    .iterate = iterate,
    .predict = predict,
    .score = score,
};
