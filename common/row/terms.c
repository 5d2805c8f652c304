#include "row/terms.h"

#include "model/wild/code.h"
#include "row/counter.h"

#include <math.h>
#include <string.h>

struct unit_counters {
    struct roster_entry entry;
    struct counter counters[];
};

static const struct refusal not_finite = {REJECT_MISSING_VALUE, NULL,
                                          "the formula gives no finite number"};

static size_t count_counters(const struct recipe *recipe)
{
    size_t count = 0;
    for (size_t i = 0; i < recipe->count; i++)
        count += recipe->terms[i].kind == TERM_INCREASE;
    return count;
}

static uint64_t find_mixed(const struct model_spec *spec)
{
    uint64_t mixed = 0;
    for (size_t i = 0; i < model_row_width(spec); i++) {
        const struct term *term = &spec->recipe->terms[spec->recipe->columns[i]];
        if (spec->period > 0 || term->kind != TERM_FIELD)
            mixed |= term->needs;
    }
    /* A condition may well ask for a code, as in `status == 255`. */
    for (size_t i = 0; i < spec->recipe->count; i++)
        mixed &= ~((uint64_t)spec->recipe->terms[i].truth << i);
    return spec->keep_outliers || spec->categories.count ? 0 : mixed;
}

void terms_start(struct terms *terms, const struct model_spec *spec, bool asked,
                 struct schema *schema)
{
    const struct recipe *recipe = terms->recipe = spec->recipe;
    terms->counters =
        (struct roster){.record_size = sizeof(struct unit_counters) +
                                       count_counters(recipe) * sizeof(struct counter),
                        .context = terms};
    terms->mixed = asked ? 0 : find_mixed(spec);
    for (size_t i = 0; i < recipe->count; i++) {
        const struct term *term = &recipe->terms[i];
        bool read = term->kind == TERM_FIELD || (asked && term->derived);
        bool numeric = i || !spec->categories.count;
        terms->fields[i] = read ? schema_want(schema, term->name, numeric) : LOOKUP_NONE;
        terms->flags |= (uint64_t)term->truth << i;
    }
}

void terms_free(struct terms *terms)
{
    roster_forget(&terms->counters, NULL);
}

static inline void set(struct terms *terms, size_t index, double value,
                       const struct refusal *refusal)
{
    terms->values[index] = refusal ? NAN : value;
    terms->refusals[index] = refusal;
    terms->culprits[index] = (uint8_t)index;
}

size_t terms_read(struct terms *terms, const struct observation *observation,
                  const struct value *category)
{
    terms->given = terms->named = 0;
    for (uint64_t rest = terms->recipe->fields; rest; rest &= rest - 1) {
        size_t i = (size_t)__builtin_ctzll(rest);
        const struct value *value =
            category && !i ? category : &observation->values[terms->fields[i]];
        const struct refusal *refusal = value->refusal;
        if (refusal == &value_is_flag && terms->flags >> i & 1)
            refusal = NULL;
        if (refusal && terms->ignored >> i & 1 && !refusal_is_gap(refusal))
            refusal = &value_missing;
        set(terms, i, value->number, refusal);
        if (refusal && !refusal_is_gap(refusal))
            return i;
        terms->given |= (uint64_t)!refusal << i;
        terms->named |= (uint64_t)(refusal != &value_absent) << i;
    }
    return terms->recipe->count;
}

size_t terms_screen(struct terms *terms)
{
    static const struct refusal code = {
        REJECT_OUT_OF_RANGE, NULL,
        "an error code, far from its other values; if it is real, set `outliers: keep`"};
    for (uint64_t rest = terms->mixed & terms->given; rest; rest &= rest - 1) {
        size_t i = (size_t)__builtin_ctzll(rest);
        struct usual *usual = &terms->usual[i];
        double value = terms->values[i];
        /* A code must not make itself usual, as it would if it came first. */
        bool inside = usual->count && value >= usual->low && value <= usual->high;
        bool idle = usual->count && fabs(usual->low) <= usual->high / 100;
        if (inside || !code_like(value, idle)) {
            usual_note(usual, value);
        } else if (usual_is_far(usual, value)) {
            set(terms, i, NAN, &code);
            return i;
        }
    }
    return terms->recipe->count;
}

/* If an operand has no value, the term has none for the same reason. */
static inline bool has_operands(struct terms *terms, size_t index)
{
    const struct term *term = &terms->recipe->terms[index];
    for (size_t i = 0; i < term->operand_count; i++) {
        size_t operand = term->operands[i];
        if (terms->refusals[operand]) {
            set(terms, index, NAN, terms->refusals[operand]);
            terms->culprits[index] = terms->culprits[operand];
            return false;
        }
    }
    return true;
}

static inline void set_result(struct terms *terms, size_t index, double value)
{
    const struct derived_field *derived = terms->recipe->terms[index].derived;
    set(terms, index, value,
        isfinite(value) ? observation_screen(derived ? derived->settings : NULL, value)
                        : &not_finite);
}

/* Any term but a field or an increase. */
static inline void work_out(struct terms *terms, size_t index, double local_time)
{
    const struct term *term = &terms->recipe->terms[index];
    if (term->formula) {
        if (has_operands(terms, index))
            set_result(terms, index,
                       formula_evaluate(term->formula, terms->values, term->operands));
        return;
    }
    /* Day 0 was a Thursday, and Monday is 1. */
    double day = floor(local_time / 86400);
    set_result(terms, index,
               term->kind == TERM_HOUR ? floor((local_time - day * 86400) / 3600)
                                       : day + 4 - 7 * floor((day + 3) / 7));
}

void terms_derive(struct terms *terms, const struct observation *observation, struct span unit,
                  const struct row_clock *clock)
{
    double time = row_clock_time(clock, observation->time);
    for (size_t i = 0, counted = 0; i < terms->recipe->count; i++) {
        const struct term *term = &terms->recipe->terms[i];
        if (term->kind == TERM_FIELD)
            continue;
        counted += term->kind == TERM_INCREASE;
        if (term->kind != TERM_INCREASE) {
            work_out(terms, i, time + observation->utc_offset);
        } else if (has_operands(terms, i)) {
            const struct refusal *refusal = NULL;
            struct unit_counters *own = roster_visit(&terms->counters, unit, clock->now, &refusal);
            double increase = NAN;
            if (own)
                refusal =
                    counter_step(&own->counters[counted - 1], terms->values[term->operands[0]],
                                 time, !isnan(observation->time), term->derived->per, &increase);
            if (refusal)
                set(terms, i, NAN, refusal);
            else
                set_result(terms, i, increase);
        }
        if (terms->refusals[i] && terms->fields[i] != LOOKUP_NONE &&
            !observation->values[terms->fields[i]].refusal)
            set(terms, i, observation->values[terms->fields[i]].number, NULL);
    }
}

void terms_complete(struct terms *terms, double local_time, bool with_when)
{
    static const struct refusal absent = {REJECT_MISSING_VALUE, NULL,
                                          "a period had no value of it"};
    for (size_t i = 0; i < terms->recipe->count; i++) {
        enum term_kind kind = terms->recipe->terms[i].kind;
        bool lacking = isnan(terms->values[i]);
        set(terms, i, terms->values[i], lacking ? &absent : NULL);
        if (lacking && kind != TERM_FIELD && kind != TERM_INCREASE &&
            (with_when || kind != TERM_WHEN))
            work_out(terms, i, local_time);
    }
}

void terms_forget(struct terms *terms, const char *unit)
{
    roster_forget(&terms->counters, unit);
    if (!unit)
        memset(terms->usual, 0, sizeof terms->usual);
}

bool terms_empty(const struct terms *terms)
{
    for (size_t i = 0; terms->recipe && i < terms->recipe->count; i++)
        if (terms->usual[i].count)
            return false;
    return !terms->counters.names.count;
}

static void archive_counters(void *context, void *record, struct archive *archive)
{
    const struct terms *terms = context;
    struct unit_counters *own = record;
    for (size_t i = 0, count = count_counters(terms->recipe); i < count; i++)
        counter_archive(&own->counters[i], archive);
}

void terms_archive(struct terms *terms, struct archive *archive, double now)
{
    roster_archive(&terms->counters, archive, now, archive_counters);
    for (size_t i = 0; i < terms->recipe->count; i++)
        usual_archive(&terms->usual[i], archive);
}
