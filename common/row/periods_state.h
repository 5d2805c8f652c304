/* What periods.c, which gathers lines, shares with closing.c, which makes rows of them. */
#ifndef ROW_PERIODS_STATE_H
#define ROW_PERIODS_STATE_H

#include "row/member.h"
#include "row/periods.h"

struct periods {
    struct binding *binding;
    const struct row_sink *sink;
    const struct row_clock *clock;
    struct tally *tally;
    double period, grace;
    size_t terms;
    /* A bit for each term that is not averaged: counts add up, and of outcomes the last stands. */
    uint64_t added, latest;

    struct roster members;
    struct unit_periods *shared; /* the lines that name no unit, in a model with `by` */
    struct runs joined; /* periods in which such a line would now come too late for some unit */
    size_t cells, most_cells;
    uint64_t closed;
    double repeated; /* the latest time of a line that the node had had before */
    /* The latest period that has given a row, and what that was when all were last forgotten. */
    double given, given_before;
    struct diet diet;

    double settled;   /* the horizon's period, when all units were last looked at */
    double wake;      /* the next three are on the node's clock */
    double heard;     /* the last line */
    double old_heard; /* the last line of history, */
    double old_began; /* and the first of its run */
    double announced; /* the last period that the sink's `close` was told of */
    /* For such a sink: no unit's open period is before `earliest`. The others are guesses at the
     * unit whose period is not overdue, and from the table's end at the one that is behind. */
    double earliest;
    size_t waiter, laggard;
};

static inline struct unit_periods *periods_member(const struct periods *periods, size_t index)
{
    return index < periods->members.names.count ? periods->members.records[index] : NULL;
}

/* History is what the calendar says should have closed already. */
static inline bool periods_is_history(const struct periods *periods, double time)
{
    return time + periods->period + periods->grace < periods->clock->calendar;
}

/* closing.c */

/* Closes those of the unit's periods that it has moved past, and that end by `horizon`. */
void closing_passed(struct periods *periods, struct unit_periods *member, double horizon);
/* For a sink with `answer`. A sensor whose reference is gone, or never was, does not wait out the
 * grace to be corrected. Its periods stay open, so that a response which does come is learned. */
void closing_answer(struct periods *periods, struct unit_periods *member, double horizon);
/* Gives up a period early, to stay within the limits: the unit's first, or else its last. */
void closing_early(struct periods *periods, struct unit_periods *member, bool first);

#endif
