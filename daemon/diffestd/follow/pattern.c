#include "follow/pattern.h"

#include "base/memory.h"
#include "input/capture.h"
#include "system/disk.h"
#include "system/log.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Fewer digits are a generation's or a sensor's number, and so many a date. */
enum { DATE_DIGITS = 4 };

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

bool pattern_same_fields(const struct pattern *pattern, const char *left, const char *right)
{
    struct captures a, b;
    if (!pattern->named)
        return true;
    bool same = capture_match(pattern->named, CAPTURE_PATH, span_of(left), &a) &&
                capture_match(pattern->named, CAPTURE_PATH, span_of(right), &b);
    for (size_t i = 0; same && i < a.count; i++)
        same = span_equal(a.values[i], b.values[i]);
    return same;
}

/* Notes what the text that was added to a name suggests. Returns false if that is another sensor,
 * as in probe2.csv and probe-2.csv. */
static bool read_addition(struct origin *origin, const char *text, size_t length, bool at_end)
{
    size_t digits = 0, letters = 0;
    for (size_t i = 0; i < length; i++) {
        digits += isdigit((unsigned char)text[i]) != 0;
        letters += isalpha((unsigned char)text[i]) != 0;
    }
    bool separated = !isalnum((unsigned char)*text);
    origin->extended = at_end && strchr(origin->name, '.') && (separated || digits >= DATE_DIGITS);
    bool numbered = *text == '.' && isdigit((unsigned char)text[1]) && digits < DATE_DIGITS;
    origin->generation = numbered ? 1 + (unsigned)strtoul(text + 1, NULL, 10) : 0;
    origin->rotated = numbered || (origin->extended && (digits || strcmp(text, ".old") == 0)) ||
                      (digits >= DATE_DIGITS && digits > letters);
    return origin->rotated || origin->extended || letters || memchr(text, '(', length);
}

bool pattern_next_origin(const struct pattern *pattern, const char *name, struct origin *origin)
{
    enum { AT_END, BEFORE_EXTENSION, AT_START, PLACES };
    const char *end = name + strlen(name), *extension = strrchr(name, '.');
    while (!is_compressed(name) && name + 1 + origin->tried / PLACES < end) {
        const char *cut = name + 1 + origin->tried / PLACES, *from = cut, *to = end;
        size_t place = origin->tried++ % PLACES;
        unsigned char before = (unsigned char)cut[-1], after = (unsigned char)*cut;
        if (place == AT_START) {
            from = name;
            to = isalnum(before) || !isalnum(after) || !extension || cut > extension ? name : cut;
        } else if (isalnum(after) && !(isalpha(before) && isdigit(after))) {
            continue;
        } else if (place == BEFORE_EXTENSION) {
            to = extension ? extension : name;
        }
        if (to <= from)
            continue;
        snprintf(origin->name, sizeof origin->name, "%.*s%s", (int)(from - name), name, to);
        if (pattern_matches(pattern, origin->name) &&
            read_addition(origin, from, (size_t)(to - from), place == AT_END))
            return true;
    }
    return false;
}

bool pattern_derives(const struct pattern *pattern, const char *from, const char *to, bool rotated)
{
    const char *name = disk_name_of(from);
    if (strncmp(from, to, (size_t)(name - from)) != 0)
        return false;
    for (struct origin origin = {0}; pattern_next_origin(pattern, disk_name_of(to), &origin);) {
        if (strcmp(origin.name, name) == 0)
            return origin.rotated || !rotated;
    }
    return false;
}

bool pattern_concerns(const struct pattern *pattern, const char *name)
{
    return pattern_matches(pattern, name) ||
           pattern_next_origin(pattern, name, &(struct origin){0});
}

void pattern_report_gap(struct pattern *pattern, const char *path, const char *what)
{
    pattern->gaps++;
    free(pattern->last_gap);
    pattern->last_gap = memory_format("%s %s", path, what);
    log_warning("gap: %s", pattern->last_gap);
}
