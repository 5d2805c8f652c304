/* What can be told of a calendar, which shows Unix time, without another to compare it with. */
#ifndef BASE_CALENDAR_H
#define BASE_CALENDAR_H

#include <stdbool.h>

/* Two times further apart than this come from a wrong calendar, and not from a long wait. */
#define CALENDAR_LONGEST_GAP (10 * 365.25 * 86400)
/* Calendars that differ by fewer seconds agree, and a smaller change of one is no step. */
#define CALENDAR_SLACK 1.0

/* Clocks that were never set start in 1970, 1980 or 2000. False for NAN. */
static inline bool calendar_is_set(double time)
{
    return time >= 978307200; /* the start of 2001 */
}

#endif
