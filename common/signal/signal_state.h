/* What signal.c, which lines periods up, shares with verdict.c, which judges them. */
#ifndef SIGNAL_SIGNAL_STATE_H
#define SIGNAL_SIGNAL_STATE_H

#include "signal/seating.h"
#include "signal/signal.h"

struct signal_model {
    struct signal_setup setup;
    struct seating seating;
    bool begun; /* an own period has been closed */
    struct signal_numbers {
        double closed, judged, composed; /* the last period of each kind */
        double first;                    /* the first period with an own unit */
        double late, lateness;           /* of the last closing, and at most lately, in seconds */
    } of;
    double median;             /* of the levels; NAN without two */
    struct averages closed_at; /* `now`, for the periods that have closed since the start */
    double active;             /* `now` at the last closing, or at the start */
    uint64_t closings, judgings;
};

/* Judges the period after the last. Queries may be answered between its panels. */
void verdict_judge_next(struct signal_model *signal);

/* levels.c */

/* Sets each unit's level and their median, and has them compared. */
void levels_compare(struct signal_model *signal);

#endif
