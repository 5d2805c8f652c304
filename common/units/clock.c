#include "units/clock.h"

#include "base/calendar.h"

#include <math.h>

/* In half-lives. */
static const double grain = 1.0 / 4096; /* less is put off, so that close rows stay in one batch */
static const double near = 1.0 / 16;    /* an error this small costs 4% of a weight */
static const double leap = 4;           /* one corrupt stamp must not erase so much */

/* Stamps that run ahead of the calendar may take steps this many times their last. */
static const double spurt = 4;
/* Seconds for which late rows must keep pace with real time to show a clock that was set back. */
static const double stray_patience = 600;

/* A copied log runs faster than real time, and stray lines end. A source that does neither is
 * live, on a clock that was set back, and its rows' age is on that clock. */
static double age_of_stray(struct unit_clock *clock, double time, double half_life)
{
    double behind = clock->stray - time;
    double slack = fmin(clock->stray_span, half_life) / 8;
    if (!clock->straying || behind < -slack || behind > clock->stray_span + slack) {
        clock->straying = true;
        clock->set_back = false;
        clock->stray = time;
        clock->stray_span = 0;
    } else if (clock->stray_span >= fmin(near * half_life, stray_patience)) {
        clock->set_back |= behind <= slack;
        if (behind <= slack)
            clock->stray = time;
        if (clock->set_back)
            return clock->stray - time;
    }
    return clock->present - time;
}

/* How far a stamp that is ahead of the present, and not the calendar's time, may move it. */
static double believable(const struct unit_clock *clock, double time, double calendar,
                         double half_life)
{
    double gap = time - clock->present;
    if (gap <= fmax(near * half_life, spurt * clock->pace))
        return time;
    bool future = time > calendar && clock->present <= calendar + near * half_life;
    bool absurd =
        gap > CALENDAR_LONGEST_GAP && calendar_is_set(clock->present) && !(time <= calendar);
    if (clock->live || future || absurd)
        return clock->present;
    double far = leap * half_life;
    if (gap <= far)
        return time;
    if (clock->previous - clock->present <= far)
        return clock->present;
    return fmin(time, clock->previous + far);
}

static double advance(struct unit_clock *clock, double time, double half_life)
{
    double gap = time - clock->present;
    bool being_set = gap > CALENDAR_LONGEST_GAP && !calendar_is_set(clock->present);
    if (gap < grain * half_life)
        return 0;
    clock->present = time;
    clock->pace = fmin(gap, half_life);
    return being_set ? 0 : gap;
}

struct lapse unit_clock_read(struct unit_clock *clock, double time, double calendar,
                             double half_life)
{
    double slack = fmax(near * half_life, 2 * CALENDAR_SLACK), gap = time - clock->present;
    bool current = fabs(time - calendar) <= slack;
    /* The calendar and the stamps were set together, or the present was never right. */
    bool reset = current ? gap < -2 * slack || (clock->live && gap > 2 * slack)
                         : clock->tentative && gap < -leap * half_life;
    if (!clock->running || reset) {
        *clock = (struct unit_clock){.running = true,
                                     .tentative = !current && !(time <= calendar),
                                     .live = current,
                                     .present = time,
                                     .previous = time};
        return (struct lapse){0};
    }
    struct lapse lapse = {0};
    if (current || gap >= -slack)
        clock->straying = false;
    if (gap >= 0)
        lapse.passed = advance(clock, current ? time : believable(clock, time, calendar, half_life),
                               half_life);
    else
        lapse.late = current || gap >= -slack ? -gap : age_of_stray(clock, time, half_life);
    clock->tentative = false;
    clock->live |= current;
    clock->previous = time;
    return lapse;
}

void unit_clock_run(struct unit_clock *clock, double seconds)
{
    clock->present += seconds;
    clock->stray += seconds;
    clock->stray_span += seconds;
}

void unit_clock_archive(struct unit_clock *clock, struct archive *archive)
{
    archive_flag(archive, &clock->running);
    archive_numbers(archive, &clock->present, 1);
    archive_numbers(archive, &clock->previous, 1);
    if (!archive_since(archive, 2)) {
        uint64_t late_rows = 0;
        archive_integer(archive, &late_rows);
        return;
    }
    archive_flag(archive, &clock->tentative);
    archive_flag(archive, &clock->live);
    archive_flag(archive, &clock->straying);
    archive_flag(archive, &clock->set_back);
    archive_numbers(archive, &clock->pace, 1);
    archive_numbers(archive, &clock->stray, 1);
    archive_numbers(archive, &clock->stray_span, 1);
}
