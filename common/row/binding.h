/* The one way from a line's fields to a model's row, whether it is learned from or asked about. */
#ifndef ROW_BINDING_H
#define ROW_BINDING_H

#include "input/observation.h"
#include "row/terms.h"

/* What a reading may leave out. Whatever it does give is held to the same rules. */
enum row_use {
    ROW_LEARN,   /* nothing */
    ROW_SCORE,   /* the fields of `where` and `by`; the row's unit is then empty */
    ROW_PREDICT, /* also any of its numbers, which are then NAN */
};

struct binding {
    const struct model_spec *spec;
    enum row_use use;
    struct field_set columns;
    uint64_t flags; /* a bit for each column in which true and false stand for 1 and 0 */
    struct lookup categories;
    size_t by[LIMIT_BY];
    struct filter *filters; /* one for each `where` */
    size_t filter_count;
    bool restricted;
    bool answering; /* a row may lack its response, which is then NAN */
    enum line_origin origin;
    const struct row_clock *clock;

    struct row row; /* of the last line that it took */
    double numbers[LIMIT_FIELDS + 1];
    struct refusal refusal;    /* of the last line that it did not take; `cause` is NULL if none */
    char unit[2 * LIMIT_NAME]; /* the row's, under a list in `by`; cut, but then still too long */

    /* With a recipe. A line that is learned from under a `period` sets these in place of numbers.
     */
    bool shared; /* it names no unit, and counts for all */
    bool judged; /* it has met `when` by itself */
    struct terms terms;
};

/* Adds the model's fields to the schema. The binding stays where it is, and borrows the clock. */
void binding_start(struct binding *binding, const struct model_spec *spec, enum row_use use,
                   const struct row_clock *clock, struct schema *schema);
/* From now on it is `answering`. For a model with a response. */
void binding_answer(struct binding *binding, struct schema *schema);
/* A bit for each field of the recipe that only the response needs. */
uint64_t binding_response_fields(const struct binding *binding);
void binding_free(struct binding *binding);
/* Sets `row`, which points into the observation, or sets `refusal` and returns false. */
bool binding_read(struct binding *binding, const struct observation *observation);
/* Whether the line that it has just refused was of use all the same, as a counter's first is. */
bool binding_absorbed(const struct binding *binding);
/* As binding_read(), from a period's averages in `terms.values`, which meet `when` if `judge`. */
bool binding_conclude(struct binding *binding, double local_time, bool judge);
/* Whether the model takes this value in that column. */
bool binding_allows(const struct model_spec *spec, size_t column, double value);
/* As binding_read(), for the row's unit alone, in a model with `by`. */
bool binding_read_unit(struct binding *binding, const struct observation *observation);
/* Sets `refusal` and returns false. */
bool binding_refuse(struct binding *binding, const struct refusal *refusal, const char *field);

/* Gives the row to a sink with `answer`, and returns as that does. `time` is as for `answer`. */
static inline const struct refusal *binding_deliver(const struct binding *binding,
                                                    const struct row_sink *sink, bool answered,
                                                    double time)
{
    const struct refusal *refusal =
        answered ? NULL : sink->answer(sink->onlooker, &binding->row, time);
    return refusal || isnan(binding->numbers[binding->columns.count - 1])
               ? refusal
               : sink->take(sink->context, &binding->row);
}

#endif
