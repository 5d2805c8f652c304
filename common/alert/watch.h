/* The watch over one model's units. It finds `silent` and `stuck` from the readings themselves, and
 * turns what the model finds into alerts, so it knows no model's insides.
 *
 * A unit is named by its value of `by`, or "". One that has had no reading is ignored. Times are
 * Unix seconds on the readings' own clock, but `now` is the node's. */
#ifndef ALERT_WATCH_H
#define ALERT_WATCH_H

#include "alert/book.h"
#include "alert/majority.h"
#include "input/span.h"

struct watch;

/* Everything but the book is copied. */
struct watch_setup {
    struct book *book;
    const char *node, *model;
    const char *const *fields; /* the first columns of a row, which are measurements */
    size_t field_count;
    bool steady_fields; /* a field may rightly never change, as a regressor may */
    bool model_judges;  /* no unit counts as watched before watch_set_judged() says so */
    /* Whether the model has room for the unit. Open periods hold more units than it does. */
    bool (*has_place)(const void *context, struct span unit);
    const void *context;
};

struct watch *watch_new(const struct watch_setup *setup);
/* Replaces the setup's. */
void watch_set_context(struct watch *watch, const void *context);
/* Leaves its alerts in the book. Takes NULL. */
void watch_free(struct watch *watch);

/* For a model. */

struct deviation {
    enum alert_kind kind; /* ALERT_OFF, ALERT_CHANGED or ALERT_NOISY */
    /* In the field's units: the reading less the expected, or for `noisy` the present scatter. */
    double size;
    /* The size as a part of the expected value (-0.11), or for `noisy` as a multiple of the usual
     * scatter. 0 if that would mean nothing, as for degrees Celsius. */
    double share;
    double onset;        /* when it seems to have begun */
    double time;         /* when it is found */
    const char *partner; /* the only unit that it was compared with, or NULL */
};

/* Raises the alert, or renews its size. Report a finding again in every period for which it holds:
 * while the unit is silent or stuck, no other alert is raised. */
void watch_report(struct watch *watch, const char *unit, const struct deviation *deviation);
/* The finding has ended. Harmless if there was none. */
void watch_withdraw(struct watch *watch, const char *unit, enum alert_kind kind, double time);
/* Whether the unit has a standing alert of this kind. */
bool watch_stands(const struct watch *watch, const char *unit, enum alert_kind kind);
/* Says whether the model can judge the unit yet. If it never says, the unit counts as watched once
 * its habits are known. */
void watch_set_judged(struct watch *watch, const char *unit, bool judged);
/* Returns true once after each `accept` of the unit, whose alerts have then been cleared. Ask
 * before judging it, and if so take its present state as normal. The answer waits in saved state.
 */
bool watch_take_acceptance(struct watch *watch, const char *unit);

/* Raises, renews or clears the unit's `odd`, from all its traits, and sees to `accept` for it. */
void watch_compare(struct watch *watch, const char *unit, const struct trait *traits, size_t count,
                   double time);

/* For the node. */

/* A usable reading, before any `period` averages it. `stamped` says that the time is its own and
 * not its arrival. NAN stands for a field that it lacks. Returns true now and then, at points that
 * depend on the stamped readings alone, when the units are due to be compared. */
bool watch_read(struct watch *watch, struct span unit, const double *numbers, double time,
                bool stamped, double now);
/* Raises `silent` where it is due. Returns when to call again if no reading comes, or INFINITY. */
double watch_step(struct watch *watch, double now);
/* The readings have ended at `time`, as in a replay, and no silence after that counts. */
void watch_finish(struct watch *watch, double time);
/* The time of the last reading, or NAN, and whether that was its own. */
double watch_latest(const struct watch *watch, bool *stamped);
/* Whether the unit has had a reading. */
bool watch_knows(const struct watch *watch, const char *unit);
/* Whether the unit counts as watched. */
bool watch_judges(const struct watch *watch, const char *unit);
/* Adds its units. */
void watch_count(const struct watch *watch, struct unit_counts *counts);

enum acceptance { ACCEPTED_NOTHING, ACCEPTED_STATE, ACCEPTED_GONE };

/* Clears the unit's alerts. A silent unit is forgotten, and the caller should drop it too. */
enum acceptance watch_accept(struct watch *watch, const char *unit, double now);
/* Clears a unit's alerts and forgets its habits; with NULL, every unit's. */
void watch_forget(struct watch *watch, const char *unit, double now);
/* The units in turn; NULL past the last. */
const char *watch_unit_name(const struct watch *watch, size_t index);

/* Saves, or loads into a new watch with the same fields. */
void watch_archive(struct watch *watch, struct archive *archive, double now);

#endif
