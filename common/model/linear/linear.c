#include "model/linear/linear.h"

#include "family/normal.h"
#include "math/vector.h"

#include <math.h>

enum { TILE = 128 };

static void add_slopes(struct evidence *evidence, const struct model_spec *spec, const char *name,
                       const struct names *fields)
{
    struct block *block =
        evidence_add_parameter(evidence, spec, name, fields->items, fields->count);
    for (size_t i = 0; i < fields->count; i++)
        block->index[i] = names_find(&spec->fields, fields->items[i]) + spec->intercept;
}

static bool in_a_block(const struct model_spec *spec, const char *field)
{
    for (size_t b = 0; b < spec->block_count; b++)
        if (names_find(&spec->blocks[b].fields, field) < spec->blocks[b].fields.count)
            return true;
    return false;
}

struct factor *linear_shape(const struct model_spec *spec, struct evidence *evidence)
{
    size_t d = spec->fields.count + spec->intercept;
    struct factor *factor = evidence_add_factor(evidence, &family_normal, d);
    evidence->type = spec->type->name;
    evidence->of = spec->response;
    if (spec->intercept) {
        factor->anchor = evidence_memory(evidence, d, sizeof(double));
        evidence_add_parameter(evidence, spec, "intercept", &spec->response, 1);
    }
    for (size_t b = 0; b < spec->block_count; b++)
        add_slopes(evidence, spec, spec->blocks[b].name, &spec->blocks[b].fields);
    char *items[LIMIT_FIELDS];
    struct names rest = {items, 0};
    for (size_t i = 0; i < spec->fields.count && i < LIMIT_FIELDS; i++)
        if (!in_a_block(spec, spec->fields.items[i]))
            items[rest.count++] = spec->fields.items[i];
    if (rest.count)
        add_slopes(evidence, spec, "slopes", &rest);
    return factor;
}

VECTORISED void linear_expand(double *h, const struct window *window, const double *anchor,
                              const double *coefficients, linear_link *link)
{
    size_t p = window->width - 1, d = p + (anchor != NULL);
    double design[MATRIX_SIDE][TILE], values[TILE], curvature[TILE], work[TILE];
    double *precision = NORMAL_PRECISION(h, d);
    vector_clear(h, family_normal.size(d));
    vector_copy(NORMAL_CENTRE(h), coefficients, d);
    for (size_t first = 0; first < window->count; first += TILE) {
        size_t count = window->count - first < TILE ? window->count - first : TILE;
        vector_clear(values, count);
        for (size_t k = 0; k < d; k++) {
            bool constant = anchor && !k;
            const double *column = window_column(window, constant ? 0 : k - (d - p)) + first;
            /* NEON has no masked load, so a branch on `constant` would keep the loop scalar. */
            double gain = constant ? 0 : 1, offset = constant ? -1 : anchor ? anchor[k] : 0;
#pragma omp simd
            for (size_t i = 0; i < count; i++)
                design[k][i] = gain * column[i] - offset;
            vector_add(values, design[k], coefficients[k], count);
        }
        NORMAL_HEIGHT(h) += link(values, curvature, window_column(window, p) + first,
                                 window_weights(window) + first, count);
        for (size_t k = 0; k < d; k++) {
            NORMAL_SHIFT(h, d)[k] += vector_dot(design[k], values, count);
#pragma omp simd
            for (size_t i = 0; i < count; i++)
                work[i] = design[k][i] * curvature[i];
            for (size_t j = 0; j <= k; j++)
                precision[j * d + k] = precision[k * d + j] += vector_dot(work, design[j], count);
        }
    }
}

void linear_follow(struct factor *prior, struct factor *posterior, const struct window *window)
{
    size_t d = prior->dimension;
    double anchor[MATRIX_SIDE] = {0};
    if (!prior->anchor)
        return;
    for (size_t k = 1; k < d; k++) {
        const double *column = window_column(window, k - 1);
        /* Summing the offsets leaves a constant regressor exactly at its anchor. */
        for (size_t i = 0; i < window->count; i++)
            anchor[k] += column[i] - column[0];
        anchor[k] = column[0] + anchor[k] / (double)window->count;
    }
    struct factor *both[] = {prior, posterior};
    for (size_t i = 0; i < 2; i++) {
        normal_move_anchor(both[i]->values, d, both[i]->anchor, anchor);
        vector_copy(both[i]->anchor, anchor, d);
    }
}

struct linear_serial linear_serial(const struct model *model, const struct regression *fit,
                                   struct factor *factor)
{
    size_t p = model->spec->fields.count;
    double weights[MATRIX_SIDE], squares;
    for (size_t k = 0; k <= p; k++)
        weights[k] = k < p ? -fit->slopes[k] : 1;
    struct linear_serial serial;
    serial.level = sample_residual_level(&model->sample, weights, &squares);
    factor->ripples[0] = serial.level.ripple;
    serial.slopes = sample_slope_inflation(&model->sample, weights, &serial.level, squares,
                                           factor->ripples + (factor->dimension - p));
    return serial;
}

void linear_predictor(struct belief belief, const double *row, double *mean, double *variance)
{
    const struct factor *factor = belief.shape->factors;
    size_t d = factor->dimension;
    double design[MATRIX_SIDE];
    for (size_t k = 0; k < d; k++)
        design[k] = !factor->anchor ? row[k] : k ? row[k - 1] - factor->anchor[k] : 1;
    *mean = vector_dot(design, belief.estimates->anchored, d);
    *variance = fmax(matrix_quadratic(belief.estimates->covariance, design, d), 0);
}
