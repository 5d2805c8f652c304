/* Which of a line's fields one model reads, and whether it takes the line. */
#ifndef ROW_BINDING_H
#define ROW_BINDING_H

#include "units/rows.h"

struct binding {
    struct route *route;
    const struct model_spec *spec;
    struct field_set row;
    uint64_t flags; /* a bit for each column in which true and false stand for 1 and 0 */
    size_t by;
    struct filter *filters; /* one for each `where` */
    size_t filter_count;
    bool restricted;
    struct refusal refusal; /* of the last line that it did not take; `cause` is NULL if none */
};

/* Adds the model's fields to the schema. */
void binding_start(struct binding *binding, struct route *route, struct schema *schema);
void binding_free(struct binding *binding);
/* Queues the observation's row on the route, or sets `refusal` and returns false. */
bool binding_take(struct binding *binding, const struct observation *observation);

#endif
