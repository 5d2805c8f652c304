#include "alert/habit.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Rests are weighed by their length, or a compressor's thousands of flickers would outvote its
 * thirty pauses a day. The longest, which fill this part of the time, may be faults. */
static const double UNUSUAL_SHARE = 0.15;
/* Times the longest usual rest. Under three, so that a machine which rests for most of its cycle is
 * missed within three cycles. */
static const double MARGIN = 2.5;
/* A rest this long may belong to the hour of the day, and dusk or closing time moves by no more. */
static const double BREAK = 3 * HOUR;

void habit_clear(struct habit *habit)
{
    free(habit->octaves);
    free(habit->breaks);
    *habit = (struct habit){.since = habit->since};
}

void habit_widen(struct habit *habit, size_t octave)
{
    size_t had = habit->span ? habit->lowest : octave, lowest = octave < had ? octave : had;
    size_t span = octave < had ? had + habit->span - octave : octave + 1 - had;
    struct habit_octave *wider = memory_new(span, sizeof *wider);
    for (size_t i = 0; i < habit->span; i++)
        wider[had - lowest + i] = habit->octaves[i];
    free(habit->octaves);
    habit->octaves = wider;
    habit->lowest = (uint32_t)lowest;
    habit->span = (uint32_t)span;
}

static struct habit_break *breaks_of(struct habit *habit)
{
    if (!habit->breaks)
        habit->breaks = memory_new(HABIT_BREAKS, sizeof *habit->breaks);
    return habit->breaks;
}

void habit_fade(struct habit *habit)
{
    for (size_t i = 0; i < habit->span; i++) {
        habit->octaves[i].spent /= 2;
        habit->octaves[i].squares /= 2;
    }
    habit->total /= 2;
}

double habit_limit(const struct habit *habit, double least)
{
    double longer = 0;
    for (size_t i = habit->span; i-- > 0;) {
        longer += habit->octaves[i].spent;
        if (longer > UNUSUAL_SHARE * habit->total)
            return fmax(MARGIN * habit->octaves[i].squares / habit->octaves[i].spent, least);
    }
    return least;
}

double habit_excuse(const struct habit *habit, double due)
{
    /* Two days as well, since a restart may have cut last night short. */
    static const double lags[] = {DAY, 2 * DAY, 7 * DAY};
    double limit = due - habit->since, excused = due;
    for (const struct habit_break *old = habit->breaks; old && old < habit->breaks + HABIT_BREAKS;
         old++) {
        double slack = fmin((old->end - old->start) / 4, BREAK);
        for (size_t i = 0; slack > 0 && i < sizeof lags / sizeof *lags; i++) {
            double start = old->start + lags[i], end = old->end + lags[i];
            /* Monday night lies within Sunday's rest. Further back, only a like start counts. */
            bool alike = i == 0 ? due > start - slack && habit->since < end
                                : fabs(habit->since - start) < BREAK;
            if (alike && due < end + fmax(slack, limit))
                excused = fmax(excused, end + fmax(slack, fmin(limit, BREAK)));
        }
    }
    return excused;
}

/* Nights must not lengthen the rests that are allowed by day, and the first was not known for one.
 */
static void unlearn(struct habit *habit, double length)
{
    struct habit_octave *octave = habit_octave(habit, habit_octave_of(length));
    double kept = fmax(1 - length / octave->spent, 0);
    habit->total -= (1 - kept) * octave->spent;
    octave->spent *= kept;
    octave->squares *= kept;
}

void habit_end_long(struct habit *habit, double time, double length, double least, double allowed)
{
    double usual = fmin(habit_limit(habit, least), fmax(least, BREAK));
    double due = habit->since + usual;
    if (length <= usual || habit_excuse(habit, due) < time)
        habit_add(habit, fmin(length, allowed));
    else
        unlearn(habit, length);
    if (length <= usual)
        return;
    struct habit_break *breaks = breaks_of(habit);
    memmove(breaks + 1, breaks, (HABIT_BREAKS - 1) * sizeof *breaks);
    breaks[0] = (struct habit_break){habit->since, time};
}

void habit_skip(struct habit *habit, double length)
{
    double days = floor(length / DAY) * DAY;
    for (struct habit_break *old = habit->breaks; old && old < habit->breaks + HABIT_BREAKS; old++)
        *old = (struct habit_break){old->start + days, old->end + days};
}

bool habit_rested(const struct habit *habit, double moment, double length)
{
    return habit->since <= moment - length ||
           (habit->breaks && habit->breaks[0].start <= moment - length &&
            habit->breaks[0].end > moment);
}

void habit_archive(struct habit *habit, struct archive *archive)
{
    archive_numbers(archive, &habit->since, 1);
    archive_size(archive, &habit->rests, HABIT_KNOWN);
    archive_numbers(archive, &habit->total, 1);
    /* Most octaves and breaks are empty, and a snapshot may hold thousands of habits. */
    uint64_t used = 0;
    for (size_t i = 0; i < habit->span; i++)
        used |= (uint64_t)(habit->octaves[i].spent > 0) << (habit->lowest + i);
    for (size_t i = 0; habit->breaks && i < HABIT_BREAKS; i++)
        used |= (uint64_t)(habit->breaks[i].end > habit->breaks[i].start) << (HABIT_OCTAVES + i);
    archive_integer(archive, &used);
    for (size_t i = 0; i < HABIT_OCTAVES + HABIT_BREAKS; i++) {
        if (!(used >> i & 1))
            continue;
        if (i < HABIT_OCTAVES)
            archive_record(archive, habit_octave(habit, i), sizeof(struct habit_octave));
        else
            archive_record(archive, &breaks_of(habit)[i - HABIT_OCTAVES],
                           sizeof(struct habit_break));
    }
}
