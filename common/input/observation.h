/* The wanted fields of one line. Its texts point into the line, or into the reader's own memory. */
#ifndef INPUT_OBSERVATION_H
#define INPUT_OBSERVATION_H

#include "input/habits.h"
#include "input/schema.h"

struct value {
    struct span text;              /* `at` is NULL if the line lacks the field */
    double number;                 /* if the field is numeric and has no refusal, or is a flag */
    const struct refusal *refusal; /* why it has none; NULL for a good number or any other text */
};

extern const struct refusal value_absent;
/* The cause of a bad time that is not there at all. */
extern const char time_absent[];

/* How a field is read from this source. */
struct field_reading {
    const char *name;
    const struct field_settings *screen; /* NULL without `missing` and `range` */
    const struct names *from;            /* or NULL */
    bool numeric;                        /* some model needs it as a number */
    bool parsed;                         /* that, or it is screened */
    bool plain;                          /* its cells are known to have no unit */
    bool wary;                           /* a point in them may separate thousands */
    bool guessed;                        /* one has been taken for decimals, on no evidence */
    bool constant;                       /* the path gives it */
    size_t habit;                        /* a position plus one, or 0 */
    size_t rank;                         /* of the name under which this line gave it */
};

struct pick {
    size_t field, column;
};

enum { OWN_FIELDS = TIME_PARTS + 2 };

/* All zeros is ready to be bound. */
struct observation {
    const struct schema *schema;
    /* By field number: the schema's, and then those that only the input's settings name. */
    struct value *values;
    struct field_reading *fields;
    size_t field_count;
    size_t *present, present_count;
    size_t *aliased, aliased_count; /* the fields that have `from` */
    struct span own_names[OWN_FIELDS];

    size_t time_fields[TIME_PARTS], time_count;
    /* Under `narrow` or `wide`: the fields of a value's name or unit, and of the value. */
    size_t label_field, value_field;
    bool narrow, wide;

    double time;    /* Unix time, or NAN */
    int utc_offset; /* seconds by which the input's clocks were ahead of UTC then */
    struct span line;
    struct notation notation; /* of cells */
    struct habits habits;
    bool nested;             /* some name may lie within an object */
    bool any_case;           /* a name in another letter case may stand in for an absent field */
    struct nearest *nearest; /* if set beside that, names that are offered go there instead */
};

/* Starts on a new schema. Both arguments are borrowed; `settings` may be NULL. */
void observation_bind(struct observation *observation, const struct schema *schema,
                      const struct line_settings *settings);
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
    size_t shared = observation->schema->lookup.count;
    for (size_t i = shared; i < observation->field_count; i++)
        if (span_equal(name, observation->own_names[i - shared]))
            return i;
    return lookup_find(&observation->schema->lookup, name);
}

/* The first of the field's `from` patterns that matches the name, or LOOKUP_NONE. */
size_t observation_alias(const struct observation *observation, size_t field, struct span name);
/* Whether a column of this name would be read. */
bool observation_wants(const struct observation *observation, struct span name);

bool observation_is_time(const struct observation *observation, size_t field);

/* Between these two, cells are read as a source's first ones are, and teach nothing. The second
 * clears the observation. */
struct observation_memory {
    struct notation notation;
    struct habits habits;
};
struct observation_memory observation_pause(struct observation *observation);
void observation_resume(struct observation *observation, struct observation_memory memory);

/* Why a number is of no use under a field's settings, which may be NULL. Or NULL. */
const struct refusal *observation_screen(const struct field_settings *settings, double number);

/* Gives a field the trimmed text of a cell, which is read by what the source's other cells have
 * shown of decimal marks and units. Returns whether it was read as a number. */
bool observation_set(struct observation *observation, size_t field, struct span text);
/* The same for those cells of a row that are picked. Returns how many were numbers. */
size_t observation_pick(struct observation *observation, const struct pick *picks, size_t count,
                        const struct span *cells);
/* The same by name, in any letter case. Returns whether some field had that name. */
bool observation_offer_cell(struct observation *observation, struct span name, struct span text);
/* The same two for a value that stands alone, as in JSON: nothing else bears on how it is read. */
void observation_put(struct observation *observation, size_t field, struct span text);
void observation_offer(struct observation *observation, struct span name, struct span text);
/* Offers a value only if the line has none of its own under that name. */
void observation_supply(struct observation *observation, struct span name, struct span text);

#endif
