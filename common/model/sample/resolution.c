#include "model/sample/resolution.h"

#include "base/memory.h"
#include "math/vector.h"
#include "model/order.h"

#include <math.h>
#include <stdlib.h>

enum { DECIMAL_ROWS = 64 };

void resolution_init(struct resolution *resolution, size_t width)
{
    double *cells = memory_new(4 * width, sizeof *cells);
    *resolution =
        (struct resolution){width, 0, cells, cells + width, cells + 2 * width, cells + 3 * width};
    for (size_t k = 0; k < width; k++) {
        resolution->step[k] = INFINITY;
        resolution->decimal[k] = 1;
    }
}

void resolution_free(struct resolution *resolution)
{
    free(resolution->step);
}

static double last_decimal(double value, double place)
{
    for (value = fabs(value); place > 1e-12 * value && place > 1e-70; place /= 10)
        if (fabs(value - place * round(value / place)) <= 1e-14 * value)
            break;
    return place;
}

VECTORISED static double smallest_step(const double *values, size_t stride, size_t count,
                                       double first, double step)
{
    /* Readings that alternate between two modes are never close to the one before. */
#pragma omp simd reduction(min : step)
    for (size_t i = 1; i < count; i++) {
        double value = values[i * stride], least = 1e-14 * fabs(value);
        double near = fabs(value - values[(i - 1) * stride]), far = fabs(value - first);
        near = near > least ? near : INFINITY;
        far = far > least ? far : INFINITY;
        step = near < step ? near : step;
        step = far < step ? far : step;
    }
    return step;
}

void resolution_add(struct resolution *resolution, const double *rows, size_t count)
{
    size_t d = resolution->width;
    if (!resolution->rows) {
        vector_copy(resolution->first, rows, d);
        vector_copy(resolution->last, rows, d);
    }
    for (size_t i = 0; i < count && resolution->rows < DECIMAL_ROWS; i++, resolution->rows++)
        for (size_t k = 0; k < d; k++)
            resolution->decimal[k] = last_decimal(rows[i * d + k], resolution->decimal[k]);
    for (size_t k = 0; k < d; k++) {
        double seam[] = {resolution->last[k], rows[k]}, first = resolution->first[k];
        double step = smallest_step(seam, 1, 2, first, resolution->step[k]);
        resolution->step[k] = count > 1 ? smallest_step(rows + k, d, count, first, step) : step;
        resolution->last[k] = rows[(count - 1) * d + k];
    }
}

void resolution_archive(struct resolution *resolution, struct archive *archive)
{
    archive_size(archive, &resolution->rows, DECIMAL_ROWS);
    archive_numbers(archive, resolution->step, 4 * resolution->width);
    /* last_decimal() would never get down from an infinite place. */
    for (size_t k = 0; k < resolution->width; k++)
        archive->failed |= resolution->decimal[k] > 1;
}

void resolution_copy(struct resolution *to, const struct resolution *from)
{
    to->rows = from->rows;
    vector_copy(to->step, from->step, 4 * from->width);
}

void resolution_reorder(struct resolution *resolution, const size_t *from)
{
    order_rows(resolution->step, 4, resolution->width, from);
}

void resolution_floor(const struct resolution *resolution, const struct sample *sample,
                      double *floor)
{
    for (size_t k = 0; k < resolution->width; k++) {
        double step = resolution->step[k];
        bool switched = sample && fabs(sample->mean[k]) <= 3 * step &&
                        sample_squares(sample, k) <= 0.26 * step * step * sample->weight;
        if (!sample || switched || isinf(step))
            step = fmin(step, resolution->decimal[k]);
        step = fmax(step, 1e-14 * fabs(resolution->last[k]));
        floor[k] = fmax(step * step / 12, 1e-120);
    }
}
