#include "config/value.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "base/text.h"
#include "input/lookup.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool fail_expected(const struct tree *tree, const char *expected, struct error *error)
{
    if (tree->kind == TREE_SCALAR)
        return tree_fail(tree, error, "expected %s, not \"%.80s\"", expected, tree->text);
    if (tree->kind == TREE_EMPTY)
        return tree_fail(tree, error, "expected %s, but there is no value", expected);
    return tree_fail(tree, error, "expected %s, not a %s", expected,
                     tree->kind == TREE_LIST ? "list" : "mapping");
}

static bool check_key(const struct tree *item, const char *const *keys, struct error *error)
{
    if (keys ? text_index(item->key, keys) >= 0 : value_is_name(item->key, error))
        return true;
    if (keys && strchr(item->key, ':'))
        error_set(error, "unknown key \"%.80s\"; put a space after the colon", item->key);
    else if (keys)
        suggest_unknown(error, "key", item->key, keys, SIZE_MAX);
    return tree_locate(item->key_place, error);
}

bool value_map(const struct tree *tree, const char *const *keys, struct error *error)
{
    if (!tree || tree->kind == TREE_EMPTY)
        return true;
    if (tree->kind != TREE_MAP)
        return fail_expected(tree, "\"key: value\" pairs", error);
    for (size_t i = 0; i < tree->count; i++)
        if (!check_key(tree->items[i], keys, error))
            return false;
    return true;
}

bool value_require(const struct tree *map, const char *key, struct error *error)
{
    if (!map || tree_get(map, key))
        return true;
    if (map->key)
        return tree_fail_key(map, error, "%.80s: \"%s\" is required", map->key, key);
    return tree_fail(map, error, "\"%s\" is required", key);
}

bool value_needs(const struct tree *map, const char *key, const char *needed, struct error *error)
{
    return !tree_get(map, key) || tree_get(map, needed) ||
           tree_fail_key(tree_get(map, key), error, "\"%s\" needs \"%s\" beside it", key, needed);
}

void *value_entries(const struct tree *map, size_t most, size_t size, size_t *count,
                    struct error *error)
{
    if (!value_map(map, NULL, error))
        return NULL;
    if (map->count > most) {
        tree_fail(map, error, "has %zu entries; the limit is %zu", map->count, most);
        return NULL;
    }
    *count = map->count;
    return arena_new(map->arena, map->count + 1, size);
}

bool value_list(const struct tree *tree, size_t most, struct error *error)
{
    if (!tree || tree->kind == TREE_EMPTY)
        return true;
    if (tree->kind != TREE_LIST)
        return fail_expected(tree, "a list ([a, b], or lines that start with \"- \")", error);
    return tree->count <= most ||
           tree_fail(tree, error, "has %zu items; the limit is %zu", tree->count, most);
}

bool value_is_name(const char *text, struct error *error)
{
    if (!*text)
        return error_set(error, "a name cannot be empty");
    if (strlen(text) > LIMIT_NAME)
        return error_set(error, "a name is limited to %d bytes", LIMIT_NAME);
    return text_is_printable(text) || error_set(error, "a name cannot have control characters");
}

bool value_text(const struct tree *tree, char **text, struct error *error)
{
    if (!tree)
        return true;
    if (tree->kind != TREE_SCALAR || !*tree->text)
        return fail_expected(tree, "text", error);
    if (!text_is_printable(tree->text))
        return tree_fail(tree, error, "the text has a line break or a control character");
    *text = arena_text(tree->arena, tree->text);
    return true;
}

bool value_name(const struct tree *tree, char **name, struct error *error)
{
    return !tree || (value_text(tree, name, error) &&
                     (value_is_name(*name, error) || tree_fail(tree, error, "%s", error->text)));
}

char *value_resolve(const struct tree *tree, const char *path)
{
    const char *file = tree->place.file, *slash = strrchr(file, '/');
    int folder = slash && *path != '/' ? (int)(slash + 1 - file) : 0;
    return arena_keep(tree->arena, memory_format("%.*s%s", folder, file, path));
}

bool value_path(const struct tree *tree, char **path, struct error *error)
{
    if (!tree)
        return true;
    if (!value_text(tree, path, error))
        return false;
    if (strncmp(*path, "~/", 2) == 0 || **path == '$')
        return tree_fail(tree, error, "~ and $VARIABLES are not expanded; write the path in full");
    *path = value_resolve(tree, tree->text);
    return true;
}

static bool check_distinct(const struct tree *list, struct error *error)
{
    struct lookup seen = {0};
    size_t at = 0;
    while (at < list->count && lookup_find(&seen, span_of(list->items[at]->text)) == LOOKUP_NONE)
        lookup_add(&seen, span_of(list->items[at++]->text));
    lookup_free(&seen);
    return at == list->count ||
           tree_fail(list->items[at], error, "\"%.80s\" is listed twice", list->items[at]->text);
}

bool value_names(const struct tree *tree, size_t most, struct names *names, struct error *error)
{
    if (!tree)
        return true;
    bool single = tree->kind == TREE_SCALAR;
    if (single && !tree->quoted && strchr(tree->text, ','))
        return tree_fail(tree, error, "write a list as [%.80s], or quote a name that has a comma",
                         tree->text);
    if (!single && !value_list(tree, most, error))
        return false;
    if (!single && !tree->count)
        return tree_fail(tree, error, "needs at least one name");
    names->count = single ? 1 : tree->count;
    names->items = arena_new(tree->arena, names->count, sizeof *names->items);
    for (size_t i = 0; i < names->count; i++)
        if (!value_name(single ? tree : tree->items[i], &names->items[i], error))
            return false;
    return single || check_distinct(tree, error);
}

bool value_flag(const struct tree *tree, bool *flag, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    if (!tree)
        return true;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(tree->text, words[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    }
    return fail_expected(tree, "true or false", error);
}

bool value_choice(const struct tree *tree, const char *const *choices, int *index,
                  struct error *error)
{
    if (!tree)
        return true;
    if (tree->kind != TREE_SCALAR)
        return fail_expected(tree, "a word", error);
    int found = text_index(tree->text, choices);
    if (found >= 0) {
        *index = found;
        return true;
    }
    suggest_unknown(error, "value", tree->text, choices, SIZE_MAX);
    return tree_fail(tree, error, "%s", error->text);
}

const char *value_quantity(const struct tree *tree, double *number)
{
    char *end;
    *number = strtod(tree->text, &end);
    size_t length = (size_t)(end - tree->text);
    /* strtod() also takes hexadecimal, "inf" and "nan". */
    if (!length || strspn(tree->text, "+-.0123456789eE") < length || !isfinite(*number))
        return NULL;
    return end + strspn(end, " ");
}

static bool check_range(const struct tree *tree, double number, double least, double most,
                        const char *unit, struct error *error)
{
    if (number < least)
        return tree_fail(tree, error, "%.80s is too small; the least is %.10g%s", tree->text, least,
                         unit);
    if (number > most)
        return tree_fail(tree, error, "%.80s is too large; the limit is %.10g%s", tree->text, most,
                         unit);
    return true;
}

bool value_number(const struct tree *tree, double least, double most, double *number,
                  struct error *error)
{
    if (!tree)
        return true;
    const char *rest = value_quantity(tree, number);
    if (!rest || *rest)
        return fail_expected(tree, "a number such as 12 or 0.5", error);
    return check_range(tree, *number, least, most, "", error);
}

bool value_positive(const struct tree *tree, double *number, struct error *error)
{
    return !tree || (value_number(tree, -INFINITY, INFINITY, number, error) &&
                     (*number > 0 || fail_expected(tree, "a number above 0", error)));
}

bool value_count(const struct tree *tree, size_t least, size_t most, size_t *count,
                 struct error *error)
{
    if (!tree)
        return true;
    double number;
    const char *rest = value_quantity(tree, &number);
    if (!rest || *rest || number != floor(number))
        return fail_expected(tree, "a whole number", error);
    /* Beyond 2^53 a double no longer holds every whole number. */
    if (!check_range(tree, number, (double)least, fmin((double)most, 0x1p53), "", error))
        return false;
    *count = (size_t)number;
    return true;
}

static bool append_row(const struct tree *row, struct numbers *numbers, struct error *error)
{
    bool single = row->kind != TREE_LIST;
    for (size_t i = 0; i < (single ? 1 : row->count); i++)
        if (!value_number(single ? row : row->items[i], -INFINITY, INFINITY,
                          &numbers->items[numbers->count++], error))
            return false;
    return true;
}

bool value_numbers(const struct tree *tree, struct numbers *numbers, struct error *error)
{
    if (!tree)
        return true;
    bool nested = tree->kind == TREE_LIST && tree->count && tree->items[0]->kind == TREE_LIST;
    const struct tree *first = nested ? tree->items[0] : tree;
    size_t rows = nested ? tree->count : 1, columns = first->kind == TREE_LIST ? first->count : 1;
    if (!columns)
        return tree_fail(first, error, "needs at least one number");
    for (size_t i = 1; i < rows; i++)
        if (tree->items[i]->kind != TREE_LIST || tree->items[i]->count != columns)
            return tree_fail(tree->items[i], error, "expected a list of %zu, like the first row",
                             columns);
    *numbers = (struct numbers){arena_new(tree->arena, rows * columns, sizeof(double)), 0};
    for (size_t i = 0; i < rows; i++)
        if (!append_row(nested ? tree->items[i] : tree, numbers, error))
            return false;
    return true;
}

static double seconds_in(const char *unit)
{
    static const struct {
        const char *names[5];
        double seconds;
    } units[] = {
        {{"ms"}, 1e-3},
        {{"s", "sec", "second", "seconds"}, 1},
        {{"m", "min", "minute", "minutes"}, 60},
        {{"h", "hour", "hours"}, 3600},
        {{"d", "day", "days"}, 86400},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_index(unit, units[i].names) >= 0)
            return units[i].seconds;
    return 0;
}

bool value_duration(const struct tree *tree, double least, double most, double *seconds,
                    struct error *error)
{
    if (!tree)
        return true;
    double number;
    const char *unit = value_quantity(tree, &number);
    bool bare_zero = unit && !*unit && number == 0;
    if (!bare_zero && (!unit || seconds_in(unit) == 0 || !isfinite(number * seconds_in(unit))))
        return fail_expected(tree, "a duration such as 250ms, 30s, 5m, 12h or 3d", error);
    *seconds = number * seconds_in(unit);
    return check_range(tree, *seconds, least, most, "s", error);
}
