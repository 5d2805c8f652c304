/* The inner loop of every mixture: assign rows to components, and sum them. */
#ifndef MODEL_GAUSSIAN_KERNEL_H
#define MODEL_GAUSSIAN_KERNEL_H

#include "model/sample/window.h"

/* A component's log density is height - |whitener (y - mean)|^2 / 2, with a lower
 * triangular whitener. A cluster is the rows assigned to one. Both are flat vectors of this size.
 */
static inline size_t cluster_size(size_t d)
{
    return 2 + d + d * d;
}

#define DENSITY_HEIGHT(density) ((density)[0])
#define DENSITY_LOG_WEIGHT(density)                                                                \
    ((density)[1]) /* the log weight within the height; the kernel ignores it */
#define DENSITY_MEAN(density) ((density) + 2)
#define DENSITY_WHITENER(density, d) ((density) + 2 + (d))

#define CLUSTER_COUNT(cluster) ((cluster)[0])
#define CLUSTER_AMBIGUITY(cluster) ((cluster)[1]) /* sum r (1 - r) over the assignments r */
#define CLUSTER_MEAN(cluster) ((cluster) + 2)
#define CLUSTER_SCATTER(cluster, d) ((cluster) + 2 + (d))

/* Each may be NULL. */
struct kernel_output {
    double *clusters;
    double *labels;  /* per row, its likeliest component */
    double *heights; /* per row, that component's log density */
};

/* Returns the window's log likelihood. */
double kernel_assign(const struct window *window, const double *densities, size_t components,
                     struct kernel_output output);
/* All the rows as one cluster. */
void kernel_sum(const struct window *window, double *cluster);

#endif
