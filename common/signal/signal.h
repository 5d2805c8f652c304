/* One `signal` model of a node: its units' averages and its peers', lined up period by period and
 * judged together. Times are Unix seconds on the readings' clock, but `now` is the node's. */
#ifndef SIGNAL_SIGNAL_H
#define SIGNAL_SIGNAL_H

#include "signal/panel.h"
#include "signal/record.h"

struct signal_model;

/* A lasting difference between a unit's readings and their expected values. */
struct signal_fault {
    bool stands;
    double size;  /* in the user's units: the difference, or of noise its standard deviation */
    double share; /* of the expected value, or 0; of noise, its multiple of the usual */
    double onset;
};

struct signal_leader {
    const char *node, *instance; /* the former is NULL for this node */
    double share;
};

/* One of the node's own units, as the last period left it. */
struct signal_verdict {
    const char *instance;
    double time;  /* the start of that period; NAN before the first */
    double value; /* NAN if it had no reading */
    struct expectation expectation;
    bool judged; /* it has been learned well enough to be found faulty */
    struct signal_fault off, changed, noisy;
    /* Of a faulty unit in a pair, the other, which may as well be the one. Else all NULL. */
    struct signal_leader partner;
};

/* The usual readings of the node's units, and of those that they are compared with. */
struct signal_levels {
    size_t count;
    bool proportional; /* they differ by factors rather than by offsets */
    struct unit_level {
        const char *instance; /* NULL for another node's */
        bool judged;
        double level, error;
    } * units;
};

/* The callbacks may query the model, and change nothing in it. */
struct signal_setup {
    double period, grace; /* seconds */
    /* Asked before a period is judged: whether a person has just accepted the unit as it is. */
    bool (*accepted)(void *context, const char *instance);
    void (*judged)(void *context, const struct signal_verdict *verdict);
    /* Now and then, with the time at which a period ended. */
    void (*compare)(void *context, const struct signal_levels *levels, double time);
    void *context;
};

struct signal_model *signal_new(const struct signal_setup *setup, double now);
/* Replaces its setup by one with the same period. */
void signal_set_up(struct signal_model *signal, const struct signal_setup *setup);
/* Takes NULL. */
void signal_free(struct signal_model *signal);

/* Gives an own unit's average for the period that is about to be closed. */
void signal_take(struct signal_model *signal, const char *instance, double start, double value);
/* The node's own averages for this period are all in. Call signal_step() next. */
void signal_close(struct signal_model *signal, double start, double now, double calendar);
/* Another node's record, of the same period. Call signal_step() soon. */
void signal_hear(struct signal_model *signal, const char *node, const struct period_record *record);
/* Judges the periods that need wait no longer, or with `last` all that are closed. Returns when it
 * is next due, or INFINITY. */
double signal_step(struct signal_model *signal, double now, double calendar, bool last);
/* Grows with each period that is closed, and with each that is judged. */
uint64_t signal_closings(const struct signal_model *signal);
uint64_t signal_judgings(const struct signal_model *signal);
/* Fills in all but the name and the field. Returns false if there is nothing to tell. */
bool signal_compose(struct signal_model *signal, struct period_record *record);
/* Forgets one of the node's own units. */
void signal_drop(struct signal_model *signal, const char *instance);

/* All that `get` says of an own unit. The texts last until the model changes. */
struct signal_view {
    struct signal_verdict verdict;
    double level, level_error; /* its usual reading less the fleet's median; NAN until known */
    size_t count;
    struct signal_leader follows[5];
};

void signal_view(const struct signal_model *signal, const char *instance, struct signal_view *view);

/* Saves, or loads into a new model with the same period. */
void signal_archive(struct signal_model *signal, struct archive *archive);

#endif
