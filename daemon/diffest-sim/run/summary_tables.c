/* A summary as tables, for the terminal and the page alike. */
#include "summary.h"

#include "report/figure.h"
#include "report/reply.h"

static void add_number(struct sheet *sheet, const char *format, double value)
{
    sheet_cell(sheet, isfinite(value) ? format : "-", value);
}

static void add_share(struct sheet *sheet, const cJSON *object, const char *key)
{
    add_number(sheet, "%.1f%%", 100 * reply_number(object, key));
}

static const cJSON *score_of(const cJSON *rule, const char *kind)
{
    return reply_item(reply_item(rule, "parameters"), kind);
}

void summary_accuracy(const cJSON *summary, struct sheet *sheet)
{
    const cJSON *first = reply_members(summary, "rules");
    const cJSON *central = reply_item(reply_item(summary, "rules"), CENTRAL_NAME);
    sheet->layout = "llrrrrrr";
    sheet_heading(sheet, "Parameter|Rule|RMSE|/ central|Median RMSE|95% covers|Sharers found|"
                         "Strangers joined");
    for (const cJSON *kind = reply_members(first, "parameters"); kind; kind = kind->next)
        for (const cJSON *rule = first; rule; rule = rule->next) {
            const cJSON *score = score_of(rule, kind->string);
            double rmse = reply_number(score, "rmse"), missing = reply_number(score, "missing");
            sheet_cell(sheet, "%s", rule == first ? kind->string : "");
            if (missing > 0)
                sheet_cell(sheet, "%s (%.3g%% unknown)", rule->string, 100 * missing);
            else
                sheet_cell(sheet, "%s", rule->string);
            add_number(sheet, "%#.3g", rmse);
            add_number(sheet, "%.2f", rmse / reply_number(score_of(central, kind->string), "rmse"));
            add_number(sheet, "%#.3g", reply_number(score, "median_rmse"));
            add_share(sheet, score, "coverage");
            add_share(sheet, score, "sharers_found");
            add_share(sheet, score, "strangers_joined");
        }
}

void summary_costs(const cJSON *summary, struct sheet *sheet)
{
    sheet->layout = "lrrrr";
    sheet_heading(sheet, "Rule|Sent per node|Busiest node|Predictions cover|False alarms per node");
    for (const cJSON *rule = reply_members(summary, "rules"); rule; rule = rule->next) {
        if (!reply_item(rule, "audit"))
            continue;
        sheet_cell(sheet, "%s", rule->string);
        sheet_cell(sheet, "%s", figure_bytes(reply_number(rule, "bytes_per_node")).text);
        sheet_cell(sheet, "%s", figure_bytes(reply_number(rule, "busiest_node_bytes")).text);
        add_share(sheet, rule, "predictive_coverage");
        add_number(sheet, "%.2f",
                   reply_number(reply_item(rule, "events_per_node"), "left_unchanged"));
    }
}

bool summary_changes(const cJSON *summary, struct sheet *sheet)
{
    const cJSON *rule = reply_members(summary, "rules");
    if (!reply_item(rule, "changes"))
        return false;
    sheet->layout = "lrrrrr";
    sheet_heading(sheet, "Rule|Changes noticed|Median delay|95% within|Rejoined|Others moved by");
    for (const cJSON *changes; (changes = reply_item(rule, "changes")); rule = rule->next) {
        sheet_cell(sheet, "%s", rule->string);
        add_share(sheet, changes, "noticed");
        sheet_cell(sheet, "%s", figure_duration(reply_number(changes, "median_delay")).text);
        sheet_cell(sheet, "%s", figure_duration(reply_number(changes, "delay_95")).text);
        add_share(sheet, changes, "rejoined");
        add_share(sheet, changes, "pull");
    }
    return true;
}

static void print_audit(const cJSON *summary, struct buffer *out)
{
    for (const cJSON *rule = reply_members(summary, "rules"); rule; rule = rule->next)
        for (const cJSON *fault = reply_members(rule, "audit"); fault; fault = fault->next)
            if (fault->valuedouble > 0)
                sheet_line(out, "Audit of %s: %s %.0f times", rule->string, fault->string,
                           fault->valuedouble);
}

void summary_print(const cJSON *summary, struct buffer *out)
{
    sheet_line(out, "%s", reply_text(summary, "title"));
    sheet_line(out, "nodes %.0f, readings %.0f each, runs %.0f, seed %.0f",
               reply_number(summary, "nodes"), reply_number(summary, "readings"),
               reply_number(summary, "runs"), reply_number(summary, "seed"));
    struct sheet sheet = {0};
    summary_accuracy(summary, &sheet);
    buffer_text(out, "\n");
    sheet_finish(&sheet, out);
    summary_costs(summary, &sheet);
    buffer_text(out, "\n");
    sheet_finish(&sheet, out);
    if (summary_changes(summary, &sheet)) {
        buffer_text(out, "\n");
        sheet_finish(&sheet, out);
    }
    print_audit(summary, out);
}
