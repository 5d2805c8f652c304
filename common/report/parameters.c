#include "report/parameters.h"

#include "base/memory.h"
#include "report/figure.h"

#include <math.h>
#include <stdlib.h>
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

size_t report_element_count(const struct parameter_result *parameter)
{
    return parameter->side ? parameter->side : parameter->count;
}

struct element report_element(const struct parameter_result *parameter,
                              const struct marginals *marginals, size_t index)
{
    struct element element = element_at(marginals, index * (parameter->side + 1));
    return parameter->side ? as_sd(element) : element;
}

char *report_element_label(const struct parameter_result *parameter, size_t index)
{
    const char *label = parameter->labels[index * (parameter->side + 1)];
    if (!parameter->side)
        return memory_text(strcmp(label, parameter->name) ? label : "");
    size_t length = strlen(label);
    bool doubled = length % 2 && label[length / 2] == ',';
    return memory_format("sd of %.*s", (int)(doubled ? length / 2 : length), label);
}

static void add_correlations(struct parameter_rows *parameter,
                             const struct parameter_result *result)
{
    const struct marginals *pooled = &result->pooled, *alone = &result->alone;
    size_t size = result->side;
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
    for (size_t i = 0; i < report_element_count(result); i++) {
        char *label = report_element_label(result, i);
        sheet_cell(sheet, "%s", parameter.name);
        sheet_cell(sheet, "%s", label);
        add_values(&parameter, report_element(result, &result->pooled, i),
                   report_element(result, &result->alone, i));
        free(label);
    }
    add_correlations(&parameter, result);
    buffer_free(&sharing);
}

bool report_parameters(struct sheet *sheet, const struct instance_result *model)
{
    bool pooling = false, known = false;
    for (size_t p = 0; p < model->count; p++) {
        pooling = pooling || model->parameters[p].compared;
        known =
            known || (model->parameters[p].count && !isnan(*model->parameters[p].pooled.estimate));
    }
    if (!known)
        return false;
    pooling = pooling && (!model->fleet.units || model->observations > 0);
    sheet->layout = pooling ? "llrlrlw" : "llrl";
    sheet_heading(sheet, pooling ? "parameter||pooled|95% interval|alone|95% interval|shared with"
                                 : "parameter||estimate|95% interval");
    for (size_t p = 0; p < model->count; p++)
        add_parameter(sheet, &model->parameters[p], pooling);
    return true;
}
