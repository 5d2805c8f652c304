/* Telling mixture components apart by content, since their numbers mean nothing. */
#ifndef MODEL_MIXTURE_COMPONENTS_H
#define MODEL_MIXTURE_COMPONENTS_H

#include "base/limits.h"

#include <stddef.h>
#include <stdint.h>

/* Where each component lies, field by field. One with no variance is empty. */
struct outlines {
    size_t count, width;
    double mean[LIMIT_COMPONENTS][LIMIT_FIELDS], variance[LIMIT_COMPONENTS][LIMIT_FIELDS];
};

#define COMPONENT_NONE SIZE_MAX

/* Pairs them off, closest first. partner[k] is the partner of our k, or COMPONENT_NONE. */
void components_pair(const struct outlines *ours, const struct outlines *theirs, size_t *partner);

#endif
