#include "input/observation.h"

#include "base/memory.h"
#include "base/number.h"
#include "input/nearest.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

const struct refusal value_absent = {REJECT_MISSING_FIELD, NULL, "the line has no such field"};
const char time_absent[] = "the line has no time";
static const struct refusal sentinel = {REJECT_MISSING_VALUE, NULL, "listed under `missing`"};
static const struct refusal outside = {REJECT_OUT_OF_RANGE, NULL, "outside its `range`"};
static const struct refusal huge = {REJECT_OUT_OF_RANGE, NULL, "beyond the limit of 1e60"};
static const struct refusal two_names = {REJECT_AMBIGUOUS, NULL,
                                         "two names in the line fit it equally well"};

/* The lower wins. Patterns follow, in their order. */
enum { RANK_EXACT, RANK_ALIKE, RANK_PATTERN };

static size_t add_field(struct observation *observation, const char *name, bool numeric,
                        const struct field_settings *settings)
{
    size_t field = observation->field_count++;
    bool screened = settings && (settings->missing.count || settings->range.count);
    bool aliased = settings && settings->from.count;
    observation->fields[field] = (struct field_reading){.name = name,
                                                        .screen = screened ? settings : NULL,
                                                        .from = aliased ? &settings->from : NULL,
                                                        .numeric = numeric,
                                                        .parsed = numeric || screened};
    observation->values[field].refusal = &value_absent;
    if (aliased)
        observation->aliased[observation->aliased_count++] = field;
    observation->nested |= aliased || strchr(name, '.');
    return field;
}

static size_t want_own(struct observation *observation, const char *name)
{
    size_t field = observation_field(observation, span_of(name));
    if (field != LOOKUP_NONE)
        return field;
    const struct schema *schema = observation->schema;
    observation->own_names[observation->field_count - schema->lookup.count] = span_of(name);
    return add_field(observation, name, false, schema_settings(schema, name));
}

static void free_fields(struct observation *observation)
{
    free(observation->values);
    free(observation->fields);
    free(observation->present);
    free(observation->aliased);
}

void observation_bind(struct observation *observation, const struct schema *schema,
                      const struct line_settings *settings)
{
    static const struct line_settings defaults = {0};
    settings = settings ? settings : &defaults;
    size_t most = schema->lookup.count + settings->time.count + 2;
    free_fields(observation);
    *observation = (struct observation){.schema = schema,
                                        .narrow = settings->narrow_field,
                                        .wide = settings->wide_by,
                                        .time = NAN,
                                        .notation = observation->notation,
                                        .habits = observation->habits};
    observation->values = memory_new(most, sizeof *observation->values);
    observation->fields = memory_new(most, sizeof *observation->fields);
    observation->present = memory_new(most, sizeof *observation->present);
    observation->aliased = memory_new(most, sizeof *observation->aliased);
    observation->notation.stated = settings->decimal;
    for (size_t i = 0; i < schema->lookup.count; i++)
        add_field(observation, schema->fields[i].name, schema->fields[i].numeric,
                  schema->fields[i].settings);
    for (size_t i = 0; i < settings->time.count; i++)
        observation->time_fields[observation->time_count++] =
            want_own(observation, settings->time.items[i]);
    const char *label = observation->wide ? settings->wide_by : settings->narrow_field;
    if (label) {
        observation->label_field = want_own(observation, label);
        observation->value_field = want_own(
            observation, observation->wide ? settings->wide_field : settings->narrow_value);
    }
}

void observation_free(struct observation *observation)
{
    free_fields(observation);
    habits_free(&observation->habits);
}

bool observation_is_time(const struct observation *observation, size_t field)
{
    for (size_t i = 0; i < observation->time_count; i++)
        if (observation->time_fields[i] == field)
            return true;
    return false;
}

static void forget_habits(struct observation *observation)
{
    for (size_t i = 0; i < observation->field_count; i++)
        observation->fields[i].habit = observation->fields[i].plain = false;
}

struct observation_memory observation_pause(struct observation *observation)
{
    struct observation_memory memory = {observation->notation, observation->habits};
    observation->notation = (struct notation){.stated = DECIMAL_POINT};
    observation->habits = (struct habits){0};
    forget_habits(observation);
    return memory;
}

void observation_resume(struct observation *observation, struct observation_memory memory)
{
    habits_free(&observation->habits);
    observation->notation = memory.notation;
    observation->habits = memory.habits;
    forget_habits(observation);
    observation_clear(observation);
}

/* Values. */

static inline const struct refusal *screen(const struct field_settings *settings, double number)
{
    if (settings) {
        for (size_t i = 0; i < settings->missing.count; i++)
            if (number == settings->missing.items[i])
                return &sentinel;
        const struct numbers *range = &settings->range;
        if (range->count == 2 && (number < range->items[0] || number > range->items[1]))
            return &outside;
    }
    return fabs(number) <= LIMIT_MAGNITUDE ? NULL : &huge;
}

const struct refusal *observation_screen(const struct field_settings *settings, double number)
{
    return screen(settings, number);
}

static inline struct value *give_text(struct observation *observation, size_t field,
                                      struct span text)
{
    struct value *value = &observation->values[field];
    if (!value->text.at)
        observation->present[observation->present_count++] = field;
    value->text = text;
    value->refusal = NULL;
    return value;
}

static __attribute__((noinline)) bool read_cell(struct observation *observation,
                                                struct field_reading *reading, struct value *value)
{
    struct notation *notation = &observation->notation;
    if (!reading->habit)
        reading->habit = habits_find(&observation->habits, reading->name) + 1;
    struct field_habit *habit = &observation->habits.items[reading->habit - 1];
    value->refusal = habit_read(habit, value->text, notation, &value->number);
    reading->plain = habit->reads == HABIT_READS && !*habit->unit;
    reading->wary =
        notation->stated == DECIMAL_COMMA || (habit->hundreds && notation_is_open(notation));
    reading->guessed = habit->guessed && notation_is_open(notation);
    if (value->refusal)
        return value->refusal == &value_is_flag;
    value->refusal = screen(reading->screen, value->number);
    return true;
}

static inline bool has_three_decimals(struct span text)
{
    return text.length > 4 && text.at[text.length - 4] == '.';
}

static inline __attribute__((always_inline)) bool set(struct observation *observation, size_t field,
                                                      struct span text)
{
    struct value *value = give_text(observation, field, text);
    struct field_reading *reading = &observation->fields[field];
    if (!reading->plain)
        return reading->parsed && read_cell(observation, reading, value);
    bool wary = reading->wary | observation->notation.decimal_comma;
    if ((wary && span_holds(text, '.')) || (reading->guessed && !has_three_decimals(text)) ||
        !number_parse(text.at, text.length, &value->number))
        return read_cell(observation, reading, value);
    value->refusal = screen(reading->screen, value->number);
    return true;
}

bool observation_set(struct observation *observation, size_t field, struct span text)
{
    return set(observation, field, text);
}

size_t observation_pick(struct observation *observation, const struct pick *picks, size_t count,
                        const struct span *cells)
{
    size_t numbers = 0;
    for (const struct pick *pick = picks; pick < picks + count; pick++)
        numbers += set(observation, pick->field, cells[pick->column]);
    return numbers;
}

void observation_put(struct observation *observation, size_t field, struct span text)
{
    struct value *value = give_text(observation, field, text);
    const struct field_reading *reading = &observation->fields[field];
    if (!reading->parsed)
        return;
    if (!number_parse(text.at, text.length, &value->number))
        value->refusal = numeral_read(
            text, &(struct notation){.stated = observation->notation.stated}, &value->number);
    if (!value->refusal)
        value->refusal = screen(reading->screen, value->number);
}

/* Names. */

size_t observation_alias(const struct observation *observation, size_t field, struct span name)
{
    const struct names *from = observation->fields[field].from;
    char text[LIMIT_NAME + 1];
    if (!from || name.length > LIMIT_NAME)
        return LOOKUP_NONE;
    memcpy(text, name.at, name.length);
    text[name.length] = '\0';
    /* A name such as "Temp [C]" is meant as it is written. */
    for (size_t i = 0; i < from->count; i++)
        if (span_alike(span_of(from->items[i]), name) ||
            fnmatch(from->items[i], text, FNM_CASEFOLD) == 0)
            return i;
    return LOOKUP_NONE;
}

static size_t field_alike(const struct observation *observation, struct span name)
{
    size_t shared = observation->schema->lookup.count;
    for (size_t i = shared; i < observation->field_count; i++)
        if (span_alike(name, observation->own_names[i - shared]))
            return i;
    return lookup_find_alike(&observation->schema->lookup, name, NULL);
}

bool observation_wants(const struct observation *observation, struct span name)
{
    for (size_t i = 0; i < observation->aliased_count; i++)
        if (observation_alias(observation, observation->aliased[i], name) != LOOKUP_NONE)
            return true;
    return field_alike(observation, name) != LOOKUP_NONE;
}

static void give_ranked(struct observation *observation, size_t field, size_t rank,
                        struct span text, bool cell)
{
    struct value *value = &observation->values[field];
    size_t *held = &observation->fields[field].rank;
    if (value->text.at && rank == *held && (rank != RANK_EXACT || cell)) {
        value->refusal = &two_names;
    } else if (!value->text.at || rank <= *held) {
        *held = rank;
        if (cell)
            observation_set(observation, field, text);
        else
            observation_put(observation, field, text);
    }
}

static __attribute__((noinline)) bool offer_widely(struct observation *observation,
                                                   struct span name, struct span text, bool cell)
{
    if (observation->nearest) {
        nearest_offer(observation->nearest, name);
        return false;
    }
    size_t own = observation_field(observation, name), rank = RANK_EXACT;
    if (own == LOOKUP_NONE && (cell || observation->any_case)) {
        own = field_alike(observation, name);
        rank = RANK_ALIKE;
    }
    bool wanted = own != LOOKUP_NONE;
    if (wanted)
        give_ranked(observation, own, rank, text, cell);
    for (size_t i = 0; i < observation->aliased_count; i++) {
        size_t field = observation->aliased[i];
        size_t pattern = field == own ? LOOKUP_NONE : observation_alias(observation, field, name);
        if (pattern != LOOKUP_NONE)
            give_ranked(observation, field, RANK_PATTERN + pattern, text, cell);
        wanted |= pattern != LOOKUP_NONE;
    }
    return wanted;
}

bool observation_offer_cell(struct observation *observation, struct span name, struct span text)
{
    return offer_widely(observation, name, span_trim(text), true);
}

static inline bool has_other_names(const struct observation *observation)
{
    return observation->aliased_count || observation->any_case;
}

void observation_offer(struct observation *observation, struct span name, struct span text)
{
    if (has_other_names(observation)) {
        offer_widely(observation, name, span_trim(text), false);
        return;
    }
    size_t field = observation_field(observation, name);
    if (field != LOOKUP_NONE)
        observation_put(observation, field, span_trim(text));
}

void observation_supply(struct observation *observation, struct span name, struct span text)
{
    size_t field = observation_field(observation, name);
    if (text.length &&
        (field == LOOKUP_NONE ? has_other_names(observation) : !observation->values[field].text.at))
        observation_offer(observation, name, text);
}
