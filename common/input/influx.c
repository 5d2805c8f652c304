#include "input/influx.h"

const char influx_open_string[] = "a quote is never closed";

struct influx_scanner {
    const char *at, *end;
    char *spare; /* room for the whole line */
    bool open;   /* it ended within a string */
};

static inline bool take(struct influx_scanner *scanner, char byte)
{
    bool found = scanner->at < scanner->end && *scanner->at == byte;
    scanner->at += found;
    return found;
}

/* Reads up to a comma, a space or `stop`, or if `stop` is a quote, only up to that. A backslash
 * that escapes nothing stands for itself. */
static inline struct span take_word(struct influx_scanner *scanner, char stop)
{
    const char *at = scanner->at, *end = scanner->end;
    char *out = scanner->spare;
    for (bool quoted = stop == '"'; at < end && *at != stop; *out++ = *at++) {
        if (!quoted && (*at == ',' || *at == ' '))
            break;
        if (*at == '\\' && at + 1 < end && strchr(quoted ? "\"\\" : ", =", at[1]))
            at++;
    }
    struct span word = span_between(scanner->spare, out);
    scanner->at = at;
    scanner->spare = out;
    return word;
}

static bool take_field_value(struct influx_scanner *scanner, struct span *text)
{
    if (take(scanner, '"')) {
        *text = take_word(scanner, '"');
        scanner->open = !take(scanner, '"');
        return !scanner->open;
    }
    *text = take_word(scanner, ' ');
    if (!text->length)
        return false;
    char last = text->at[text->length - 1];
    if (text->length > 1 && (last == 'i' || last == 'u') && is_digit(text->at[text->length - 2]))
        text->length--;
    else if (text->length == 1 && ((last | 0x20) == 't' || (last | 0x20) == 'f'))
        *text = span_of((last | 0x20) == 't' ? "true" : "false");
    else if ((last | 0x20) == 'e')
        *text = numeral_comparable(*text);
    return true;
}

static bool take_pair(struct influx_scanner *scanner, bool tag, struct observation *observation)
{
    struct span key = take_word(scanner, '='), text;
    if (!key.length || !take(scanner, '='))
        return false;
    if (tag)
        text = take_word(scanner, ' ');
    else if (!take_field_value(scanner, &text))
        return false;
    observation_offer(observation, key, text);
    return true;
}

const char *influx_read(struct span line, struct buffer *scratch, struct observation *observation)
{
    struct influx_scanner scanner = {line.at, span_end(line), buffer_reserve(scratch, line.length),
                                     false};
    struct span measurement = take_word(&scanner, ' ');
    while (take(&scanner, ','))
        if (!take_pair(&scanner, true, observation))
            return "not line protocol: a tag is not KEY=VALUE";
    while (take(&scanner, ' '))
        ;
    do {
        if (!take_pair(&scanner, false, observation))
            return scanner.open ? influx_open_string
                                : "not line protocol: a field is not KEY=VALUE";
    } while (take(&scanner, ','));

    struct span time = span_trim(span_between(scanner.at, scanner.end));
    for (size_t i = time.length > 1 && *time.at == '-'; i < time.length; i++)
        if (!is_digit(time.at[i]))
            return "not line protocol: only a timestamp may follow the fields";
    /* No tag stands in for the measurement, but a field that is named `time` comes first. */
    observation_offer(observation, span_of("measurement"), measurement);
    observation_supply(observation, span_of("time"), time);
    return NULL;
}
