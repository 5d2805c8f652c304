#include "input/observation.h"

#include "base/memory.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

const struct refusal value_absent = {REJECT_MISSING_FIELD, NULL, "the line has no such field"};
static const struct refusal sentinel = {REJECT_MISSING_VALUE, NULL, "listed under `missing`"};
static const struct refusal outside = {REJECT_OUT_OF_RANGE, NULL, "outside its `range`"};
static const struct refusal huge = {REJECT_OUT_OF_RANGE, NULL, "beyond the limit of 1e60"};

void observation_bind(struct observation *observation, const struct schema *schema,
                      const char *time_name)
{
    size_t count = schema->lookup.count;
    observation_free(observation);
    observation->schema = schema;
    observation->values = memory_new(count + 1, sizeof *observation->values);
    observation->present = memory_new(count + 1, sizeof *observation->present);
    observation->present_count = 0;
    for (size_t i = 0; i <= count; i++)
        observation->values[i].refusal = &value_absent;
    observation->time = NAN;
    observation->time_name = time_name ? span_of(time_name) : (struct span){0};
    size_t shared = time_name ? lookup_find(&schema->lookup, observation->time_name) : LOOKUP_NONE;
    observation->time_field = shared == LOOKUP_NONE ? count : shared;
}

void observation_free(struct observation *observation)
{
    free(observation->values);
    free(observation->present);
}

static inline const struct refusal *screen(const struct field_settings *settings, double number)
{
    for (size_t i = 0; settings && i < settings->missing.count; i++)
        if (number == settings->missing.items[i])
            return &sentinel;
    const struct numbers *range = settings && settings->range.count == 2 ? &settings->range : NULL;
    if (range && (number < range->items[0] || number > range->items[1]))
        return &outside;
    return fabs(number) <= LIMIT_MAGNITUDE ? NULL : &huge;
}

static __attribute__((noinline)) bool read_numeral(struct observation *observation,
                                                   const struct wanted *wanted, struct value *value)
{
    value->refusal = numeral_read(value->text, &observation->notation, &value->number);
    if (value->refusal)
        return value->refusal == &value_is_flag;
    value->refusal = screen(wanted->settings, value->number);
    return true;
}

bool observation_set(struct observation *observation, size_t field, struct span text)
{
    struct value *value = &observation->values[field];
    if (!value->text.at)
        observation->present[observation->present_count++] = field;
    value->text = text;
    value->refusal = NULL;
    if (field == observation->schema->lookup.count)
        return false;
    const struct wanted *wanted = &observation->schema->fields[field];
    if (!wanted->numeric && !wanted->settings)
        return false;
    if (observation->notation.decimal_comma || !number_parse(text.at, text.length, &value->number))
        return read_numeral(observation, wanted, value);
    value->refusal = screen(wanted->settings, value->number);
    return true;
}

void observation_offer(struct observation *observation, struct span name, struct span text)
{
    size_t field = observation_field(observation, name);
    if (field == LOOKUP_NONE && observation->any_case) {
        field = lookup_find_alike(&observation->schema->lookup, name, NULL);
        if (field != LOOKUP_NONE && observation->values[field].text.at)
            return;
    }
    if (field != LOOKUP_NONE)
        observation_set(observation, field, span_trim(text));
}
