#include "follow/pattern.h"

#include "base/memory.h"
#include "system/disk.h"
#include "system/log.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { GENERATION_DIGITS = 4, DATE_DIGITS = 8 };

static bool is_compressed(const char *name)
{
    static const char *const endings[] = {".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".Z"};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++) {
        if (strcmp(ending, endings[i]) == 0)
            return true;
    }
    return false;
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
    const char *wanted = disk_name_of(pattern->text);
    return (strcmp(wanted, name) == 0 || fnmatch(wanted, name, FNM_PERIOD) == 0) &&
           !is_compressed(name);
}

/* Whether the text is what a rotator adds: .1, .old, -20240131 or .2024-01-31T10:00. */
static bool is_stamp(const char *text, size_t length, unsigned *generation)
{
    *generation = 0;
    if (length < 2 || !strchr(".-_", *text))
        return false;
    if (length == 4 && strncmp(text, ".old", 4) == 0)
        return true;
    size_t digits = 0;
    for (size_t i = 1; i < length; i++) {
        if (isdigit((unsigned char)text[i]))
            digits++;
        else if (i == 1 || !strchr(".-_:T", text[i]))
            return false;
    }
    if (*text != '.' || digits != length - 1 || digits > GENERATION_DIGITS)
        return digits >= DATE_DIGITS;
    *generation = 1 + (unsigned)strtoul(text + 1, NULL, 10);
    return true;
}

/* Tries each stamp that ends at `end`, the shortest first. */
static char *without_stamp(const struct pattern *pattern, const char *name, const char *end,
                           unsigned *generation)
{
    for (const char *stamp = end - 1; stamp > name; stamp--) {
        if (!is_stamp(stamp, (size_t)(end - stamp), generation))
            continue;
        char *origin = memory_format("%.*s%s", (int)(stamp - name), name, end);
        if (pattern_matches(pattern, origin))
            return origin;
        free(origin);
    }
    *generation = 0;
    return NULL;
}

char *pattern_origin(const struct pattern *pattern, const char *name, unsigned *generation)
{
    char *origin = without_stamp(pattern, name, name + strlen(name), generation);
    const char *extension = strrchr(name, '.');
    return origin || !extension ? origin : without_stamp(pattern, name, extension, generation);
}

bool pattern_concerns(const struct pattern *pattern, const char *name)
{
    unsigned generation;
    char *origin = pattern_origin(pattern, name, &generation);
    bool concerns = origin || pattern_matches(pattern, name);
    free(origin);
    return concerns;
}

void pattern_report_gap(struct pattern *pattern, const char *path, const char *what)
{
    pattern->gaps++;
    free(pattern->last_gap);
    pattern->last_gap = memory_format("%s %s", path, what);
    log_warning("gap: %s", pattern->last_gap);
}
