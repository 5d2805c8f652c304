/* A token bucket, for things that may come in a burst but not go on at that pace. */
#ifndef DIFFESTD_ALLOWANCE_H
#define DIFFESTD_ALLOWANCE_H

#include "clock.h"

#include <stdbool.h>

/* A zeroed one is full. */
struct allowance {
    double full_at;
};

/* Whether one more is allowed: `burst` at once, then one every `gap` seconds. */
static inline bool allowance_take(struct allowance *allowance, unsigned burst, double gap)
{
    double now = clock_now();
    double full_at = fmax(allowance->full_at, now) + gap;
    if (full_at > now + burst * gap)
        return false;
    allowance->full_at = full_at;
    return true;
}

#endif
