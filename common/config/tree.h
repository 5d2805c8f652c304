/* A YAML document as a tree that remembers where each value stood. Size, depth and the expansion
 * of aliases are bounded, and no mapping has a key twice. Every error reads
 * "FILE:LINE:COLUMN: cause". */
#ifndef CONFIG_TREE_H
#define CONFIG_TREE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#include <stddef.h>

enum tree_kind { TREE_EMPTY, TREE_SCALAR, TREE_LIST, TREE_MAP };

struct tree_place {
    const char *file;
    unsigned line, column; /* from 1 */
};

struct tree {
    enum tree_kind kind; /* TREE_EMPTY: no value, `~` or `null` */
    char *text;          /* as written; "" for a list or mapping */
    bool quoted;
    struct tree **items; /* of a list or mapping, in order */
    size_t count;
    char *key; /* NULL unless this is a value in a mapping */
    struct tree_place place, key_place;
    struct arena *arena; /* owns the values that are read from it */
};

/* Returns the root, or NULL on error. `file` names the text in errors and outlives the tree.
 * `nodes` owns the tree, and `values` whatever is read from it. */
struct tree *tree_parse(struct arena *nodes, struct arena *values, const char *text, size_t length,
                        const char *file, struct error *error);

/* The value under a key; NULL if there is none, or if `map` is NULL or no mapping. */
const struct tree *tree_get(const struct tree *map, const char *key);

/* Appends a text that two trees share only if they hold the same. Takes NULL. */
void tree_spell(const struct tree *tree, struct buffer *out);

/* Puts the place before the message, and returns false. */
bool tree_locate(struct tree_place place, struct error *error);
/* Both return false. The first points at the value and names its key; the second points at its
 * key, or at the value if it has none. */
bool tree_fail(const struct tree *tree, struct error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool tree_fail_key(const struct tree *tree, struct error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
