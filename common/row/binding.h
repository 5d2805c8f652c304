/* The one way from a line's fields to a model's row, whether it is learned from or asked about. */
#ifndef ROW_BINDING_H
#define ROW_BINDING_H

#include "input/observation.h"
#include "row/row.h"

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
    size_t by;
    struct filter *filters; /* one for each `where` */
    size_t filter_count;
    bool restricted;

    struct row row; /* of the last line that it took */
    double numbers[LIMIT_FIELDS + 1];
    struct refusal refusal; /* of the last line that it did not take; `cause` is NULL if none */
};

/* Adds the model's fields to the schema. */
void binding_start(struct binding *binding, const struct model_spec *spec, enum row_use use,
                   struct schema *schema);
void binding_free(struct binding *binding);
/* Sets `row`, which points into the observation, or sets `refusal` and returns false. */
bool binding_read(struct binding *binding, const struct observation *observation);
/* The same for the row's unit alone, in a model with `by`. */
bool binding_read_unit(struct binding *binding, const struct observation *observation);
/* Sets `refusal` and returns false. */
bool binding_refuse(struct binding *binding, const struct refusal *refusal, const char *field);

#endif
