#include "http/view.h"

#include "base/memory.h"
#include "base/work.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 100 }; /* on one page */

enum column { BY_NAME, BY_STATE, BY_VALUE, BY_AGE, COLUMNS };

static const struct {
    const char *key, *heading;
} columns[COLUMNS] = {
    {"name", "Unit"}, {"state", "State"}, {"value", "Last reading"}, {"age", "When"}};

struct unit_entry {
    const struct unit_overview *unit;
    const char *name;
    double keys[COLUMNS]; /* NAN comes last */
};

struct unit_order {
    enum column column;
    bool descending;
};

/* As "age", or "-age" for descending. */
static struct unit_order read_order(const char *text)
{
    for (enum column column = 0; text && column < COLUMNS; column++)
        if (strcmp(text + (*text == '-'), columns[column].key) == 0)
            return (struct unit_order){column, *text == '-'};
    return (struct unit_order){BY_STATE, false};
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const struct unit_entry *a = left, *b = right;
    const struct unit_order *order = context;
    double first = a->keys[order->column], second = b->keys[order->column];
    if (!isnan(first) != !isnan(second))
        return isnan(first) ? 1 : -1;
    int result =
        first < second || first > second ? COMPARE(first, second) : strverscmp(a->name, b->name);
    return order->descending ? -result : result;
}

static const char *state_word(const struct unit_overview *unit)
{
    return unit->alert ? page_alert_word(unit->alert) : unit->judged ? "" : "learning";
}

static size_t gather(struct view *view, struct unit_entry *lines)
{
    size_t count = 0;
    for (size_t i = 0; i < view->unit_count; i++) {
        const struct unit_overview *unit = &view->units[i];
        const char *name = view_unit_name(view, unit);
        work_pause(NULL);
        if (view->find && !strcasestr(name, view->find) &&
            !strcasestr(state_word(unit), view->find))
            continue;
        struct last_reading last = view_last_reading(view, unit);
        lines[count++] = (struct unit_entry){
            unit, name,
            .keys = {[BY_STATE] = unit->alert ? (int)unit->alert->kind : ALERT_KINDS + unit->judged,
                     [BY_VALUE] = last.value,
                     [BY_AGE] = last.age}};
    }
    return count;
}

/* A link to the same search in some order. */
static void write_link(struct view *view, struct unit_order order, size_t skip, const char *text)
{
    buffer_format(view->page,
                  "<a href=\"?sort=%s%s&amp;skip=%zu&amp;find=", order.descending ? "-" : "",
                  columns[order.column].key, skip);
    page_query_text(view->page, view->find ? view->find : "");
    buffer_format(view->page, "\">%s</a>", text);
}

static void write_headings(struct view *view, struct unit_order order)
{
    for (enum column column = 0; column < COLUMNS; column++) {
        bool sorted = column == order.column;
        buffer_format(view->page, "<th class=\"%c\"", column < BY_VALUE ? 'l' : 'r');
        if (sorted)
            buffer_format(view->page, " aria-sort=\"%sscending\"", order.descending ? "de" : "a");
        buffer_text(view->page, ">");
        write_link(view, (struct unit_order){column, sorted && !order.descending}, 0,
                   columns[column].heading);
        buffer_text(view->page, "</th>");
    }
}

static void write_line(struct view *view, const struct unit_entry *line)
{
    struct buffer *page = view->page;
    struct last_reading last = view_last_reading(view, line->unit);
    buffer_text(page, "\n<tr><td><a href=\"?model=");
    page_query_text(page, line->name);
    buffer_text(page, "\">");
    page_text(page, line->name);
    buffer_text(page, "</a></td><td>");
    view_state(view, line->unit);
    buffer_format(page, "</td><td class=\"r\">%s ", last.figure.text);
    page_element(page, "small", "%s", last.label);
    buffer_format(page, "</td><td class=\"r\">%s</td>", view_age(last.age).text);
    buffer_text(page, "</tr>");
}

void view_units(struct view *view)
{
    struct buffer *page = view->page;
    page_element(page, "h2", "Units on this node");
    if (!view->unit_count) {
        page_element(page, "p class=\"note\"", "%s",
                     view->status->model_count ? "No readings have come yet."
                                               : "It has no models, and only relays for others.");
        return;
    }
    struct unit_order order = read_order(view->sort);
    struct unit_entry *lines = arena_new(&view->arena, view->unit_count, sizeof *lines);
    size_t count = gather(view, lines), skip = view->skip ? strtoul(view->skip, NULL, 10) : 0;
    qsort_r(lines, count, sizeof *lines, compare_lines, &order);
    skip = skip < count ? skip : 0;
    size_t end = count - skip > ROWS ? skip + ROWS : count;

    buffer_text(page, "<form id=\"search\"><input type=\"search\" name=\"find\" "
                      "placeholder=\"Find a unit\" aria-label=\"Find a unit\" value=\"");
    page_text(page, view->find ? view->find : "");
    buffer_text(page, "\"></form><div class=\"table\" id=\"units\"><table><thead><tr>");
    write_headings(view, order);
    buffer_text(page, "</tr></thead><tbody>");
    for (size_t i = skip; i < end; i++)
        write_line(view, &lines[i]);
    buffer_text(page, "</tbody></table></div><nav id=\"pages\">");
    if (count > ROWS)
        page_element(page, "span", "%zu to %zu of %s", skip + 1, end,
                     figure_count((double)count).text);
    if (!count)
        page_element(page, "span", "No unit has such a name or state.");
    if (skip)
        write_link(view, order, skip > ROWS ? skip - ROWS : 0, "Previous");
    if (end < count)
        write_link(view, order, end, "Next");
    buffer_text(page, "</nav>");
}
