/* Priors as the user gave them. A parameter without one keeps zeros, which add nothing. */
#ifndef MODEL_PRIOR_H
#define MODEL_PRIOR_H

#include "model/evidence.h"

/* Writes the block's prior into its factor, with any anchor at zero. */
bool prior_fill(const struct model_spec *spec, const struct block *block, struct error *error);

/* The prior of a checked spec. */
struct evidence *prior_new(const struct model_spec *spec, size_t components);

/* h += weight * prior, where h is laid out as `factor`. */
void prior_add(double *h, const struct factor *factor, const struct factor *prior, double weight);

#endif
