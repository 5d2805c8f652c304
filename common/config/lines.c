/* The keys of an input that say how its lines are read. */
#include "base/limits.h"
#include "base/memory.h"
#include "config/sections.h"
#include "config/value.h"
#include "input/capture.h"
#include "input/decoder.h"
#include "input/timestamp.h"
#include "input/zone.h"

#include <stdlib.h>

enum { MOST_REPEATS = 86400, ZONE_FILE_BYTES = 1 << 16 };

static const char *const formats[] = {[FORMAT_AUTO] = "auto",
                                      [FORMAT_JSON] = "json",
                                      [FORMAT_CSV] = "csv",
                                      [FORMAT_INFLUX] = "influx",
                                      NULL};

static bool read_encoding(const struct tree *tree, struct line_settings *lines, struct error *error)
{
    if (!tree || !value_name(tree, &lines->encoding, error))
        return !tree;
    /* //IGNORE and //TRANSLIT would change what a line says. */
    struct decoder *decoder = strchr(lines->encoding, '/') ? NULL : decoder_new(lines->encoding);
    bool known = decoder;
    decoder_free(decoder);
    return known || tree_fail(tree, error,
                              "unknown encoding; expected a name from `iconv --list`, such as "
                              "windows-1252 or UTF-16");
}

static bool read_time(const struct tree *tree, struct input_config *input, struct error *error)
{
    struct line_settings *lines = &input->reader;
    const struct tree *format = tree_get(tree, "time_format"), *zone = tree_get(tree, "timezone");
    if (!value_names(tree_get(tree, "time"), TIME_PARTS, &lines->time, error) ||
        !value_text(format, &lines->time_format, error) ||
        !value_name(zone, &lines->timezone, error) ||
        !value_needs(tree, "time_format", "time", error))
        return false;
    const char *fault = format ? timestamp_format_fault(lines->time_format) : NULL;
    if (fault)
        return tree_fail(format, error, "%s", fault);
    if (!zone)
        return true;
    tree_fail(zone, error,
              "unknown time zone; expected a name in " CONFIG_ZONE_FOLDER
              " (package tzdata), such as Europe/Berlin");
    input->unknown_zone = arena_text(tree->arena, error->text);
    return *lines->timezone != '/' && !strchr(lines->timezone, '.');
}

/* A mapping with two names, which differ. */
static bool read_pair(const struct tree *tree, const char *const keys[3], char **first,
                      char **second, struct error *error)
{
    return !tree ||
           (value_map(tree, keys, error) && value_require(tree, keys[0], error) &&
            value_require(tree, keys[1], error) &&
            value_name(tree_get(tree, keys[0]), first, error) &&
            value_name(tree_get(tree, keys[1]), second, error) &&
            (strcmp(*first, *second) != 0 ||
             tree_fail(tree, error, "\"%s\" and \"%s\" need different names", keys[0], keys[1])));
}

static bool read_shape(const struct tree *tree, struct line_settings *lines, struct error *error)
{
    static const char *const narrow_keys[] = {"field", "value", NULL};
    static const char *const wide_keys[] = {"by", "field", NULL};
    const struct tree *columns = tree_get(tree, "columns");
    const struct tree *narrow = tree_get(tree, "narrow"), *wide = tree_get(tree, "wide");
    if (!value_names(columns, LIMIT_LISTED, &lines->columns, error) ||
        !read_pair(narrow, narrow_keys, &lines->narrow_field, &lines->narrow_value, error) ||
        !read_pair(wide, wide_keys, &lines->wide_by, &lines->wide_field, error))
        return false;
    if (narrow && wide)
        return tree_fail_key(wide, error, "an input is either \"narrow\" or \"wide\"");
    const struct tree *tabular = columns ? columns : wide;
    if (tabular && (lines->format == FORMAT_JSON || lines->format == FORMAT_INFLUX))
        return tree_fail_key(tabular, error, "\"%s\" is for tables, but the format is %s",
                             tabular->key, formats[lines->format]);
    return true;
}

bool config_lines_read(const struct tree *tree, struct input_config *input, struct error *error)
{
    static const char *const marks[] = {
        [DECIMAL_AUTO] = "auto", [DECIMAL_POINT] = "point", [DECIMAL_COMMA] = "comma", NULL};
    struct line_settings *lines = &input->reader;
    int format = FORMAT_AUTO, decimal = DECIMAL_AUTO;
    if (!value_choice(tree_get(tree, "format"), formats, &format, error) ||
        !value_choice(tree_get(tree, "decimal"), marks, &decimal, error))
        return false;
    lines->format = (enum line_format)format;
    lines->decimal = (enum decimal_mark)decimal;
    return read_shape(tree, lines, error) && read_time(tree, input, error) &&
           read_encoding(tree_get(tree, "encoding"), lines, error) &&
           value_duration(tree_get(tree, "repeats"), 0, MOST_REPEATS, &lines->repeats, error);
}

bool config_captures_read(const struct tree *tree, struct input_config *input, struct error *error)
{
    bool topics = input->kind == INPUT_MQTT, captures = false;
    struct names patterns = topics ? input->mqtt.topics : (struct names){&input->path, 1};
    char **written = arena_new(tree->arena, patterns.count, sizeof *written);
    for (size_t i = 0; i < patterns.count; i++) {
        const struct tree *item = tree->kind == TREE_LIST ? tree->items[i] : tree;
        written[i] = patterns.items[i];
        char *plain = capture_wildcards(written[i], topics ? CAPTURE_TOPIC : CAPTURE_PATH, error);
        if (!plain)
            return tree_fail(item, error, "%s", error->text);
        patterns.items[i] = arena_keep(tree->arena, plain);
        captures |= strcmp(plain, written[i]) != 0;
        if (captures && names_find(&patterns, plain) < i)
            return tree_fail(item, error, "an earlier topic matches the same messages");
    }
    if (captures)
        input->reader.sources = (struct names){written, patterns.count};
    return true;
}

bool config_load_zones(struct config *config, config_file_reader read, struct arena *arena,
                       struct error *error)
{
    for (size_t i = 0; i < config->input_count; i++) {
        struct input_config *input = &config->inputs[i];
        if (!input->reader.timezone)
            continue;
        char *path = memory_format(CONFIG_ZONE_FOLDER "/%s", input->reader.timezone);
        struct buffer file = {0};
        if (read(path, ZONE_FILE_BYTES, &file, error))
            input->reader.zone = zone_parse(span_held(&file));
        buffer_free(&file);
        free(path);
        if (!input->reader.zone)
            return error_set(error, "%s", input->unknown_zone);
        arena_keep(arena, input->reader.zone);
    }
    return true;
}
