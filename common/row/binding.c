#include "row/binding.h"

#include "base/memory.h"
#include "row/counter.h"

#include <math.h>
#include <stdlib.h>

struct filter {
    size_t field;
    struct lookup values;
};

bool binding_allows(const struct model_spec *spec, size_t column, double value)
{
    double row[LIMIT_FIELDS + 1];
    for (size_t i = 0; i < model_row_width(spec); i++)
        row[i] = i == column ? value : 1;
    return !model_row_check(spec, row);
}

/* Whether true and false may stand for 1 and 0 in a column: it is a regressor, or allows nothing
 * else. In a temperature, "off" is no reading of zero. */
static bool takes_flag(const struct model_spec *spec, size_t column)
{
    return (spec->response && column < spec->fields.count) || !binding_allows(spec, column, 2);
}

static void add_names(struct lookup *lookup, const struct names *names,
                      struct span (*form)(struct span))
{
    for (size_t i = 0; i < names->count; i++)
        lookup_add(lookup, form(span_of(names->items[i])));
}

static void want_columns(struct binding *binding, struct schema *schema)
{
    const struct model_spec *spec = binding->spec;
    for (size_t i = 0; i < binding->columns.count; i++) {
        binding->columns.fields[i] =
            schema_want(schema, model_row_field(spec, i), !spec->categories.count);
        binding->flags |= (uint64_t)takes_flag(spec, i) << i;
    }
    schema_add_set(schema, &binding->columns);
}

/* A table with all these of the recipe's fields is of use. */
static void want_together(const struct binding *binding, uint64_t fields, struct schema *schema)
{
    struct field_set set = {0};
    for (; fields && set.count < COUNT_OF(set.fields); fields &= fields - 1)
        set.fields[set.count++] = binding->terms.fields[__builtin_ctzll(fields)];
    if (set.count)
        schema_add_set(schema, &set);
}

/* Where lines are joined, a table with any one of the fields is of use. */
static void want_terms(struct binding *binding, struct schema *schema)
{
    const struct recipe *recipe = binding->spec->recipe;
    struct terms *terms = &binding->terms;
    struct field_set given = {binding->columns.count, {0}};
    terms_start(terms, binding->spec, binding->use != ROW_LEARN, schema);
    for (size_t i = 0; i < binding->columns.count; i++) {
        terms->flags |= (uint64_t)takes_flag(binding->spec, i) << recipe->columns[i];
        given.fields[i] = terms->fields[recipe->columns[i]];
    }
    if (binding->spec->period > 0)
        for (uint64_t rest = recipe->fields; rest; rest &= rest - 1)
            want_together(binding, rest & -rest, schema);
    else
        want_together(binding, recipe->fields, schema);
    if (binding->use != ROW_LEARN)
        schema_add_set(schema, &given);
}

void binding_start(struct binding *binding, const struct model_spec *spec, enum row_use use,
                   const struct row_clock *clock, struct schema *schema)
{
    *binding = (struct binding){.spec = spec,
                                .use = use,
                                .columns.count = model_row_width(spec),
                                .restricted = model_row_restricted(spec),
                                .clock = clock,
                                .row = {.unit = span_of(""), .numbers = binding->numbers}};
    (spec->recipe ? want_terms : want_columns)(binding, schema);
    add_names(&binding->categories, &spec->categories, numeral_plain);
    for (size_t i = 0; i < spec->by_fields.count; i++)
        binding->by[i] = schema_want(schema, spec->by_fields.items[i], false);
    binding->filter_count = spec->where_count;
    binding->filters = memory_new(spec->where_count, sizeof *binding->filters);
    for (size_t i = 0; i < spec->where_count; i++) {
        binding->filters[i].field = schema_want(schema, spec->where[i].field, false);
        add_names(&binding->filters[i].values, &spec->where[i].values, numeral_comparable);
    }
}

uint64_t binding_response_fields(const struct binding *binding)
{
    const struct recipe *recipe = binding->spec->recipe;
    size_t last = binding->columns.count - 1;
    uint64_t fields = recipe->terms[recipe->columns[last]].needs;
    for (size_t i = 0; i < last; i++)
        fields &= ~recipe->terms[recipe->columns[i]].needs;
    return fields;
}

void binding_answer(struct binding *binding, struct schema *schema)
{
    const struct recipe *recipe = binding->spec->recipe;
    struct field_set regressors = binding->columns;
    regressors.count--;
    binding->answering = true;
    if (recipe && binding->use == ROW_PREDICT)
        binding->terms.ignored = binding_response_fields(binding);
    if (recipe)
        want_together(binding, recipe->fields & ~binding_response_fields(binding), schema);
    else
        schema_add_set(schema, &regressors);
}

void binding_free(struct binding *binding)
{
    for (size_t i = 0; i < binding->filter_count; i++)
        lookup_free(&binding->filters[i].values);
    free(binding->filters);
    lookup_free(&binding->categories);
    terms_free(&binding->terms);
}

bool binding_refuse(struct binding *binding, const struct refusal *refusal, const char *field)
{
    binding->refusal = (struct refusal){refusal->kind, field, refusal->cause};
    return false;
}

static inline bool passes(const struct filter *filter, struct span text, bool strictly)
{
    if (!text.at)
        return !strictly;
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

static bool is_optional(const struct binding *binding, size_t column)
{
    return binding->answering && column == binding->columns.count - 1;
}

/* A column without a number refuses the row, unless a prediction is to do without it. */
static bool leave_column(struct binding *binding, size_t column, const struct refusal *refusal)
{
    binding->numbers[column] = NAN;
    bool optional = is_optional(binding, column);
    return (binding->use == ROW_PREDICT && (optional || is_left_out(refusal))) ||
           (optional && refusal_is_gap(refusal)) ||
           binding_refuse(binding, refusal, model_row_field(binding->spec, column));
}

/* The category's index, as a value. */
static struct value find_category(const struct binding *binding, const struct value *value)
{
    static const struct refusal unknown = {REJECT_UNKNOWN_CATEGORY, NULL,
                                           "not among the model's `categories`"};
    const struct refusal *refusal = text_refusal(value);
    if (refusal)
        return (struct value){.refusal = refusal};
    size_t index = lookup_find_alike(&binding->categories, numeral_plain(value->text), NULL);
    if (index == LOOKUP_NONE)
        return (struct value){.refusal = numeral_missing(value->text) ? &value_missing : &unknown};
    return (struct value){.number = (double)index};
}

static __attribute__((noinline)) bool read_category(struct binding *binding,
                                                    const struct value *value)
{
    struct value category = find_category(binding, value);
    binding->numbers[0] = category.number;
    return !category.refusal || leave_column(binding, 0, category.refusal);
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

static __attribute__((noinline)) bool check_numbers(struct binding *binding, bool partial)
{
    double filled[LIMIT_FIELDS + 1]; /* with 1, which every model takes, for those left out */
    for (size_t i = 0; partial && i < binding->columns.count; i++)
        filled[i] = isnan(binding->numbers[i]) ? 1 : binding->numbers[i];
    const char *invalid = model_row_check(binding->spec, partial ? filled : binding->numbers);
    return !invalid ||
           binding_refuse(binding, &(struct refusal){REJECT_INVALID_VALUE, NULL, invalid},
                          binding->spec->name);
}

/* Sets the name that one field of `by` gives, or returns why it gives none. */
static inline const struct refusal *read_name(const struct value *value, struct span *name)
{
    /* Fewer than for a number, since "none" or "-" may well name something. */
    static const char *const no_names[] = {"null", "nan", "na", "n/a", NULL};
    const struct refusal *refusal = text_refusal(value);
    *name = numeral_plain(value->text);
    if (!refusal && (!name->length || ((*name->at | 0x20) == 'n' && span_among(*name, no_names))))
        return &value_missing;
    return refusal;
}

static bool leave_unit(struct binding *binding, size_t part, const struct refusal *refusal)
{
    binding->row.unit = span_of("");
    return (binding->use != ROW_LEARN && is_left_out(refusal)) ||
           binding_refuse(binding, refusal, binding->spec->by_fields.items[part]);
}

/* A name that is cut here is still too long, and is refused for that. Returns the new length. */
static size_t extend_unit(struct binding *binding, size_t length, struct span text)
{
    size_t room = sizeof binding->unit - length, taken = text.length < room ? text.length : room;
    memcpy(binding->unit + length, text.at, taken);
    return length + taken;
}

static __attribute__((noinline)) bool join_names(struct binding *binding,
                                                 const struct value *values)
{
    size_t length = 0;
    for (size_t i = 0; i < binding->spec->by_fields.count; i++) {
        struct span name;
        const struct refusal *refusal = read_name(&values[binding->by[i]], &name);
        if (refusal)
            return leave_unit(binding, i, refusal);
        if (i)
            length = extend_unit(binding, length, span_of("/"));
        /* Only the first may keep its slashes, or a/b with c would be a with b/c. */
        bool plain = !i || !(span_holds(name, '/') || span_holds(name, '%'));
        for (size_t k = 0; !plain && k < name.length; k++)
            length = extend_unit(binding, length,
                                 name.at[k] == '/'   ? span_of("%2F")
                                 : name.at[k] == '%' ? span_of("%25")
                                                     : (struct span){name.at + k, 1});
        if (plain)
            length = extend_unit(binding, length, name);
    }
    binding->row.unit = (struct span){binding->unit, length};
    return true;
}

bool binding_read_unit(struct binding *binding, const struct observation *observation)
{
    if (binding->spec->by_fields.count > 1)
        return join_names(binding, observation->values);
    const struct refusal *refusal =
        read_name(&observation->values[binding->by[0]], &binding->row.unit);
    return !refusal || leave_unit(binding, 0, refusal);
}

static inline bool filter_line(struct binding *binding, const struct value *values, bool strictly)
{
    static const struct refusal unmatched = {REJECT_UNMATCHED, NULL, "not as `where` asks"};
    for (size_t i = 0; i < binding->filter_count; i++)
        if (!passes(&binding->filters[i], values[binding->filters[i].field].text, strictly))
            return binding_refuse(binding, &unmatched, binding->spec->where[i].field);
    return true;
}

/* Rows that are worked out. */

static bool refuse_term(struct binding *binding, size_t term)
{
    const struct terms *terms = &binding->terms;
    return binding_refuse(binding, terms->refusals[term],
                          terms->recipe->terms[terms->culprits[term]].name);
}

/* Whether the term has no value for want of the response, in a row that may do without. */
static bool lacks_response(const struct binding *binding, size_t term)
{
    const struct terms *terms = &binding->terms;
    size_t response = terms->recipe->columns[binding->columns.count - 1];
    return binding->answering && terms->refusals[response] &&
           refusal_is_gap(terms->refusals[response]) &&
           terms->culprits[term] == terms->culprits[response];
}

/* Where it cannot be told, only a reading that is asked about passes. */
static bool meets_when(struct binding *binding)
{
    static const struct refusal unmet = {REJECT_UNMATCHED, NULL, when_unmet};
    const struct terms *terms = &binding->terms;
    size_t last = terms->recipe->count - 1;
    if (!terms->recipe->when)
        return true;
    if (terms->refusals[last])
        return binding->use != ROW_LEARN || lacks_response(binding, last) ||
               refuse_term(binding, last);
    return terms->values[last] != 0 || binding_refuse(binding, &unmet, NULL);
}

static bool take_terms(struct binding *binding, bool partial)
{
    const struct terms *terms = &binding->terms;
    for (size_t i = 0; i < binding->columns.count; i++) {
        size_t term = terms->recipe->columns[i];
        binding->numbers[i] = terms->values[term];
        if (terms->refusals[term] &&
            !((partial || is_optional(binding, i)) && refusal_is_gap(terms->refusals[term])))
            return refuse_term(binding, term);
    }
    return !binding->restricted || check_numbers(binding, partial || binding->answering);
}

static bool names_no_unit(const struct binding *binding, const struct value *values)
{
    for (size_t i = 0; i < binding->spec->by_fields.count; i++)
        if (values[binding->by[i]].text.at)
            return false;
    return binding->spec->by;
}

/* Under a period a line may hold any part of a row. Only one that has all of a row's fields is held
 * to `when`, or needs the fields of `where`: to drop parts would unbalance the averages. */
static __attribute__((noinline)) bool read_terms(struct binding *binding,
                                                 const struct observation *observation)
{
    const struct model_spec *spec = binding->spec;
    const struct value *values = observation->values;
    struct terms *terms = &binding->terms;
    bool learning = binding->use == ROW_LEARN, joining = learning && spec->period > 0;
    struct value category = {0};
    if (spec->categories.count)
        category = find_category(binding, &values[terms->fields[0]]);
    size_t bad = terms_read(terms, observation, spec->categories.count ? &category : NULL);
    bool whole = bad == terms->recipe->count && terms->named == terms->recipe->fields;
    if (!filter_line(binding, values, learning && (whole || !joining)))
        return false;
    if (bad == terms->recipe->count)
        bad = terms_screen(terms);
    if (bad < terms->recipe->count)
        return refuse_term(binding, bad);
    if (joining && !terms->given)
        return refuse_term(
            binding, (size_t)__builtin_ctzll(terms->named ? terms->named : terms->recipe->fields));
    binding->shared = joining && names_no_unit(binding, values);
    binding->row.unit = span_of("");
    if (spec->by && !binding->shared && !binding_read_unit(binding, observation))
        return false;
    terms_derive(terms, observation, binding->row.unit, binding->clock);
    binding->judged = !joining || (whole && !terms->refusals[terms->recipe->count - 1]);
    return (!binding->judged || meets_when(binding)) &&
           take_terms(binding, joining || binding->use == ROW_PREDICT);
}

bool binding_conclude(struct binding *binding, double local_time, bool judge)
{
    terms_complete(&binding->terms, local_time, judge);
    return (!judge || meets_when(binding)) && take_terms(binding, false);
}

bool binding_absorbed(const struct binding *binding)
{
    return binding->refusal.cause == counter_starts.cause;
}

bool binding_read(struct binding *binding, const struct observation *observation)
{
    const struct model_spec *spec = binding->spec;
    const struct value *values = observation->values;
    binding->row.time = observation->time;
    if (spec->recipe)
        return read_terms(binding, observation);
    return filter_line(binding, values, binding->use == ROW_LEARN) &&
           (spec->categories.count ? read_category(binding, &values[binding->columns.fields[0]])
                                   : read_numbers(binding, values)) &&
           (!binding->restricted ||
            check_numbers(binding, binding->use == ROW_PREDICT || binding->answering)) &&
           (!spec->by || binding_read_unit(binding, observation));
}
