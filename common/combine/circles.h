/* Whom each of an estimator's instances is compared with, so that its cost stays the same however
 * many there are. It depends on their names and their evidence, and not on who came first.
 *
 * Instances are pooled in *circles*, each with a few *witnesses* drawn from the whole model and
 * with all records. Each has verdicts on its *company*: the records, the witnesses, and its
 * neighbours in the circle. A small model is one circle, in which all are each other's company. */
#ifndef COMBINE_CIRCLES_H
#define COMBINE_CIRCLES_H

#include "combine/instance.h"

/* Places in the estimator's `members`. */
struct member_list {
    const size_t *items;
    size_t count;
};

struct circles {
    struct member_list own;    /* circle by circle */
    struct member_list sample; /* of the whole model, as large as a circle */
    struct member_list witnesses, records;
    struct circle_seat {
        size_t place, first, count; /* of a member and of its circle, in `own` */
    } * seats;
    bool by_evidence; /* any new row may change them */
};

/* They last until the estimator changes. */
const struct circles *circles_of(struct estimator *estimator);
/* Call it when members come or go. */
void circles_drop(struct estimator *estimator);
/* Whether it has too few rows to be told from an id that a radio made up. Those are kept apart, so
 * call circles_drop() when this changes. */
bool instance_is_scant(const struct instance *instance);

struct member_list circle_of(const struct instance *instance);
/* Brings the instance's company up to date. Relations to those that stay are kept. */
void circles_introduce(struct instance *instance);

#endif
