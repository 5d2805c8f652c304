/* One model's table of instances, and the way that rows reach them.
 *
 * A unit is one instance with its name. A model without `by` has one unit, "", from the start.
 * Under `by` each new value gets a unit, up to LIMIT_INSTANCES. In a full table it may take the
 * place of another; see row/doorkeeper.h. */
#ifndef UNITS_UNITS_H
#define UNITS_UNITS_H

#include "combine/estimator.h"
#include "row/row.h"

struct units;

/* Keeps its address until it is retired. */
struct unit {
    char *value; /* valid UTF-8 with no control characters, at most LIMIT_NAME bytes */
    struct instance *instance; /* NULL in a table with no estimator */
    bool established;          /* seen too often to be a false decode; publish only these */
};

/* Called just before a unit is freed to make room, or is reset. */
typedef void units_retire(void *context, const struct unit *unit);

/* The spec and the estimator outlive the table, which owns the instances. `retire` may be NULL,
 * and so may the estimator: the table then only names the units that have rows. */
struct units *units_new(const struct model_spec *spec, struct estimator *estimator,
                        units_retire *retire, void *context);
void units_free(struct units *units);
/* Replaces the context of `retire`. */
void units_set_context(struct units *units, void *context);
/* Goes with estimator_renew(), for the table and its mirrors. */
void units_set_spec(struct units *units, const struct model_spec *spec);
const struct model_spec *units_spec(const struct units *units);

/* The units, oldest first; NULL past the last. */
const struct unit *units_at(const struct units *units, size_t index);
/* Their indices circle by circle, which is the quick way to ask of all; see instance_turn_to(). The
 * caller frees them. */
size_t *units_in_turn(const struct units *units, size_t *count);
/* NULL if there is none. */
const struct unit *units_find(const struct units *units, const char *value);
const struct unit *units_named(const struct units *units, struct span value);

/* Where a router is to send the model's rows. They wait in a batch until it flushes, and nothing
 * else here is called while any wait. */
struct row_sink units_sink(struct units *units);
/* Notes a reading of the unit that brings it `rows` sightings and nothing to learn. Returns NULL,
 * or why it can have no rows. It may be called while rows wait. */
const struct refusal *units_sight(struct units *units, struct span value, size_t rows);
/* Gives a unit `count` checked rows of one time at once, their numbers end to end. Returns false if
 * the table has no room for it. */
bool units_observe(struct units *units, const struct row *rows, size_t count);
/* Lets `seconds` of real time pass. Call it at each step, for every model, in place of
 * instance_age(). */
void units_age(struct units *units, double seconds);
/* Gives the machine's Unix time, after loading and whenever it steps. That tells how long the table
 * lay in saved state, and which stamps lie in the future. Units may get new instances. */
void units_set_calendar(struct units *units, double calendar);
/* The table was loaded the moment it was saved, so no later date shows any downtime. */
void units_keep_running(struct units *units);
/* From now on, whatever happens to the table happens to `mirror` too, which has the same spec. */
void units_mirror(struct units *units, struct units *mirror);
/* Whether the table is full of established units, and has lately turned another away. */
bool units_crowded(const struct units *units);
/* Retires every unit and starts afresh. */
void units_reset(struct units *units);
/* The same for one unit; returns false if there is none. */
bool units_drop(struct units *units, const char *value);
/* Saves the table with its instances, or loads into a new table whose spec has the same
 * fingerprint. */
void units_archive(struct units *units, struct archive *archive);

#endif
