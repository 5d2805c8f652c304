#include "report/report.h"

#include "report/figure.h"
#include "report/parameters.h"

#include <math.h>

enum { MOST_NAMED = 3 };

static void write_title(struct buffer *out, const char *node, const struct instance_result *model)
{
    double own = model->observations, worth = model->effective_observations;
    struct buffer notes = {0};
    buffer_format(&notes, "%s %s%s", own > 0 ? figure_count(own).text : "no",
                  model->latest ? "period" : "reading", own == 1 ? "" : "s");
    if (worth >= 1 && worth < 0.8 * own)
        buffer_format(&notes, ", worth %s independent", figure_count(worth).text);
    if (model->set_aside > 0)
        buffer_format(&notes, ", %s set aside", figure_count(model->set_aside).text);
    sheet_line(out, "%s on %s: %s, %s", model->name, node, model->type, notes.data);
    buffer_free(&notes);
}

static void write_latest(struct buffer *out, const struct latest_result *latest)
{
    double margin = (latest->high - latest->low) / 2;
    sheet_line(out, "  from %s: read %s, expected %s (%s)", figure_date(latest->time).text,
               isnan(latest->value) ? "nothing" : figure_value(latest->value, margin).text,
               figure_value(latest->expected, margin).text,
               figure_interval(latest->low, latest->high, margin).text);
    struct buffer names = {0};
    for (size_t i = 0; i < latest->count && i < MOST_NAMED; i++)
        buffer_format(&names, "%s%s", i ? ", " : "", latest->follows[i].name);
    sheet_line(out, "  follows %s", latest->count ? names.data : "its own daily pattern");
    buffer_free(&names);
}

void report_basis(struct buffer *out, struct fleet_basis fleet)
{
    if (fleet.units)
        sheet_line(out, "  with few readings or none, it goes by the fleet's line, from %zu unit%s",
                   fleet.units, fleet.units == 1 ? "" : "s");
    if (fleet.units == 1)
        sheet_line(out, "  one unit cannot show how much units differ, so the interval is a guess");
    if (fleet.makes > 1)
        sheet_line(out, "  they are of %zu makes, and the interval covers %s", fleet.makes,
                   fleet.makes == 2 ? "both" : "them all");
    if (fleet.left_out)
        sheet_line(out, "  left out: %zu more, unlike any other", fleet.left_out);
}

static void write_model(struct buffer *out, const struct instance_result *model)
{
    struct sheet sheet = {0};
    bool expected = model->latest && !isnan(model->latest->expected);
    if (report_parameters(&sheet, model)) {
        sheet_finish(&sheet, out);
    } else if (!expected) {
        sheet_line(out, "  too few readings for an estimate");
        return;
    }
    if (expected)
        write_latest(out, model->latest);
    report_basis(out, model->fleet);
    struct set_aside_effect effect = result_set_aside_effect(model);
    if (effect.parameter)
        sheet_line(out, "  with those set aside, its own %s (%s) would be %.4g, not %.4g",
                   effect.parameter, effect.label, effect.with, effect.without);
}

void report_table(struct buffer *out, const char *node, const struct result_list *list)
{
    if (!list->count)
        sheet_line(out, "%s has no estimates yet", node);
    for (size_t i = 0; i < list->count; i++) {
        buffer_text(out, i ? "\n" : "");
        write_title(out, node, list->items[i]);
        write_model(out, list->items[i]);
    }
}
