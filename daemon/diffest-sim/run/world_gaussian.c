/* `mixture`, and `normal` as a mixture of one. Parameter 2k is component k's mean and 2k + 1 its
 * covariance; a mixture's weights come last. */
#include "world.h"

#include "base/memory.h"
#include "central.h"
#include "math/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PASSES = 25 };
/* The fit ends when a pass gains less log likelihood than this: a tenth of a standard error. */
static const double LEAST_GAIN = 0.005;

static void describe_normal(struct layout *layout)
{
    layout_add(layout, "mean", 0, DOMAIN_REAL, layout->row_width);
    layout_add(layout, "covariance", 0, DOMAIN_COVARIANCE, layout->row_width);
}

static void describe_mixture(struct layout *layout)
{
    for (size_t k = 1; k <= layout->components; k++) {
        layout_add(layout, "mean", k, DOMAIN_REAL, layout->row_width);
        layout_add(layout, "covariance", k, DOMAIN_COVARIANCE, layout->row_width);
    }
    struct parameter *weights =
        layout_add(layout, "weights", 0, DOMAIN_SIMPLEX, layout->components);
    weights->standard = 1 / (double)layout->components;
    weights->by_component = true;
}

static size_t component_width(const struct layout *layout)
{
    return layout->row_width * (layout->row_width + 1);
}

static size_t weights_offset(const struct layout *layout)
{
    return layout->components * component_width(layout);
}

static void draw(struct sampler *sampler, const double *truth, double *row)
{
    const struct layout *layout = sampler->layout;
    size_t side = layout->row_width, k = 0;
    if (layout->components > 1)
        k = sampler_choice(sampler, truth + weights_offset(layout), layout->components);
    const double *mean = truth + k * component_width(layout);
    double root[MATRIX_CELLS], shocks[LIMIT_FIELDS];
    matrix_root(root, mean + side, side);
    for (size_t i = 0; i < side; i++) {
        shocks[i] = sampler_normal(sampler);
        row[i] = mean[i];
        for (size_t j = 0; j <= i; j++)
            row[i] += root[i * side + j] * shocks[j];
    }
}

/* One batch's share of one component, about the mean that it was assigned with. */
struct true_moments {
    double count, log_scale;
    double *centre, *sum, *scatter, *precision;
};

static void prepare(const struct layout *layout, const struct central_batch *batch, size_t k,
                    struct true_moments *moments)
{
    size_t side = layout->row_width;
    const double *mean = batch->values + k * component_width(layout);
    double root[MATRIX_CELLS];
    matrix_root(root, mean + side, side);
    matrix_invert(moments->precision, root, side);
    moments->log_scale = -matrix_log_determinant(root, side) / 2;
    if (layout->components > 1)
        moments->log_scale += log(batch->values[weights_offset(layout) + k]);
    moments->count = 0;
    memcpy(moments->centre, mean, side * sizeof *mean);
    memset(moments->sum, 0, side * sizeof(double));
    memset(moments->scatter, 0, side * side * sizeof(double));
}

/* The expectation step for one reading. Returns its log density, up to a constant. */
static double assign(const struct layout *layout, const double *row, double weight,
                     struct true_moments *moments)
{
    size_t side = layout->row_width;
    double offsets[LIMIT_COMPONENTS][LIMIT_FIELDS], shares[LIMIT_COMPONENTS];
    double largest = -INFINITY, total = 0;
    for (size_t k = 0; k < layout->components; k++) {
        for (size_t i = 0; i < side; i++)
            offsets[k][i] = row[i] - moments[k].centre[i];
        shares[k] =
            moments[k].log_scale - matrix_quadratic(moments[k].precision, offsets[k], side) / 2;
        largest = shares[k] > largest ? shares[k] : largest;
    }
    for (size_t k = 0; k < layout->components; k++)
        total += shares[k] = shares[k] == largest ? 1 : exp(shares[k] - largest);
    for (size_t k = 0; k < layout->components; k++) {
        double share = weight * shares[k] / total;
        moments[k].count += share;
        for (size_t i = 0; i < side; i++) {
            moments[k].sum[i] += share * offsets[k][i];
            for (size_t j = 0; j < side; j++)
                moments[k].scatter[i * side + j] += share * offsets[k][i] * offsets[k][j];
        }
    }
    return largest + log(total);
}

/* Each owner's mean moves by the precision-weighted average of its batches' offsets. */
static void fit_means(struct central *central, const struct true_moments *all, size_t k,
                      double *sums)
{
    const struct layout *layout = central->layout;
    size_t side = layout->row_width, width = component_width(layout);
    memset(sums, 0, central->count * width * sizeof *sums);
    for (size_t b = 0; b < central->count; b++) {
        const struct true_moments *moments = &all[b * layout->components + k];
        double *shift = sums + central->batches[b].owners[2 * k] * width;
        for (size_t cell = 0; cell < side * side; cell++) {
            shift[cell / side] += moments->precision[cell] * moments->sum[cell % side];
            shift[side + cell] += moments->precision[cell] * moments->count;
        }
    }
    for (size_t b = 0; b < central->count; b++) {
        double *shift = sums + b * width;
        matrix_root(shift + side, shift + side, side);
        matrix_solve(shift + side, shift, side);
        for (size_t i = 0; i < side; i++)
            central->batches[b].values[k * width + i] +=
                sums[central->batches[b].owners[2 * k] * width + i];
    }
}

static void fit_covariances(struct central *central, const struct true_moments *all, size_t k,
                            double *sums)
{
    const struct layout *layout = central->layout;
    size_t side = layout->row_width, width = component_width(layout);
    memset(sums, 0, central->count * width * sizeof *sums);
    for (size_t b = 0; b < central->count; b++) {
        const struct true_moments *moments = &all[b * layout->components + k];
        const double *mean = central->batches[b].values + k * width;
        double *sum = sums + central->batches[b].owners[2 * k + 1] * (side * side + 1);
        sum[side * side] += moments->count;
        for (size_t cell = 0; cell < side * side; cell++) {
            size_t i = cell / side, j = cell % side;
            double down = mean[i] - moments->centre[i], across = mean[j] - moments->centre[j];
            sum[cell] += moments->scatter[cell] - down * moments->sum[j] -
                         moments->sum[i] * across + moments->count * down * across;
        }
    }
    /* Too few readings would give a singular matrix, and the next pass nothing to work with. */
    central_divide(central, 2 * k + 1, sums, (double)side + 1);
}

static void fit_weights(struct central *central, const struct true_moments *all)
{
    size_t count = central->layout->components, parameter = 2 * count;
    double *sums = memory_new(central->count, (count + 1) * sizeof *sums);
    for (size_t b = 0; b < central->count; b++)
        for (size_t k = 0; k < count; k++) {
            double *sum = sums + central->batches[b].owners[parameter] * (count + 1);
            sum[k] += all[b * count + k].count;
            sum[count] += all[b * count + k].count;
        }
    central_divide(central, parameter, sums, 0);
    free(sums);
}

static double assign_all(const struct central *central, struct true_moments *all)
{
    const struct layout *layout = central->layout;
    double likelihood = 0;
    for (size_t b = 0; b < central->count; b++) {
        const struct central_batch *batch = &central->batches[b];
        struct true_moments *moments = all + b * layout->components;
        for (size_t k = 0; k < layout->components; k++)
            prepare(layout, batch, k, &moments[k]);
        for (size_t r = 0; r < batch->count; r++)
            likelihood += batch->weights[r] * assign(layout, batch->rows + r * layout->row_width,
                                                     batch->weights[r], moments);
    }
    return likelihood;
}

/* Expectation-maximisation, started at the truth. */
static void fit(struct central *central)
{
    const struct layout *layout = central->layout;
    size_t side = layout->row_width, width = component_width(layout);
    size_t count = central->count * layout->components;
    struct true_moments *all = memory_new(count, sizeof *all);
    double *storage = memory_new(count, 2 * width * sizeof *storage);
    double *sums = memory_new(central->count, width * sizeof *sums);
    for (size_t i = 0; i < count; i++) {
        double *own = storage + 2 * width * i;
        all[i] = (struct true_moments){.centre = own,
                                       .precision = own + side,
                                       .sum = own + width,
                                       .scatter = own + width + side};
    }
    double last = -INFINITY;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        double likelihood = assign_all(central, all);
        for (size_t k = 0; k < layout->components; k++) {
            fit_means(central, all, k, sums);
            fit_covariances(central, all, k, sums);
        }
        if (layout->components > 1)
            fit_weights(central, all);
        if (likelihood - last < LEAST_GAIN)
            break;
        last = likelihood;
    }
    free(sums);
    free(storage);
    free(all);
}

const struct world world_normal = {"normal", describe_normal, draw, fit};
const struct world world_mixture = {"mixture", describe_mixture, draw, fit};
