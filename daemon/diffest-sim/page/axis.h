/* A scale from values to places in a drawing, with round ticks. */
#ifndef SIM_AXIS_H
#define SIM_AXIS_H

#include "report/figure.h"

#include <stdbool.h>
#include <stddef.h>

enum { MOST_TICKS = 12 };

struct axis {
    bool logarithmic;
    double start, end; /* the places of the least and the greatest value */
    bool used;
    double low, high; /* logarithms on a logarithmic axis */
    double ticks[MOST_TICKS], step;
    size_t tick_count;
};

/* Whether the axis can show the value at all. */
bool axis_shows(const struct axis *axis, double value);
/* Widens the range to hold the value. */
void axis_include(struct axis *axis, double value);
/* Adds a margin, as a share of the range, and chooses the ticks. */
void axis_finish(struct axis *axis, double margin);
/* Values beyond the range fall on its end. */
double axis_place(const struct axis *axis, double value);
struct figure axis_label(const struct axis *axis, size_t tick);

#endif
