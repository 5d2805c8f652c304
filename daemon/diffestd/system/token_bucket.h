/* A token bucket, for things that may come in a burst but not go on at that pace. */
#ifndef DIFFESTD_SYSTEM_TOKEN_BUCKET_H
#define DIFFESTD_SYSTEM_TOKEN_BUCKET_H

#include "system/clock.h"

#include <stdbool.h>

/* A zeroed one is full. */
struct token_bucket {
    double full_at;
};

/* Whether one more is allowed: `burst` at once, then one every `gap` seconds. */
static inline bool token_bucket_take(struct token_bucket *bucket, unsigned burst, double gap)
{
    double now = clock_now();
    double full_at = fmax(bucket->full_at, now) + gap;
    if (full_at > now + burst * gap)
        return false;
    bucket->full_at = full_at;
    return true;
}

#endif
