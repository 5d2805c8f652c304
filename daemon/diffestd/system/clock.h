/* The daemon's only clock. It is monotonic, so setting the date disturbs nothing. */
#ifndef DIFFESTD_SYSTEM_CLOCK_H
#define DIFFESTD_SYSTEM_CLOCK_H

#include <math.h>
#include <uv.h>

/* Seconds since some moment in the past. */
static inline double clock_now(void)
{
    return (double)uv_hrtime() * 1e-9;
}

/* A delay for a libuv timer, rounded up. */
static inline uint64_t clock_milliseconds(double seconds)
{
    return seconds > 0 ? (uint64_t)ceil(fmin(seconds, 1e12) * 1000) : 0;
}

#endif
