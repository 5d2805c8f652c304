#include "report/report.h"

#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED = 3, MOST_CORRELATED = 4 };

/* Below this probability a node plainly differs. */
#define DIFFERS 0.05

struct parameter_rows {
    struct sheet *sheet;
    const char *name, *sharing; /* shown on its first row only */
    bool pooled;                /* whether the table has the columns for pooling */
};

static void list_nodes(struct buffer *out, const cJSON *first, bool sharing)
{
    const char *separator = "";
    for (const cJSON *node = first; node; node = node->next) {
        if ((node->valuedouble >= REPORT_SHARED) == sharing) {
            buffer_format(out, "%s%s", separator, node->string);
            separator = ", ";
        }
    }
}

/* Names whichever side is short: those who share, or those who do not. */
static void describe_sharing(struct buffer *out, const cJSON *parameter)
{
    const cJSON *first = reply_members(parameter, "shared_with");
    size_t heard = 0, sharing = 0, possible = 0;
    for (const cJSON *node = first; node; node = node->next) {
        heard++;
        sharing += node->valuedouble >= REPORT_SHARED;
        possible += node->valuedouble >= DIFFERS;
    }
    if (!heard) {
        buffer_text(out, "-");
    } else if (!sharing) {
        buffer_format(out, possible ? "undecided" : "none of %zu", heard);
    } else if (sharing == heard && heard > MOST_NAMED) {
        buffer_format(out, "all %zu", heard);
    } else if (sharing <= MOST_NAMED) {
        list_nodes(out, first, true);
    } else if (heard - sharing <= MOST_NAMED) {
        buffer_text(out, "all but ");
        list_nodes(out, first, false);
    } else {
        buffer_format(out, "%zu of %zu", sharing, heard);
    }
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

static struct element as_correlation(const struct element *matrix, size_t size, size_t i, size_t j)
{
    double scale = sqrt(matrix[i * size + i].value * matrix[j * size + j].value);
    return (struct element){"", matrix[i * size + j].value / scale, 0.1, NAN, NAN};
}

/* Few people can read a variance, so a covariance is shown as sds and correlations. */
static void add_covariance(struct parameter_rows *parameter, const struct element *pooled,
                           const struct element *alone, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        size_t at = i * size + i, length = strlen(pooled[at].label);
        const char *label = pooled[at].label;
        bool doubled = length % 2 && label[length / 2] == ',';
        sheet_cell(parameter->sheet, "%s", parameter->name);
        sheet_cell(parameter->sheet, "sd of %.*s", (int)(doubled ? length / 2 : length), label);
        add_values(parameter, as_sd(pooled[at]), as_sd(alone[at]));
    }
    for (size_t i = 0; i < size && size <= MOST_CORRELATED; i++) {
        for (size_t j = i + 1; j < size; j++) {
            sheet_cell(parameter->sheet, "%s", "");
            sheet_cell(parameter->sheet, "corr. %s", pooled[i * size + j].label);
            add_values(parameter, as_correlation(pooled, size, i, j),
                       as_correlation(alone, size, i, j));
        }
    }
}

static bool is_variance(const cJSON *model, const char *name)
{
    const char *type = reply_text(model, "type");
    if (strcmp(type, "regression") == 0)
        return strcmp(name, "noise") == 0;
    return strcmp(type, "logistic") != 0 && strncmp(name, "covariance", strlen("covariance")) == 0;
}

static void add_parameter(struct sheet *sheet, const cJSON *model, const cJSON *json, bool pooling)
{
    struct buffer sharing = {0};
    describe_sharing(&sharing, json);
    struct parameter_rows parameter = {sheet, json->string, sharing.data, pooling};
    size_t count = (size_t)cJSON_GetArraySize(reply_item(json, "labels"));
    struct element *pooled = reply_elements(json, "estimate", count);
    struct element *alone = reply_elements(reply_item(json, "alone"), "estimate", count);
    if (is_variance(model, json->string)) {
        add_covariance(&parameter, pooled, alone, (size_t)sqrt((double)count));
    } else {
        for (size_t i = 0; i < count; i++) {
            sheet_cell(sheet, "%s", parameter.name);
            sheet_cell(sheet, "%s", strcmp(pooled[i].label, json->string) ? pooled[i].label : "");
            add_values(&parameter, pooled[i], alone[i]);
        }
    }
    free(pooled);
    free(alone);
    buffer_free(&sharing);
}

static void write_title(struct buffer *out, const char *node, const cJSON *model)
{
    double own = reply_number(model, "observations");
    double worth = reply_number(model, "effective_observations");
    double set_aside = reply_number(model, "set_aside");
    struct buffer notes = {0};
    buffer_format(&notes, "%s reading%s", own > 0 ? figure_count(own).text : "no",
                  own == 1 ? "" : "s");
    if (worth >= 1 && worth < 0.8 * own)
        buffer_format(&notes, ", worth %s independent", figure_count(worth).text);
    if (set_aside > 0)
        buffer_format(&notes, ", %s set aside", figure_count(set_aside).text);
    sheet_line(out, "%s on %s: %s, %s", model->string, node, reply_text(model, "type"), notes.data);
    buffer_free(&notes);
}

static void write_model(struct buffer *out, const cJSON *model)
{
    const cJSON *first = reply_members(model, "parameters");
    bool pooling = false, known = false;
    for (const cJSON *parameter = first; parameter; parameter = parameter->next) {
        pooling = pooling || reply_members(parameter, "shared_with");
        known = known || cJSON_IsArray(reply_item(parameter, "estimate"));
    }
    if (!known) {
        sheet_line(out, "  too few readings for an estimate");
        return;
    }
    struct sheet sheet = {.layout = pooling ? "llrlrll" : "llrl"};
    sheet_heading(&sheet, pooling ? "parameter||pooled|95% interval|alone|95% interval|shared with"
                                  : "parameter||estimate|95% interval");
    for (const cJSON *parameter = first; parameter; parameter = parameter->next)
        add_parameter(&sheet, model, parameter, pooling);
    sheet_finish(&sheet, out);
}

void report_get(struct buffer *out, const cJSON *reply)
{
    const cJSON *first = reply_members(reply, "models");
    if (!first)
        sheet_line(out, "%s has no estimates yet", reply_text(reply, "node"));
    for (const cJSON *model = first; model; model = model->next) {
        buffer_text(out, model == first ? "" : "\n");
        write_title(out, reply_text(reply, "node"), model);
        write_model(out, model);
    }
}
