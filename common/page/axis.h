/* A scale from values to places in a plot, with round ticks. Include values, then finish it. */
#ifndef PAGE_AXIS_H
#define PAGE_AXIS_H

#include "report/figure.h"

#include <stdbool.h>
#include <stddef.h>

enum { AXIS_TICKS = 12 };

struct axis {
    bool logarithmic;
    bool dates; /* the values are Unix times, and are shown in UTC */
    bool used;
    double low, high; /* logarithms on a logarithmic axis */
    double ticks[AXIS_TICKS], step;
    size_t tick_count;
};

/* Whether the axis can show the value at all. */
bool axis_shows(const struct axis *axis, double value);
/* Widens the range to hold the value. */
void axis_include(struct axis *axis, double value);
/* The same for all but a wild few, which would flatten the rest. */
void axis_include_most(struct axis *axis, const double *values, size_t count);
/* Adds a margin, as a share of the range, and chooses the ticks. */
void axis_finish(struct axis *axis, double margin);

/* From 0 to 100. Values beyond the range fall on its end. */
double axis_place(const struct axis *axis, double value);
struct figure axis_label(const struct axis *axis, size_t tick);

#endif
