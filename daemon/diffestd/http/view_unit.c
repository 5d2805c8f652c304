#include "http/view.h"

#include "base/memory.h"
#include "http/journal.h"
#include "math/special.h"
#include "model/type.h"
#include "report/parameters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DAY = 86400, MOST_COMPARED = 30, MOST_PARAMETERS = 12, MOST_CLEARED = 10 };

static struct alert_list own_alerts(struct view *view, struct subject subject)
{
    struct alert_list own = {
        .items = arena_new(&view->arena, view->alerts.count, sizeof(struct alert *))};
    for (size_t i = 0; i < view->alerts.count; i++)
        if (subject_compare(&view->alerts.items[i]->subject, &subject) == 0)
            own.items[own.count++] = view->alerts.items[i];
    return own;
}

/* What the model predicts for the field. A unit that is wrong predicts its own wrong readings, so
 * where there is a fleet, the band moves to the middle of the others' means. */
static void find_usual(struct view *view, const struct instance_result *result,
                       struct readings *readings)
{
    double row[LIMIT_FIELDS + 1];
    for (size_t i = 0; i < COUNT_OF(row); i++)
        row[i] = NAN;
    struct prediction usual;
    struct error unused;
    size_t field = readings->field;
    const struct parameter_result *mean = result_parameter(result, "mean");
    if (!mean || field >= mean->count ||
        !node_predict(view->node, view->model, row, &usual, &unused) || field >= usual.count)
        return;
    double *others = arena_new(&view->arena, mean->compared, sizeof *others);
    size_t count = 0;
    for (size_t i = 0; i < mean->compared; i++)
        if (mean->others[i].explained && isfinite(mean->others[i].own.estimate[field]))
            others[count++] = mean->others[i].own.estimate[field];
    double shift = count > 1 ? special_median(others, count) - usual.mean[field] : 0;
    readings->usual_name = count > 1 ? "usual for the fleet" : "usual for it";
    readings->usual[0] = usual.mean[field] + shift;
    readings->usual[1] = usual.low[field] + shift;
    readings->usual[2] = usual.high[field] + shift;
}

static void write_spans(struct view *view, bool day)
{
    buffer_text(view->page, "<nav>");
    for (int i = 0; i < 2; i++) {
        buffer_text(view->page, "<a href=\"?model=");
        page_query_text(view->page, view->model);
        buffer_format(view->page, "%s\"%s>%s</a>", i ? "&amp;span=day" : "",
                      i == day ? " aria-current=\"page\"" : "",
                      i ? "Last day" : "All that is kept");
    }
    buffer_text(view->page, "</nav>");
}

static void write_readings(struct view *view, const struct instance_result *result,
                           struct readings readings)
{
    const struct trace *trace = readings.trace, **all = NULL;
    size_t count = 0;
    traces_gather(view->traces, readings.spec->name, readings.field, &all, &count);
    struct trace *typical = trace_typical(all, count);
    readings.typical = typical;
    find_usual(view, result, &readings);
    /* The plot runs on through a silence, unless that would squeeze the readings out of it. */
    double newest = trace->last_time, span = JOURNAL_CELLS * fmax(trace->width, JOURNAL_WIDEST);
    for (size_t i = 0; i < count; i++)
        newest = fmax(newest, all[i]->last_time < trace->last_time + span ? all[i]->last_time : 0);
    readings.to = fmax(newest, view->calendar < newest + span ? view->calendar : 0);
    readings.from = (double)trace->oldest * trace->width;
    bool day = view->span && strcmp(view->span, "day") == 0;
    if (!readings.field && readings.to - readings.from > DAY)
        write_spans(view, day);
    readings.from = fmax(readings.from, day ? readings.to - DAY : 0);
    page_readings(view->page, &readings);
    trace_free(typical);
    free(all);
}

/* The worst standing alert of the source, NODE or NODE/VALUE, under this model; or NULL. Its node's
 * `down` counts, since its figures are then old. */
static const struct alert *find_alert(const struct view *view, const char *model,
                                      const char *source)
{
    for (size_t i = 0, count = page_standing(&view->alerts); i < count; i++) {
        const struct alert *alert = view->alerts.items[i];
        struct subject subject = alert->subject;
        size_t length = strlen(subject.node);
        if (strncmp(source, subject.node, length) != 0 || (source[length] && source[length] != '/'))
            continue;
        const char *value = source[length] ? source + length + 1 : "";
        if (alert->kind == ALERT_DOWN || (subject.model && !strcmp(subject.model, model) &&
                                          !strcmp(value, subject.instance ? subject.instance : "")))
            return alert;
    }
    return NULL;
}

/* In a large model, a unit is compared with only some of the others. These results each add one
 * that is in alert. */
static struct result_list compare_with_alerts(const struct view *view, const char *model,
                                              const struct instance_result *result)
{
    struct result_list list = {0};
    for (size_t i = 0; i < page_standing(&view->alerts) && list.count < MOST_COMPARED; i++) {
        const struct alert *alert = view->alerts.items[i];
        if (!alert->subject.instance || !alert->subject.model ||
            strcmp(alert->subject.model, model) != 0 ||
            strcmp(alert->subject.node, view->status->node) != 0)
            continue;
        char *name = memory_format("%s/%s", alert->subject.node, alert->subject.instance);
        struct query query = {view->node, view->now, .explain = true, .other = name, .fleet = true};
        struct error unused;
        if (find_alert(view, model, name) == alert &&
            !result_comparison(result->parameters, name) &&
            query_narrow(&query, view->model, &unused))
            result_list_add(&list, query_next(&query));
        free(name);
    }
    return list;
}

static struct estimate_row row_of(const struct comparison *other, const struct alert *alert)
{
    return (struct estimate_row){other->name, alert ? "alert" : verdict_name(other->verdict),
                                 alert ? page_alert_word(alert) : verdict_name(other->verdict),
                                 &other->own};
}

static void write_comparison(struct view *view, const struct unit_overview *unit,
                             const struct instance_result *result, size_t p,
                             const struct result_list *more)
{
    const struct parameter_result *parameter = &result->parameters[p];
    struct estimate_row rows[3 * MOST_COMPARED + 1] = {
        {result->source, unit->alert ? "self alert" : "self shared", "this unit",
         result->has_alone ? &parameter->alone : &parameter->pooled}};
    size_t count = 1, alerted = 0, stride = parameter->compared / MOST_COMPARED + 1;
    for (size_t i = 0; i < parameter->compared; i++) {
        const struct comparison *other = &parameter->others[i];
        const struct alert *alert =
            alerted < MOST_COMPARED ? find_alert(view, unit->spec->name, other->name) : NULL;
        if (!other->explained || !(alert || i % stride == 0))
            continue;
        alerted += alert != NULL;
        rows[count++] = row_of(other, alert);
    }
    for (size_t i = 0; i < more->count; i++) {
        const struct parameter_result *same = &more->items[i]->parameters[p];
        if (same->compared > parameter->compared) {
            const struct comparison *other = &same->others[parameter->compared];
            rows[count++] = row_of(other, find_alert(view, unit->spec->name, other->name));
        }
    }
    if (count > 1)
        page_estimates(view->page, parameter, rows, count);
    if (count > 1 && stride > 1)
        page_element(view->page, "p class=\"note\"", "These are %zu of the other units.",
                     count - 1);
}

static void write_parameters(struct view *view, const struct unit_overview *unit,
                             const struct instance_result *result)
{
    struct sheet sheet = {0};
    if (!report_parameters(&sheet, result))
        return;
    page_element(view->page, "h2", "Parameters of its %s model", result->type);
    page_table(view->page, "parameters", &sheet);
    bool compared = false;
    for (size_t p = 0; p < result->count; p++)
        compared |= result->parameters[p].compared > 0;
    if (compared)
        page_section(
            view->page, "Beside the other units",
            "Each unit's own estimate, with its 95% interval. Red units are in alert, blue "
            "ones share the value with this unit, and grey ones do not, or not yet.");
    struct result_list more =
        compared ? compare_with_alerts(view, unit->spec->name, result) : (struct result_list){0};
    for (size_t p = 0; p < result->count && p < MOST_PARAMETERS; p++)
        write_comparison(view, unit, result, p, &more);
    result_list_free(&more);
}

static void write_cleared(struct view *view, const struct alert_list *own)
{
    size_t first = page_standing(own);
    if (first == own->count)
        return;
    buffer_text(view->page, "<h2>Earlier alerts</h2><ul class=\"alerts\" id=\"cleared\">");
    for (size_t i = first; i < own->count && i < first + MOST_CLEARED; i++)
        page_alert(view->page, own->items[i], NULL, NULL);
    buffer_text(view->page, "</ul>");
}

static void write_facts(struct view *view, const struct unit_overview *unit)
{
    struct buffer *page = view->page;
    buffer_text(page, "<ul class=\"facts\">");
    if (!unit->alert)
        page_element(page, "li", "%s",
                     unit->judged ? "no alert" : "learning: it cannot be judged yet");
    struct last_reading last = view_last_reading(view, unit);
    if (!isnan(last.age))
        page_element(page, "li", "last reading %s: %s %s", view_age(last.age).text,
                     last.figure.text, last.label);
    buffer_text(page, "</ul>");
}

/* The name is quoted, since it comes from a sensor and the command may be pasted into a shell. */
static void write_advice(struct view *view)
{
    struct buffer name = {0};
    for (const char *at =
             arena_keep(&view->arena, memory_format("%s/%s", view->status->node, view->model));
         *at; at++)
        buffer_format(&name, *at == '\'' ? "'\\%c'" : "%c", *at);
    buffer_text(view->page, "<p class=\"note\">If this is as it should be, run ");
    page_element(view->page, "code", "diffestctl accept '%s'", name.data);
    buffer_text(view->page, "</p>");
    buffer_free(&name);
}

void view_unit(struct view *view, const struct unit_overview *unit)
{
    struct buffer *page = view->page;
    struct subject subject = {view->status->node, unit->spec->name, unit->value};
    struct alert_list own = own_alerts(view, subject);
    struct query query = {view->node, view->now, .explain = true, .fleet = true};
    struct error unused;
    struct instance_result *result =
        query_narrow(&query, view->model, &unused) ? query_next(&query) : NULL;

    page_element(page, "h1", "%s", view->model);
    write_facts(view, unit);
    page_alerts(page, &own, NULL, NULL);
    buffer_text(page, "<div id=\"readings\">");
    for (size_t i = 0; traces_field(unit->spec, i); i++) {
        const struct trace *trace = traces_find(view->traces, subject.model, unit->value, i);
        if (trace && !isnan(trace->last_time))
            write_readings(view, result,
                           (struct readings){subject, unit->spec, i, trace,
                                             .usual = {NAN, NAN, NAN}, .alerts = &own,
                                             .most_points = 2 * (size_t)JOURNAL_CELLS});
        else if (!i)
            page_element(page, "p class=\"note\"", "No readings have been kept for a plot.");
    }
    buffer_text(page, "</div>");
    if (result && result->latest && result->latest->count) {
        buffer_text(page, "<p class=\"note\">What is expected of it comes mostly from ");
        for (size_t i = 0; i < result->latest->count; i++) {
            buffer_text(page, i ? ", " : "");
            page_text(page, result->latest->follows[i].name);
        }
        buffer_text(page, ".</p>");
    }
    if (unit->alert)
        write_advice(view);
    write_cleared(view, &own);
    if (result)
        write_parameters(view, unit, result);
    result_free(result);
}
