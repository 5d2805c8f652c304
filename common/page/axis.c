#include "page/axis.h"

#include "base/memory.h"
#include "input/calendar.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WANTED_TICKS = 5, MINUTE = 60, HOUR = 3600, DAY = 24 * HOUR, MONTH = 31 * DAY };
/* The share of the values at either end that may be too far out to show. */
static const double FRINGE = 0.02;

bool axis_shows(const struct axis *axis, double value)
{
    return isfinite(value) && (!axis->logarithmic || value > 0);
}

void axis_include(struct axis *axis, double value)
{
    if (!axis_shows(axis, value))
        return;
    value = axis->logarithmic ? log10(value) : value;
    axis->low = axis->used ? fmin(axis->low, value) : value;
    axis->high = axis->used ? fmax(axis->high, value) : value;
    axis->used = true;
}

static int compare_values(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

void axis_include_most(struct axis *axis, const double *values, size_t count)
{
    double *known = memory_new(count + 1, sizeof *known);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (axis_shows(axis, values[i]))
            known[used++] = values[i];
    qsort(known, used, sizeof *known, compare_values);
    size_t fringe = (size_t)(FRINGE * (double)used);
    double low = known[fringe], high = known[used ? used - 1 - fringe : 0];
    double reach = high > low && !axis->logarithmic ? high - low : INFINITY;
    for (size_t i = 0; i < used; i++)
        if (low - reach <= known[i] && known[i] <= high + reach)
            axis_include(axis, known[i]);
    free(known);
}

static void add_tick(struct axis *axis, double value)
{
    double scaled = axis->logarithmic ? log10(value) : value;
    if (axis->low <= scaled && scaled <= axis->high && axis->tick_count < AXIS_TICKS)
        axis->ticks[axis->tick_count++] = value;
}

static void tick_decades(struct axis *axis)
{
    double decades = axis->high - axis->low;
    int stride = (int)ceil(decades / WANTED_TICKS);
    for (int power = (int)floor(axis->low); power <= axis->high; power += stride) {
        add_tick(axis, pow(10, power));
        if (decades < 2.5) {
            add_tick(axis, 2 * pow(10, power));
            add_tick(axis, 5 * pow(10, power));
        }
    }
}

static void tick_every(struct axis *axis, double step)
{
    axis->step = step;
    for (int i = 0; i < AXIS_TICKS; i++)
        add_tick(axis, (ceil(axis->low / step) + i) * step + 0.0);
}

static double round_step(double rough)
{
    double unit = pow(10, floor(log10(rough)));
    return unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : rough > unit ? 2 : 1);
}

static double date_step(double rough)
{
    static const int steps[] = {1,      2,          5,          15,          30,
                                MINUTE, 2 * MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE,
                                HOUR,   3 * HOUR,   6 * HOUR,   12 * HOUR};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (steps[i] >= rough)
            return steps[i];
    return DAY * ceil(rough / DAY);
}

static void tick_months(struct axis *axis, double rough)
{
    double months = rough / MONTH;
    int step = months > 6 ? 12 * (int)ceil(months / 12) : months > 3 ? 6 : months > 2 ? 3 : 2;
    axis->step = rough;
    int64_t first = (int64_t)(12 * axis->low / (365.25 * DAY)) / step * step;
    for (int64_t month = first; month < first + (int64_t)AXIS_TICKS * step; month += step)
        add_tick(axis, (double)calendar_days(1970 + month / 12, (int)(month % 12) + 1, 1) * DAY);
}

void axis_finish(struct axis *axis, double margin)
{
    double range = axis->high - axis->low, pad = margin * range;
    if (axis->logarithmic)
        pad = fmax(pad, (0.8 - range) / 2);
    else if (!(range > 1e-12 * fabs(axis->high)))
        pad = axis->high != 0 && !axis->dates ? fabs(axis->high) / 100 : 1;
    axis->low -= pad;
    axis->high += pad;
    double rough = (axis->high - axis->low) / WANTED_TICKS;
    if (axis->logarithmic)
        tick_decades(axis);
    else if (axis->dates && rough > MONTH)
        tick_months(axis, rough);
    else
        tick_every(axis, axis->dates ? date_step(rough) : round_step(rough));
}

double axis_place(const struct axis *axis, double value)
{
    double part =
        ((axis->logarithmic ? log10(value) : value) - axis->low) / (axis->high - axis->low);
    return 100 * fmin(fmax(part, 0), 1);
}

struct figure axis_label(const struct axis *axis, size_t tick)
{
    double value = axis->ticks[tick];
    struct figure label = {""};
    if (axis->dates) {
        struct tm date;
        if (!gmtime_r(&(time_t){(time_t)value}, &date))
            return label;
        if (axis->step > MONTH)
            strftime(label.text, sizeof label.text, "%b %Y", &date);
        else if (fmod(value, DAY) == 0)
            strftime(label.text, sizeof label.text, "%e %b", &date);
        else
            strftime(label.text, sizeof label.text, axis->step < MINUTE ? "%T" : "%R", &date);
        return label;
    }
    double digits = axis->logarithmic || value == 0 ? 0 : log10(fabs(value) / axis->step) + 2;
    snprintf(label.text, sizeof label.text, "%.*g", (int)fmin(fmax(digits, 6), 15), value);
    return label;
}
