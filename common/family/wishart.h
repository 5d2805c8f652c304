/* The inverse-Wishart family, for covariances; in one dimension it is the inverse gamma with shape
 * dof / 2 and scale scatter / 2. Against the measure |C|^(-(d+1)/2) its log density is
 *     -dof log|C| / 2 - trace(scatter inverse(C)) / 2. */
#ifndef FAMILY_WISHART_H
#define FAMILY_WISHART_H

#include "family/family.h"

#define WISHART_DOF(h) ((h)[0])
#define WISHART_SCATTER(h) ((h) + 1)

/* Gives the mean of inverse(C), and returns the mean of its log determinant. */
double wishart_precision(const double *h, size_t d, double *precision);

#endif
