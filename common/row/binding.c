#include "row/binding.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct filter {
    size_t field;
    struct lookup values;
};

/* Whether true and false may stand for 1 and 0 in a column: it is a regressor, or allows nothing
 * else. In a temperature, "off" is no reading of zero. */
static bool takes_flag(const struct model_spec *spec, size_t column)
{
    double row[LIMIT_FIELDS + 1];
    for (size_t i = 0; i < model_row_width(spec); i++)
        row[i] = i == column ? 2 : 1;
    return (spec->response && column < spec->fields.count) || model_row_check(spec, row);
}

static void add_names(struct lookup *lookup, const struct names *names,
                      struct span (*form)(struct span))
{
    for (size_t i = 0; i < names->count; i++)
        lookup_add(lookup, form(span_of(names->items[i])));
}

void binding_start(struct binding *binding, const struct model_spec *spec, enum row_use use,
                   struct schema *schema)
{
    *binding = (struct binding){.spec = spec,
                                .use = use,
                                .columns.count = model_row_width(spec),
                                .restricted = model_row_restricted(spec),
                                .row.unit = span_of("")};
    for (size_t i = 0; i < binding->columns.count; i++) {
        binding->columns.fields[i] =
            schema_want(schema, model_row_field(spec, i), !spec->categories.count);
        binding->flags |= (uint64_t)takes_flag(spec, i) << i;
    }
    schema_add_set(schema, &binding->columns);
    add_names(&binding->categories, &spec->categories, numeral_plain);
    if (spec->by)
        binding->by = schema_want(schema, spec->by, false);
    binding->filter_count = spec->where_count;
    binding->filters = memory_new(spec->where_count, sizeof *binding->filters);
    for (size_t i = 0; i < spec->where_count; i++) {
        binding->filters[i].field = schema_want(schema, spec->where[i].field, false);
        add_names(&binding->filters[i].values, &spec->where[i].values, numeral_comparable);
    }
}

void binding_free(struct binding *binding)
{
    for (size_t i = 0; i < binding->filter_count; i++)
        lookup_free(&binding->filters[i].values);
    free(binding->filters);
    lookup_free(&binding->categories);
}

bool binding_refuse(struct binding *binding, const struct refusal *refusal, const char *field)
{
    binding->refusal = (struct refusal){refusal->kind, field, refusal->cause};
    return false;
}

static inline bool passes(const struct filter *filter, struct span text, enum row_use use)
{
    if (!text.at)
        return use != ROW_LEARN;
    text = numeral_comparable(text);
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

static bool is_left_out(const struct refusal *refusal)
{
    return refusal == &value_absent || refusal == &value_missing;
}

/* A column without a number refuses the row, unless a prediction is to do without it. */
static bool leave_column(struct binding *binding, size_t column, const struct refusal *refusal)
{
    binding->numbers[column] = NAN;
    return (binding->use == ROW_PREDICT && is_left_out(refusal)) ||
           binding_refuse(binding, refusal, model_row_field(binding->spec, column));
}

static bool read_category(struct binding *binding, const struct value *value)
{
    static const struct refusal unknown = {REJECT_UNKNOWN_CATEGORY, NULL,
                                           "not among the model's `categories`"};
    const struct refusal *refusal = text_refusal(value);
    if (refusal)
        return leave_column(binding, 0, refusal);
    size_t index = lookup_find_alike(&binding->categories, numeral_plain(value->text), NULL);
    binding->numbers[0] = (double)index;
    return index != LOOKUP_NONE ||
           leave_column(binding, 0, numeral_missing(value->text) ? &value_missing : &unknown);
}

static inline bool read_numbers(struct binding *binding, const struct value *values)
{
    for (size_t i = 0; i < binding->columns.count; i++) {
        const struct value *value = &values[binding->columns.fields[i]];
        binding->numbers[i] = value->number;
        if (value->refusal && !(value->refusal == &value_is_flag && binding->flags >> i & 1) &&
            !leave_column(binding, i, value->refusal))
            return false;
    }
    return true;
}

static bool check_numbers(struct binding *binding)
{
    double filled[LIMIT_FIELDS + 1]; /* with 1, which every model takes, for those left out */
    bool partial = binding->use == ROW_PREDICT;
    for (size_t i = 0; partial && i < binding->columns.count; i++)
        filled[i] = isnan(binding->numbers[i]) ? 1 : binding->numbers[i];
    const char *invalid = model_row_check(binding->spec, partial ? filled : binding->numbers);
    return !invalid ||
           binding_refuse(binding, &(struct refusal){REJECT_INVALID_VALUE, NULL, invalid},
                          binding->spec->name);
}

bool binding_read_unit(struct binding *binding, const struct observation *observation)
{
    /* Fewer than for a number, since "none" or "-" may well name something. */
    static const char *const no_names[] = {"null", "nan", "na", "n/a", NULL};
    const struct value *value = &observation->values[binding->by];
    const struct refusal *refusal = text_refusal(value);
    struct span name = numeral_plain(value->text);
    if (!refusal && (!name.length || (!is_digit(*name.at) && span_among(name, no_names))))
        refusal = &value_missing;
    binding->row.unit = refusal ? span_of("") : name;
    return !refusal || (binding->use != ROW_LEARN && is_left_out(refusal)) ||
           binding_refuse(binding, refusal, binding->spec->by);
}

bool binding_read(struct binding *binding, const struct observation *observation)
{
    static const struct refusal unmatched = {REJECT_UNMATCHED, NULL, "not as `where` asks"};
    const struct model_spec *spec = binding->spec;
    const struct value *values = observation->values;
    for (size_t i = 0; i < binding->filter_count; i++)
        if (!passes(&binding->filters[i], values[binding->filters[i].field].text, binding->use))
            return binding_refuse(binding, &unmatched, spec->where[i].field);
    binding->row.time = observation->time;
    binding->row.numbers = binding->numbers;
    return (spec->categories.count ? read_category(binding, &values[binding->columns.fields[0]])
                                   : read_numbers(binding, values)) &&
           (!binding->restricted || check_numbers(binding)) &&
           (!spec->by || binding_read_unit(binding, observation));
}
