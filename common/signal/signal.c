/* When a period is judged: once the node's own averages and those of its peers are in, or have
 * been waited for long enough. */
#include "signal/signal_state.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* A record repeats so many periods, so that a few lost messages lose nothing. A peer that has
 * fallen further behind than that gets no grace. */
enum { REPEATED_PERIODS = 4 };
/* Peers' records may take this share of a period to come, beyond the grace that they wait out. */
static const double TRAVEL = 0.25;
/* The worst lateness of the node's own readings is remembered for about so many periods. */
static const double LATENESS_TIME = 100;
/* Of a longer gap in all readings only so many periods are filled in. */
enum { LONGEST_GAP = 720 };

struct signal_model *signal_new(const struct signal_setup *setup, double now)
{
    struct signal_model *signal = memory_new(1, sizeof *signal);
    signal->setup = *setup;
    signal->seating.seconds = setup->period;
    signal->active = now;
    signal->median = NAN;
    return signal;
}

void signal_set_up(struct signal_model *signal, const struct signal_setup *setup)
{
    signal->setup = *setup;
}

void signal_free(struct signal_model *signal)
{
    if (signal)
        seating_free(&signal->seating);
    free(signal);
}

/* Judges what is still waiting before a period's averages push it out of what is held. */
static double make_way(struct signal_model *signal, double start)
{
    struct signal_numbers *of = &signal->of;
    double period = round(start / signal->setup.period);
    bool leap = period < of->judged - AVERAGES_HELD || period > of->closed + LONGEST_GAP;
    while (of->judged < of->closed && (leap || period - of->judged > AVERAGES_HELD / 2.0))
        verdict_judge_next(signal);
    if (!signal->begun || period < of->judged - AVERAGES_HELD || period > of->judged + LONGEST_GAP)
        of->closed = of->judged = of->composed = period - 1;
    signal->begun = true;
    return period;
}

static void add_average(struct seated_unit *unit, double period, double value)
{
    if (!unit->averages.any || period < unit->since)
        unit->since = period;
    averages_set(&unit->averages, period, value);
}

void signal_take(struct signal_model *signal, const char *instance, double start, double value)
{
    double period = make_way(signal, start);
    if (!signal->seating.panel_count || !signal->seating.panels[0]->homes)
        signal->of.first = period;
    add_average(seating_own(&signal->seating, instance), period, value);
}

void signal_close(struct signal_model *signal, double start, double now, double calendar)
{
    struct signal_numbers *of = &signal->of;
    double period = make_way(signal, start), seconds = signal->setup.period;
    of->closed = fmax(of->closed, period);
    of->late = fmax(calendar - start - seconds, 0);
    of->lateness =
        fmin(fmax(of->late, of->lateness * (1 - 1 / LATENESS_TIME)), AVERAGES_HELD * seconds);
    averages_set(&signal->closed_at, period, now);
    signal->active = now;
    signal->closings++;
}

void signal_hear(struct signal_model *signal, const char *node, const struct period_record *record)
{
    for (size_t u = 0; u < record->count; u++) {
        const struct recorded_unit *told = &record->units[u];
        struct seated_unit *unit =
            isnan(told->values[record->periods - 1])
                ? seating_find(&signal->seating, node, told->instance)
                : seating_guest(&signal->seating, node, told->instance, signal->of.judged);
        for (size_t age = record->periods; unit && age-- > 0;) {
            double value = told->values[record->periods - 1 - age];
            if (!isnan(value))
                add_average(unit, record->last - (double)age, value);
        }
    }
    const struct seating *seating = &signal->seating;
    for (size_t i = seating->count; i-- > 0 && seating->units[i]->node;)
        if (!strcmp(seating->units[i]->node, node))
            seating->units[i]->reported = record->last;
}

/* The seconds for which a closed period waits. Even a peer long silent gets time to travel, or some
 * nodes would judge the period of its return with it and some without. */
static double patience(const struct signal_model *signal, double period)
{
    double travel = TRAVEL * signal->setup.period, wait = 0;
    /* Peers that start with this node have no seat yet by which they would be waited for. */
    bool grace = signal->of.closed == signal->of.first;
    for (size_t i = signal->seating.count; i-- > 0 && signal->seating.units[i]->node;) {
        double behind = period - signal->seating.units[i]->reported;
        wait = behind > 0 ? travel : wait;
        grace |= behind > 0 && behind <= REPEATED_PERIODS;
    }
    return grace ? signal->setup.grace + travel : wait;
}

/* When the next period is to be judged. */
static double next_due(const struct signal_model *signal, double now, double calendar)
{
    const struct signal_numbers *of = &signal->of;
    double seconds = signal->setup.period, wait = signal->setup.grace + TRAVEL * seconds;
    double period = of->judged + 1;
    if (period <= of->closed) {
        double closed = averages_get(&signal->closed_at, period);
        wait = patience(signal, period);
        return wait > 0 ? (isnan(closed) ? signal->active : closed) + wait : now;
    }
    /* With all its own units silent, the node goes on by the calendar. But history is not hurried,
     * nor is a logger that writes in batches. */
    if (!signal->begun || !signal->seating.count || of->late > of->lateness)
        return INFINITY;
    wait += of->lateness;
    return fmax(signal->active + seconds + wait, now + (period + 1) * seconds + wait - calendar);
}

static bool counts_any(const struct seating *seating, double period)
{
    for (size_t i = 0; i < seating->count; i++)
        if (!isnan(seating_reading(seating->units[i], period)))
            return true;
    return false;
}

/* Peers may have begun sooner, and a node must learn what they did to say what they say. */
static void go_back_to_peers(struct signal_model *signal)
{
    struct signal_numbers *of = &signal->of;
    const struct seating *seating = &signal->seating;
    if (of->judged + 1 != of->first || !seating->panel_count)
        return;
    while (of->judged > seating->panels[0]->judged && counts_any(seating, of->judged))
        of->judged--;
}

double signal_step(struct signal_model *signal, double now, double calendar, bool last)
{
    struct signal_numbers *of = &signal->of;
    for (size_t filled = 0;; verdict_judge_next(signal)) {
        double due = next_due(signal, now, calendar);
        if (last ? of->judged >= of->closed : due > now)
            return due;
        /* The calendar has leapt. The next reading will say where time goes on. */
        if (of->judged >= of->closed && ++filled > AVERAGES_HELD) {
            of->late = INFINITY;
            return INFINITY;
        }
        go_back_to_peers(signal);
    }
}

uint64_t signal_closings(const struct signal_model *signal)
{
    return signal->closings;
}

uint64_t signal_judgings(const struct signal_model *signal)
{
    return signal->judgings;
}

bool signal_compose(struct signal_model *signal, struct period_record *record)
{
    struct signal_numbers *of = &signal->of;
    record->seconds = signal->setup.period;
    record->last = of->closed;
    record->periods =
        (size_t)fmin(fmax(of->closed - of->composed, 1) + REPEATED_PERIODS - 1, AVERAGES_HELD);
    of->composed = of->closed;
    for (size_t i = 0; i < signal->seating.count && record->count < LIMIT_PANEL; i++) {
        const struct seated_unit *unit = signal->seating.units[i];
        if (unit->node || of->closed - unit->averages.newest >= AVERAGES_HELD)
            continue;
        double *values = period_record_add(record, unit->instance);
        for (size_t k = 0; k < record->periods; k++)
            values[k] =
                averages_get(&unit->averages, of->closed - (double)(record->periods - 1 - k));
    }
    return record->count;
}

void signal_drop(struct signal_model *signal, const char *instance)
{
    struct seated_unit *unit = seating_find(&signal->seating, NULL, instance);
    if (unit)
        seating_remove(&signal->seating, unit);
}

void signal_archive(struct signal_model *signal, struct archive *archive)
{
    const struct signal_numbers *of = &signal->of;
    archive_flag(archive, &signal->begun);
    archive_integer(archive, &signal->closings);
    archive_record(archive, &signal->of, sizeof signal->of);
    archive->failed |=
        !is_period(of->closed) || !is_period(of->judged) || of->closed - of->judged > LONGEST_GAP;
    seating_archive(&signal->seating, archive);
    archive_readings(archive, &signal->median, 1);
}
