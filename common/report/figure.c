#include "report/figure.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { MOST_DIGITS = 15, MOST_DECIMALS = 7 };

double figure_margin(double value, double low, double high)
{
    return fmin(fabs(value - low), fabs(high - value));
}

static int exponent_of(double value)
{
    return (int)floor(log10(fabs(value)));
}

struct figure figure_value(double value, double margin)
{
    struct figure figure = {"-"};
    if (!isfinite(value))
        return figure;
    int exponent = value != 0 ? exponent_of(value) : 0;
    int decimals = isfinite(margin) && margin > 0 ? 1 - exponent_of(margin) : 3 - exponent;
    int digits = (int)fmax(2, fmin(MOST_DIGITS, exponent + decimals + 1));
    if (decimals > MOST_DECIMALS && value == 0)
        return (struct figure){"0"};
    if (decimals > MOST_DECIMALS || exponent + 1 + decimals > MOST_DIGITS || exponent >= 12) {
        snprintf(figure.text, sizeof figure.text, "%.*g", digits, value);
        return figure;
    }
    decimals = decimals < 0 ? 0 : decimals;
    if (fabs(value) <= 0.5 * pow(10, -decimals))
        value = 0; /* not "-0.00" */
    snprintf(figure.text, sizeof figure.text, "%.*f", decimals, value);
    return figure;
}

struct figure figure_interval(double low, double high, double margin)
{
    struct figure figure = {"-"};
    if (isfinite(low) && isfinite(high))
        snprintf(figure.text, sizeof figure.text, "%.30s to %.30s", figure_value(low, margin).text,
                 figure_value(high, margin).text);
    return figure;
}

struct figure figure_count(double count)
{
    if (!(count >= 0 && count < 1e18))
        return figure_value(count, NAN);
    struct figure figure = {""};
    char digits[24];
    size_t length = 0, left = (size_t)snprintf(digits, sizeof digits, "%.0f", count);
    for (const char *digit = digits; *digit; digit++) {
        figure.text[length++] = *digit;
        if (--left && left % 3 == 0)
            figure.text[length++] = ',';
    }
    return figure;
}

struct figure figure_bytes(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    struct figure figure = {"-"};
    int unit = 0;
    for (; bytes >= 999.5 && unit < 4; unit++)
        bytes /= 1000;
    if (bytes >= 0 && bytes < 1e9)
        snprintf(figure.text, sizeof figure.text, "%.*f %s", unit && bytes < 9.95, bytes,
                 units[unit]);
    return figure;
}

struct figure figure_duration(double seconds)
{
    static const struct {
        char name;
        double seconds;
    } units[] = {{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}};
    struct figure figure = {"-"};
    if (!(seconds >= 0 && seconds < 1e15))
        return figure;
    int unit = 0;
    while (unit < 3 && seconds < units[unit].seconds)
        unit++;
    double whole = floor(seconds / units[unit].seconds);
    double rest =
        unit < 3 ? floor(fmod(seconds, units[unit].seconds) / units[unit + 1].seconds) : 0;
    if (rest > 0)
        snprintf(figure.text, sizeof figure.text, "%.0f%c %.0f%c", whole, units[unit].name, rest,
                 units[unit + 1].name);
    else
        snprintf(figure.text, sizeof figure.text, "%.0f%c", whole, units[unit].name);
    return figure;
}

struct figure figure_rough(double value)
{
    return figure_value(value, fabs(value));
}

struct figure figure_date(double time)
{
    struct figure figure = {"-"};
    struct tm date;
    if (fabs(time) < ldexp(1, 8 * sizeof(time_t) - 1) && gmtime_r(&(time_t){(time_t)time}, &date))
        strftime(figure.text, sizeof figure.text, "%Y-%m-%d %H:%M", &date);
    return figure;
}
