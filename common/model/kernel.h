/* The inner loop of every mixture: assign rows to components, and sum them. */
#ifndef MODEL_KERNEL_H
#define MODEL_KERNEL_H

#include "model/window.h"

/* A bell is a component's log density, height - |whitener (y - mean)|^2 / 2, with a lower
 * triangular whitener. A cluster is the rows assigned to one. Both are flat vectors of this size.
 */
static inline size_t cluster_size(size_t d)
{
    return 2 + d + d * d;
}

#define BELL_HEIGHT(bell) ((bell)[0])
#define BELL_SHARE(bell) ((bell)[1]) /* the log weight within the height; the kernel ignores it */
#define BELL_MEAN(bell) ((bell) + 2)
#define BELL_WHITENER(bell, d) ((bell) + 2 + (d))

#define CLUSTER_COUNT(cluster) ((cluster)[0])
#define CLUSTER_DOUBT(cluster) ((cluster)[1]) /* sum r (1 - r) over the assignments r */
#define CLUSTER_MEAN(cluster) ((cluster) + 2)
#define CLUSTER_SCATTER(cluster, d) ((cluster) + 2 + (d))

/* Each may be NULL. */
struct kernel_output {
    double *clusters;
    double *labels;  /* per row, its likeliest component */
    double *heights; /* per row, that component's log density */
};

/* Returns the window's log likelihood. */
double kernel_assign(const struct window *window, const double *bells, size_t components,
                     struct kernel_output output);
/* All the rows as one cluster. */
void kernel_sum(const struct window *window, double *cluster);

#endif
