/* The normal family, for means and coefficients. Its log density is
 *     height + shift' (x - centre) - (x - centre)' precision (x - centre) / 2.
 * The centre keeps digits under large offsets. The precision may be singular. */
#ifndef FAMILY_NORMAL_H
#define FAMILY_NORMAL_H

#include "family/family.h"

#define NORMAL_HEIGHT(h) ((h)[0])
#define NORMAL_CENTRE(h) ((h) + 1)
#define NORMAL_SHIFT(h, d) ((h) + 1 + (d))
#define NORMAL_PRECISION(h, d) ((h) + 1 + 2 * (d))

/* total += h, keeping the centre, so that the height and the shift stay the value and slope there.
 */
void normal_add_in_place(double *total, const double *h, size_t d);

/* Moves the centre to the peak and sets the height to zero. Returns the rank. */
size_t normal_settle(double *h, size_t d);

/* Returns the rank. Directions that h cannot see get a huge but finite variance. */
size_t normal_solve(const double *h, size_t d, double *mean, double *covariance);

/* The mean of h's log density under q. */
double normal_expect(const double *q, const double *h, size_t d);

/* Lets x move along `count` directions (rows of d numbers) by normal amounts of the given
 * precision, or freely if that is NULL. Returns the log determinant of their posterior precision.
 */
double normal_loosen(double *h, size_t d, const double *directions, size_t count,
                     const double *precision);

/* In a regression with an intercept, element 0 is the response at an anchor:
 * intercept + anchor' slopes, with anchor[0] unused. This changes the anchor; NULL is zero. */
void normal_move_anchor(double *h, size_t d, const double *from, const double *to);

#endif
