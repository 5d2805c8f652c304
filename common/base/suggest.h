/* What to say of a name that is not among the valid ones. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include "base/error.h"

#include <stddef.h>

/* Sets `unknown KIND "NAME"`, followed by the nearest valid name or, if none is near, by the valid
 * names. `count` may be SIZE_MAX for a list that ends with NULL. Returns false. */
bool suggest_unknown(struct error *error, const char *kind, const char *name,
                     const char *const *valid, size_t count);

/* How many letters must be added, dropped, changed or swapped, whatever their case. */
size_t suggest_distance(const char *a, const char *b);

#endif
