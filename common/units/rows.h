/* The part of a route that only streams use: from an observation to a row in a batch. */
#ifndef NODE_ROUTE_ROWS_H
#define NODE_ROUTE_ROWS_H

#include "input/observation.h"
#include "units/units.h"

/* Where the next row is to be written. */
double *route_row(struct route *route);
/* Queues that row for a value's instance. `time` is the row's own, or NAN. Returns NULL, or else
 * why the value has no instance. */
const struct refusal *route_commit(struct route *route, struct span value, double time);
/* Gives the queued rows to their instances. Nothing in route.h is called while any are queued. */
void route_flush(struct route *route);
/* Whether true and false may stand for 1 and 0 in a column: it is a regressor, or allows nothing
 * else. In a temperature, "off" is no reading of zero. */
bool route_takes_flag(const struct route *route, size_t column);
/* The index of a category, or NAN. */
double route_category(const struct route *route, struct span text);

#endif
