/* Queries about one reading: `predict` and `score`. */
#include "node/internal.h"

#include "base/json.h"
#include "base/limits.h"
#include "base/number.h"
#include "config/suggest.h"
#include "input/numeral.h"
#include "input/observation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_MOST = LIMIT_FIELDS + 1 };

struct reading {
    struct selection selection;
    double row[ROW_MOST]; /* NAN where no value was given */
};

/* Finds a field as an input would: `a.b` may lie in a nested object, and an exact name goes before
 * one in another letter case. */
static const cJSON *find_value(const cJSON *values, const char *field)
{
    while (cJSON_IsObject(values)) {
        const cJSON *found = json_get(values, field);
        found = found ? found : cJSON_GetObjectItem(values, field);
        if (found)
            return cJSON_IsNull(found) ? NULL : found;
        values = json_first(values);
        while (values && !(strncmp(values->string, field, strlen(values->string)) == 0 &&
                           field[strlen(values->string)] == '.'))
            values = values->next;
        if (values)
            field += strlen(values->string) + 1;
    }
    return NULL;
}

/* NULL if the value is not a scalar. */
static const char *value_text(const cJSON *value, char digits[NUMBER_TEXT])
{
    if (cJSON_IsBool(value))
        return cJSON_IsTrue(value) ? "true" : "false";
    if (!cJSON_IsNumber(value) || !isfinite(value->valuedouble))
        return cJSON_GetStringValue(value);
    number_format(digits, value->valuedouble, NUMBER_EXACT);
    return digits;
}

static bool same_value(const char *one, const char *other)
{
    return span_equal(numeral_plain(span_of(one)), numeral_plain(span_of(other)));
}

/* A stream of readings may hold other units' too, and these are not this model's to judge. */
static bool check_where(const struct model_spec *spec, const cJSON *values, struct error *error)
{
    for (size_t i = 0; i < spec->where_count; i++) {
        const struct condition *condition = &spec->where[i];
        char digits[NUMBER_TEXT];
        const char *value = value_text(find_value(values, condition->field), digits);
        bool fits = !value;
        for (size_t j = 0; !fits && j < condition->values.count; j++)
            fits = same_value(value, condition->values.items[j]);
        if (!fits)
            return error_set(error, "%s is %s, which `where` keeps from model %s", condition->field,
                             value, spec->name);
    }
    return true;
}

static bool choose_member(struct selection *selection, const cJSON *values, struct error *error)
{
    const struct model_spec *spec = selection->model->spec;
    if (!spec->by) {
        selection->member = route_unit(selection->model->route, 0);
        return true;
    }
    char digits[NUMBER_TEXT];
    const char *value = value_text(find_value(values, spec->by), digits);
    if (selection->member)
        return !value || same_value(value, selection->member->value) ||
               error_set(error, "the reading is of %s %s, not %s", spec->by, value,
                         selection->member->value);
    if (!value)
        return error_set(error, "model %s has an instance for each %s: give %s, or ask %s/VALUE",
                         spec->name, spec->by, spec->by, spec->name);
    return query_member(selection, value, error);
}

static const struct field_settings *settings_of(const struct config *config, const char *field)
{
    for (size_t i = 0; i < config->field_count; i++)
        if (strcmp(config->fields[i].name, field) == 0)
            return &config->fields[i];
    return NULL;
}

static bool read_value(struct reading *reading, size_t column, const cJSON *value,
                       struct error *error)
{
    const struct configured *model = reading->selection.model;
    const struct names *categories = &model->spec->categories;
    const char *field = model_row_field(model->spec, column);
    char digits[NUMBER_TEXT];
    const char *text = value_text(value, digits);
    double number = text ? route_value(model->route, column, text) : NAN;
    if (isnan(number) && text && categories->count)
        return suggest_unknown(error, "category", text, (const char *const *)categories->items,
                               categories->count);
    if (isnan(number))
        return error_set(error, "%s is not a number", field);
    const struct refusal *refusal =
        categories->count ? NULL
                          : observation_screen(settings_of(model->node->config, field), number);
    reading->row[column] = number;
    return !refusal || error_set(error, "%s: %s", field, refusal->cause);
}

static bool read_row(struct reading *reading, const cJSON *values, bool whole, struct error *error)
{
    const struct model_spec *spec = reading->selection.model->spec;
    double filled[ROW_MOST]; /* with 1, which every model takes, for the values not given */
    for (size_t i = 0; i < model_row_width(spec); i++) {
        const cJSON *value = find_value(values, model_row_field(spec, i));
        reading->row[i] = NAN;
        if (!value && whole)
            return error_set(error, "model %s needs a value for %s", spec->name,
                             model_row_field(spec, i));
        if (value && !read_value(reading, i, value, error))
            return false;
        filled[i] = value ? reading->row[i] : 1;
    }
    const char *reason = model_row_check(spec, filled);
    return !reason || error_set(error, "%s", reason);
}

/* A mistyped field would otherwise give a prediction that quietly ignores it. */
static bool check_names(const struct model_spec *spec, const cJSON *values, struct error *error)
{
    const char *fields[ROW_MOST + 1];
    size_t count = 0;
    for (; count < model_row_width(spec); count++)
        fields[count] = model_row_field(spec, count);
    if (spec->by)
        fields[count++] = spec->by;
    JSON_EACH (value, values) {
        bool known = cJSON_IsObject(value);
        for (size_t i = 0; i < count; i++)
            known |= strcasecmp(fields[i], value->string) == 0;
        for (size_t i = 0; i < spec->where_count; i++)
            known |= strcasecmp(spec->where[i].field, value->string) == 0;
        if (!known)
            return suggest_unknown(error, "field", value->string, fields, count);
    }
    return true;
}

static cJSON *name_reply(const struct selection *selection, cJSON *reply, struct error *error)
{
    char *name = query_name(selection->model->spec, selection->member->value);
    if (reply)
        cJSON_AddStringToObject(reply, "model", name);
    else
        error_prefix(error, "%s", name);
    free(name);
    return reply;
}

cJSON *reading_predict(struct node *node, const char *name, const cJSON *values, double now,
                       struct error *error)
{
    struct reading reading;
    struct selection *selection = &reading.selection;
    if (!query_select(node, name, selection, error) ||
        !check_names(selection->model->spec, values, error) ||
        !check_where(selection->model->spec, values, error) ||
        !choose_member(selection, values, error) || !read_row(&reading, values, false, error))
        return NULL;
    node_advance(node, now);
    return name_reply(
        selection, instance_predict(selection->member->instance, reading.row, now, error), error);
}

cJSON *reading_score(struct node *node, const char *name, const cJSON *values, double now,
                     struct error *error)
{
    struct reading reading;
    struct selection *selection = &reading.selection;
    if (!query_select(node, name, selection, error) ||
        !check_where(selection->model->spec, values, error) ||
        !choose_member(selection, values, error) || !read_row(&reading, values, true, error))
        return NULL;
    node_advance(node, now);
    return name_reply(selection,
                      instance_score(selection->member->instance, reading.row, now, error), error);
}
