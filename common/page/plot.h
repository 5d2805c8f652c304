/* Plots as inline SVG. Places across are in per cent, so a plot fills any width and its lettering
 * keeps its size. */
#ifndef PAGE_PLOT_H
#define PAGE_PLOT_H

#include "page/axis.h"
#include "page/page.h"

/* A line joins values that are about as near as most are. A longer run of NAN leaves a gap. */
struct curve {
    const char *name, *colour;
    bool dashed;
    const double *y;
    const double *low, *high; /* a band around it; NULL: none */
};

/* A stretch of the x axis that is in alert. */
struct plot_mark {
    double from, to;
    const char *text; /* shown when the pointer is over it */
};

struct plot {
    const char *title, *x_label;
    bool logarithmic;
    bool dates; /* `x` holds Unix times; otherwise the axis starts at 0 */
    const double *x;
    size_t points;
    const struct curve *curves;
    size_t count;
    const struct plot_mark *marks;
    size_t mark_count;
};

void plot_curves(struct buffer *page, const struct plot *plot);

/* Rows that share an axis, each with a name that is never cut short. A row is plot_row(), its
 * name's markup, plot_row_drawing(), then bars or ranges, and plot_row_end(). */

void plot_rows_begin(struct buffer *page, const struct axis *axis);
/* `tone` is a class of the style sheet, which gives the row its colour. */
void plot_row(struct buffer *page, const char *tone);
void plot_row_drawing(struct buffer *page, const struct axis *axis);
void plot_mark(struct buffer *page, const struct axis *axis, struct plot_mark mark);
void plot_range(struct buffer *page, const struct axis *axis, double value, double low,
                double high);
void plot_row_end(struct buffer *page, const char *note);
void plot_rows_end(struct buffer *page);

#endif
