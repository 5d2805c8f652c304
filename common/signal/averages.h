/* One unit's averages for the last few periods, which are numbered from the epoch. */
#ifndef SIGNAL_AVERAGES_H
#define SIGNAL_AVERAGES_H

#include "base/archive.h"

#include <math.h>

/* Periods by which a node may be ahead of its peers, or send its readings late, with no loss. */
enum { AVERAGES_HELD = 48 };

/* Whether a number can be that of a period: whole, and small enough to count on from. */
static inline bool is_period(double number)
{
    return fabs(number) < 0x1p50 && number == floor(number);
}

/* All zeros holds none. */
struct averages {
    bool any;
    double newest; /* the last period with a value */
    double values[AVERAGES_HELD];
};

/* A period too old to be held means that the clock was set back, and starts them anew. */
void averages_set(struct averages *averages, double period, double value);
/* NAN if there is none. */
double averages_get(const struct averages *averages, double period);
void averages_archive(struct averages *averages, struct archive *archive);

#endif
