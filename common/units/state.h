/* What the files of this folder share: units.c has the table and its rows, ageing.c the passing of
 * time. */
#ifndef UNITS_STATE_H
#define UNITS_STATE_H

#include "input/lookup.h"
#include "row/doorkeeper.h"
#include "units/clock.h"
#include "units/downtime.h"
#include "units/units.h"

struct unit_slot {
    struct unit unit;
    size_t sightings; /* up to SIGHTINGS_PROVEN */
    double silence;   /* seconds on the node's clock since its last row */
    struct unit_clock clock;
    struct downtime downtime;
    size_t first, last, queued; /* its rows in the batch */
    bool listed;                /* among those `waiting` */
    double late;                /* their age, in seconds */
    struct unit_slot *waiting;  /* the next that has rows in the batch */
    double began, ended;        /* the times of the first and last of them, or NAN */
};

struct units {
    const struct model_spec *spec;
    struct estimator *estimator;
    units_retire *retire;
    void *context;
    struct units *mirror;

    struct unit_slot **slots; /* as many as `values`, in the same order */
    struct lookup values;
    struct doorkeeper doorkeeper;
    double crowded; /* seconds for which it still counts as turning a unit away */

    double calendar; /* the machine's, or NAN */
    double arrival;  /* of rows with no time: the calendar, or in a replay the seconds so far */
    double saved_at; /* what that showed when the table was saved, or NAN */

    size_t width, capacity, queued;
    double *rows;
    struct unit_slot *waiting; /* the first that has rows in the batch */
    uint16_t *next;            /* each row's successor for the same slot */
};

/* ageing.c */

void slot_age(struct unit_slot *slot, double seconds);
/* Gives the instance rows of the slot's `late`. */
void slot_observe(const struct units *units, struct unit_slot *slot, const double *rows,
                  size_t count);

#endif
