#include "plot.h"

#include "report/figure.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 420, TOP = 40, BOTTOM = 260, RIGHT = WIDTH - 22, EDGE = 14, LINE = 18, LETTER = 7 };
enum { LONGEST_NAME = 20, WANTED_TICKS = 6, MOST_TICKS = 12 };
/* Share of a series that a linear plot may cut off: the first estimates are often far out. */
static const double EARLY = 0.1;

/* A scale from values to places in a drawing, with round ticks. */
struct axis {
    bool logarithmic;
    double start, end; /* the places of the least and the greatest value */
    bool used;
    double low, high; /* logarithms on a logarithmic axis */
    double ticks[MOST_TICKS], step;
    size_t tick_count;
};

/* Whether the axis can show the value at all. */
static bool axis_shows(const struct axis *axis, double value)
{
    return isfinite(value) && (!axis->logarithmic || value > 0);
}

/* Widens the range to hold the value. */
static void axis_include(struct axis *axis, double value)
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

/* Adds a margin, as a share of the range, and chooses the ticks. */
static void axis_finish(struct axis *axis, double margin)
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

/* Values beyond the range fall on its end. */
static double axis_place(const struct axis *axis, double value)
{
    double part =
        ((axis->logarithmic ? log10(value) : value) - axis->low) / (axis->high - axis->low);
    return axis->start + fmin(fmax(part, 0), 1) * (axis->end - axis->start);
}

static struct figure axis_label(const struct axis *axis, size_t tick)
{
    double value = axis->ticks[tick];
    double digits = axis->logarithmic || value == 0 ? 0 : log10(fabs(value) / axis->step) + 2;
    struct figure label;
    snprintf(label.text, sizeof label.text, "%.*g", (int)fmin(fmax(digits, 6), 15), value);
    return label;
}

static void draw_grid_line(struct buffer *page, double x1, double y1, double x2, double y2)
{
    buffer_format(page, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"#e4e9ee\"/>", x1, y1, x2, y2);
}

static size_t longest_label(const struct axis *axis)
{
    size_t longest = 0;
    for (size_t i = 0; i < axis->tick_count; i++)
        if (strlen(axis_label(axis, i).text) > longest)
            longest = strlen(axis_label(axis, i).text);
    return longest;
}

static void draw_x_axis(struct buffer *page, const struct axis *x, double bottom)
{
    double room = (x->end - x->start) / (double)x->tick_count;
    size_t stride = (size_t)ceil((double)(longest_label(x) * LETTER + 1) / room);
    for (size_t i = 0; i < x->tick_count; i++) {
        double place = axis_place(x, x->ticks[i]);
        draw_grid_line(page, place, TOP, place, bottom);
        if (i % stride == 0)
            page_label(page, place, bottom + 16, "middle", axis_label(x, i).text);
    }
}

static void trace(struct buffer *page, const struct axis *x, const struct axis *y, double at,
                  double value, bool *drawing)
{
    if (axis_shows(y, value))
        buffer_format(page, *drawing ? "L%.1f %.1f" : "M%.1f %.1fh0", axis_place(x, at),
                      axis_place(y, value));
    *drawing = axis_shows(y, value);
}

static void draw_band(struct buffer *page, const struct plot *plot, const struct curve *curve,
                      const struct axis *x, const struct axis *y)
{
    buffer_format(page, "<path fill=\"%s\" opacity=\".14\" d=\"", curve->colour);
    bool drawing = false;
    for (size_t step = 0; step < 2 * plot->points; step++) {
        bool back = step >= plot->points;
        size_t i = back ? 2 * plot->points - 1 - step : step;
        if (axis_shows(y, curve->low[i]) && axis_shows(y, curve->high[i]))
            trace(page, x, y, plot->x[i], back ? curve->high[i] : curve->low[i], &drawing);
    }
    buffer_text(page, "\"/>");
}

static void open_stroke(struct buffer *page, const struct curve *curve, bool bold)
{
    buffer_format(page,
                  "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%s\" stroke-linejoin=\"round\" "
                  "stroke-linecap=\"round\"%s d=\"",
                  curve->colour, bold && !curve->dashed ? "2.2" : "1.3",
                  curve->dashed ? " stroke-dasharray=\"4 4\"" : "");
}

static void draw_curve(struct buffer *page, const struct plot *plot, const struct curve *curve,
                       const struct axis *x, const struct axis *y)
{
    open_stroke(page, curve, plot->legend);
    bool drawing = false;
    for (size_t i = 0; i < plot->points; i++) {
        double value = curve->y[i];
        bool inside = plot->logarithmic || (y->low <= value && value <= y->high);
        trace(page, x, y, plot->x[i], inside ? value : NAN, &drawing);
    }
    buffer_text(page, "\">");
    page_element(page, "title", "%s", curve->name);
    buffer_text(page, "</path>");
}

/* Returns the height of the whole plot. With a NULL page it only measures. */
static int draw_legend(struct buffer *page, const struct plot *plot)
{
    int x = EDGE, y = BOTTOM + (plot->legend ? 56 : 34);
    for (size_t i = 0; plot->legend && i < plot->count; i++) {
        int width = 36 + LETTER * (int)strlen(plot->curves[i].name);
        if (x > EDGE && x + width > WIDTH) {
            x = EDGE;
            y += LINE;
        }
        if (page) {
            open_stroke(page, &plot->curves[i], true);
            buffer_format(page, "M%d %dh20\"/>", x, y - 4);
            page_label(page, x + 25, y, "start", plot->curves[i].name);
        }
        x += width;
    }
    return y + EDGE;
}

void plot_curves(struct buffer *page, const struct plot *plot)
{
    struct axis x = {.end = RIGHT};
    struct axis y = {.logarithmic = plot->logarithmic, .start = BOTTOM, .end = TOP};
    axis_include(&x, 0);
    for (size_t i = 0; i < plot->points; i++) {
        axis_include(&x, plot->x[i]);
        bool early = !plot->logarithmic && (double)i + 1 < EARLY * (double)plot->points;
        for (size_t k = 0; k < plot->count && !early; k++) {
            axis_include(&y, plot->curves[k].y[i]);
            axis_include(&y, plot->curves[k].low ? plot->curves[k].low[i] : NAN);
        }
    }
    axis_finish(&x, 0);
    axis_finish(&y, 0.06);
    x.start = (double)(EDGE + 6 + longest_label(&y) * LETTER);
    page_begin_drawing(page, plot->title, WIDTH, draw_legend(NULL, plot));
    draw_x_axis(page, &x, BOTTOM);
    page_label(page, (x.start + x.end) / 2, BOTTOM + 34, "middle", plot->x_label);
    for (size_t i = 0; i < y.tick_count; i++) {
        double place = axis_place(&y, y.ticks[i]);
        draw_grid_line(page, x.start, place, x.end, place);
        page_label(page, x.start - 6, place + 4, "end", axis_label(&y, i).text);
    }
    for (size_t k = 0; k < plot->count; k++)
        if (plot->curves[k].low)
            draw_band(page, plot, &plot->curves[k], &x, &y);
    for (size_t k = 0; k < plot->count; k++)
        draw_curve(page, plot, &plot->curves[k], &x, &y);
    draw_legend(page, plot);
    buffer_text(page, "</svg>");
}

static void draw_range(struct buffer *page, const struct axis *x, double y, struct range range,
                       const char *colour)
{
    if (isfinite(range.low + range.high))
        buffer_format(page, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"%s\" stroke-width=\"2\"/>",
                      axis_place(x, range.low), y, axis_place(x, range.high), colour);
    if (isfinite(range.value))
        buffer_format(page, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>",
                      axis_place(x, range.value), y, colour);
}

void plot_ranges(struct buffer *page, const char *title, const struct ranges *rows, size_t count)
{
    struct axis x = {.end = RIGHT};
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        axis_include(&x, rows[i].pooled.value);
        axis_include(&x, rows[i].pooled.low);
        axis_include(&x, rows[i].pooled.high);
        axis_include(&x, rows[i].alone.value);
        size_t length = strnlen(rows[i].name, LONGEST_NAME);
        longest = length > longest ? length : longest;
    }
    axis_finish(&x, 0.15);
    x.start = (double)(EDGE + 8 + longest * LETTER);
    int bottom = TOP + LINE * (int)count;
    page_begin_drawing(page, title, WIDTH, bottom + 30);
    draw_x_axis(page, &x, bottom);
    for (size_t i = 0; i < count; i++) {
        double y = TOP + LINE * ((double)i + 0.5);
        char name[LONGEST_NAME + 1];
        snprintf(name, sizeof name, "%s", rows[i].name);
        page_label(page, x.start - 8, y + 4, "end", name);
        draw_range(page, &x, y + 3, rows[i].alone, "#c3cad2");
        draw_range(page, &x, y - 2, rows[i].pooled, rows[i].colour);
    }
    buffer_text(page, "</svg>");
}
