#include "model/mixture/fit.h"

#include "base/memory.h"
#include "math/matrix.h"
#include "math/special.h"
#include "math/vector.h"

#include <math.h>
#include <stdlib.h>

/* A trace is never so much of all the rows as to show in the weights. */
static const double TRACE_SHARE = 0.002;

void mixture_fit_init(struct mixture_fit *fit, size_t width, size_t most)
{
    *fit = (struct mixture_fit){.width = width, .most = most};
    fit->total = memory_new(2 * most * cluster_size(width), sizeof(double));
    fit->retired = fit->total + most * cluster_size(width);
}

void mixture_fit_free(struct mixture_fit *fit)
{
    free(fit->total);
}

void mixture_fit_copy(struct mixture_fit *to, const struct mixture_fit *from)
{
    to->count = from->count;
    to->resting = from->resting;
    vector_copy(to->total, from->total, 2 * from->most * cluster_size(from->width));
}

void cluster_merge(double *into, const double *other, size_t d)
{
    double count = CLUSTER_COUNT(into) + CLUSTER_COUNT(other), gap[MATRIX_SIDE];
    if (!(CLUSTER_COUNT(other) > 0))
        return;
    if (!(CLUSTER_COUNT(into) > 0)) {
        vector_copy(into, other, cluster_size(d));
        return;
    }
    double part = CLUSTER_COUNT(other) / count;
    for (size_t k = 0; k < d; k++)
        gap[k] = CLUSTER_MEAN(other)[k] - CLUSTER_MEAN(into)[k];
    vector_add(CLUSTER_SCATTER(into, d), CLUSTER_SCATTER(other, d), 1, d * d);
    for (size_t k = 0; k < d; k++)
        vector_add(CLUSTER_SCATTER(into, d) + k * d, gap, CLUSTER_COUNT(into) * part * gap[k], d);
    vector_add(CLUSTER_MEAN(into), gap, part, d);
    CLUSTER_AMBIGUITY(into) += CLUSTER_AMBIGUITY(other);
    CLUSTER_COUNT(into) = count;
}

/* Each field's variance in a typical component, and the count of all. A geometric mean, since
 * components can differ by orders of magnitude. */
static double typical_variance(const struct mixture_fit *fit, const double *floor, double *typical)
{
    size_t d = fit->width;
    double total = 0, counted = 0;
    vector_clear(typical, d);
    for (size_t c = 0; c < fit->count; c++) {
        const double *cluster = mixture_cluster(fit, fit->total, c);
        double count = CLUSTER_COUNT(cluster), weight = count * count * count / (4 + count * count);
        total += count;
        counted += weight;
        for (size_t k = 0; weight > 0 && k < d; k++)
            typical[k] +=
                weight * log(fmax(CLUSTER_SCATTER(cluster, d)[k * d + k] / count, floor[k]));
    }
    for (size_t k = 0; k < d; k++)
        typical[k] = counted > 0 ? exp(typical[k] / counted) : floor[k];
    return total;
}

/* A few rows of typical width keep a component from shrinking onto one or two readings. */
static void component_shape(const struct mixture_fit *fit, const struct mixture_data *data,
                            size_t c, const double *typical, double *mean, double *covariance)
{
    size_t d = fit->width;
    const double *cluster = mixture_cluster(fit, fit->total, c);
    const double *trace = mixture_cluster(fit, fit->retired, c);
    if (fit->resting >> c & 1 && fit->count < fit->most && CLUSTER_COUNT(trace) > 0)
        cluster = trace;
    double extra = 1 + 0.5 * (double)d, count = CLUSTER_COUNT(cluster) + extra;
    vector_copy(mean, CLUSTER_MEAN(cluster), d);
    vector_copy(covariance, CLUSTER_SCATTER(cluster, d), d * d);
    for (size_t i = 0; i < d * d; i++)
        covariance[i] /= count;
    for (size_t k = 0; k < d; k++)
        covariance[k * d + k] += typical[k] * extra / count;
    if (data->pooled) {
        const double *pooled = mixture_cluster(fit, data->pooled->clusters, c);
        for (size_t k = 0; k < d; k++)
            mean[k] += data->pooled->mean[c] * (CLUSTER_MEAN(pooled)[k] - mean[k]);
        for (size_t i = 0; i < d * d; i++)
            covariance[i] +=
                data->pooled->covariance[c] * (CLUSTER_SCATTER(pooled, d)[i] - covariance[i]);
    }
    matrix_floor(covariance, data->floor, 1, d);
}

static void fill_densities(const struct mixture_fit *fit, const struct mixture_data *data,
                           double *densities)
{
    size_t d = fit->width;
    double typical[MATRIX_SIDE], root[MATRIX_CELLS];
    double total = typical_variance(fit, data->floor, typical), pad = fmin(0.5, 0.01 * total);
    double recent[LIMIT_COMPONENTS];
    for (size_t c = 0; c < fit->count; c++)
        recent[c] = pad + fmax(CLUSTER_COUNT(mixture_cluster(fit, fit->total, c)) -
                                   CLUSTER_COUNT(mixture_cluster(fit, fit->retired, c)),
                               0);
    for (size_t c = 0; c < fit->count; c++) {
        /* Modes take turns, so the window is assigned mostly by its own proportions. */
        double *density = mixture_cluster(fit, densities, c);
        double share = 0.9 * recent[c] / vector_sum(recent, fit->count) +
                       0.1 * CLUSTER_COUNT(mixture_cluster(fit, fit->total, c)) / total;
        DENSITY_LOG_WEIGHT(density) = log(share);
        component_shape(fit, data, c, typical, DENSITY_MEAN(density), root);
        matrix_root(root, root, d);
        matrix_invert_root(DENSITY_WHITENER(density, d), root, d);
        DENSITY_HEIGHT(density) = DENSITY_LOG_WEIGHT(density) -
                                  0.5 * (matrix_log_determinant(root, d) + (double)d * LOG_TWO_PI);
    }
}

double *mixture_densities(const struct mixture_fit *fit, const struct mixture_data *data)
{
    double *densities =
        memory_resize(NULL, fit->count * cluster_size(fit->width), sizeof *densities);
    fill_densities(fit, data, densities);
    return densities;
}

void mixture_outline(const struct mixture_fit *fit, const struct mixture_data *data,
                     struct outlines *outlines)
{
    size_t d = outlines->width = fit->width;
    double typical[MATRIX_SIDE], covariance[MATRIX_CELLS];
    typical_variance(fit, data->floor, typical);
    outlines->count = fit->count;
    for (size_t c = 0; c < fit->count; c++) {
        component_shape(fit, data, c, typical, outlines->mean[c], covariance);
        for (size_t k = 0; k < d; k++)
            outlines->variance[c][k] = covariance[k * d + k];
    }
}

double mixture_cluster_likelihood(const double *cluster, const double *density, size_t d)
{
    double count = CLUSTER_COUNT(cluster), gap[MATRIX_SIDE], squares = 0;
    if (!(count > 0))
        return 0;
    for (size_t k = 0; k < d; k++)
        gap[k] = CLUSTER_MEAN(cluster)[k] - DENSITY_MEAN(density)[k];
    for (size_t k = 0; k < d; k++) {
        const double *line = DENSITY_WHITENER(density, d) + k * d;
        double white = vector_dot(line, gap, d);
        squares += count * white * white + matrix_quadratic(CLUSTER_SCATTER(cluster, d), line, d);
    }
    return count * DENSITY_HEIGHT(density) - 0.5 * squares;
}

struct likelihood mixture_iterate(struct mixture_fit *fit, const struct mixture_data *data,
                                  size_t passes, double enough)
{
    size_t d = fit->width;
    double *densities = mixture_densities(fit, data), last = -INFINITY;
    struct likelihood likelihood;
    for (size_t pass = 1;; pass++) {
        likelihood.retired = 0;
        likelihood.window = kernel_assign(data->window, densities, fit->count,
                                          (struct kernel_output){.clusters = fit->total});
        for (size_t c = 0; c < fit->count; c++) {
            const double *retired = mixture_cluster(fit, fit->retired, c);
            cluster_merge(mixture_cluster(fit, fit->total, c), retired, d);
            const double *density = mixture_cluster(fit, densities, c);
            double count = CLUSTER_COUNT(retired);
            /* Retired rows keep their own proportions, up to a constant. */
            if (count > 0)
                likelihood.retired += mixture_cluster_likelihood(retired, density, d) +
                                      count * (log(count) - DENSITY_LOG_WEIGHT(density));
        }
        double sum = likelihood.window + likelihood.retired;
        if (pass >= passes || !(fabs(sum - last) > enough))
            break;
        last = sum;
        fill_densities(fit, data, densities);
    }
    free(densities);
    return likelihood;
}

double mixture_weight(const struct mixture_fit *fit)
{
    double total = 0;
    for (size_t c = 0; c < fit->count; c++)
        total += CLUSTER_COUNT(mixture_cluster(fit, fit->total, c));
    return total;
}

void mixture_keep_traces(struct mixture_fit *fit)
{
    size_t d = fit->width;
    double total = mixture_weight(fit), trace[MATRIX_CELLS];
    for (size_t c = 0; c < fit->count; c++) {
        double *cluster = mixture_cluster(fit, fit->total, c);
        double missing = fmin(MIXTURE_TRACE, TRACE_SHARE * total) / CLUSTER_COUNT(cluster) - 1;
        if (!(missing > 0 && isfinite(missing)))
            continue;
        vector_copy(trace, cluster, cluster_size(d));
        CLUSTER_COUNT(trace) *= missing;
        CLUSTER_AMBIGUITY(trace) = 0;
        vector_scale(CLUSTER_SCATTER(trace, d), missing, d * d);
        cluster_merge(cluster, trace, d);
        fit->resting |= UINT64_C(1) << c;
        cluster_merge(mixture_cluster(fit, fit->retired, c), trace, d);
    }
}

void mixture_wake(struct mixture_fit *fit, const struct mixture_data *data)
{
    struct outlines outlines;
    if (!fit->resting)
        return;
    mixture_outline(fit, data, &outlines);
    for (size_t c = 0; c < fit->count; c++) {
        const double *cluster = mixture_cluster(fit, fit->total, c);
        bool back = CLUSTER_COUNT(cluster) >= (double)fit->width + 4;
        for (size_t k = 0; k < fit->width; k++)
            back &= pow(CLUSTER_MEAN(cluster)[k] - outlines.mean[c][k], 2) <
                    4 * outlines.variance[c][k];
        fit->resting &= ~((uint64_t)back << c);
    }
}
