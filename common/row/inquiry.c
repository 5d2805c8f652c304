#include "row/inquiry.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "input/json_line.h"

#include <math.h>

void inquiry_bind(struct inquiry *inquiry, const struct model_spec *spec, enum row_use use,
                  const struct row_clock *clock, const struct field_settings *fields,
                  size_t field_count)
{
    inquiry_free(inquiry);
    binding_start(&inquiry->binding, spec, use, clock, &inquiry->schema);
    schema_apply(&inquiry->schema, fields, field_count);
}

void inquiry_free(struct inquiry *inquiry)
{
    binding_free(&inquiry->binding);
    schema_free(&inquiry->schema);
    observation_free(&inquiry->values);
    buffer_free(&inquiry->scratch);
    *inquiry = (struct inquiry){0};
}

/* A mistyped field would otherwise give a prediction that quietly ignores it. */
static bool check_names(const struct schema *schema, struct span values, struct error *error)
{
    const char *fields[LIMIT_TERMS + LIMIT_BY];
    size_t count = 0;
    for (; count < schema->lookup.count && count < COUNT_OF(fields); count++)
        fields[count] = schema->fields[count].name;
    cJSON *json = cJSON_ParseWithLength(values.at, values.length);
    bool known = true;
    for (const cJSON *item = json_first(json); known && item; item = item->next)
        known = cJSON_IsObject(item) || cJSON_IsArray(item) ||
                lookup_find_alike(&schema->lookup, span_of(item->string), NULL) != LOOKUP_NONE ||
                suggest_unknown(error, "field", item->string, fields, count);
    cJSON_Delete(json);
    return known;
}

/* The values are taken as they were written: a parsed number forgets the digits of a long id. */
const struct observation *inquiry_values(struct inquiry *inquiry, struct span request,
                                         struct error *error)
{
    struct observation *values = &inquiry->values;
    struct schema outer = {0};
    size_t key = schema_want(&outer, "values", false);
    observation_bind(values, &outer, NULL);
    const char *malformed = json_line_read(request, &inquiry->scratch, values);
    struct span text = values->values[key].text;
    observation_bind(values, &inquiry->schema, NULL);
    schema_free(&outer);
    values->any_case = true;
    if (!malformed && text.length && *text.at == '{')
        malformed = json_line_read(text, &inquiry->scratch, values);
    bool good = malformed ? error_set(error, "%s", malformed)
                          : inquiry->binding.use != ROW_PREDICT ||
                                check_names(&inquiry->schema, text, error);
    return good ? values : NULL;
}

static bool explain(const struct binding *binding, const struct observation *observation,
                    struct error *error)
{
    const struct model_spec *spec = binding->spec;
    const struct refusal *refusal = &binding->refusal;
    if (refusal->kind == REJECT_INVALID_VALUE)
        return error_set(error, "%s", refusal->cause);
    const char *field = refusal->field;
    size_t place = field ? observation_field(observation, span_of(field)) : LOOKUP_NONE;
    if (place == LOOKUP_NONE)
        return error_set(error, "the reading is not as the `when` of model %s asks", spec->name);
    const struct value *value = &observation->values[place];
    char text[LIMIT_NAME + 1];
    span_show(text, sizeof text, value->text);
    if (refusal->kind == REJECT_UNMATCHED)
        return error_set(error, "%s is %s, which `where` keeps from model %s", field, text,
                         spec->name);
    if (refusal->kind == REJECT_UNKNOWN_CATEGORY)
        return suggest_unknown(error, "category", text, (const char *const *)spec->categories.items,
                               spec->categories.count);
    if (refusal->kind == REJECT_MISSING_FIELD || refusal->cause == value_missing.cause)
        return error_set(error, "model %s needs a value for %s", spec->name, field);
    if (refusal->kind == REJECT_NOT_A_NUMBER ||
        (refusal->kind == REJECT_OUT_OF_RANGE && isinf(value->number)))
        return error_set(error, "%s is not a number", field);
    return error_set(error, "%s: %s", field, refusal->cause);
}

const struct row *inquiry_row(struct inquiry *inquiry, const struct observation *observation,
                              struct error *error)
{
    struct binding *binding = &inquiry->binding;
    return binding_read(binding, observation) || explain(binding, observation, error)
               ? &binding->row
               : NULL;
}
