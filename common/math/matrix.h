/* Small dense symmetric matrices, n by n, row by row. A "root" is the lower triangular L with
 * L L' equal to the matrix. Matrices may be singular: the root then has columns of zeros, and
 * solutions are zero in those places. */
#ifndef MATH_MATRIX_H
#define MATH_MATRIX_H

#include "base/limits.h"

#include <stddef.h>

/* Room for the fields, an intercept and a response. */
enum { MATRIX_SIDE = LIMIT_FIELDS + 2, MATRIX_CELLS = MATRIX_SIDE * MATRIX_SIDE };

/* Returns the rank. `root` may be `matrix`. */
size_t matrix_root(double *root, const double *matrix, size_t n);
/* matrix = root root' */
void matrix_from_root(double *matrix, const double *root, size_t n);
/* x = inverse(root) x, and returns the squared length of the result. */
double matrix_whiten(const double *root, double *x, size_t n);
/* x = inverse(root root') x */
void matrix_solve(const double *root, double *x, size_t n);
void matrix_invert_root(double *inverse, const double *root, size_t n);
/* inverse = inverse(root root') */
void matrix_invert(double *inverse, const double *root, size_t n);
/* Of root root', over the columns that are not zero. */
double matrix_log_determinant(const double *root, size_t n);
/* x' matrix x */
double matrix_quadratic(const double *matrix, const double *x, size_t n);

/* Raises the diagonal until each variable, given those before it, has at least `count` times its
 * floor. The result is positive definite. */
void matrix_floor(double *matrix, const double *floor, double count, size_t n);

/* The lower triangle, row by row; returns how many numbers that is. */
size_t matrix_pack(double *packed, const double *root, size_t n);
void matrix_unpack(double *root, const double *packed, size_t n);

#endif
