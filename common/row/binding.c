#include "row/binding.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct filter {
    size_t field;
    struct lookup values;
};

void binding_start(struct binding *binding, struct route *route, struct schema *schema)
{
    const struct model_spec *spec = route_spec(route);
    *binding = (struct binding){.route = route,
                                .spec = spec,
                                .row.count = model_row_width(spec),
                                .restricted = model_row_restricted(spec)};
    for (size_t i = 0; i < binding->row.count; i++)
        binding->row.fields[i] =
            schema_want(schema, model_row_field(spec, i), !spec->categories.count);
    for (size_t i = 0; i < binding->row.count; i++)
        binding->flags |= (uint64_t)route_takes_flag(route, i) << i;
    schema_add_set(schema, &binding->row);
    if (spec->by)
        binding->by = schema_want(schema, spec->by, false);
    binding->filter_count = spec->where_count;
    binding->filters = memory_new(spec->where_count, sizeof *binding->filters);
    for (size_t i = 0; i < spec->where_count; i++) {
        const struct condition *condition = &spec->where[i];
        binding->filters[i].field = schema_want(schema, condition->field, false);
        for (size_t j = 0; j < condition->values.count; j++)
            lookup_add(&binding->filters[i].values,
                       numeral_plain(span_of(condition->values.items[j])));
    }
}

void binding_free(struct binding *binding)
{
    for (size_t i = 0; i < binding->filter_count; i++)
        lookup_free(&binding->filters[i].values);
    free(binding->filters);
}

static bool refuse(struct binding *binding, const struct refusal *refusal, const char *field)
{
    binding->refusal = (struct refusal){refusal->kind, field, refusal->cause};
    return false;
}

static inline bool passes(const struct filter *filter, struct span text)
{
    if (!text.at)
        return false;
    text = numeral_plain(text);
    return filter->values.count == 1 ? span_equal(filter->values.names[0], text)
                                     : lookup_find(&filter->values, text) != LOOKUP_NONE;
}

/* Why a field that is read as text has no value: only a number can be a sentinel. */
static const struct refusal *text_refusal(const struct value *value)
{
    const struct refusal *refusal = value->refusal;
    bool as_number =
        refusal && (refusal == &value_missing || refusal->kind == REJECT_NOT_A_NUMBER ||
                    refusal->kind == REJECT_AMBIGUOUS);
    return as_number ? NULL : refusal;
}

static bool fill_category(struct binding *binding, const struct value *value, double *row)
{
    static const struct refusal unknown = {REJECT_UNKNOWN_CATEGORY, NULL,
                                           "not among the model's `categories`"};
    const struct refusal *refusal = text_refusal(value);
    if (!refusal && isnan(*row = route_category(binding->route, value->text)))
        refusal = numeral_missing(value->text) ? &value_missing : &unknown;
    return !refusal || refuse(binding, refusal, model_row_field(binding->spec, 0));
}

static inline bool fill_numbers(struct binding *binding, const struct observation *observation,
                                double *row)
{
    for (size_t i = 0; i < binding->row.count; i++) {
        size_t field = binding->row.fields[i];
        const struct value *value = &observation->values[field];
        if (value->refusal && !(value->refusal == &value_is_flag && binding->flags >> i & 1))
            return refuse(binding, value->refusal, observation->schema->fields[field].name);
        row[i] = value->number;
    }
    return true;
}

bool binding_take(struct binding *binding, const struct observation *observation)
{
    static const struct refusal unmatched = {REJECT_UNMATCHED, NULL, "not as `where` asks"};
    const struct model_spec *spec = binding->spec;
    const struct value *values = observation->values;
    for (size_t i = 0; i < binding->filter_count; i++)
        if (!passes(&binding->filters[i], values[binding->filters[i].field].text))
            return refuse(binding, &unmatched, spec->where[i].field);

    double *row = route_row(binding->route);
    if (spec->categories.count ? !fill_category(binding, &values[binding->row.fields[0]], row)
                               : !fill_numbers(binding, observation, row))
        return false;
    const char *invalid = binding->restricted ? model_row_check(spec, row) : NULL;
    if (invalid)
        return refuse(binding, &(struct refusal){REJECT_INVALID_VALUE, NULL, invalid}, spec->name);

    /* Fewer than for a number, since "none" or "-" may well name something. */
    static const char *const no_names[] = {"null", "nan", "na", "n/a", NULL};
    struct span name = {"", 0};
    const struct refusal *refusal = NULL;
    if (spec->by && !(refusal = text_refusal(&values[binding->by]))) {
        name = numeral_plain(values[binding->by].text);
        if (!name.length || span_among(name, no_names))
            refusal = &value_missing;
    }
    if (!refusal)
        refusal = route_commit(binding->route, name, observation->time);
    return !refusal || refuse(binding, refusal, spec->by);
}
