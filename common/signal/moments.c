#include "signal/moments.h"

#include "base/limits.h"
#include "base/memory.h"
#include "math/vector.h"

#include <stdlib.h>

double *table_widen(double *cells, size_t rows, size_t width, size_t new_rows, size_t new_width,
                    double fill)
{
    double *wider = memory_new(new_rows * new_width, sizeof *wider);
    for (size_t r = 0; r < new_rows; r++)
        for (size_t c = 0; c < new_width; c++)
            wider[r * new_width + c] = r < rows && c < width ? cells[r * width + c] : fill;
    free(cells);
    return wider;
}

void moments_grow(struct running_moments *moments, size_t count)
{
    size_t had = moments->count;
    moments->mean = table_widen(moments->mean, 1, had, 1, count, 0);
    moments->covariance = table_widen(moments->covariance, had, had, count, count, 0);
    moments->count = count;
}

void moments_free(struct running_moments *moments)
{
    free(moments->mean);
    free(moments->covariance);
}

VECTORISED static void add_square(double *covariance, const double *d, double share, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        double *row = covariance + i * n, factor = share * d[i];
#pragma omp simd
        for (size_t j = 0; j < n; j++)
            row[j] = (1 - share) * (row[j] + factor * d[j]);
    }
}

double moments_add(struct running_moments *moments, const double *x, double weight, double keep)
{
    size_t n = moments->count;
    double deviation[2 * LIMIT_PANEL];
    moments->weight = keep * moments->weight + weight;
    double share = weight / moments->weight;
    for (size_t i = 0; i < n; i++) {
        deviation[i] = x[i] - moments->mean[i];
        moments->mean[i] += share * deviation[i];
    }
    add_square(moments->covariance, deviation, share, n);
    return share;
}

void moments_define(struct running_moments *moments, size_t element, double offset,
                    const double *slopes, double variance)
{
    size_t n = moments->count;
    double *row = moments->covariance + element * n;
    vector_clear(row, n);
    for (size_t j = 0; j < n; j++)
        if (slopes[j] != 0)
            vector_add(row, moments->covariance + j * n, slopes[j], n);
    row[element] = vector_dot(row, slopes, n) + variance;
    for (size_t j = 0; j < n; j++)
        moments->covariance[j * n + element] = row[j];
    moments->mean[element] = offset + vector_dot(slopes, moments->mean, n);
}

void moments_archive(struct running_moments *moments, struct archive *archive)
{
    archive_numbers(archive, &moments->weight, 1);
    archive_numbers(archive, moments->mean, moments->count);
    archive_numbers(archive, moments->covariance, moments->count * moments->count);
}
