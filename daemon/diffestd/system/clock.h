/* The daemon's clocks. */
#ifndef DIFFESTD_SYSTEM_CLOCK_H
#define DIFFESTD_SYSTEM_CLOCK_H

#include <math.h>
#include <time.h>
#include <uv.h>

static inline double clock_read(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Seconds since the machine started, suspended or not. Setting the date does not disturb it. */
static inline double clock_now(void)
{
    return clock_read(CLOCK_BOOTTIME);
}

/* Unix time, which may be wrong by decades and may step. */
static inline double clock_calendar(void)
{
    return clock_read(CLOCK_REALTIME);
}

/* A delay for a libuv timer, rounded up. */
static inline uint64_t clock_milliseconds(double seconds)
{
    return seconds > 0 ? (uint64_t)ceil(fmin(seconds, 1e12) * 1000) : 0;
}

#endif
