#include "model/sample/sample.h"

#include "base/memory.h"
#include "math/vector.h"
#include "model/order.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { TILE = 128 };

static size_t root_size(const struct sample *sample)
{
    return sample->detail == DETAIL_APART ? sample->width : sample->width * sample->width;
}

static size_t product_count(const struct sample *sample)
{
    size_t d = sample->width;
    return sample->detail == DETAIL_JOINT ? d * (d + 1) / 2 : d;
}

size_t sample_product_at(const struct sample *sample, size_t i, size_t j)
{
    if (sample->detail != DETAIL_JOINT)
        return i;
    return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

static size_t cell_count(const struct sample *sample)
{
    return 3 * sample->width + root_size(sample) + product_count(sample);
}

void sample_init(struct sample *sample, size_t width, enum detail detail)
{
    *sample = (struct sample){.width = width, .detail = detail};
    sample->mean = memory_new(cell_count(sample), sizeof(double));
    sample->last = sample->mean + width;
    sample->origin = sample->last + width;
    sample->root = sample->origin + width;
    sample->changes = sample->root + root_size(sample);
    series_init(&sample->series, width + product_count(sample));
}

void sample_free(struct sample *sample)
{
    free(sample->mean);
    series_free(&sample->series);
}

void sample_copy(struct sample *to, const struct sample *from)
{
    to->weight = from->weight;
    vector_copy(to->mean, from->mean, cell_count(from));
    series_copy(&to->series, &from->series);
}

/* Folds rows, given as columns `stride` apart, into a root by Householder reflections. */
VECTOR_INLINE void absorb(double *root, size_t d, double *columns, size_t stride, size_t count)
{
    for (size_t k = 0; k < d; k++) {
        double *column = columns + k * stride, *row = root + k * d;
        double added = vector_dot(column, column, count);
        if (added < 1e-280)
            continue;
        double length = sqrt(row[k] * row[k] + added), head = -added / (row[k] + length);
        double scale = 2 / (head * head + added);
        row[k] = length;
        for (size_t j = k + 1; j < d; j++) {
            double *other = columns + j * stride;
            double part = scale * (head * row[j] + vector_dot(column, other, count));
            row[j] -= part * head;
            vector_add(other, column, -part, count);
        }
    }
}

VECTOR_INLINE void add_products(const struct sample *sample, double *sums, double (*columns)[TILE],
                                size_t count)
{
    for (size_t i = 0; i < sample->width; i++)
        for (size_t j = sample->detail == DETAIL_JOINT ? 0 : i; j <= i; j++)
            *sums++ += vector_dot(columns[i], columns[j], count);
}

VECTOR_INLINE void subtract(double *out, const double *column, double value, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = column[i] - value;
}

VECTOR_INLINE void add_sized(struct sample *sample, double (*tile)[TILE], size_t count,
                             double *sums)
{
    size_t d = sample->width;
    double work[MATRIX_SIDE][TILE], rows = (double)count, total = sample->weight + rows;
    for (size_t k = 0; k < d; k++) {
        work[k][0] = tile[k][0] - sample->last[k];
#pragma omp simd
        for (size_t i = 1; i < count; i++)
            work[k][i] = tile[k][i] - tile[k][i - 1];
        sample->last[k] = tile[k][count - 1];
    }
    add_products(sample, sample->changes, work, count);
    for (size_t k = 0; k < d; k++) {
        subtract(work[k], tile[k], sample->origin[k], count);
        sums[k] += vector_sum(work[k], count);
    }
    add_products(sample, sums + d, work, count);
    /* About this point the tile's scatter is its own plus that between the two means. */
    double toward = 1 - sqrt(sample->weight / total);
    for (size_t k = 0; k < d; k++) {
        subtract(work[k], tile[k], sample->mean[k], count);
        double gap = vector_sum(work[k], count) / rows;
        subtract(work[k], work[k], toward * gap, count);
        sample->mean[k] += gap * (rows / total);
        if (sample->detail == DETAIL_APART)
            absorb(sample->root + k, 1, work[k], TILE, count);
    }
    if (sample->detail != DETAIL_APART)
        absorb(sample->root, d, work[0], TILE, count);
    sample->weight = total;
}

/* Rows mostly come one at a time, and so do a young series'. */
VECTORISED static void add_tile(struct sample *sample, double (*tile)[TILE], size_t count,
                                double *sums)
{
    BY_SIZE(count, add_sized(sample, tile, count, sums));
}

static void add(struct sample *sample, const double *rows, size_t count, bool labels)
{
    size_t d = sample->width;
    double tile[MATRIX_SIDE][TILE];
    while (count) {
        bool first = !sample->series.count;
        size_t taken = count;
        double *sums = series_extend(&sample->series, &taken, TILE);
        assert(taken > 0 && sample->width == d);
        for (size_t k = 0; k < d; k++) {
            for (size_t i = 0; labels && i < taken; i++)
                tile[k][i] = rows[i] == (double)k;
            for (size_t i = 0; !labels && i < taken; i++)
                tile[k][i] = rows[i * d + k];
            if (first)
                sample->mean[k] = sample->last[k] = sample->origin[k] = tile[k][0];
        }
        add_tile(sample, tile, taken, sums);
        rows += taken * (labels ? 1 : d);
        count -= taken;
    }
}

void sample_add(struct sample *sample, const double *rows, size_t count)
{
    add(sample, rows, count, false);
}

void sample_add_labels(struct sample *sample, const double *labels, size_t count)
{
    add(sample, labels, count, true);
}

void sample_fade(struct sample *sample, double factor)
{
    sample->weight *= factor;
    vector_scale(sample->root, sqrt(factor), root_size(sample));
    vector_scale(sample->changes, factor, product_count(sample));
    /* What nothing renews would sink to subnormal numbers, which are slow. */
    for (size_t i = 0; i < root_size(sample) + product_count(sample); i++)
        if (fabs(sample->root[i]) < 1e-140)
            sample->root[i] = 0;
    series_fade(&sample->series, factor);
}

void sample_archive(struct sample *sample, struct archive *archive)
{
    archive_numbers(archive, &sample->weight, 1);
    archive_numbers(archive, sample->mean, cell_count(sample));
    series_archive(&sample->series, archive);
    archive->failed |= sample->weight < 0 || (sample->weight > 0) != (sample->series.count > 0);
}

static void reorder_products(const struct sample *sample, double *products, const size_t *from)
{
    double old[MATRIX_CELLS];
    vector_copy(old, products, product_count(sample));
    for (size_t i = 0; i < sample->width; i++)
        for (size_t j = sample->detail == DETAIL_JOINT ? 0 : i; j <= i; j++)
            *products++ = old[sample_product_at(sample, from[i], from[j])];
}

void sample_reorder(struct sample *sample, const size_t *from)
{
    size_t d = sample->width;
    order_rows(sample->mean, 3 + root_size(sample) / d, d, from);
    reorder_products(sample, sample->changes, from);
    for (size_t batch = 0; batch < sample->series.count; batch++) {
        double *sums = series_sums(&sample->series, batch);
        order_rows(sums, 1, d, from);
        reorder_products(sample, sums + d, from);
    }
    if (sample->detail == DETAIL_APART)
        return;
    /* The root's rows still give the scatter, but are no longer a triangle. */
    double rows[MATRIX_CELLS];
    vector_copy(rows, sample->root, d * d);
    vector_clear(sample->root, d * d);
    for (size_t i = 0; i < d; i++)
        absorb(sample->root, d, rows + i * d, 1, 1);
}

double sample_squares(const struct sample *sample, size_t column)
{
    if (sample->detail == DETAIL_APART)
        return sample->root[column] * sample->root[column];
    double sum = 0;
    for (size_t i = 0; i <= column; i++)
        sum += sample->root[i * sample->width + column] * sample->root[i * sample->width + column];
    return sum;
}

void sample_scatter(const struct sample *sample, double *scatter)
{
    size_t d = sample->width;
    vector_clear(scatter, d * d);
    for (size_t k = 0; k < d; k++)
        for (size_t i = k; i < d; i++)
            vector_add(scatter + i * d, sample->root + k * d, sample->root[k * d + i], d);
}

void sample_regress(const struct sample *sample, bool intercept, struct regression *fit)
{
    size_t d = sample->width, p = d - 1;
    double root[MATRIX_CELLS], row[MATRIX_SIDE], count = sqrt(sample->weight);
    vector_copy(root, sample->root, d * d);
    for (size_t k = 0; k < d; k++)
        row[k] = intercept ? 0 : count * sample->mean[k];
    absorb(root, d, row, 1, 1);
    fit->rank = 0;
    for (size_t k = 0; k < p; k++) {
        double noise =
            1e-10 * sqrt(sample_squares(sample, k)) + 1e-14 * count * fabs(sample->mean[k]);
        if (root[k * d + k] > noise) {
            fit->rank++;
            continue;
        }
        /* The row points nowhere, but holds variance of later columns: hand that on. */
        vector_copy(row, root + k * d, d);
        vector_clear(root + k * d, d);
        row[k] = 0;
        absorb(root, d, row, 1, 1);
    }
    for (size_t k = p; k-- > 0;) {
        double rest =
            root[k * d + p] - vector_dot(root + k * d + k + 1, fit->slopes + k + 1, p - k - 1);
        fit->slopes[k] = root[k * d + k] > 0 ? rest / root[k * d + k] : 0;
        for (size_t j = 0; j < p; j++)
            fit->root[j * p + k] = root[k * d + j];
    }
    fit->squares = root[d * d - 1] * root[d * d - 1];
}
