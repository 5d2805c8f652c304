/* A Gaussian vector of which some elements are known: what the others say of each element. Taking
 * one element out of the known ones, or back in, costs one sweep of the precision matrix. */
#ifndef SIGNAL_CONDITIONAL_H
#define SIGNAL_CONDITIONAL_H

#include "base/limits.h"

#include <stdbool.h>
#include <stddef.h>

struct conditioning {
    size_t count;
    bool known[LIMIT_PANEL];
    double pull[LIMIT_PANEL], swept[LIMIT_PANEL * LIMIT_PANEL];
};

/* Starts with every element known. An element that will not be may have any finite deviation. */
void conditioning_start(struct conditioning *given, const double *precision,
                        const double *deviations, size_t count);
void conditioning_toggle(struct conditioning *given, size_t element);

/* An element's deviation, less what the other known elements make of it. */
static inline double conditioning_residual(const struct conditioning *given, size_t i)
{
    return given->known[i] ? given->pull[i] / given->swept[i * given->count + i] : given->pull[i];
}

/* The variance of that residual. */
static inline double conditioning_variance(const struct conditioning *given, size_t i)
{
    double diagonal = given->swept[i * given->count + i];
    return given->known[i] ? 1 / diagonal : -diagonal;
}

/* The sweep operator on a symmetric matrix. In a covariance, it regresses the other elements on
 * element k: row k then has their slopes, and the rest their residual covariance. */
void matrix_sweep(double *matrix, size_t k, size_t n);
/* Inverts a positive definite matrix in place. */
void matrix_sweep_invert(double *matrix, size_t n);
/* y = matrix x */
void matrix_apply(double *y, const double *matrix, const double *x, size_t n);

#endif
