/* Turns the timestamps of one instance's rows into time that has passed. All zeros is unset. */
#ifndef UNITS_CLOCK_H
#define UNITS_CLOCK_H

#include "base/archive.h"

struct unit_clock {
    bool running;    /* the last row had a time, so the node's own clock does not apply */
    double reached;  /* the time up to which the instance has aged */
    double previous; /* the last row's time */
    size_t behind;   /* rows running that were in order among themselves, but late */
};

/* Returns the seconds by which to age before taking a row of this time, which may be NAN. */
double unit_clock_advance(struct unit_clock *clock, double time, double half_life);
void unit_clock_archive(struct unit_clock *clock, struct archive *archive);

#endif
