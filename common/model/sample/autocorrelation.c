/* A sample's serial correlation: the sums that serial.h judges, for the fit as it now stands. */
#include "model/sample/sample.h"

#include "math/vector.h"

#include <math.h>

/* Standard errors that count as a finding, and more by the logarithm of the columns searched. */
static const double STRICTNESS = 2, SEARCH_STRICTNESS = 0.7;

/* The batch's sum of a column about the mean of all. */
static double centred_sum(const struct sample *sample, size_t batch, size_t i)
{
    return series_sums(&sample->series, batch)[i] -
           series_weight(&sample->series, batch) * (sample->mean[i] - sample->origin[i]);
}

static double centred_product(const struct sample *sample, size_t batch, size_t i, size_t j)
{
    const double *sums = series_sums(&sample->series, batch);
    return sums[sample->width + sample_product_at(sample, i, j)] -
           (sample->mean[i] - sample->origin[i]) * sums[j] -
           (sample->mean[j] - sample->origin[j]) * centred_sum(sample, batch, i);
}

struct level sample_level(const struct sample *sample, size_t column, size_t among)
{
    double residuals[SERIES_BATCHES];
    for (size_t batch = 0; batch < sample->series.count; batch++)
        residuals[batch] = centred_sum(sample, batch, column);
    return serial_level(&sample->series, residuals, sample_squares(sample, column),
                        sample->changes[sample_product_at(sample, column, column)],
                        STRICTNESS + SEARCH_STRICTNESS * log((double)among));
}

struct inflation sample_square_inflation(const struct sample *sample, size_t column,
                                         const struct level *level)
{
    double scores[SERIES_BATCHES], variance = sample_squares(sample, column) / sample->weight;
    for (size_t batch = 0; batch < sample->series.count; batch++) {
        double excess = centred_product(sample, batch, column, column) / variance -
                        series_weight(&sample->series, batch);
        scores[batch] = level->stepped || !(variance > 0) ? 0 : excess * M_SQRT1_2;
    }
    /* Squares are skewed, so chance reaches further. */
    return serial_inflation(&sample->series, scores, 1, level->correlation * level->correlation,
                            level, 2 * STRICTNESS);
}

struct inflation sample_label_inflation(const struct sample *sample)
{
    double lag_one = 0, long_run = 0;
    for (size_t k = 0; k < sample->width; k++) {
        if (sample->mean[k] <= 0)
            continue;
        struct level level = sample_level(sample, k, sample->width);
        lag_one += sample->mean[k] * log(level.inflation.lag_one);
        long_run += sample->mean[k] * log(level.inflation.long_run);
    }
    return (struct inflation){exp(lag_one), exp(long_run)};
}

struct level sample_residual_level(const struct sample *sample, const double *weights,
                                   double *squares)
{
    size_t d = sample->width;
    double residuals[SERIES_BATCHES] = {0}, changes = 0, scale = 0;
    *squares = 0;
    for (size_t i = 0; i < d; i++) {
        double part = vector_dot(sample->root + i * d, weights, d);
        *squares += part * part;
        scale += weights[i] * weights[i] * sample_squares(sample, i);
        for (size_t j = 0; j < d; j++)
            changes += weights[i] * weights[j] * sample->changes[sample_product_at(sample, i, j)];
        for (size_t batch = 0; batch < sample->series.count; batch++)
            residuals[batch] += weights[i] * centred_sum(sample, batch, i);
    }
    /* The residuals of a perfect fit are rounding error. */
    return serial_level(&sample->series, residuals, *squares > 1e-13 * scale ? *squares : 0,
                        fmax(changes, 0), STRICTNESS);
}

/* Of neighbouring rows, averaged over the whitened regressors. */
static double regressor_correlation(const struct sample *sample, const struct regression *fit)
{
    size_t p = sample->width - 1;
    double inverse[MATRIX_CELLS], trace = 0;
    matrix_invert(inverse, fit->root, p);
    for (size_t i = 0; i < p * p; i++)
        trace += inverse[i] * sample->changes[sample_product_at(sample, i / p, i % p)];
    return 1 - trace / (2 * (double)fit->rank);
}

struct inflation sample_slope_inflation(const struct sample *sample, const double *weights,
                                        const struct level *level, double squares,
                                        struct ripple *ripples)
{
    size_t p = sample->width - 1;
    struct regression fit;
    sample_regress(sample, true, &fit);
    if (!fit.rank || level->correlation == 0)
        return (struct inflation){1, 1};
    double scores[SERIES_BATCHES * LIMIT_FIELDS];
    double scale =
        sample->weight / sqrt(squares * level->kept) * sqrt((double)p / (double)fit.rank);
    for (size_t batch = 0; batch < sample->series.count; batch++) {
        double *score = scores + batch * p;
        double offset = level->stepped ? level->offsets[batch > level->cut] : 0;
        for (size_t i = 0; i < p; i++) {
            score[i] = -offset * centred_sum(sample, batch, i);
            for (size_t j = 0; j <= p; j++)
                score[i] += weights[j] * centred_product(sample, batch, i, j);
        }
        matrix_whiten(fit.root, score, p);
        vector_scale(score, scale, p);
    }
    for (size_t i = 0; i < p; i++)
        ripples[i] = ripple_of(&sample->series, scores + i, p);
    double correlation = level->correlation * regressor_correlation(sample, &fit);
    return serial_inflation(&sample->series, scores, p, correlation, level, STRICTNESS);
}
