#include "input/timestamp.h"

#include "base/number.h"
#include "input/numeral.h"

#include <math.h>
#include <time.h>

enum { LONGEST = 128, DAY = 86400 };
/* A spreadsheet's numbers for the first day of these years. */
enum { SERIAL_1970 = 25569, SERIAL_2000 = 36526, SERIAL_2050 = 54789 };

/* timegm() would fail from 2038 where time_t has 32 bits. Years are counted from March, so that
 * the leap day comes last, and from 400 BC, so that none is negative. */
static bool since_1970(const struct tm *date, double fraction, double *time)
{
    static const int month_days[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (date->tm_mon < 0 || date->tm_mon > 11 || date->tm_mday < 1 ||
        date->tm_mday > month_days[date->tm_mon] || date->tm_hour > 24 || date->tm_min > 59 ||
        date->tm_sec > 61)
        return false;
    int64_t year = (int64_t)date->tm_year + 2300 - (date->tm_mon < 2);
    int64_t days = 365 * year + year / 4 - year / 100 + year / 400 +
                   (153 * ((date->tm_mon + 10) % 12) + 2) / 5 + date->tm_mday - 865566;
    int64_t minutes = (days * 24 + date->tm_hour) * 60 + date->tm_min;
    *time = (double)(minutes * 60 + date->tm_sec - date->tm_gmtoff) + fraction;
    return true;
}

static bool take_any(struct span *text, const char *bytes)
{
    for (; text->length && *bytes; bytes++)
        if (*text->at == *bytes) {
            span_skip(text, 1);
            return true;
        }
    return false;
}

static bool take_number(struct span *text, size_t width, int *number)
{
    if (text->length < width)
        return false;
    int sum = 0;
    for (size_t i = 0; i < width; i++) {
        if (!is_digit(text->at[i]))
            return false;
        sum = 10 * sum + (text->at[i] - '0');
    }
    span_skip(text, width);
    *number = sum;
    return true;
}

static double take_fraction(struct span *text)
{
    double fraction = 0, unit = 1;
    if (take_any(text, ".,"))
        for (int digit; take_number(text, 1, &digit);)
            fraction += digit * (unit *= 0.1);
    return fraction;
}

static bool take_zone(struct span *text, struct tm *date)
{
    take_any(text, " ");
    if (!text->length || take_any(text, "Zz"))
        return !text->length;
    int sign = *text->at == '-' ? -1 : 1, hours, minutes = 0;
    if (!take_any(text, "+-"))
        return span_equal(*text, span_of("UTC"));
    if (!take_number(text, 2, &hours))
        return false;
    take_any(text, ":");
    take_number(text, 2, &minutes);
    date->tm_gmtoff = sign * (hours * 60L + minutes) * 60;
    return !text->length;
}

static bool parse_iso(struct span text, double *time)
{
    struct tm date = {0};
    if (!take_number(&text, 4, &date.tm_year))
        return false;
    bool extended = take_any(&text, "-/");
    if (!take_number(&text, 2, &date.tm_mon) || take_any(&text, "-/") != extended ||
        !take_number(&text, 2, &date.tm_mday))
        return false;
    date.tm_year -= 1900;
    date.tm_mon--;
    if (!take_any(&text, "Tt "))
        return extended && !text.length && since_1970(&date, 0, time);
    if (!take_number(&text, 2, &date.tm_hour))
        return false;
    take_any(&text, ":");
    if (!take_number(&text, 2, &date.tm_min))
        return false;
    take_any(&text, ":");
    double fraction = take_number(&text, 2, &date.tm_sec) ? take_fraction(&text) : 0;
    return take_zone(&text, &date) && since_1970(&date, fraction, time);
}

/* 1e11 is the year 5138 in seconds, and 1973 in milliseconds. */
static bool parse_unix(struct span text, double *time)
{
    if (!number_parse(text.at, text.length, time))
        return false;
    for (int i = 0; i < 3 && fabs(*time) >= 1e11; i++)
        *time /= 1000;
    return fabs(*time) < 1e11;
}

static bool parse_formatted(struct span text, const char *format, double *time)
{
    char copy[LONGEST], head[LONGEST];
    const char *tail = strstr(format, ".%f");
    size_t head_length = tail ? (size_t)(tail - format) : strlen(format);
    if (text.length >= LONGEST || head_length >= LONGEST)
        return false;
    memcpy(copy, text.at, text.length);
    memcpy(head, format, head_length);
    copy[text.length] = head[head_length] = '\0';
    struct tm date = {.tm_year = 70, .tm_mday = 1};
    const char *rest = strptime(copy, head, &date);
    if (!rest)
        return false;
    text = span_of(rest);
    double fraction = take_fraction(&text);
    rest = tail ? strptime(text.at, tail + 3, &date) : text.at;
    return rest && !*rest && since_1970(&date, fraction, time);
}

static bool parse_serial(struct span text, double *time)
{
    double days;
    if (numeral_read(text, &(struct notation){0}, &days))
        return false;
    *time = (days - SERIAL_1970) * DAY;
    return fabs(*time) < 1e11;
}

static bool is_recent(double time)
{
    double serial = time / DAY + SERIAL_1970;
    return serial >= SERIAL_2000 && serial < SERIAL_2050;
}

const char *timestamp_doubt(struct span text)
{
    double time;
    if (parse_serial(text, &time) && is_recent(time))
        return "could be a spreadsheet's date or seconds; give the input `time_format: "
               "spreadsheet` or `time_format: \"%s\"`";
    const char *digits = text.length == 8    ? "%Y%m%d"
                         : text.length == 12 ? "%Y%m%d%H%M"
                         : text.length == 14 ? "%Y%m%d%H%M%S"
                                             : NULL;
    if (digits && number_parse(text.at, text.length, &time) &&
        parse_formatted(text, digits, &time) && is_recent(time))
        return "could be a date or Unix time; give the input a `time_format`, such as "
               "\"%Y%m%d%H%M%S\" or \"%s\"";
    return NULL;
}

bool timestamp_parse(struct span text, const char *format, double *time)
{
    if (format && strcmp(format, "spreadsheet") == 0)
        return parse_serial(text, time);
    if (format)
        return parse_formatted(text, format, time);
    return parse_unix(text, time) || parse_iso(text, time);
}
