#include "units/clock.h"

#include <math.h>

/* So many late rows in order mean that the clock was set back, or that one stamp was wild. */
enum { SET_BACK_ROWS = 8 };
enum { LEAP_HALF_LIVES = 4 };
/* A longer gap is a clock being set, as from 1970, and no reason to forget. */
static const double longest_gap = 10 * 365.25 * 86400;

/* Less than this share of a half-life is put off, so that rows close in time stay in one batch. */
static const double grain = 1.0 / 4096;

/* One corrupt stamp must not erase the evidence, so a long leap waits for the next row to agree. */
static bool is_lone_leap(const struct unit_clock *clock, double time, double half_life)
{
    double far = clock->reached + fmax(LEAP_HALF_LIVES * half_life, 86400);
    return time > far && clock->previous <= far;
}

double unit_clock_advance(struct unit_clock *clock, double time, double half_life)
{
    if (isnan(time)) {
        clock->running = false;
        return 0;
    }
    double gap = time - clock->reached;
    bool lone = is_lone_leap(clock, time, half_life);
    clock->behind = gap < 0 && time >= clock->previous ? clock->behind + 1 : 0;
    clock->previous = time;
    if (!clock->running || gap > longest_gap || clock->behind >= SET_BACK_ROWS) {
        *clock = (struct unit_clock){.running = true, .reached = time, .previous = time};
        return 0;
    }
    if (gap < grain * half_life || lone)
        return 0;
    clock->reached = time;
    return gap;
}

void unit_clock_archive(struct unit_clock *clock, struct archive *archive)
{
    archive_flag(archive, &clock->running);
    archive_numbers(archive, &clock->reached, 1);
    archive_numbers(archive, &clock->previous, 1);
    archive_size(archive, &clock->behind, SET_BACK_ROWS);
}
