#include "replay_page.h"

#include "base/calendar.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* One subject's row of the timeline. */
struct timeline_lane {
    const struct alert **alerts;
    size_t count;
    bool standing;
    double seconds; /* in alert */
};

static int compare_alerts(const void *left, const void *right)
{
    const struct alert *a = *(const struct alert *const *)left,
                       *b = *(const struct alert *const *)right;
    int order = subject_compare(&a->subject, &b->subject);
    return order ? order : COMPARE(a->raised, b->raised);
}

static int compare_lanes(const void *left, const void *right)
{
    const struct timeline_lane *a = left, *b = right;
    if (a->standing != b->standing)
        return a->standing ? -1 : 1;
    return a->seconds != b->seconds ? COMPARE(b->seconds, a->seconds)
                                    : COMPARE(a->alerts, b->alerts);
}

static double seconds_in_alert(const struct timeline_lane *lane, double end)
{
    double seconds = 0, covered = -INFINITY;
    for (size_t i = 0; i < lane->count; i++) {
        struct plot_mark mark = page_alert_mark(lane->alerts[i], end);
        seconds += fmax(mark.to - fmax(mark.from, covered), 0);
        covered = fmax(covered, mark.to);
    }
    return seconds;
}

/* Worst first. */
static struct timeline_lane *find_lanes(struct replay_page *report, size_t *count)
{
    size_t total = report->alerts->count;
    const struct alert **alerts = arena_new(&report->arena, total + 1, sizeof(struct alert *));
    struct timeline_lane *lanes = arena_new(&report->arena, total + 1, sizeof *lanes);
    for (size_t i = 0; i < total; i++)
        alerts[i] = report->alerts->items[i];
    qsort(alerts, total, sizeof(struct alert *), compare_alerts);
    for (size_t i = 0; i < total; i++) {
        if (!i || subject_compare(&alerts[i]->subject, &alerts[i - 1]->subject) != 0)
            lanes[(*count)++].alerts = &alerts[i];
        lanes[*count - 1].count++;
        lanes[*count - 1].standing |= isnan(alerts[i]->cleared) != 0;
    }
    for (struct timeline_lane *lane = lanes; lane < lanes + *count; lane++)
        lane->seconds = seconds_in_alert(lane, report->to);
    qsort(lanes, *count, sizeof *lanes, compare_lanes);
    return lanes;
}

static void write_headline(struct replay_page *report, const struct timeline_lane *lanes,
                           size_t count)
{
    size_t standing = 0;
    while (standing < count && lanes[standing].standing)
        standing++;
    if (standing && count > standing)
        page_element(&report->page, "h1 class=\"alert\"",
                     "%zu unit%s attention, and %zu more had alerts that cleared", standing,
                     standing == 1 ? " needs" : "s need", count - standing);
    else if (standing)
        page_element(&report->page, "h1 class=\"alert\"", "%zu unit%s attention", standing,
                     standing == 1 ? " needs" : "s need");
    else if (count)
        page_element(&report->page, "h1", "%zu unit%s had alerts, and all have cleared", count,
                     page_plural(count));
    else
        page_element(&report->page, "h1", "%s",
                     report->alerts->units.watched ? "No unit needed attention"
                                                   : "No unit could be judged yet");
}

static void describe_lane(struct buffer *note, const struct timeline_lane *lane)
{
    const char *separator = ":";
    buffer_text(note, figure_duration(lane->seconds).text);
    for (enum alert_kind kind = 0; kind < ALERT_KINDS; kind++) {
        size_t count = 0;
        for (size_t i = 0; i < lane->count; i++)
            count += lane->alerts[i]->kind == kind;
        if (!count)
            continue;
        buffer_format(note, count > 1 ? "%s %s ×%zu" : "%s %s", separator, alert_kind_names[kind],
                      count);
        separator = ",";
    }
}

static void write_timeline(struct replay_page *report, const struct timeline_lane *lanes,
                           size_t count)
{
    struct buffer *page = &report->page, note = {0};
    struct axis axis = {.dates = true};
    axis_include(&axis, report->from);
    axis_include(&axis, report->to);
    axis_finish(&axis, 0);
    page_element(page, "h2", "When each was in alert, and for how long");
    buffer_text(page, "<div id=\"timeline\">");
    plot_rows_begin(page, &axis);
    for (const struct timeline_lane *lane = lanes; lane < lanes + count; lane++) {
        plot_row(page, lane->standing ? "alert" : "cleared");
        page_link(page, lane->alerts[0]->subject, replay_page_address, report);
        plot_row_drawing(page, &axis);
        for (size_t i = 0; i < lane->count; i++)
            plot_mark(page, &axis, page_alert_mark(lane->alerts[i], report->to));
        buffer_clear(&note);
        describe_lane(&note, lane);
        plot_row_end(page, note.data);
    }
    plot_rows_end(page);
    buffer_text(page, "</div>");
    buffer_free(&note);
}

void page_findings(struct replay_page *report)
{
    struct buffer *page = &report->page;
    size_t count = 0;
    const struct timeline_lane *lanes = find_lanes(report, &count);
    for (size_t i = 0; i < report->count; i++) {
        struct replayed_unit *unit = &report->units[i];
        while (unit->rank < count &&
               subject_compare(&lanes[unit->rank].alerts[0]->subject, &unit->subject) != 0)
            unit->rank++;
    }
    buffer_text(page, "<header>");
    if (calendar_is_set(report->from))
        page_element(page, "span", "A replay of %s to %s UTC", figure_date(report->from).text,
                     figure_date(report->to).text);
    else
        page_element(page, "span", "A replay of %s",
                     figure_duration(report->history->seconds).text);
    buffer_text(page, "</header>");
    write_headline(report, lanes, count);
    buffer_text(page, "<ul class=\"facts\">");
    struct alert_list visits = alert_list_fold(report->alerts, &report->arena);
    page_counts(page, &visits);
    page_element(page, "li", "%s lines used, %s rejected",
                 figure_count((double)report->lines.accepted).text,
                 figure_count((double)report->lines.rejected).text);
    buffer_text(page, "</ul>");
    page_alerts(page, &visits, replay_page_address, report);
    for (size_t i = 0; i < report->count; i += replay_page_model_size(report, i))
        page_loners(report, &report->units[i], replay_page_model_size(report, i));
    if (count)
        write_timeline(report, lanes, count);
}
