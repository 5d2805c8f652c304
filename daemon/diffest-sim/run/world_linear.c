/* `regression` and `logistic`. The coefficients come first; a regression's noise is last. */
#include "world.h"

#include "base/memory.h"
#include "central.h"
#include "math/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NEWTON_STEPS = 6, MOST_GRADIENT_STEPS = 2000 };
/* Of a coefficient's prior, centred on 0. The first keeps a logistic fit finite when the classes
 * are separable; the second makes a coefficient that no reading shows come out as 0. */
static const double LOGISTIC_PRECISION = 1e-2, REGRESSION_PRECISION = 1e-9;
static const double GRADIENT_TOLERANCE = 1e-18;

static void add_coefficients(struct layout *layout, const char *name, const struct names *fields,
                             bool *placed)
{
    const struct names *all = &layout->spec->fields;
    size_t first = layout->coefficients;
    for (size_t i = 0; i < fields->count; i++)
        for (size_t column = 0; column < all->count; column++)
            if (!placed[column] && strcmp(all->items[column], fields->items[i]) == 0) {
                placed[column] = true;
                layout->columns[layout->coefficients++] = column;
            }
    if (layout->coefficients > first)
        layout_add(layout, name, 0, DOMAIN_REAL, layout->coefficients - first);
}

static void describe_logistic(struct layout *layout)
{
    const struct model_spec *spec = layout->spec;
    bool placed[LIMIT_FIELDS] = {0};
    if (spec->intercept) {
        layout->columns[layout->coefficients++] = spec->fields.count;
        layout_add(layout, "intercept", 0, DOMAIN_REAL, 1);
    }
    for (size_t i = 0; i < spec->block_count; i++)
        add_coefficients(layout, spec->blocks[i].name, &spec->blocks[i].fields, placed);
    add_coefficients(layout, "slopes", &spec->fields, placed);
}

static void describe_regression(struct layout *layout)
{
    describe_logistic(layout);
    struct parameter *noise = layout_add(layout, "noise", 0, DOMAIN_POSITIVE, 1);
    noise->known = layout->spec->noise_variance > 0;
    noise->standard = noise->known ? layout->spec->noise_variance : 1;
}

/* Fills the design row, and returns its product with the coefficients. */
static double predictor(const struct layout *layout, const double *coefficients, const double *row,
                        double *design)
{
    double sum = 0;
    for (size_t i = 0; i < layout->coefficients; i++) {
        design[i] = layout->columns[i] < layout->spec->fields.count ? row[layout->columns[i]] : 1;
        sum += design[i] * coefficients[i];
    }
    return sum;
}

static double draw_predictor(struct sampler *sampler, const double *truth, double *row)
{
    const struct data_settings *data = sampler->data;
    size_t count = sampler->layout->spec->fields.count;
    for (size_t i = 0; i < count; i++) {
        row[i] = data->regressor_mean[i] + data->regressor_sd[i] * sampler_normal(sampler);
        if ((i + count - sampler->node % count) % count >= data->visible)
            row[i] = 0;
    }
    double design[MATRIX_SIDE];
    return predictor(sampler->layout, truth, row, design);
}

static double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

static void draw_regression(struct sampler *sampler, const double *truth, double *row)
{
    const struct layout *layout = sampler->layout;
    double mean = draw_predictor(sampler, truth, row);
    row[layout->row_width - 1] = mean + sqrt(truth[layout->coefficients]) * sampler_normal(sampler);
}

static void draw_logistic(struct sampler *sampler, const double *truth, double *row)
{
    double chance = logistic(draw_predictor(sampler, truth, row));
    row[sampler->layout->row_width - 1] = sampler_uniform(sampler) < chance;
}

/* One Newton step, over all batches at once. Coefficient i of batch b is unknown number
 * slots[b * size + i], which is its place in its owner's vector. */
struct system {
    size_t size, unknowns;
    size_t *slots;
    double precision;
    double *curvature; /* a matrix per batch */
    double *residual, *diagonal, *step, *direction, *product;
};

static void linearise(const struct central *central, size_t b, struct system *system)
{
    const struct layout *layout = central->layout;
    const struct central_batch *batch = &central->batches[b];
    size_t size = system->size;
    bool binary = layout->width == size;
    double *curvature =
        memset(system->curvature + b * size * size, 0, size * size * sizeof(double));
    double design[MATRIX_SIDE];
    for (size_t r = 0; r < batch->count; r++) {
        const double *row = batch->rows + r * layout->row_width;
        double mean = predictor(layout, batch->values, row, design);
        mean = binary ? logistic(mean) : mean;
        double weight = binary ? batch->weights[r] : batch->weights[r] / batch->values[size];
        double bend = binary ? weight * mean * (1 - mean) : weight;
        for (size_t i = 0; i < size; i++) {
            system->residual[system->slots[b * size + i]] +=
                weight * design[i] * (row[layout->row_width - 1] - mean);
            for (size_t j = 0; j < size; j++)
                curvature[i * size + j] += bend * design[i] * design[j];
        }
    }
    for (size_t i = 0; i < size; i++)
        system->diagonal[system->slots[b * size + i]] += curvature[i * size + i];
}

/* product = curvature * direction; returns direction' product. */
static double apply_curvature(struct system *system)
{
    size_t size = system->size;
    for (size_t u = 0; u < system->unknowns; u++)
        system->product[u] = system->precision * system->direction[u];
    for (size_t u = 0; u < system->unknowns; u++)
        for (size_t j = 0; j < size; j++)
            system->product[system->slots[u]] += system->curvature[u * size + j] *
                                                 system->direction[system->slots[u - u % size + j]];
    double sum = 0;
    for (size_t u = 0; u < system->unknowns; u++)
        sum += system->direction[u] * system->product[u];
    return sum;
}

/* Conjugate gradients: a thousand nodes with an offset each make a large but sparse system. */
static void solve(struct system *system)
{
    double last = INFINITY;
    for (int step = 0; step < MOST_GRADIENT_STEPS; step++) {
        double norm = 0;
        for (size_t u = 0; u < system->unknowns; u++)
            norm += system->residual[u] * system->residual[u] / system->diagonal[u];
        if (!(norm > GRADIENT_TOLERANCE))
            return;
        for (size_t u = 0; u < system->unknowns; u++)
            system->direction[u] =
                system->residual[u] / system->diagonal[u] + norm / last * system->direction[u];
        double length = norm / apply_curvature(system);
        for (size_t u = 0; u < system->unknowns; u++) {
            system->step[u] += length * system->direction[u];
            system->residual[u] -= length * system->product[u];
        }
        last = norm;
    }
}

static void fit_coefficients(struct central *central, struct system *system)
{
    size_t size = system->size;
    for (size_t b = 0, u = 0; b < central->count; b++)
        for (size_t i = 0; i < size; i++, u++) {
            double value = system->slots[u] == u ? central->batches[b].values[i] : 0;
            system->residual[u] = -system->precision * value;
            system->diagonal[u] = system->precision;
            system->step[u] = system->direction[u] = 0;
        }
    for (size_t b = 0; b < central->count; b++)
        linearise(central, b, system);
    solve(system);
    for (size_t b = 0; b < central->count; b++)
        for (size_t i = 0; i < size; i++)
            central->batches[b].values[i] += system->step[system->slots[b * size + i]];
}

static void fit_noise(struct central *central)
{
    const struct layout *layout = central->layout;
    size_t noise = layout->count - 1;
    double(*sums)[2] = memory_new(central->count, sizeof *sums), design[MATRIX_SIDE];
    for (size_t b = 0; b < central->count; b++) {
        const struct central_batch *batch = &central->batches[b];
        for (size_t r = 0; r < batch->count; r++) {
            const double *row = batch->rows + r * layout->row_width;
            double miss =
                row[layout->row_width - 1] - predictor(layout, batch->values, row, design);
            sums[batch->owners[noise]][0] += batch->weights[r] * miss * miss;
            sums[batch->owners[noise]][1] += batch->weights[r];
        }
    }
    central_divide(central, noise, *sums, (double)layout->coefficients + 1);
    free(sums);
}

static void fit(struct central *central)
{
    const struct layout *layout = central->layout;
    size_t size = layout->coefficients, unknowns = central->count * size;
    bool binary = layout->width == size;
    double *storage = memory_new(unknowns, (size + 5) * sizeof *storage);
    struct system system = {.size = size,
                            .unknowns = unknowns,
                            .slots = memory_new(unknowns, sizeof(size_t)),
                            .precision = binary ? LOGISTIC_PRECISION : REGRESSION_PRECISION,
                            .residual = storage,
                            .diagonal = storage + unknowns,
                            .step = storage + 2 * unknowns,
                            .direction = storage + 3 * unknowns,
                            .product = storage + 4 * unknowns,
                            .curvature = storage + 5 * unknowns};
    for (size_t b = 0; b < central->count; b++)
        for (size_t p = 0, i = 0; i < size; i++) {
            p += i == layout->parameters[p].offset + layout->parameters[p].size;
            system.slots[b * size + i] = central->batches[b].owners[p] * size + i;
        }
    for (int step = 0; step < NEWTON_STEPS; step++) {
        fit_coefficients(central, &system);
        if (!binary && !layout->parameters[layout->count - 1].known)
            fit_noise(central);
    }
    free(system.slots);
    free(storage);
}

const struct world world_regression = {"regression", describe_regression, draw_regression, fit};
const struct world world_logistic = {"logistic", describe_logistic, draw_logistic, fit};
