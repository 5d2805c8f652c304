/* YAML trees laid over one another. The result points into its sources, so that an error still
 * names the line that a user wrote. */
#ifndef SIM_OVERLAY_H
#define SIM_OVERLAY_H

#include "base/arena.h"
#include "config/tree.h"

/* Owns what it parses and what it makes. All zeros is empty. */
struct overlay {
    struct tree **parsed;
    size_t count;
    struct arena made;
};

/* NULL on error. */
const struct tree *overlay_parse(struct overlay *overlay, const char *text, size_t length,
                                 const char *file, struct error *error);
/* `top` replaces `bottom`, except that mappings merge key by key, down to `depth` levels. Either
 * may be NULL. */
const struct tree *overlay_merge(struct overlay *overlay, const struct tree *bottom,
                                 const struct tree *top, unsigned depth);
/* The mapping {key: value}, at the value's place. The key outlives the overlay. */
const struct tree *overlay_wrap(struct overlay *overlay, const char *key, const struct tree *value);
/* A scalar at the place of another tree. The text outlives the overlay. */
const struct tree *overlay_scalar(struct overlay *overlay, const char *text, const struct tree *at);
void overlay_free(struct overlay *overlay);

#endif
