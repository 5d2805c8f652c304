#include "model/gaussian/kernel.h"

#include "base/limits.h"
#include "math/vector.h"

#include <math.h>

/* Rows go through in tiles that stay in the first-level cache, padded to whole vectors. */
enum { TILE = 128, LANES = 8 };
/* The widest take some milliseconds over so many, and the narrowest do not notice the pause. */
enum { PAUSE_ROWS = 4 * TILE };

struct tile {
    _Alignas(64) double rows[LIMIT_FIELDS][TILE];
    double offsets[LIMIT_FIELDS][TILE];
    double shares[LIMIT_COMPONENTS][TILE];
    double weights[TILE], top[TILE], sum[TILE], work[TILE];
};

VECTOR_INLINE void load(struct tile *tile, const struct window *window, size_t first, size_t count,
                        size_t padded)
{
    for (size_t k = 0; k <= window->width; k++) {
        double *to = k < window->width ? tile->rows[k] : tile->weights;
        vector_copy(to, window_column(window, k) + first, count);
        for (size_t i = count; i < padded; i++)
            to[i] = k < window->width ? to[0] : 0;
    }
}

VECTOR_INLINE void centre(struct tile *tile, const double *density, size_t d, size_t padded)
{
    for (size_t k = 0; k < d; k++) {
        double mean = DENSITY_MEAN(density)[k];
#pragma omp simd
        for (size_t i = 0; i < padded; i++)
            tile->offsets[k][i] = tile->rows[k][i] - mean;
    }
}

VECTOR_INLINE void log_densities(struct tile *tile, double *out, const double *density, size_t d,
                                 size_t padded)
{
    centre(tile, density, d, padded);
    for (size_t at = 0; at < padded; at += LANES) {
        double squares[LANES] = {0};
        for (size_t k = 0; k < d; k++) {
            const double *line = DENSITY_WHITENER(density, d) + k * d;
            double white[LANES] = {0};
            for (size_t j = 0; j <= k; j++)
                vector_add(white, tile->offsets[j] + at, line[j], LANES);
#pragma omp simd
            for (size_t i = 0; i < LANES; i++)
                squares[i] += white[i] * white[i];
        }
#pragma omp simd
        for (size_t i = 0; i < LANES; i++)
            out[at + i] = DENSITY_HEIGHT(density) - 0.5 * squares[i];
    }
}

/* Turns log densities into shares of each row, and returns the tile's log likelihood. */
VECTOR_INLINE double share_out(struct tile *tile, size_t components, size_t count, size_t padded)
{
    vector_copy(tile->top, tile->shares[0], padded);
    vector_clear(tile->sum, padded);
    for (size_t c = 1; c < components; c++) {
#pragma omp simd
        for (size_t i = 0; i < padded; i++)
            tile->top[i] = tile->shares[c][i] > tile->top[i] ? tile->shares[c][i] : tile->top[i];
    }
    for (size_t c = 0; c < components; c++) {
#pragma omp simd
        for (size_t i = 0; i < padded; i++) {
            tile->shares[c][i] = vector_exp(tile->shares[c][i] - tile->top[i]);
            tile->sum[i] += tile->shares[c][i];
        }
    }
    /* Each sum is between 1 and 32, so one logarithm serves the tile. Its weights barely differ. */
    double product = 1;
#pragma omp simd reduction(* : product)
    for (size_t i = 0; i < padded; i++) {
        product *= tile->weights[i] > 0 ? tile->sum[i] : 1;
        tile->sum[i] = 1 / (tile->sum[i] > 1 ? tile->sum[i] : 1);
    }
    return vector_dot(tile->weights, tile->top, padded) +
           log(product) * vector_sum(tile->weights, padded) / (double)count;
}

/* Adds the tile's sums about the density's mean. */
VECTOR_INLINE void gather(struct tile *tile, double *shares, const double *density, double *cluster,
                          size_t d, size_t padded)
{
    double count = 0, doubt = 0;
#pragma omp simd reduction(+ : count, doubt)
    for (size_t i = 0; i < padded; i++) {
        double share = shares[i] * tile->sum[i];
        shares[i] = share * tile->weights[i];
        count += shares[i];
        doubt += shares[i] * (1 - share);
    }
    CLUSTER_COUNT(cluster) += count;
    CLUSTER_AMBIGUITY(cluster) += doubt;
    centre(tile, density, d, padded);
    for (size_t k = 0; k < d; k++) {
        double sum = 0, squares = 0, *line = CLUSTER_SCATTER(cluster, d) + k * d;
#pragma omp simd reduction(+ : sum, squares)
        for (size_t i = 0; i < padded; i++) {
            tile->work[i] = shares[i] * tile->offsets[k][i];
            sum += tile->work[i];
            squares += tile->work[i] * tile->offsets[k][i];
        }
        CLUSTER_MEAN(cluster)[k] += sum;
        line[k] += squares;
        for (size_t j = 0; j < k; j++)
            line[j] += vector_dot(tile->work, tile->offsets[j], padded);
    }
}

/* From sums about the density's mean to a mean and the scatter about it. */
static void finish(double *cluster, const double *density, size_t d)
{
    double count = CLUSTER_COUNT(cluster), *mean = CLUSTER_MEAN(cluster);
    double *scatter = CLUSTER_SCATTER(cluster, d);
    vector_scale(mean, count > 0 ? 1 / count : 0, d);
    for (size_t k = 0; k < d; k++) {
        for (size_t j = 0; j <= k; j++)
            scatter[j * d + k] = scatter[k * d + j] -= count * mean[k] * mean[j];
        scatter[k * d + k] = fmax(scatter[k * d + k], 0);
    }
    vector_add(mean, DENSITY_MEAN(density), 1, d);
}

VECTOR_INLINE void label(const struct tile *tile, double *labels, size_t components, size_t count)
{
    vector_clear(labels, count);
    for (size_t c = 1; c < components; c++) {
        double number = (double)c;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            labels[i] = tile->shares[c][i] >= 1 ? number : labels[i];
    }
}

VECTORISED double kernel_assign(const struct window *window, const double *densities,
                                size_t components, struct kernel_output output)
{
    size_t d = window->width, size = cluster_size(d);
    double likelihood = 0;
    struct tile tile;
    if (output.clusters)
        vector_clear(output.clusters, components * size);
    for (size_t first = 0; first < window->count; first += TILE) {
        size_t count = window->count - first < TILE ? window->count - first : TILE;
        size_t padded = (count + LANES - 1) / LANES * LANES;
        if (first % PAUSE_ROWS == 0)
            window_pause(window);
        load(&tile, window, first, count, padded);
        for (size_t c = 0; c < components; c++)
            log_densities(&tile, tile.shares[c], densities + c * size, d, padded);
        likelihood += share_out(&tile, components, count, padded);
        if (output.labels)
            label(&tile, output.labels + first, components, count);
        if (output.heights)
            vector_copy(output.heights + first, tile.top, count);
        for (size_t c = 0; output.clusters && c < components; c++)
            gather(&tile, tile.shares[c], densities + c * size, output.clusters + c * size, d,
                   padded);
    }
    for (size_t c = 0; output.clusters && c < components; c++)
        finish(output.clusters + c * size, densities + c * size, d);
    return likelihood;
}

void kernel_sum(const struct window *window, double *cluster)
{
    double flat[2 + LIMIT_FIELDS * (LIMIT_FIELDS + 1)];
    vector_clear(flat, cluster_size(window->width));
    window_row(window, 0, DENSITY_MEAN(flat));
    kernel_assign(window, flat, 1, (struct kernel_output){.clusters = cluster});
}
