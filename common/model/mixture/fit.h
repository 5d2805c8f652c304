/* Fitting a mixture to a window of rows plus the sums of older ones, whose assignments are final.
 */
#ifndef MODEL_MIXTURE_FIT_H
#define MODEL_MIXTURE_FIT_H

#include "model/gaussian/kernel.h"
#include "model/mixture/components.h"

/* The most rows that are kept of a mode that has faded. */
#define MIXTURE_TRACE 0.5

/* Both arrays hold one cluster per component, with room for `most`. */
struct mixture_fit {
    size_t width, count, most;
    double *total; /* all rows, as last assigned */
    double *retired;
    /* A bit for each component that is down to a trace. While there is room for another it stays
     * where it is, or the rows of a new mode would drag it off. */
    uint64_t resting;
};

/* What peers add. `clusters` holds each pooled mean and covariance (as a scatter of count 1); the
 * rest is the part of each that came from others. */
struct mixture_pooled {
    double *clusters;
    double mean[LIMIT_COMPONENTS], covariance[LIMIT_COMPONENTS];
};

struct mixture_data {
    const struct window *window;
    const double *floor;
    const struct mixture_pooled *pooled; /* may be NULL */
};

void mixture_fit_init(struct mixture_fit *fit, size_t width, size_t most);
void mixture_fit_free(struct mixture_fit *fit);
void mixture_fit_copy(struct mixture_fit *to, const struct mixture_fit *from);

static inline double *mixture_cluster(const struct mixture_fit *fit, double *clusters, size_t k)
{
    return clusters + k * cluster_size(fit->width);
}

/* What is left of the rows at the last fit. */
double mixture_weight(const struct mixture_fit *fit);
/* A mode that has gone quiet keeps a trace of its rows, to hold its place and its number. */
void mixture_keep_traces(struct mixture_fit *fit);
/* Ends the rest of those whose mode is back. */
void mixture_wake(struct mixture_fit *fit, const struct mixture_data *data);

/* into += other */
void cluster_merge(double *into, const double *other, size_t d);

/* The density under which rows are assigned. The caller frees the densities. */
double *mixture_densities(const struct mixture_fit *fit, const struct mixture_data *data);
void mixture_outline(const struct mixture_fit *fit, const struct mixture_data *data,
                     struct outlines *outlines);
/* The log likelihood of a cluster's rows under a density. */
double mixture_cluster_likelihood(const double *cluster, const double *density, size_t d);

struct likelihood {
    double window, retired;
};

/* Reassigns the window up to `passes` times, or until a pass gains under `enough`. */
struct likelihood mixture_iterate(struct mixture_fit *fit, const struct mixture_data *data,
                                  size_t passes, double enough);

#endif
