/* The sections on what is read: `inputs` and `fields`. */
#include "base/limits.h"
#include "base/memory.h"
#include "config/sections.h"
#include "config/value.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_MODE = 0660, MOST_MODE = 0777, MOST_SENTINELS = 64, MOST_ALIASES = 64 };

static const char *const kinds[] = {
    [INPUT_SOCKET] = "socket", [INPUT_FILE] = "file", [INPUT_MQTT] = "mqtt"};

static bool read_kind(const struct tree *tree, struct input_config *input, struct error *error)
{
    static const struct {
        const char *key;
        enum input_kind kind;
    } own_keys[] = {{"group", INPUT_SOCKET}, {"mode", INPUT_SOCKET}, {"start", INPUT_FILE}};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const struct tree *source = tree_get(tree, kinds[i]);
        if (source && found)
            return tree_fail_key(source, error,
                                 "an input has one source; start the next input with \"- \"");
        if (source)
            input->kind = (enum input_kind)i;
        found = found || source;
    }
    if (!found)
        return tree_fail(tree, error, "an input needs \"socket\", \"file\" or \"mqtt\"");
    for (size_t i = 0; i < COUNT_OF(own_keys); i++) {
        const struct tree *value = tree_get(tree, own_keys[i].key);
        if (value && own_keys[i].kind != input->kind)
            return tree_fail_key(value, error, "only a %s input has \"%s\"",
                                 kinds[own_keys[i].kind], own_keys[i].key);
    }
    return true;
}

/* Always octal, as for chmod, with or without the leading zero. */
static bool read_mode(const struct tree *tree, unsigned *mode, struct error *error)
{
    *mode = DEFAULT_MODE;
    if (!tree)
        return true;
    const char *digits = tree->text + (strncmp(tree->text, "0o", 2) == 0 ? 2 : 0);
    unsigned long value = strtoul(digits, NULL, 8);
    if (strlen(digits) < 3 || digits[strspn(digits, "01234567")] || value > MOST_MODE)
        return tree_fail(tree, error, "expected octal permissions, such as 0660");
    *mode = (unsigned)value;
    return true;
}

static bool read_input(const struct tree *tree, struct input_config *input, struct error *error)
{
    static const char *const keys[] = {"socket",   "file",    "mqtt",     "group",   "mode",
                                       "start",    "format",  "columns",  "time",    "time_format",
                                       "timezone", "decimal", "encoding", "repeats", "narrow",
                                       "wide",     NULL};
    static const char *const starts[] = {"beginning", "end", NULL};
    int at_end = 0;
    if (!value_map(tree, keys, error) || !read_kind(tree, input, error) ||
        !config_lines_read(tree, input, error) ||
        !value_name(tree_get(tree, "group"), &input->group, error) ||
        !read_mode(tree_get(tree, "mode"), &input->mode, error) ||
        !value_choice(tree_get(tree, "start"), starts, &at_end, error))
        return false;
    input->start_at_end = at_end;
    const struct tree *source = tree_get(tree, kinds[input->kind]);
    if (input->kind != INPUT_MQTT)
        return value_path(source, &input->path, error) &&
               (input->kind == INPUT_SOCKET || config_captures_read(source, input, error));
    return config_mqtt_read(source, &input->mqtt, error) &&
           (!input->mqtt.topics.count ||
            config_captures_read(tree_get(source, "topics"), input, error)) &&
           value_text(tree_get(source, "broker"), &input->path, error);
}

/* A file listed twice would count each reading twice. */
static bool check_distinct(const struct tree *list, const struct config *config, size_t index,
                           struct error *error)
{
    const struct input_config *input = &config->inputs[index];
    const struct tree *source = tree_get(list->items[index], kinds[input->kind]);
    if (input->kind == INPUT_MQTT)
        return true;
    if (strcmp(input->path, config->control) == 0)
        return tree_fail(source, error, "this path is the control socket");
    for (size_t i = 0; i < index; i++)
        if (config->inputs[i].kind != INPUT_MQTT &&
            strcmp(config->inputs[i].path, input->path) == 0)
            return tree_fail(source, error, "this path is already an input, on line %u",
                             list->items[i]->place.line);
    return true;
}

bool config_inputs_read(struct arena *arena, const struct tree *tree, struct config *config,
                        struct error *error)
{
    if (!value_list(tree, LIMIT_INPUTS, error))
        return false;
    config->inputs = arena_new(arena, 1 + (tree ? tree->count : 0), sizeof *config->inputs);
    if (!tree || tree->kind == TREE_EMPTY) {
        config->inputs[config->input_count++] = (struct input_config){
            .kind = INPUT_SOCKET, .path = CONFIG_DEFAULT_INGEST, .mode = DEFAULT_MODE};
        return true;
    }
    while (config->input_count < tree->count) {
        size_t at = config->input_count++;
        if (!read_input(tree->items[at], &config->inputs[at], error) ||
            !check_distinct(tree, config, at, error))
            return false;
    }
    return true;
}

static const char *name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

enum suitability { ANY_INPUT, ANY_FILE, SAME_NAME, SAME_WHOLE, SAME_PATH };

static enum suitability suitability(const struct input_config *input, const char *path,
                                    const char *whole)
{
    return input->kind != INPUT_FILE                             ? ANY_INPUT
           : !fnmatch(input->path, path, FNM_PATHNAME)           ? SAME_PATH
           : whole && !fnmatch(input->path, whole, FNM_PATHNAME) ? SAME_WHOLE
           : !fnmatch(name_of(input->path), name_of(path), 0)    ? SAME_NAME
                                                                 : ANY_FILE;
}

const struct input_config *config_choose_input(const struct config *config, const char *path,
                                               const char *whole, char **alias)
{
    const struct input_config *best = NULL;
    enum suitability most = ANY_INPUT;
    for (size_t i = 0; i < config->input_count; i++) {
        enum suitability own = suitability(&config->inputs[i], path, whole);
        if (!best || own > most) {
            best = &config->inputs[i];
            most = own;
        }
    }
    /* A folder that is a wildcard would give its own pattern as a field's value. */
    int folder = most == SAME_NAME ? (int)(name_of(best->path) - best->path) : 0;
    if (most == SAME_NAME && !memchr(best->path, '*', (size_t)folder))
        *alias = memory_format("%.*s%s", folder, best->path, name_of(path));
    else
        *alias = memory_text(most == SAME_WHOLE ? whole : path);
    return best;
}

const struct input_config *config_follower_of(const struct config *config, const char **path)
{
    for (const char *tail = *path; *tail; tail++)
        for (size_t i = 0; (tail == *path || tail[-1] == '/') && i < config->input_count; i++)
            if (suitability(&config->inputs[i], tail, NULL) == SAME_PATH) {
                *path = tail;
                return &config->inputs[i];
            }
    return NULL;
}

static bool read_field(const struct tree *tree, struct field_settings *field, struct error *error)
{
    static const char *const keys[] = {"missing",     "range", "from", "formula",
                                       "increase_of", "per",   NULL};
    const struct tree *missing = tree_get(tree, "missing"), *range = tree_get(tree, "range");
    field->name = arena_text(tree->arena, tree->key);
    if (!value_map(tree, keys, error) || !value_numbers(missing, &field->missing, error) ||
        !value_numbers(range, &field->range, error) ||
        !value_names(tree_get(tree, "from"), MOST_ALIASES, &field->from, error))
        return false;
    if (field->missing.count > MOST_SENTINELS)
        return tree_fail(missing, error, "the limit is %d values", MOST_SENTINELS);
    if (range && (field->range.count != 2 || field->range.items[0] >= field->range.items[1]))
        return tree_fail(range, error, "expected the lowest and the highest value, as [-40, 60]");
    return true;
}

bool config_fields_read(const struct tree *tree, struct config *config, struct error *error)
{
    if (!tree)
        return true;
    config->fields =
        value_entries(tree, LIMIT_LISTED, sizeof *config->fields, &config->field_count, error);
    for (size_t i = 0; i < config->field_count; i++)
        if (!read_field(tree->items[i], &config->fields[i], error))
            return false;
    return config->fields != NULL;
}
