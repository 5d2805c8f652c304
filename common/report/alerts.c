#include "report/alerts.h"

#include "base/text.h"
#include "base/work.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <math.h>

void report_alert(struct buffer *out, const struct alert *alert)
{
    json_put_text(out, "node", alert->subject.node);
    json_put_text(out, "model", alert->subject.model);
    json_put_text(out, "instance", alert->subject.instance);
    json_put_text(out, "kind", alert_kind_names[alert->kind]);
    json_put_text(out, "parameter", alert->parameter);
    json_put_number(out, "size", alert->size);
    json_put_number(out, "raised", alert->raised);
    json_put_number(out, "cleared", alert->cleared);
    json_put_text(out, "message", alert->message);
}

void report_alerts_head(struct buffer *out, const struct alert_list *list)
{
    json_open(out, "units", '{');
    json_put_count(out, "watched", list->units.watched);
    json_put_count(out, "learning", list->units.learning);
    buffer_text(out, "}");
    if (list->unlisted)
        json_put_count(out, "unlisted", list->unlisted);
    json_open(out, "alerts", '[');
}

void report_alerts(struct buffer *out, const struct alert_list *list)
{
    report_alerts_head(out, list);
    for (size_t i = 0; i < list->count; i++) {
        work_pause(NULL);
        json_open(out, NULL, '{');
        report_alert(out, list->items[i]);
        buffer_text(out, "}");
    }
    buffer_text(out, "]");
}

static void write_counts(struct buffer *out, const struct alert_list *list, size_t standing)
{
    if (standing)
        buffer_format(out, "%zu alert%s.", standing, standing == 1 ? " stands" : "s stand");
    else
        buffer_text(out, "No alerts stand.");
    buffer_format(out, " %s unit%s watched", figure_count((double)list->units.watched).text,
                  list->units.watched == 1 ? " is" : "s are");
    if (list->units.learning)
        buffer_format(out, ", and %s cannot be judged yet",
                      figure_count((double)list->units.learning).text);
    buffer_text(out, ".\n");
}

void report_alert_table(struct buffer *out, const struct alert_list *list)
{
    size_t standing = 0;
    for (size_t i = 0; i < list->count; i++)
        standing += isnan(list->items[i]->cleared) != 0;
    write_counts(out, list, standing + list->unlisted);
    if (!list->count)
        return;
    bool history = standing < list->count;
    struct sheet sheet = {.layout = history ? "llll" : "lll"};
    sheet_heading(&sheet, history ? "kind|raised (UTC)|cleared|" : "kind|raised (UTC)|");
    for (size_t i = 0; i < list->count; i++) {
        const struct alert *alert = list->items[i];
        sheet_cell(&sheet, "%s", alert_kind_names[alert->kind]);
        sheet_cell(&sheet, "%s", figure_date(alert->raised).text);
        if (history)
            sheet_cell(&sheet, "%s", figure_date(alert->cleared).text);
        sheet_cell(&sheet, "%s", alert->message);
    }
    sheet_finish(&sheet, out);
    if (list->unlisted)
        buffer_format(out, "  and %zu more, which their own nodes list\n", list->unlisted);
}

bool reply_alert(const cJSON *object, struct alert *alert)
{
    int kind = text_index(reply_text(object, "kind"), alert_kind_names);
    *alert = (struct alert){.subject = {reply_text(object, "node"), reply_text(object, "model"),
                                        reply_text(object, "instance")},
                            .kind = kind < 0 ? ALERT_DOWN : (enum alert_kind)kind,
                            .parameter = reply_text(object, "parameter"),
                            .size = reply_number(object, "size"),
                            .raised = reply_number(object, "raised"),
                            .cleared = reply_number(object, "cleared"),
                            .message = reply_text(object, "message")};
    return kind >= 0 && *alert->subject.node && *alert->message && isfinite(alert->raised) &&
           !isinf(alert->cleared);
}
