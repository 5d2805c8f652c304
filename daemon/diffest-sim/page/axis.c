#include "axis.h"

#include <math.h>
#include <stdio.h>

enum { WANTED_TICKS = 6 };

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

static void add_tick(struct axis *axis, double value)
{
    double scaled = axis->logarithmic ? log10(value) : value;
    if (axis->low <= scaled && scaled <= axis->high && axis->tick_count < MOST_TICKS)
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

static void tick_evenly(struct axis *axis)
{
    double rough = (axis->high - axis->low) / WANTED_TICKS, unit = pow(10, floor(log10(rough)));
    axis->step = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : rough > unit ? 2 : 1);
    for (int i = 0; i < MOST_TICKS; i++)
        add_tick(axis, (ceil(axis->low / axis->step) + i) * axis->step);
}

void axis_finish(struct axis *axis, double margin)
{
    double range = axis->high - axis->low, pad = margin * range;
    if (axis->logarithmic)
        pad = fmax(pad, (0.8 - range) / 2);
    else if (!(range > 1e-12 * fabs(axis->high)))
        pad = axis->high != 0 ? fabs(axis->high) / 100 : 1;
    axis->low -= pad;
    axis->high += pad;
    if (axis->logarithmic)
        tick_decades(axis);
    else
        tick_evenly(axis);
}

double axis_place(const struct axis *axis, double value)
{
    double part =
        ((axis->logarithmic ? log10(value) : value) - axis->low) / (axis->high - axis->low);
    return axis->start + fmin(fmax(part, 0), 1) * (axis->end - axis->start);
}

struct figure axis_label(const struct axis *axis, size_t tick)
{
    double value = axis->ticks[tick];
    double digits = axis->logarithmic || value == 0 ? 0 : log10(fabs(value) / axis->step) + 2;
    struct figure label;
    snprintf(label.text, sizeof label.text, "%.*g", (int)fmin(fmax(digits, 6), 15), value);
    return label;
}
