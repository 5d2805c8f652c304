/* A summary as tables, for the terminal and the page alike. */
#include "summary.h"

#include "base/memory.h"
#include "report/figure.h"

static void add_number(struct sheet *sheet, const char *format, double value)
{
    sheet_cell(sheet, isfinite(value) ? format : "-", value);
}

static void add_share(struct sheet *sheet, double share)
{
    add_number(sheet, "%.1f%%", 100 * share);
}

void summary_accuracy(const struct run_summary *summary, struct sheet *sheet)
{
    sheet->layout = "llrrrrrr";
    sheet_heading(sheet, "Parameter|Rule|RMSE|/ central|Median RMSE|95% covers|Sharers found|"
                         "Strangers joined");
    for (size_t k = 0; k < summary->kind_count; k++)
        for (const struct rule_summary *rule = summary->rules; rule < summary->end; rule++) {
            const struct accuracy *score = &rule->kinds[k];
            sheet_cell(sheet, "%s", rule == summary->rules ? score->kind : "");
            if (score->missing > 0)
                sheet_cell(sheet, "%s (%.3g%% unknown)", rule->name, 100 * score->missing);
            else
                sheet_cell(sheet, "%s", rule->name);
            add_number(sheet, "%#.3g", score->rmse);
            add_number(sheet, "%.2f", score->rmse / summary->central->kinds[k].rmse);
            add_number(sheet, "%#.3g", score->median_rmse);
            add_share(sheet, score->coverage);
            add_share(sheet, score->sharers_found);
            add_share(sheet, score->strangers_joined);
        }
}

void summary_costs(const struct run_summary *summary, struct sheet *sheet)
{
    sheet->layout = "lrrrr";
    sheet_heading(sheet, "Rule|Sent per node|Busiest node|Predictions cover|False alarms per node");
    for (const struct rule_summary *rule = summary->rules; rule < summary->central; rule++) {
        sheet_cell(sheet, "%s", rule->name);
        sheet_cell(sheet, "%s", figure_bytes(rule->bytes_per_node).text);
        sheet_cell(sheet, "%s", figure_bytes(rule->busiest_node_bytes).text);
        add_share(sheet, rule->predictive_coverage);
        add_number(sheet, "%.2f", rule->left_unchanged);
    }
}

bool summary_changes(const struct run_summary *summary, struct sheet *sheet)
{
    if (!summary->rules->changed)
        return false;
    sheet->layout = "lrrrrr";
    sheet_heading(sheet, "Rule|Changes noticed|Median delay|95% within|Rejoined|Others moved by");
    for (const struct rule_summary *rule = summary->rules; rule->changed; rule++) {
        sheet_cell(sheet, "%s", rule->name);
        add_share(sheet, rule->noticed);
        sheet_cell(sheet, "%s", figure_duration(rule->median_delay).text);
        sheet_cell(sheet, "%s", figure_duration(rule->delay_95).text);
        add_share(sheet, rule->rejoined);
        add_share(sheet, rule->pull);
    }
    return true;
}

static void print_audit(const struct run_summary *summary, struct buffer *out)
{
    for (const struct rule_summary *rule = summary->rules; rule < summary->central; rule++)
        for (size_t i = 0; i < COUNT_OF(rule->audit); i++)
            if (rule->audit[i].count > 0)
                sheet_line(out, "Audit of %s: %s %.0f times", rule->name, rule->audit[i].fault,
                           rule->audit[i].count);
}

void summary_print(const struct run_summary *summary, struct buffer *out)
{
    const struct scenario *scenario = summary->scenario;
    sheet_line(out, "%s", scenario->title);
    sheet_line(out, "nodes %zu, readings %zu each, runs %zu, seed %.0f", scenario->nodes.count,
               scenario->readings, scenario->runs, (double)scenario->seed);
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
