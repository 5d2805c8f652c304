#include "input/labelled.h"

#include "input/prefix.h"
#include "input/timestamp.h"

static bool is_sign(char byte)
{
    return byte == ':' || byte == '=';
}

/* What parts two pairs more surely than one space does. A comma between digits is a number's. */
static bool is_break(struct span text, size_t at)
{
    char byte = text.at[at], next = at + 1 < text.length ? text.at[at + 1] : '\0';
    if (byte == ',')
        return !at || !is_digit(text.at[at - 1]) || !is_digit(next);
    return byte == ';' || byte == '|' || byte == '\t' || (byte == ' ' && next == ' ');
}

/* A word, or quoted text. Figures that go on after a space belong to it, as in a date and time. */
static struct span take_value(struct span *rest)
{
    *rest = span_trim(*rest);
    const char *start = rest->at;
    const char *quote =
        rest->length && *start == '"' ? memchr(start + 1, '"', rest->length - 1) : NULL;
    if (quote) {
        *rest = span_between(quote + 1, span_end(*rest));
        return span_between(start + 1, quote);
    }
    size_t length = 0;
    for (; length < rest->length && !is_break(*rest, length); length++)
        if (start[length] == ' ' && !(is_digit(start[length - 1]) && is_digit(start[length + 1])))
            break;
    struct span value = {start, length};
    /* In "T: H: 40" the first has no value. */
    if (length && is_sign(start[length - 1]))
        value.length = 0;
    span_skip(rest, value.length);
    return value;
}

/* In "40 hPa Dew point: 3" only the words themselves show where the next name begins. */
static bool is_unit(struct span word)
{
    static const char *const units[] = {
        "c",  "f",   "k",   "v",   "mv",   "a",   "ma",  "w",   "kw",  "wh",    "kwh", "hz",
        "pa", "hpa", "kpa", "bar", "mbar", "psi", "ppm", "ppb", "lx",  "lux",   "mm",  "cm",
        "m",  "g",   "kg",  "s",   "ms",   "db",  "dbm", "rpm", "m/s", "ug/m3", NULL};
    return !is_letter(*word.at) || span_among(word, units);
}

/* Parts the text between a value and the next sign into what trails the value, and a name. */
static struct span take_name(struct span *gap, bool last)
{
    size_t first = 0, after = 0;
    while (first < gap->length && !is_break(*gap, first))
        first++;
    struct span trimmed = span_trim(*gap), name = trimmed;
    for (size_t i = 0; i < trimmed.length; i++)
        after = is_break(trimmed, i) ? i + 1 : after;
    if (last || first < (size_t)(span_end(trimmed) - gap->at)) {
        span_skip(&name, after);
        gap->length = first;
        return span_trim(name);
    }
    struct span word = span_take_word(&name);
    bool unit = name.length && is_unit(word);
    gap->length = unit ? (size_t)(span_end(word) - gap->at) : 0;
    return unit ? span_trim(name) : trimmed;
}

/* The value with its unit. Further figures give the same in another unit: 21 *C 70 *F. */
static struct span with_unit(struct span value, struct span trail)
{
    if (span_end(value) != trail.at || timestamp_is_evident(value))
        return value;
    for (struct span word; (word = span_take_word(&trail)).length && !is_digit(*word.at);)
        value = span_between(value.at, span_end(word));
    return value;
}

static struct span take_gap(struct span *rest)
{
    size_t length = 0;
    while (length < rest->length && !is_sign(rest->at[length]))
        length++;
    struct span gap = {rest->at, length};
    span_skip(rest, length);
    return gap;
}

bool labelled_read(struct span line, struct observation *observation)
{
    struct span time = prefix_take_time(&line), name = span_trim(take_gap(&line));
    if (!line.length || !name.length || *name.at == '#')
        return false;
    for (size_t i = 0; i < name.length; i++)
        if (is_break(name, i))
            return false;
    while (line.length) {
        span_skip(&line, 1);
        struct span value = take_value(&line), trail = take_gap(&line);
        struct span next = take_name(&trail, !line.length);
        observation_offer_cell(observation, name, with_unit(value, trail));
        name = next;
    }
    prefix_supply_time(observation, time);
    return true;
}

uint64_t labelled_probe(struct span line, struct observation *observation)
{
    if (!span_holds(line, ':') && !span_holds(line, '='))
        return 0;
    uint64_t found = 0;
    struct observation_memory memory = observation_pause(observation);
    bool labelled = labelled_read(line, observation);
    for (size_t i = 0; labelled && i < observation->present_count; i++) {
        size_t field = observation->present[i];
        const struct refusal *refusal = observation->values[field].refusal;
        bool number = !refusal || refusal == &value_is_flag || refusal->kind != REJECT_NOT_A_NUMBER;
        if (number && observation->values[field].text.length &&
            !observation_is_time(observation, field))
            found |= UINT64_C(1) << field % 64;
    }
    observation_resume(observation, memory);
    return found;
}
