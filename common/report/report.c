#include "report/report.h"

#include "report/figure.h"
#include "report/sheet.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_NAMED = 3, MOST_CORRELATED = 4 };

struct parameter_rows {
    struct sheet *sheet;
    const char *name, *sharing; /* shown on its first row only */
    bool pooled;                /* whether the table has the columns for pooling */
};

static void list_nodes(struct buffer *out, const struct parameter_result *parameter, bool shared)
{
    const char *separator = "";
    for (size_t i = 0; i < parameter->compared; i++) {
        if ((parameter->others[i].verdict == VERDICT_SHARED) == shared) {
            buffer_format(out, "%s%s", separator, parameter->others[i].name);
            separator = ", ";
        }
    }
}

/* Names whichever side is short: those who share, or those who do not. */
static void describe_sharing(struct buffer *out, const struct parameter_result *parameter)
{
    size_t heard = parameter->compared, sharing = parameter->sharing, possible = 0;
    for (size_t i = 0; i < heard; i++)
        possible += parameter->others[i].verdict == VERDICT_UNDECIDED;
    if (!heard) {
        buffer_text(out, "-");
    } else if (!sharing) {
        buffer_format(out, possible ? "undecided" : "none of %zu", heard);
    } else if (sharing == heard && heard > MOST_NAMED) {
        buffer_format(out, "all %zu", heard);
    } else if (sharing <= MOST_NAMED) {
        list_nodes(out, parameter, true);
    } else if (heard - sharing <= MOST_NAMED) {
        buffer_text(out, "all but ");
        list_nodes(out, parameter, false);
    } else {
        buffer_format(out, "%zu of %zu", sharing, heard);
    }
}

static struct element element_at(const struct marginals *marginals, size_t k)
{
    return (struct element){"", marginals->estimate[k], marginals->sd[k], marginals->low[k],
                            marginals->high[k]};
}

static void add_estimate(struct sheet *sheet, struct element element, double margin)
{
    sheet_cell(sheet, "%s", figure_value(element.value, margin).text);
    sheet_cell(sheet, "%s", figure_interval(element.low, element.high, margin).text);
}

/* Follows the row's label. Both estimates get the same digits, so that they compare at a glance. */
static void add_values(struct parameter_rows *parameter, struct element pooled,
                       struct element alone)
{
    double margin = fmin(figure_margin(pooled.value, pooled.low, pooled.high),
                         figure_margin(alone.value, alone.low, alone.high));
    if (isnan(margin))
        margin = pooled.sd;
    add_estimate(parameter->sheet, pooled, margin);
    if (parameter->pooled) {
        add_estimate(parameter->sheet, alone, margin);
        sheet_cell(parameter->sheet, "%s", parameter->sharing);
    }
    parameter->name = parameter->sharing = "";
}

static struct element as_sd(struct element variance)
{
    return (struct element){"", sqrt(variance.value), NAN,
                            variance.low < 0 ? 0 : sqrt(variance.low), sqrt(variance.high)};
}

static struct element as_correlation(const double *matrix, size_t size, size_t i, size_t j)
{
    double scale = sqrt(matrix[i * size + i] * matrix[j * size + j]);
    return (struct element){"", matrix[i * size + j] / scale, 0.1, NAN, NAN};
}

/* Few people can read a variance, so a covariance is shown as sds and correlations. */
static void add_covariance(struct parameter_rows *parameter, const struct parameter_result *result)
{
    const struct marginals *pooled = &result->pooled, *alone = &result->alone;
    size_t size = result->side;
    for (size_t i = 0; i < size; i++) {
        size_t at = i * size + i, length = strlen(result->labels[at]);
        const char *label = result->labels[at];
        bool doubled = length % 2 && label[length / 2] == ',';
        sheet_cell(parameter->sheet, "%s", parameter->name);
        sheet_cell(parameter->sheet, "sd of %.*s", (int)(doubled ? length / 2 : length), label);
        add_values(parameter, as_sd(element_at(pooled, at)), as_sd(element_at(alone, at)));
    }
    for (size_t i = 0; i < size && size <= MOST_CORRELATED; i++) {
        for (size_t j = i + 1; j < size; j++) {
            sheet_cell(parameter->sheet, "%s", "");
            sheet_cell(parameter->sheet, "corr. %s", result->labels[i * size + j]);
            add_values(parameter, as_correlation(pooled->estimate, size, i, j),
                       as_correlation(alone->estimate, size, i, j));
        }
    }
}

static void add_parameter(struct sheet *sheet, const struct parameter_result *result, bool pooling)
{
    struct buffer sharing = {0};
    describe_sharing(&sharing, result);
    struct parameter_rows parameter = {sheet, result->name, sharing.data, pooling};
    add_covariance(&parameter, result);
    for (size_t i = 0; !result->side && i < result->count; i++) {
        sheet_cell(sheet, "%s", parameter.name);
        sheet_cell(sheet, "%s", strcmp(result->labels[i], result->name) ? result->labels[i] : "");
        add_values(&parameter, element_at(&result->pooled, i), element_at(&result->alone, i));
    }
    buffer_free(&sharing);
}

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
    double margin = figure_margin(latest->expected, latest->low, latest->high);
    if (isnan(latest->expected))
        return;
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

static void write_model(struct buffer *out, const struct instance_result *model)
{
    bool pooling = false, known = false;
    for (size_t p = 0; p < model->count; p++) {
        pooling = pooling || model->parameters[p].compared;
        known =
            known || (model->parameters[p].count && !isnan(*model->parameters[p].pooled.estimate));
    }
    if (!known) {
        sheet_line(out, "  too few readings for an estimate");
        return;
    }
    struct sheet sheet = {.layout = pooling ? "llrlrll" : "llrl"};
    sheet_heading(&sheet, pooling ? "parameter||pooled|95% interval|alone|95% interval|shared with"
                                  : "parameter||estimate|95% interval");
    for (size_t p = 0; p < model->count; p++)
        add_parameter(&sheet, &model->parameters[p], pooling);
    sheet_finish(&sheet, out);
    if (model->latest)
        write_latest(out, model->latest);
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
