/* Charts as inline SVG. NAN leaves a gap. */
#ifndef SIM_PLOT_H
#define SIM_PLOT_H

#include "page.h"

struct curve {
    const char *name, *colour;
    bool dashed;
    const double *y;
    const double *low, *high; /* a band around it; NULL: none */
};

struct plot {
    const char *title, *x_label;
    bool logarithmic;
    bool legend; /* without one, a curve's name shows when the pointer is over it */
    const double *x;
    size_t points;
    const struct curve *curves;
    size_t count;
};

void plot_curves(struct buffer *page, const struct plot *plot);

struct range {
    double value, low, high;
};

/* One row of plot_ranges(): an estimate in colour, over the node's own in grey. */
struct ranges {
    const char *name, *colour;
    struct range pooled, alone;
};

void plot_ranges(struct buffer *page, const char *title, const struct ranges *rows, size_t count);

#endif
