/* A weighted sample of the rows that a `logistic` model has summed for good. In place of its
 * response each has the log odds about which it was expanded, since what an expansion leaves out
 * does not depend on the response. */
#ifndef MODEL_LINEAR_WITNESSES_H
#define MODEL_LINEAR_WITNESSES_H

#include "model/sample/window.h"

/* They are thinned to half of this, which gives a correction to within a few percent. */
enum { MOST_WITNESSES = 2048 };

/* Samples rows that were expanded about these coefficients. `anchor` is NULL with no intercept. */
void witnesses_add(struct window *witnesses, const struct window *rows, const double *anchor,
                   const double *coefficients);
/* Adds to the normal factor h what the expansions leave out at these coefficients. Returns the
 * variance that sampling adds to the estimate, as a multiple of h's own. */
double witnesses_correct(double *h, const struct window *witnesses, const double *anchor,
                         const double *coefficients);

#endif
