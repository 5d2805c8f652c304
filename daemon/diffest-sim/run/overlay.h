/* YAML trees laid over one another. The result points into its sources, so that an error still
 * names the line that a user wrote. The sources' arena owns it. */
#ifndef SIM_OVERLAY_H
#define SIM_OVERLAY_H

#include "base/arena.h"
#include "config/tree.h"

/* `top` replaces `bottom`, except that mappings merge key by key, down to `depth` levels. Either
 * may be NULL. */
const struct tree *overlay_merge(const struct tree *bottom, const struct tree *top, unsigned depth);
/* The mapping {key: value}, at the value's place. The key outlives the result. */
const struct tree *overlay_wrap(const char *key, const struct tree *value);
/* A scalar at the place of another tree. The text outlives the result. */
const struct tree *overlay_scalar(const char *text, const struct tree *at);

#endif
