#include "page/plot.h"

#include "base/memory.h"
#include "math/special.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In pixels. The style sheet leaves a plot a margin on the left for the title and the ticks. */
enum { TOP = 34, HEIGHT = 190, LEFT = -46, LINE = 18, LETTER = 7, LEGEND_WIDTH = 290 };

/* A plot with its scales. */
struct frame {
    struct buffer *page;
    const struct plot *plot;
    struct axis x, y;
};

static void write_label(struct buffer *page, double x, const char *unit, double y,
                        const char *anchor, const char *text)
{
    char tag[96];
    snprintf(tag, sizeof tag, "text x=\"%.4g%s\" y=\"%.4g\" text-anchor=\"%s\"", x, unit, y,
             anchor);
    page_element(page, tag, "%s", text);
}

static void label_ticks(struct buffer *page, const struct axis *x, double y)
{
    for (size_t i = 0; i < x->tick_count; i++)
        write_label(page, axis_place(x, x->ticks[i]), "%", y, "middle", axis_label(x, i).text);
}

/* Opens a drawing in which both coordinates run from 0 to 100, and draws its grid. */
static void open_field(struct buffer *page, const struct axis *x, const struct axis *y)
{
    buffer_text(page, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\"");
    if (y)
        buffer_format(page, " y=\"%d\" height=\"%d\" overflow=\"visible\"", TOP, HEIGHT);
    buffer_text(page, "><path stroke=\"#888\" opacity=\".25\" vector-effect=\"non-scaling-stroke\" "
                      "d=\"");
    for (size_t i = 0; i < x->tick_count; i++)
        buffer_format(page, "M%.1f 0v100", axis_place(x, x->ticks[i]));
    for (size_t i = 0; y && i < y->tick_count; i++)
        buffer_format(page, "M0 %.1fh100", 100 - axis_place(y, y->ticks[i]));
    buffer_text(page, "\"/>");
}

void plot_mark(struct buffer *page, const struct axis *axis, struct plot_mark mark)
{
    double from = axis_place(axis, mark.from);
    buffer_format(page, "<rect class=\"mark\" x=\"%.2f\" width=\"%.2f\" height=\"100\">", from,
                  fmax(axis_place(axis, mark.to) - from, 0.1));
    page_element(page, "title", "%s", mark.text);
    buffer_text(page, "</rect>");
}

/* Values this many points apart, or more, are not joined. */
static size_t least_gap(const struct frame *frame, const double *values)
{
    double *gaps = memory_new(frame->plot->points + 1, sizeof *gaps);
    size_t count = 0;
    for (size_t i = 0, last = SIZE_MAX; i < frame->plot->points; i++) {
        if (!axis_shows(&frame->y, values[i]))
            continue;
        if (last < i)
            gaps[count++] = (double)(i - last);
        last = i;
    }
    /* Evenly timed readings fall one point nearer or further by turns, unless each has its own. */
    double usual = count > 1 ? special_median(gaps, count) : 1, uneven = 0;
    for (size_t i = 0; i < count; i++)
        uneven += gaps[i] == 2;
    free(gaps);
    return (size_t)(2 * usual) + (usual == 1 && uneven > (double)count / 10);
}

/* The last point of the unbroken stretch that starts at `first`. */
static size_t stretch_end(const struct frame *frame, const double *values, size_t first, size_t gap)
{
    for (size_t i = first; i < frame->plot->points && i - first < gap; i++)
        if (axis_shows(&frame->y, values[i]))
            first = i;
    return first;
}

static void add_point(const struct frame *frame, const double *values, size_t i)
{
    if (axis_shows(&frame->y, values[i]))
        buffer_format(frame->page, "%.2f %.1f ", axis_place(&frame->x, frame->plot->x[i]),
                      100 - axis_place(&frame->y, values[i]));
}

/* Each stretch runs along `out`, and home along `back` unless that is NULL. */
static void add_stretches(const struct frame *frame, const double *out, const double *back)
{
    size_t gap = least_gap(frame, out);
    for (size_t first = 0; first < frame->plot->points; first++) {
        if (!axis_shows(&frame->y, out[first]))
            continue;
        size_t last = stretch_end(frame, out, first, gap);
        buffer_text(frame->page, "M");
        for (size_t i = first; i <= last; i++)
            add_point(frame, out, i);
        for (size_t i = last + 1; back && i-- > first;)
            add_point(frame, back, i);
        first = last;
    }
}

/* A value that is joined to no other is a dot. */
static void draw_dots(const struct frame *frame, const struct curve *curve)
{
    size_t gap = least_gap(frame, curve->y);
    buffer_format(frame->page,
                  "<path stroke=\"%s\" stroke-width=\"%d\" stroke-linecap=\"round\" "
                  "vector-effect=\"non-scaling-stroke\" d=\"",
                  curve->colour, curve->dashed ? 2 : 4);
    for (size_t first = 0; first < frame->plot->points; first++) {
        if (!axis_shows(&frame->y, curve->y[first]))
            continue;
        size_t last = stretch_end(frame, curve->y, first, gap);
        if (first == last) {
            buffer_text(frame->page, "M");
            add_point(frame, curve->y, first);
            buffer_text(frame->page, "h.01");
        }
        first = last;
    }
    buffer_text(frame->page, "\"/>");
}

static void open_stroke(struct buffer *page, const struct curve *curve)
{
    buffer_format(page,
                  "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%s\" stroke-linejoin=\"round\" "
                  "stroke-linecap=\"round\" vector-effect=\"non-scaling-stroke\"%s d=\"",
                  curve->colour, curve->dashed ? "1.2" : "1.8",
                  curve->dashed ? " stroke-dasharray=\"3 3\"" : "");
}

static void draw_curves(const struct frame *frame)
{
    struct buffer *page = frame->page;
    const struct curve *first = frame->plot->curves, *end = first + frame->plot->count;
    for (const struct curve *curve = first; curve < end; curve++) {
        if (!curve->low)
            continue;
        buffer_format(page, "<path class=\"band\" fill=\"%s\" opacity=\".22\" d=\"", curve->colour);
        add_stretches(frame, curve->low, curve->high);
        buffer_text(page, "\"/>");
    }
    for (const struct curve *curve = first; curve < end; curve++) {
        open_stroke(page, curve);
        add_stretches(frame, curve->y, NULL);
        buffer_text(page, "\">");
        page_element(page, "title", "%s", curve->name);
        buffer_text(page, "</path>");
        draw_dots(frame, curve);
    }
}

/* Returns the height of the whole plot. */
static int draw_legend(struct buffer *page, const struct plot *plot)
{
    int x = LEFT, y = TOP + HEIGHT + 3 * LINE;
    for (size_t i = 0; i < plot->count + (plot->mark_count > 0); i++) {
        const struct curve *curve = i < plot->count ? &plot->curves[i] : NULL;
        const char *name = curve ? curve->name : "in alert";
        int width = 30 + LETTER * (int)strlen(name);
        if (x > LEFT && x + width > LEGEND_WIDTH) {
            x = LEFT;
            y += LINE;
        }
        if (!curve || curve->low)
            buffer_format(page,
                          "<rect %s=\"%s\" opacity=\".22\" x=\"%d\" y=\"%d\" width=\"18\" "
                          "height=\"12\"/>",
                          curve ? "fill" : "class", curve ? curve->colour : "key", x, y - 10);
        if (curve) {
            open_stroke(page, curve);
            buffer_format(page, "M%d %dh18\"/>", x, y - 4);
        }
        write_label(page, x + 23, "", y, "start", name);
        x += width;
    }
    return y + LINE / 2;
}

/* A model's first intervals are very wide, so a band counts only up to twice its usual width. */
static void include_band(struct frame *frame, const struct curve *curve)
{
    size_t points = frame->plot->points, count = 0;
    double *widths = memory_new(points + 1, sizeof *widths),
           *ends = memory_new(2 * points + 1, sizeof *ends);
    for (size_t i = 0; i < points; i++)
        if (curve->high[i] > curve->low[i])
            widths[count++] = curve->high[i] - curve->low[i];
    double reach = count && !frame->y.logarithmic ? special_median(widths, count) : INFINITY;
    for (size_t i = 0; i < points; i++) {
        ends[i] = fmax(curve->low[i], curve->y[i] - reach);
        ends[points + i] = fmin(curve->high[i], curve->y[i] + reach);
    }
    axis_include_most(&frame->y, ends, 2 * points);
    free(widths);
    free(ends);
}

static void choose_scales(struct frame *frame)
{
    const struct plot *plot = frame->plot;
    axis_include(&frame->x, plot->dates ? NAN : 0);
    for (size_t i = 0; i < plot->points; i++)
        axis_include(&frame->x, plot->x[i]);
    for (size_t i = 0; i < plot->count; i++)
        axis_include_most(&frame->y, plot->curves[i].y, plot->points);
    for (size_t i = 0; i < plot->count; i++)
        if (plot->curves[i].low)
            include_band(frame, &plot->curves[i]);
    axis_finish(&frame->x, 0);
    axis_finish(&frame->y, 0.06);
}

void plot_curves(struct buffer *page, const struct plot *plot)
{
    struct frame frame = {page, plot, {.dates = plot->dates}, {.logarithmic = plot->logarithmic}};
    struct buffer legend = {0};
    choose_scales(&frame);
    buffer_format(page,
                  "\n<svg class=\"plot\" height=\"%d\" role=\"img\" overflow=\"visible\" "
                  "font-size=\"12\" fill=\"currentColor\">",
                  draw_legend(&legend, plot));
    page_element(page, "title", "%s", plot->title);
    buffer_text(page, "<g font-size=\"14\" font-weight=\"600\">");
    write_label(page, LEFT, "", LINE, "start", plot->title);
    buffer_text(page, "</g>");
    label_ticks(page, &frame.x, TOP + HEIGHT + LINE - 2);
    write_label(page, 50, "%", TOP + HEIGHT + 2 * LINE - 3, "middle", plot->x_label);
    for (size_t i = 0; i < frame.y.tick_count; i++)
        write_label(page, -6, "",
                    TOP + 4 + HEIGHT * (1 - axis_place(&frame.y, frame.y.ticks[i]) / 100), "end",
                    axis_label(&frame.y, i).text);
    open_field(page, &frame.x, &frame.y);
    for (size_t i = 0; i < plot->mark_count; i++)
        plot_mark(page, &frame.x, plot->marks[i]);
    draw_curves(&frame);
    buffer_format(page, "</svg>%s</svg>\n", legend.data);
    buffer_free(&legend);
}

/* Rows. */

void plot_rows_begin(struct buffer *page, const struct axis *axis)
{
    buffer_text(page, "\n<div class=\"rows\"><div class=\"ticks\"><span></span><svg>");
    label_ticks(page, axis, LINE - 5);
    buffer_text(page, "</svg></div>");
}

void plot_row(struct buffer *page, const char *tone)
{
    buffer_format(page, "\n<div class=\"%s\"><span>", tone);
}

void plot_row_drawing(struct buffer *page, const struct axis *axis)
{
    buffer_text(page, "</span>");
    open_field(page, axis, NULL);
}

void plot_range(struct buffer *page, const struct axis *axis, double value, double low, double high)
{
    if (isfinite(low + high))
        buffer_format(page, "<path class=\"range\" d=\"M%.1f 50H%.1f\"/>", axis_place(axis, low),
                      axis_place(axis, high));
    if (isfinite(value))
        buffer_format(page, "<path class=\"dot\" d=\"M%.1f 50h.01\"/>", axis_place(axis, value));
}

void plot_row_end(struct buffer *page, const char *note)
{
    buffer_text(page, "</svg>");
    page_element(page, "small", "%s", note);
    buffer_text(page, "</div>");
}

void plot_rows_end(struct buffer *page)
{
    buffer_text(page, "</div>\n");
}
