/* Typed, checked values from a YAML tree. Each reader accepts a NULL tree and then leaves its
 * result alone, so that defaults are set first and readers are chained:
 *
 *     value_map(map, keys, error) && value_require(map, "nodes", error) &&
 *     value_count(tree_get(map, "nodes"), 1, 1000, &nodes, error)
 *
 * Lists of keys and choices end with NULL. Bounds are inclusive. The tree's arena owns what a
 * reader allocates. */
#ifndef CONFIG_VALUE_H
#define CONFIG_VALUE_H

#include "config/tree.h"
#include "model/spec.h"

/* A mapping with no keys but these, or with any names as keys if `keys` is NULL. An empty value
 * is an empty mapping. */
bool value_map(const struct tree *tree, const char *const *keys, struct error *error);
/* Fails if the mapping lacks the key. */
bool value_require(const struct tree *map, const char *key, struct error *error);
/* Fails if the mapping has the key but lacks the needed one. */
bool value_needs(const struct tree *map, const char *key, const char *needed, struct error *error);
/* Allocates a zeroed element for each entry of a mapping whose keys are names, and sets their
 * count. The tree is not NULL; the result is NULL on error. */
void *value_entries(const struct tree *map, size_t most, size_t size, size_t *count,
                    struct error *error);
/* A list of at most `most` items. An empty value is an empty list. */
bool value_list(const struct tree *tree, size_t most, struct error *error);

/* Text that is not empty and has no control characters. */
bool value_text(const struct tree *tree, char **text, struct error *error);
/* The same, of at most LIMIT_NAME bytes. */
bool value_name(const struct tree *tree, char **name, struct error *error);
/* Whether plain text passes as a name. The error has no place. */
bool value_is_name(const char *text, struct error *error);
/* Text; a relative path is joined to the folder of the tree's file. */
bool value_path(const struct tree *tree, char **path, struct error *error);
/* Joins a path in that way. */
char *value_resolve(const struct tree *tree, const char *path);
/* One name or a list of 1 to `most` distinct names. */
bool value_names(const struct tree *tree, size_t most, struct names *names, struct error *error);

bool value_flag(const struct tree *tree, bool *flag, struct error *error);
/* The index of one of the choices. */
bool value_choice(const struct tree *tree, const char *const *choices, int *index,
                  struct error *error);

/* Reads the number that starts the value, and returns the unit after it, perhaps "". Returns NULL
 * if there is no number. The tree is not NULL. */
const char *value_quantity(const struct tree *tree, double *number);
/* Numbers are finite, whatever the bounds. */
bool value_number(const struct tree *tree, double least, double most, double *number,
                  struct error *error);
bool value_positive(const struct tree *tree, double *number, struct error *error);
bool value_count(const struct tree *tree, size_t least, size_t most, size_t *count,
                 struct error *error);
/* A number, a list, or a list of equally long lists, flattened row by row. */
bool value_numbers(const struct tree *tree, struct numbers *numbers, struct error *error);
/* `250ms`, `30s`, `5m`, `12h` or `3d`, in seconds. A bare number other than 0 is an error. */
bool value_duration(const struct tree *tree, double least, double most, double *seconds,
                    struct error *error);

#endif
