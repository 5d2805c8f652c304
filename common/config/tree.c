#include "config/tree.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const struct tree *tree_get(const struct tree *map, const char *key)
{
    if (!map || map->kind != TREE_MAP)
        return NULL;
    for (size_t i = 0; i < map->count; i++)
        if (strcmp(map->items[i]->key, key) == 0)
            return map->items[i];
    return NULL;
}

void tree_spell(const struct tree *tree, struct buffer *out)
{
    if (!tree)
        return;
    const char *key = tree->key ? tree->key : "";
    buffer_format(out, "%d %d %zu %zu:%s%zu:%s", tree->kind, tree->quoted, tree->count, strlen(key),
                  key, strlen(tree->text), tree->text);
    for (size_t i = 0; i < tree->count; i++)
        tree_spell(tree->items[i], out);
}

bool tree_locate(struct tree_place place, struct error *error)
{
    error_prefix(error, "%s:%u:%u", place.file, place.line, place.column);
    /* The message quotes the file, and goes to a terminal or a log. */
    text_make_printable(error->text);
    return false;
}

bool tree_fail(const struct tree *tree, struct error *error, const char *format, ...)
{
    struct error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    *error = cause;
    if (tree->key)
        error_prefix(error, "%.80s", tree->key);
    return tree_locate(tree->place, error);
}

bool tree_fail_key(const struct tree *tree, struct error *error, const char *format, ...)
{
    struct error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    *error = cause;
    return tree_locate(tree->key ? tree->key_place : tree->place, error);
}
