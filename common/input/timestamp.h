/* A time as a line writes it. */
#ifndef INPUT_TIMESTAMP_H
#define INPUT_TIMESTAMP_H

#include "base/number.h"
#include "input/span.h"

#include <math.h>

struct timestamp {
    double clock; /* seconds since 1970, as if it were UTC */
    bool zoned;   /* it is Unix time, or states its offset */
    int offset;   /* seconds ahead of UTC, if so */
    char zone[8]; /* or else a zone's name, such as CET, or "" */
};

/* With a NULL format the text is ISO 8601, with or without leading zeros, or Unix time in seconds,
 * milli-, micro- or nanoseconds, told apart by size. Otherwise the format is that of strptime(),
 * with %f for the digits of a fraction of a second, or "spreadsheet" for the days since 30 December
 * 1899. A date with no year, as syslog writes it, is the latest such up to `now`. */
bool timestamp_parse(struct span text, const char *format, double now, struct timestamp *stamp);
/* For a number that may not be Unix time, such as 45351.5 or 20240229: why. Otherwise NULL. */
const char *timestamp_doubt(struct span text);
/* Why a format would give wrong times, or NULL. */
const char *timestamp_format_fault(const char *format);

/* Whether the text is a date or a time of day in some format, and no quantity. */
bool timestamp_is_evident(struct span text);
/* Whether loggers give this name to the time. */
bool timestamp_is_named(struct span name);

/* As timestamp_parse() does with no format, but quickly and only for 2024-01-31T10:00:00, with T or
 * a space and with or without Z. */
bool timestamp_parse_usual(struct span text, double *clock);

/* Unix time in seconds or any of their thousandths, as timestamp_parse() reads it with no format.
 * 1e11 is the year 5138 in seconds, and 1973 in milliseconds. */
static inline bool timestamp_parse_unix(struct span text, double *seconds)
{
    if ((text.length > 4 && text.at[4] == '-') || !number_parse(text.at, text.length, seconds))
        return false;
    for (int i = 0; fabs(*seconds) >= 1e11; i++) {
        if (i == 3)
            return false;
        *seconds /= 1000;
    }
    return true;
}

#endif
