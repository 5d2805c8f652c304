/* Putting columns in another order: the new column k is the old column from[k]. */
#ifndef MODEL_ORDER_H
#define MODEL_ORDER_H

#include "model/spec.h"

/* Whether evidence saved under this fingerprint fits the spec, in whatever order either lists
 * things. If so, sets `from` for a row's columns, or for the categories if there are any. It needs
 * room for MATRIX_SIDE. */
bool order_fits(const struct model_spec *spec, const struct buffer *fingerprint, size_t *from);

void order_rows(double *rows, size_t count, size_t width, const size_t *from);
/* The same order for a linear predictor's coefficients, which may begin with an intercept. */
void order_elements(const struct model_spec *spec, const size_t *from, size_t *elements);
/* Where an old column now is. */
size_t order_place(const size_t *from, size_t old);

#endif
