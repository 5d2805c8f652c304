/* Dates of the Gregorian calendar. timegm() would fail from 2038 where time_t has 32 bits. */
#ifndef INPUT_CALENDAR_H
#define INPUT_CALENDAR_H

#include <stdint.h>

enum { CALENDAR_DAY = 86400 };

/* Days from 1 January 1970. Months count from 1, and month 13 opens the next year. Years are
 * counted from March, so that the leap day comes last, and from 400 BC, so that none is negative.
 */
static inline int64_t calendar_days(int64_t year, int month, int day)
{
    year += 400 - (month < 3);
    return 365 * year + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 +
           day - 865566;
}

#endif
