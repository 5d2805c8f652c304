/* The running mean and covariance of a vector, in which old observations fade. */
#ifndef SIGNAL_MOMENTS_H
#define SIGNAL_MOMENTS_H

#include "base/archive.h"

/* All zeros is empty. */
struct running_moments {
    size_t count;
    double weight;
    double *mean, *covariance; /* the latter row by row */
};

/* Grows to `count` elements. The new ones have no variance. */
void moments_grow(struct running_moments *moments, size_t count);
void moments_free(struct running_moments *moments);
/* Fades the past by `keep`, and takes in `x`. Returns the share of the total that it has. */
double moments_add(struct running_moments *moments, const double *x, double weight, double keep);
/* Makes an element `offset + slopes . x`, plus noise of this variance. Its own slope is 0. */
void moments_define(struct running_moments *moments, size_t element, double offset,
                    const double *slopes, double variance);
/* Loading needs the count to be right already. */
void moments_archive(struct running_moments *moments, struct archive *archive);

/* Resizes a table that lies row by row. New cells get `fill`. */
double *table_widen(double *cells, size_t rows, size_t width, size_t new_rows, size_t new_width,
                    double fill);

#endif
