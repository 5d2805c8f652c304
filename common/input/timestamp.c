#include "input/timestamp.h"

#include "base/number.h"
#include "input/calendar.h"
#include "input/numeral.h"

#include <math.h>
#include <time.h>

enum { LONGEST = 128 };
/* A spreadsheet's numbers for the first day of these years. */
enum { SERIAL_1970 = 25569, SERIAL_2000 = 36526, SERIAL_2050 = 54789 };

static inline __attribute__((always_inline)) bool since_1970(const struct tm *date, double fraction,
                                                             double *clock)
{
    int year = date->tm_year + 1900, month = date->tm_mon + 1;
    if (month < 1 || month > 12 || date->tm_mday < 1 || date->tm_hour > 24 || date->tm_min > 59 ||
        date->tm_sec > 61)
        return false;
    int64_t days = calendar_days(year, month, date->tm_mday);
    int64_t minutes = (days * 24 + date->tm_hour) * 60 + date->tm_min;
    *clock = (double)(minutes * 60 + date->tm_sec) + fraction;
    return date->tm_mday <= 28 || days < calendar_days(year, month + 1, 1);
}

static inline bool take_any(struct span *text, const char *bytes)
{
    for (; text->length && *bytes; bytes++)
        if (*text->at == *bytes) {
            span_skip(text, 1);
            return true;
        }
    return false;
}

/* Of `least` to `most` digits. */
static inline bool take_number(struct span *text, size_t least, size_t most, int *number)
{
    int sum = 0;
    size_t count = 0;
    for (; count < most && count < text->length && is_digit(text->at[count]); count++)
        sum = 10 * sum + (text->at[count] - '0');
    if (count < least)
        return false;
    span_skip(text, count);
    *number = sum;
    return true;
}

static double take_decimals(struct span *text)
{
    double fraction = 0, unit = 1;
    for (int digit; take_number(text, 1, 1, &digit);)
        fraction += digit * (unit *= 0.1);
    return fraction;
}

static double take_fraction(struct span *text)
{
    return take_any(text, ".,") ? take_decimals(text) : 0;
}

/* Z, UTC, +01:00, GMT+1, or a name that only the input's zone can explain. */
static bool take_zone(struct span *text, struct timestamp *stamp)
{
    static const char *const universal[] = {"z", "utc", "gmt", "ut", NULL};
    struct span name = {text->at, 0};
    while (name.length < text->length && is_letter(name.at[name.length]))
        name.length++;
    span_skip(text, name.length);
    if (name.length > 1 || (name.length && (*name.at | 0x20) != 'z')) {
        if (name.length >= sizeof stamp->zone)
            return false;
        if (!span_among(name, universal))
            return memcpy(stamp->zone, name.at, name.length);
    }
    int sign = text->length && *text->at == '-' ? -1 : 1, hours, minutes = 0;
    stamp->zoned = true;
    if (!take_any(text, "+-"))
        return name.length;
    if (!take_number(text, name.length ? 1 : 2, 2, &hours))
        return false;
    take_any(text, ":");
    take_number(text, 2, 2, &minutes);
    stamp->offset = sign * (hours * 60 + minutes) * 60;
    return hours < 24 && minutes < 60;
}

static inline int two_digits(const char *at)
{
    return 10 * (at[0] - '0') + (at[1] - '0');
}

/* Whether each of eight bytes lies between those of the two patterns. */
static inline bool lies_between(const char *at, const char *least, const char *most)
{
    const uint64_t tops = UINT64_MAX / 255 << 7;
    uint64_t word = eight_bytes(at);
    return !((word | (word - eight_bytes(least)) | (eight_bytes(most) - word)) & tops);
}

bool timestamp_parse_usual(struct span text, double *clock)
{
    const char *at = text.at;
    if ((text.length != 19 && (text.length != 20 || at[19] != 'Z')) ||
        (at[10] != 'T' && at[10] != ' ') || !lies_between(at, "0000-00-", "9999-99-") ||
        !lies_between(at + 2, "00-00-00", "99-99-99") ||
        !lies_between(at + 11, "00:00:00", "99:99:99"))
        return false;
    return since_1970(&(struct tm){.tm_year = 100 * two_digits(at) + two_digits(at + 2) - 1900,
                                   .tm_mon = two_digits(at + 5) - 1,
                                   .tm_mday = two_digits(at + 8),
                                   .tm_hour = two_digits(at + 11),
                                   .tm_min = two_digits(at + 14),
                                   .tm_sec = two_digits(at + 17)},
                      0, clock);
}

/* Leading zeros may be left out wherever marks part the numbers. */
static __attribute__((noinline)) bool parse_iso(struct span text, struct timestamp *stamp)
{
    struct tm date = {0};
    if (!take_number(&text, 4, 4, &date.tm_year))
        return false;
    bool marked = take_any(&text, "-/.");
    if (!take_number(&text, 2U - marked, 2, &date.tm_mon) || take_any(&text, "-/.") != marked ||
        !take_number(&text, 2U - marked, 2, &date.tm_mday))
        return false;
    date.tm_year -= 1900;
    date.tm_mon--;
    if (!take_any(&text, "T t"))
        return marked && !text.length && since_1970(&date, 0, &stamp->clock);
    take_any(&text, " ");
    if (!take_number(&text, 1, 2, &date.tm_hour))
        return false;
    marked = take_any(&text, ":");
    if (!take_number(&text, 2U - marked, 2, &date.tm_min))
        return false;
    marked = take_any(&text, ":");
    double fraction = take_number(&text, 2U - marked, 2, &date.tm_sec) ? take_fraction(&text) : 0;
    take_any(&text, " ");
    return (!text.length || (take_zone(&text, stamp) && !text.length)) &&
           since_1970(&date, fraction, &stamp->clock);
}

/* The letter of the next conversion, which `format` moves past, or 0 at the end. */
static char next_conversion(const char **format, const char **start)
{
    *start = strchrnul(*format, '%');
    *format = *start + (**start != '\0');
    *format += strspn(*format, "_-0^#EO123456789");
    char letter = **format;
    *format += letter != '\0';
    return letter;
}

static size_t count_conversions(const char *format, const char *letters)
{
    const char *start;
    size_t count = 0;
    for (char letter; (letter = next_conversion(&format, &start));)
        count += strchr(letters, letter) != NULL;
    return count;
}

static bool has_conversion(const char *format, const char *letters)
{
    return count_conversions(format, letters) > 0;
}

/* strptime() lacks %f, ignores %Z, and reads %s under the process's zone. We cut what those match
 * out of the text, since it must then see all the rest in one call: %p changes an earlier %I. */
struct formatted {
    char text[LONGEST], format[LONGEST];
    struct tm date;
    double fraction, seconds;
    bool unix_time, yearday, short_year, year, month;
};

static char *match_so_far(struct formatted *reading)
{
    reading->date = (struct tm){.tm_year = 70, .tm_mday = 1};
    return strptime(reading->text, reading->format, &reading->date);
}

static bool cut_own(struct formatted *reading, char letter, struct timestamp *stamp)
{
    /* A fraction is optional along with its mark, as Python leaves out one that is zero. */
    char *end = strchr(reading->format, '\0');
    bool marked = letter == 'f' && end > reading->format && (end[-1] == '.' || end[-1] == ',');
    end[-marked] = '\0';
    char *at = match_so_far(reading);
    if (!at)
        return false;
    struct span rest = span_of(at);
    bool read = true;
    if (letter == 'f') {
        reading->fraction = marked ? take_fraction(&rest) : take_decimals(&rest);
    } else if (letter == 's') {
        size_t digits = strspn(at, "0123456789");
        read = reading->unix_time = stamp->zoned = number_parse(at, digits, &reading->seconds);
        span_skip(&rest, digits);
    } else {
        rest = span_trim(rest);
        read = take_zone(&rest, stamp);
    }
    /* A byte that no time holds keeps the numbers on either side apart. */
    size_t kept = (size_t)(at - reading->text);
    if (!read || kept + rest.length + 2 > LONGEST)
        return false;
    memmove(at + 1, rest.at, rest.length);
    at[1 + rest.length] = '\0';
    *at = end[-marked] = '\x01';
    return true;
}

/* Takes the last year in which the date has come, in any zone. 29 February may lie eight back. */
static bool in_last_year(struct tm *date, double fraction, double now, struct timestamp *stamp)
{
    int next = 71 + (int)(now / (365.2425 * CALENDAR_DAY));
    for (date->tm_year = next; date->tm_year >= 70 && date->tm_year >= next - 9; date->tm_year--)
        if (since_1970(date, fraction, &stamp->clock) &&
            (stamp->clock <= now + CALENDAR_DAY || date->tm_year == 70))
            return true;
    return false;
}

static __attribute__((noinline)) bool parse_formatted(struct span text, const char *format,
                                                      double now, struct timestamp *stamp)
{
    struct formatted reading = {0};
    if (text.length >= LONGEST || strlen(format) >= LONGEST)
        return false;
    memcpy(reading.text, text.at, text.length);
    for (const char *from = format, *start; *format; from = format) {
        char letter = next_conversion(&format, &start);
        bool own = letter == 'f' || letter == 's' || (letter | 0x20) == 'z';
        strncat(reading.format, from, (size_t)((own ? start : format) - from));
        if (own && !cut_own(&reading, letter, stamp))
            return false;
        reading.yearday |= letter == 'j';
        reading.short_year |= letter == 'y' || letter == 'D';
        reading.year |= letter && strchr("YyCDFcx", letter);
        reading.month |= letter && strchr("bBhmj", letter);
    }
    const char *end = match_so_far(&reading);
    if (!end)
        return false;
    struct span rest = span_of(end);
    double fraction = reading.fraction + take_fraction(&rest);
    struct tm *date = &reading.date;
    if (reading.unix_time) {
        stamp->clock = reading.seconds + fraction + stamp->offset;
        return !rest.length && reading.seconds < 1e11;
    }
    /* A log dated 61 is of 1961, and the 25 that %Y takes for a year is not one. */
    if (reading.short_year && date->tm_year >= 150)
        date->tm_year -= 100;
    if (reading.yearday) {
        date->tm_mon = 0;
        date->tm_mday = 1;
        fraction += (double)date->tm_yday * CALENDAR_DAY;
    }
    if (reading.month && !reading.year)
        return !rest.length && in_last_year(date, fraction, now, stamp);
    return !rest.length && date->tm_year >= -900 && since_1970(date, fraction, &stamp->clock);
}

static __attribute__((noinline)) bool parse_serial(struct span text, struct timestamp *stamp)
{
    double days;
    if (numeral_read(text, &(struct notation){0}, &days))
        return false;
    stamp->clock = (days - SERIAL_1970) * CALENDAR_DAY;
    return fabs(stamp->clock) < 1e11;
}

bool timestamp_parse(struct span text, const char *format, double now, struct timestamp *stamp)
{
    *stamp = (struct timestamp){0};
    if (format && strcmp(format, "spreadsheet") == 0)
        return parse_serial(text, stamp);
    if (format)
        return parse_formatted(text, format, now, stamp);
    if (timestamp_parse_usual(text, &stamp->clock)) {
        stamp->zoned = span_end(text)[-1] == 'Z';
        return true;
    }
    stamp->zoned = timestamp_parse_unix(text, &stamp->clock);
    return stamp->zoned || parse_iso(text, stamp);
}

static bool is_recent(struct span text, const char *format)
{
    struct timestamp stamp;
    if (!timestamp_parse(text, format, 0, &stamp))
        return false;
    double serial = stamp.clock / CALENDAR_DAY + SERIAL_1970;
    return serial >= SERIAL_2000 && serial < SERIAL_2050;
}

const char *timestamp_doubt(struct span text)
{
    double number;
    if (is_recent(text, "spreadsheet"))
        return "could be a spreadsheet's date or seconds; give the input `time_format: "
               "spreadsheet` or `time_format: \"%s\"`";
    const char *digits = text.length == 8    ? "%Y%m%d"
                         : text.length == 12 ? "%Y%m%d%H%M"
                         : text.length == 14 ? "%Y%m%d%H%M%S"
                                             : NULL;
    if (digits && number_parse(text.at, text.length, &number) && is_recent(text, digits))
        return "could be a date or Unix time; give the input a `time_format`, such as "
               "\"%Y%m%d%H%M%S\" or \"%s\"";
    return NULL;
}

const char *timestamp_format_fault(const char *format)
{
    bool twelve = has_conversion(format, "Il"), half = has_conversion(format, "pP");
    if (twelve && !half)
        return "%I is an hour from 1 to 12, and needs %p for AM or PM; %H goes up to 23";
    if (half && !twelve)
        return "AM and PM apply only to an hour that is read with %I";
    if (!strchr(format, '%') && strcmp(format, "spreadsheet") != 0)
        return "expected a form as strptime takes it, such as \"%d.%m.%Y %H:%M:%S\"";
    size_t months = count_conversions(format, "mbBh"), minutes = count_conversions(format, "M");
    if ((months > 1 && !minutes && has_conversion(format, "HIkl")) || (minutes > 1 && !months))
        return "%m is the month and %M the minute, and one of them comes twice";
    if (has_conversion(format, "GgV"))
        return "ISO weeks (%G, %g and %V) cannot be read";
    return strlen(format) < LONGEST ? NULL : "the limit is 127 bytes";
}

bool timestamp_is_evident(struct span text)
{
    size_t marks = 0;
    for (size_t i = 1; i + 1 < text.length; i++) {
        if (!is_digit(text.at[i - 1]) || !is_digit(text.at[i + 1]))
            continue;
        if (text.at[i] == ':')
            return true;
        marks += text.at[i] == '-' || text.at[i] == '/';
    }
    return marks == 2;
}

bool timestamp_is_named(struct span name)
{
    static const char *const names[] = {"ts",         "time",         "timestamp",    "date",
                                        "datetime",   "date_time",    "time_stamp",   "epoch",
                                        "created_at", "last_changed", "last_updated", NULL};
    return span_equal(name, span_of("t")) || span_among(name, names);
}
