/* A prior as the user writes it. Each family reads its own keys. */
#ifndef FAMILY_PRIOR_H
#define FAMILY_PRIOR_H

#include "base/error.h"

#include <stddef.h>

/* A number, a list, or a list of lists row by row. Empty when not given. */
struct numbers {
    double *items;
    size_t count;
};

struct prior_spec {
    struct numbers mean, variance, scale, dof, shape, rate, concentration;
};

size_t prior_key_count(const struct prior_spec *prior);
/* Whether there are `count` numbers, all positive and within bounds. */
bool prior_positive(const struct numbers *numbers, size_t count);
/* From a multiple of the identity, a diagonal, or the whole matrix. */
bool prior_matrix(double *matrix, const struct numbers *numbers, size_t d, const char *key,
                  struct error *error);

#endif
