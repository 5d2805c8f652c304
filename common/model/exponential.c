/* Durations between events at a steady rate. */
#include "math/special.h"
#include "math/vector.h"
#include "model/model.h"

#include <math.h>

static const char *check_row(const struct model_spec *spec, const double *row)
{
    (void)spec;
    return row[0] < 0 ? "negative duration" : NULL;
}

static void shape(const struct model_spec *spec, struct evidence *evidence)
{
    evidence->type = spec->type->name;
    evidence->of = "";
    evidence_add_factor(evidence, &family_gamma, 1);
    evidence_add_parameter(evidence, spec, "rate", spec->fields.items, 1);
}

/* The durations' variance over an exponential's, where that is clearly above 1. */
static double dispersion(const struct sample *sample, double kept)
{
    double ratio = kept * sample_squares(sample, 0) / (sample->weight * pow(sample->mean[0], 2));
    return ratio > 1 + 5 / sqrt(sample->weight) ? ratio : 1;
}

static void summarise(const struct model *model, struct evidence *evidence)
{
    const struct sample *sample = &model->sample;
    struct level level = sample_level(sample, 0, 1);
    double excess = dispersion(sample, level.kept), rows = sample->mean[0] > 0 ? sample->weight : 0;
    double sums[] = {rows, rows * sample->mean[0]};
    factor_set_counts(
        evidence->factors, sums, rows, series_gain(&sample->series),
        (struct inflation){excess * level.inflation.lag_one, excess * level.inflation.long_run});
    evidence->factors->ripples[0] = level.ripple;
    evidence->factors->variance_scale = 1 / level.kept;
}

static void iterate(const struct model *model, const struct window *window, struct evidence *prior,
                    struct evidence *posterior, size_t passes)
{
    (void)model, (void)passes;
    double sums[] = {(double)window->count, vector_sum(window_column(window, 0), window->count)};
    factor_update(posterior->factors, prior->factors, sums, sums[0]);
}

/* The next duration times the estimated rate has Fisher's distribution. */
struct next {
    double rate, above, below;
};

static struct next next_duration(const struct model *model, const struct estimate *rate)
{
    return (struct next){rate->mean[0], 2 / dispersion(&model->sample, 1),
                         2 * rate->mean[0] * rate->mean[0] / rate->variance[0]};
}

static bool predict(const struct model *model, struct belief belief, const double *row,
                    struct prediction *prediction)
{
    (void)row;
    if (!belief.estimates->known)
        return false;
    struct next next = next_duration(model, belief.estimates);
    struct interval interval = {fisher_quantile(TAIL_LOW, next.above, next.below) / next.rate,
                                fisher_quantile(TAIL_HIGH, next.above, next.below) / next.rate};
    /* The exact moments are infinite after one or two readings. */
    double below = fmax(next.below, 6), mean = below / (below - 2) / next.rate;
    double variance = 2 * mean * mean * (next.above + below - 2) / (next.above * (below - 4));
    prediction_add(prediction, model->spec->fields.items[0], mean, variance, interval);
    return true;
}

static bool score(const struct model *model, struct belief belief, const double *row,
                  struct score *score)
{
    if (!belief.estimates->known)
        return false;
    struct next next = next_duration(model, belief.estimates);
    double ratio = fmax(row[0] * next.rate, 1e-300);
    double upper = fisher_tail(ratio, next.above, next.below, true);
    score->log_density = fisher_log_density(ratio, next.above, next.below) + log(next.rate);
    score->tail_probability = 2 * fmin(upper, fisher_tail(ratio, next.above, next.below, false));
    return true;
}

const struct model_type model_exponential = {
    .name = "exponential",
    .keys = (const char *const[]){"fields", NULL},
    .single_field = true,
    .detail = DETAIL_APART,
    .screening = SCREEN_EVENTS,
    .check_row = check_row,
    .factors = 1,
    .shape = shape,
    .summarise = summarise,
    .iterate = iterate,
    .predict = predict,
    .score = score,
};
