/* The wanted fields of one line. Its texts point into the line, or into the reader's own memory. */
#ifndef INPUT_OBSERVATION_H
#define INPUT_OBSERVATION_H

#include "input/numeral.h"
#include "input/schema.h"

struct value {
    struct span text;              /* `at` is NULL if the line lacks the field */
    double number;                 /* if the field is numeric and has no refusal, or is a flag */
    const struct refusal *refusal; /* why it has none; NULL for a good number or any other text */
};

extern const struct refusal value_absent;

struct observation {
    const struct schema *schema;
    struct value *values; /* by field number, and one more for a time that no model wants */
    size_t *present, present_count;
    struct span time_name; /* `at` is NULL without a `time` field */
    size_t time_field;
    double time; /* Unix time, or NAN */
    struct span line;
    struct notation notation;
    bool any_case; /* a name in another letter case may stand in for a field that is absent */
};

/* Starts on a new schema. Both arguments are borrowed; `time_name` may be NULL. */
void observation_bind(struct observation *observation, const struct schema *schema,
                      const char *time_name);
void observation_free(struct observation *observation);

static inline void observation_clear(struct observation *observation)
{
    for (size_t i = 0; i < observation->present_count; i++) {
        struct value *value = &observation->values[observation->present[i]];
        value->text = (struct span){0};
        value->refusal = &value_absent;
    }
    observation->present_count = 0;
}

/* The number of a wanted field, or LOOKUP_NONE. */
static inline size_t observation_field(const struct observation *observation, struct span name)
{
    if (observation->time_name.at && span_equal(name, observation->time_name))
        return observation->time_field;
    return lookup_find(&observation->schema->lookup, name);
}

/* Gives a field its trimmed text, and returns whether that was read as a number. */
bool observation_set(struct observation *observation, size_t field, struct span text);
/* The same by name, doing nothing if the field is not wanted. */
void observation_offer(struct observation *observation, struct span name, struct span text);

#endif
