#include "page/unit.h"

#include "base/memory.h"
#include "math/special.h"

#include "report/parameters.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ELEMENTS = 6 };

/* Readings. */

static size_t gather_marks(const struct readings *readings, struct plot_mark *marks)
{
    size_t count = 0;
    for (size_t i = 0; i < readings->alerts->count; i++) {
        const struct alert *alert = readings->alerts->items[i];
        if (subject_compare(&alert->subject, &readings->subject) == 0 &&
            !(alert->cleared < readings->from))
            marks[count++] = page_alert_mark(alert, readings->to);
    }
    return count;
}

/* With no trace, the band is the usual one. A wide cell gives its value to one point. */
static void sample(const struct readings *readings, const struct trace *band, double first,
                   double width, size_t points, double *table)
{
    for (size_t i = 0; i < points; i++) {
        double from = first + (double)i * width;
        table[TRACE_SERIES * points + i] = from + width / 2;
        table[i] = trace_mean(readings->trace, TRACE_VALUE, from, from + width);
        for (enum trace_series series = TRACE_EXPECTED; series < TRACE_SERIES; series++)
            table[series * points + i] = band ? trace_mean(band, series, from, from + width)
                                              : readings->usual[series - TRACE_EXPECTED];
    }
}

void page_readings(struct buffer *page, const struct readings *readings)
{
    const struct trace *trace = readings->trace;
    bool expects = !isnan(trace_mean(trace, TRACE_EXPECTED, 0, INFINITY));
    const struct trace *band = expects ? trace : readings->typical;
    double width = trace->width;
    while (readings->to - readings->from > width * (double)readings->most_points)
        width *= 2;
    double first = floor(readings->from / width) * width;
    size_t points = (size_t)fmax((readings->to - first) / width + 1, 1);

    struct arena arena = {0};
    double *table = arena_new(&arena, (TRACE_SERIES + 1) * points, sizeof *table);
    struct plot_mark *marks = arena_new(&arena, readings->alerts->count, sizeof *marks);
    sample(readings, band, first, width, points, table);
    const struct curve curves[] = {{expects ? "expected"
                                    : band  ? "most units"
                                            : readings->usual_name,
                                    page_colour(0), true, table + TRACE_EXPECTED * points,
                                    table + TRACE_LOW * points, table + TRACE_HIGH * points},
                                   {"readings", PAGE_INK, .y = table}};
    bool banded = band || !isnan(*readings->usual);
    char *title = memory_format(readings->spec->categories.count ? "share of %s" : "%s",
                                traces_field(readings->spec, readings->field));
    char *label = memory_format("UTC; means over %s", figure_duration(fmax(round(width), 1)).text);
    plot_curves(page, &(struct plot){.title = arena_keep(&arena, title),
                                     .x_label = arena_keep(&arena, label),
                                     .dates = true,
                                     .x = table + TRACE_SERIES * points,
                                     .points = points,
                                     .curves = curves + !banded,
                                     .count = 1 + (size_t)banded,
                                     .marks = marks,
                                     .mark_count = gather_marks(readings, marks)});
    arena_free(&arena);
}

/* Parameters. */

struct ranked {
    const struct estimate_row *row;
    struct element element;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    int order = COMPARE(b->element.value, a->element.value);
    return order ? order : COMPARE(a->row, b->row);
}

static void plot_element(struct buffer *page, const struct ranked *ranked, size_t count)
{
    struct axis axis = {0};
    double *margins = memory_new(count, sizeof *margins);
    for (size_t i = 0; i < count; i++) {
        axis_include(&axis, ranked[i].element.value);
        margins[i] = fmax(ranked[i].element.high - ranked[i].element.low, 0) / 2;
    }
    /* A typical interval fits at either end. One vague unit must not flatten the rest. */
    double margin = special_median(margins, count);
    axis_include(&axis, ranked[0].element.value + margin);
    axis_include(&axis, ranked[count - 1].element.value - margin);
    axis_finish(&axis, 0.05);
    plot_rows_begin(page, &axis);
    for (const struct ranked *at = ranked; at < ranked + count; at++) {
        struct element element = at->element;
        char *note = memory_format("%s%s%s", figure_value(element.value, margin).text,
                                   *at->row->note ? ", " : "", at->row->note);
        plot_row(page, at->row->tone);
        page_text(page, at->row->name);
        plot_row_drawing(page, &axis);
        plot_range(page, &axis, element.value, element.low, element.high);
        plot_row_end(page, note);
        free(note);
    }
    plot_rows_end(page);
    free(margins);
}

void page_estimates(struct buffer *page, const struct parameter_result *parameter,
                    const struct estimate_row *rows, size_t count)
{
    struct ranked *ranked = memory_new(count + 1, sizeof *ranked);
    for (size_t k = 0; k < report_element_count(parameter) && k < MOST_ELEMENTS; k++) {
        size_t known = 0;
        for (size_t i = 0; i < count; i++) {
            ranked[known] = (struct ranked){&rows[i], report_element(parameter, rows[i].own, k)};
            known += isfinite(ranked[known].element.value) != 0;
        }
        if (!known)
            continue;
        qsort(ranked, known, sizeof *ranked, compare_ranked);
        char *label = report_element_label(parameter, k);
        page_element(page, "h4", "%s%s%s", parameter->name, *label ? ": " : "", label);
        plot_element(page, ranked, known);
        free(label);
    }
    free(ranked);
}
