/* One model's table of instances, and the way that rows reach them.
 *
 * A model without `by` has one unit, "", from the start. Under `by` each new value gets a unit,
 * up to LIMIT_INSTANCES. In a full table, a value that keeps coming takes the place of a unit
 * that is not established, or failing that of one that has been silent for a month. */
#ifndef UNITS_UNITS_H
#define UNITS_UNITS_H

#include "combine/estimator.h"

struct route;

/* Keeps its address until it is retired. */
struct unit {
    char *value; /* valid UTF-8 with no control characters, at most LIMIT_NAME bytes */
    struct instance *instance;
    bool established; /* seen too often to be a false decode; publish only these */
};

/* Called just before a unit is freed to make room, or is reset. */
typedef void route_retire(void *context, const struct unit *unit);

/* The spec and the estimator outlive the route, which owns the instances. `retire` may be NULL. */
struct route *route_new(const struct model_spec *spec, struct estimator *estimator,
                        route_retire *retire, void *context);
void route_free(struct route *route);
const struct model_spec *route_spec(const struct route *route);

/* The units, oldest first; NULL past the last. */
const struct unit *route_unit(const struct route *route, size_t index);
/* NULL if there is none. */
const struct unit *route_find(const struct route *route, const char *value);

/* Gives `count` checked rows straight to a value's instance, as the simulator does. Returns false
 * if the table has no room for it. */
bool route_observe(struct route *route, const char *value, const double *rows, size_t count);
/* Lets `seconds` of the node's clock pass. Call it at each step, for every model, in place of
 * instance_age(): instances whose rows carry their own time age by that instead. */
void route_age(struct route *route, double seconds);
/* Retires every unit and starts afresh. */
void route_reset(struct route *route);
/* The same for one unit; returns false if there is none. */
bool route_drop(struct route *route, const char *value);
/* Saves the table with its instances, or loads into a new route whose spec has the same
 * fingerprint. */
void route_archive(struct route *route, struct archive *archive);

/* The number that stands in a row for the text of a field, for `predict` and `score`: the number
 * itself, or the index of its category. NAN if it is neither. */
double route_value(const struct route *route, size_t column, const char *text);

#endif
