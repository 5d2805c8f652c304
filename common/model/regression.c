/* The response is linear in the fields, with normal noise. */
#include "family/normal.h"
#include "family/wishart.h"
#include "math/special.h"
#include "math/vector.h"
#include "model/gaussian/gaussian.h"
#include "model/linear/linear.h"

#include <math.h>

static void shape(const struct model_spec *spec, struct evidence *evidence)
{
    struct factor *coefficients = linear_shape(spec, evidence);
    if (spec->noise_variance > 0)
        return;
    coefficients->noise = evidence_add_factor(evidence, &family_wishart, 1);
    evidence_add_parameter(evidence, spec, "noise", &spec->response, 1);
}

/* About the rows' own mean, the level and the slopes are independent. */
static void summarise(const struct model *model, struct evidence *evidence)
{
    const struct model_spec *spec = model->spec;
    const struct sample *sample = &model->sample;
    struct factor *factor = evidence->factors;
    size_t p = spec->fields.count, d = factor->dimension, first = d - p;
    struct regression fit;
    sample_regress(sample, spec->intercept, &fit);
    struct linear_serial serial = linear_serial(model, &fit, factor);
    double floor[MATRIX_SIDE], scatter[MATRIX_CELLS], *h = factor->values;
    double gain = series_gain(&sample->series);
    model_floor(model, floor);
    double kept = fmin(fmax(serial.level.kept, floor[p] * sample->weight / fit.squares), 1);
    double worth = gain / (factor->noise ? kept : spec->noise_variance);

    /* Through the origin, the regressors' mean makes the slopes partly a level. */
    double squares = 0, offset[MATRIX_SIDE];
    vector_copy(offset, sample->mean, p);
    if (!spec->intercept && fit.rank)
        squares = sample->weight * matrix_whiten(fit.root, offset, p) / (double)fit.rank;
    factor->inflation = serial.slopes;
    factor->inflation.lag_one += squares * (serial.level.inflation.lag_one - serial.slopes.lag_one);
    factor->inflation.long_run +=
        squares * (serial.level.inflation.long_run - serial.slopes.long_run);
    factor->count = sample->weight * gain;
    factor->variance_scale = factor->noise ? 1 / kept : 1;

    vector_clear(h, family_normal.size(d));
    vector_copy(NORMAL_CENTRE(h) + first, fit.slopes, p);
    matrix_from_root(scatter, fit.root, p);
    for (size_t i = 0; i < p; i++)
        vector_add(NORMAL_PRECISION(h, d) + (first + i) * d + first, scatter + i * p,
                   worth / factor->inflation.long_run, p);
    if (spec->intercept) {
        vector_copy(factor->anchor + 1, sample->mean, p);
        NORMAL_CENTRE(h)[0] = sample->mean[p];
        NORMAL_PRECISION(h, d)[0] = sample->weight * worth / serial.level.inflation.long_run;
    }
    double square = pow(fmax(serial.level.correlation, 0), 2);
    double smooth = serial.level.inflation.lag_one > 1
                        ? fmin((1 + square) / (1 - square), serial.level.inflation.lag_one)
                        : 1;
    if (factor->noise)
        gaussian_summarise_noise(factor->noise, &fit.squares, floor + p, sample->weight,
                                 (double)(fit.rank + first), &sample->series,
                                 (struct inflation){smooth, smooth});
}

/* With a noise variance of 1. */
static double residuals(double *values, double *curvature, const double *responses,
                        const double *weights, size_t count)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        double residual = responses[i] - values[i];
        curvature[i] = weights[i];
        values[i] = weights[i] * residual;
        squares += values[i] * residual;
    }
    return -0.5 * squares;
}

static void expand(double *h, const struct window *window, const struct factor *factor)
{
    linear_expand(h, window, factor->anchor, NORMAL_CENTRE(factor->values), residuals);
}

static void start(const struct model *model, const struct window *window, struct evidence *prior,
                  struct evidence *posterior)
{
    struct factor *factor = posterior->factors, *noise = prior->factors->noise;
    if (!noise || noise->blocks->settings.prior)
        return;
    /* The window's own least squares say how large the noise is, if nothing else does. */
    size_t d = factor->dimension;
    double h[FAMILY_SIZE], coefficients[MATRIX_SIDE], floor[MATRIX_SIDE];
    linear_follow(prior->factors, factor, window);
    expand(h, window, factor);
    double dof = (double)window->count - (double)normal_settle(h, d);
    vector_copy(coefficients, NORMAL_CENTRE(h), d);
    linear_expand(h, window, factor->anchor, coefficients, residuals);
    model_floor(model, floor);
    double variance = fmax(-2 * NORMAL_HEIGHT(h) / fmax(dof, 1), floor[window->width - 1]);
    WISHART_DOF(noise->values) = WISHART_DOF(factor->noise->values) = 3;
    WISHART_SCATTER(noise->values)[0] = variance;
    WISHART_SCATTER(factor->noise->values)[0] = 3 * variance;
}

static void iterate(const struct model *model, const struct window *window, struct evidence *prior,
                    struct evidence *posterior, size_t passes)
{
    struct factor *before = prior->factors, *factor = posterior->factors;
    size_t d = factor->dimension;
    double h[FAMILY_SIZE], floor[MATRIX_SIDE], precision, rows = (double)window->count;
    model_floor(model, floor);
    linear_follow(before, factor, window);
    factor->count = before->count + rows;
    for (size_t pass = 0; pass < (factor->noise ? passes : 1); pass++) {
        /* The second expansion is about the solution, so that its squares keep their digits. */
        if (pass < 2)
            expand(h, window, factor);
        if (factor->noise)
            wishart_precision(factor->noise->values, 1, &precision);
        else
            precision = 1 / model->spec->noise_variance;
        vector_copy(factor->values, before->values, family_normal.size(d));
        family_normal.add(factor->values, h, precision, d);
        normal_settle(factor->values, d);
        if (!factor->noise)
            break;
        double squares = -2 * normal_expect(factor->values, h, d), *noise = factor->noise->values;
        WISHART_DOF(noise) = WISHART_DOF(before->noise->values) + rows;
        *WISHART_SCATTER(noise) = fmax(WISHART_SCATTER(before->noise->values)[0] + fmax(squares, 0),
                                       factor->count * floor[window->width - 1]);
        factor->noise->count = factor->count;
    }
}

static bool next_response(const struct model *model, struct belief belief, const double *row,
                          double *mean, double *variance)
{
    const struct estimate *noise = belief.shape->factors->noise ? &belief.estimates[1] : NULL;
    if (!belief.estimates->known || (noise && !noise->known))
        return false;
    linear_predictor(belief, row, mean, variance);
    *variance += noise ? noise->mean[0] : model->spec->noise_variance;
    return true;
}

static bool predict(const struct model *model, struct belief belief, const double *row,
                    struct prediction *prediction)
{
    double mean, variance;
    if (!next_response(model, belief, row, &mean, &variance))
        return false;
    double half = student_quantile(TAIL_HIGH, belief.estimates->dof) * sqrt(variance);
    prediction_add(prediction, model->spec->response, mean, variance,
                   (struct interval){mean - half, mean + half});
    return true;
}

static bool score(const struct model *model, struct belief belief, const double *row,
                  struct score *score)
{
    double mean, variance, dof = belief.estimates->dof;
    if (!next_response(model, belief, row, &mean, &variance))
        return false;
    double distance = pow(row[model->spec->fields.count] - mean, 2) / variance;
    score->log_density = gaussian_log_density(distance, log(variance), 1, dof);
    score->tail_probability = 2 * student_below(-sqrt(distance), dof);
    return true;
}

const struct model_type model_regression = {
    .name = "regression",
    .keys =
        (const char *const[]){"response", "fields", "intercept", "noise_variance", "blocks", NULL},
    .detail = DETAIL_JOINT,
    .screening = SCREEN_RESIDUAL,
    .factors = 2,
    .shape = shape,
    .summarise = summarise,
    .start = start,
    .iterate = iterate,
    .predict = predict,
    .score = score,
};
