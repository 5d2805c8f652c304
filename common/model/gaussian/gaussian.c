#include "model/gaussian/gaussian.h"

#include "family/normal.h"
#include "family/wishart.h"
#include "math/special.h"
#include "math/vector.h"
#include "model/gaussian/kernel.h"

#include <math.h>

void gaussian_shape(const struct model_spec *spec, struct evidence *evidence, size_t component)
{
    size_t d = spec->fields.count;
    struct factor *mean = evidence_add_factor(evidence, &family_normal, d);
    mean->component = component;
    evidence_add_parameter(evidence, spec, "mean", spec->fields.items, d);
    mean->noise = evidence_add_factor(evidence, &family_wishart, d);
    mean->noise->component = component;
    evidence_add_parameter(evidence, spec, "covariance", spec->fields.items, d);
}

void gaussian_summarise_noise(struct factor *noise, const double *scatter, const double *floor,
                              double count, double lost, const struct series *series,
                              struct inflation inflation)
{
    size_t d = noise->dimension;
    double *h = noise->values, gain = series_gain(series), freshness = series_freshness(series);
    double dof = count * gain - lost * freshness;
    vector_clear(h, family_wishart.size(d));
    noise->inflation = inflation;
    noise->count = dof > 0.05 * freshness ? dof : 0;
    if (noise->count == 0)
        return;
    /* Fewer rows than fields leave the scatter singular: lean on its diagonal. */
    double trust = fmin(dof / freshness / (double)d, 1);
    for (size_t i = 0; i < d * d; i++)
        WISHART_SCATTER(h)[i] = scatter[i] * gain * (i % (d + 1) ? trust : 1);
    matrix_floor(WISHART_SCATTER(h), floor, dof, d);
    WISHART_DOF(h) = dof;
    vector_scale(h, 1 / inflation.long_run, family_wishart.size(d));
}

void gaussian_summarise(const struct model *model, struct factor *pair, struct moments moments,
                        const struct sample *sample)
{
    size_t d = pair->dimension;
    double floor[MATRIX_SIDE], gain = series_gain(&model->sample.series), power = 1 / (double)d;
    struct inflation of_mean = {1, 1}, of_noise = {1, 1};
    model_floor(model, floor);
    vector_clear(pair->values, family_normal.size(d));
    pair->count = moments.count * gain;
    pair->variance_scale = 1;
    for (size_t k = 0; k < d; k++) {
        struct level level = sample_level(sample, k, d);
        struct inflation squares = sample_square_inflation(sample, k, &level);
        /* Without the step there may be less variance than rounding leaves. */
        double kept =
            fmin(fmax(level.kept, floor[k] * moments.count / moments.scatter[k * d + k]), 1);
        /* A stuck reading's error is the same every time, so repeating it adds nothing. */
        if (moments.scatter[k * d + k] <= 1e-6 * floor[k] && pair->count > 1)
            level.inflation = (struct inflation){pair->count, pair->count};
        pair->variance_scale *= pow(kept, -power);
        pair->ripples[k] = level.ripple;
        NORMAL_CENTRE(pair->values)[k] = moments.mean[k];
        NORMAL_PRECISION(pair->values, d)
        [k * d + k] = pair->count / (level.inflation.long_run * kept);
        of_mean.lag_one *= pow(level.inflation.lag_one, power);
        of_mean.long_run *= pow(level.inflation.long_run, power);
        of_noise.lag_one *= pow(squares.lag_one, power);
        of_noise.long_run *= pow(squares.long_run, power);
    }
    pair->inflation = of_mean;
    gaussian_summarise_noise(pair->noise, moments.scatter, floor, moments.count, 1,
                             &model->sample.series, of_noise);
}

void gaussian_start(struct factor *prior, struct factor *posterior, const double *mean,
                    const double *covariance)
{
    size_t d = prior->dimension;
    if (!prior->blocks->settings.prior) {
        vector_copy(NORMAL_CENTRE(prior->values), mean, d);
        for (size_t k = 0; k < d; k++)
            NORMAL_PRECISION(prior->values, d)[k * d + k] = 1e-6 / covariance[k * d + k];
        vector_copy(posterior->values, prior->values, family_normal.size(d));
        vector_scale(NORMAL_PRECISION(posterior->values, d), 1e8, d * d);
    }
    double *h = prior->noise->values;
    if (!prior->noise->blocks->settings.prior) {
        /* The fewest degrees of freedom with which the mean exists. */
        WISHART_DOF(h) = (double)d + 2;
        vector_copy(WISHART_SCATTER(h), covariance, d * d);
    }
    WISHART_DOF(posterior->noise->values) = WISHART_DOF(h);
    for (size_t i = 0; !prior->noise->blocks->settings.prior && i < d * d; i++)
        WISHART_SCATTER(posterior->noise->values)[i] = WISHART_DOF(h) * covariance[i];
}

void gaussian_update(const struct factor *prior, struct factor *posterior, struct moments moments,
                     const double *floor)
{
    size_t d = prior->dimension;
    double seen[FAMILY_SIZE], mean[MATRIX_SIDE], doubt[MATRIX_CELLS];
    /* precision += n E[inverse(covariance)], at the rows' mean */
    vector_clear(seen, 1 + 2 * d);
    vector_copy(NORMAL_CENTRE(seen), moments.mean, d);
    wishart_precision(posterior->noise->values, d, NORMAL_PRECISION(seen, d));
    vector_copy(posterior->values, prior->values, family_normal.size(d));
    family_normal.add(posterior->values, seen, moments.count, d);
    normal_solve(posterior->values, d, mean, doubt);
    vector_clear(posterior->values, 1 + 2 * d);
    vector_copy(NORMAL_CENTRE(posterior->values), mean, d);

    /* scatter += E[sum (y - mean) (y - mean)'] */
    double *scatter = WISHART_SCATTER(seen);
    WISHART_DOF(seen) = moments.count;
    vector_add(mean, moments.mean, -1, d);
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j < d; j++)
            scatter[i * d + j] =
                moments.scatter[i * d + j] + moments.count * (mean[i] * mean[j] + doubt[i * d + j]);
    double *h = posterior->noise->values;
    vector_copy(h, prior->noise->values, family_wishart.size(d));
    family_wishart.add(h, seen, 1, d);
    matrix_floor(WISHART_SCATTER(h), floor, prior->count + moments.count, d);
    posterior->count = posterior->noise->count = prior->count + moments.count;
}

void gaussian_density(double *density, const struct factor *posterior, double log_weight)
{
    size_t d = posterior->dimension;
    const double *h = posterior->noise->values;
    double precision[MATRIX_CELLS], doubt[MATRIX_CELLS], root[MATRIX_CELLS];
    double log_precision = wishart_precision(h, d, precision);
    normal_solve(posterior->values, d, DENSITY_MEAN(density), doubt);
    DENSITY_HEIGHT(density) = log_weight + 0.5 * (log_precision - (double)d * LOG_TWO_PI -
                                                  vector_dot(precision, doubt, d * d));
    matrix_root(root, WISHART_SCATTER(h), d);
    matrix_invert_root(DENSITY_WHITENER(density, d), root, d);
    vector_scale(DENSITY_WHITENER(density, d), sqrt(WISHART_DOF(h)), d * d);
}
