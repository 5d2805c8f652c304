/* `silent` and `stuck`. A rest is judged when it ends as well as while it lasts, and an alert is
 * dated by the readings, so a backlog read in a second gives what the same readings gave live. */
#include "alert/state.h"

#include "base/work.h"
#include "math/special.h"
#include "report/figure.h"

#include <math.h>

/* Readings that may be missed, or repeat a value, with no alarm. Real hourly stations drop or
 * repeat up to about this many for no lasting reason. A slow unit gets a day, or three readings. */
static const double MISSED = 12, REPEATED = 16, FEWEST_MISSED = 3;
/* A reboot or a radio shadow needs no visit. A new unit gets less, so that a trial shows something:
 * this part of its age, and at least the few seconds for which a busy machine may stall. */
static const double SHORT_REST = HOUR / 2.0, SHORT_REST_OF_AGE = 0.5, STALL = 5;
/* Until a unit has been through a day, a rest after a shift's work may be its first night. */
static const double FIRST_DAY = DAY + 3 * HOUR, SHIFT = 2 * HOUR;
/* Habits fade by half over this time, or this many readings if that is longer. */
static const double MEMORY = 14 * DAY, MEMORY_READINGS = 256;
/* On the node's clock: a backlog that has not come back to a unit for so long has no more of it. */
static const double BACKLOG_PAUSE = 2;
/* A longer leap is a clock being set, as from 1970. */
static const double LONGEST_GAP = 3650.0 * DAY;

enum { SET_BACK_READINGS = 8, KNOWN_IDLES = 3, COMPARED_READINGS = 8, COMPARED_PARTS = 16 };
/* A whole fleet may fall silent at once, so each unit asks only a sample of the others. */
enum { PEERS_ASKED = 128 };
#define GAPS SIZE_MAX /* in place of a field's number */

static const struct habit *habit_of(const struct watched *unit, size_t field)
{
    return field == GAPS ? &unit->gaps : &unit->fields[field].habit;
}

static double least_rest(const struct watched *unit, size_t field)
{
    return field == GAPS ? unit->least : greater(unit->least, REPEATED * unit->pace);
}

/* Whether most other units went on as usual, and would not rest for so long themselves. */
static bool peers_go_on(const struct watch *watch, const struct watched *unit, size_t field,
                        double due)
{
    double length = due - habit_of(unit, field)->since;
    size_t witnesses = 0, asked = 0, stride = 1 + (watch->names.count - 1) / PEERS_ASKED;
    for (size_t i = 0; i < watch->names.count; i += stride, asked++) {
        const struct habit *habit = habit_of(watch->units[i], field);
        witnesses += watch->units[i] != unit && habit->rests == HABIT_KNOWN &&
                     !habit_rested(habit, due, length / 2) && habit_limit(habit, 0) <= 2 * length;
    }
    return 2 * witnesses >= asked;
}

/* The end of the weekend in which a time lies, in any time zone, or else the time itself. */
static double after_weekend(double time)
{
    static const double FRIDAY = DAY + 6 * HOUR, LENGTH = 3 * DAY + 12 * HOUR; /* 1970-01-02 */
    double into = fmod(time - FRIDAY, 7 * DAY);
    return into >= 0 && into < LENGTH ? time - into + LENGTH : time;
}

/* The benefit of the doubt, for a unit that has yet to show its nights, weekends or idle spells. */
static double excuse_youth(const struct watch *watch, const struct watched *unit, size_t field,
                           double due)
{
    const struct habit *habit = habit_of(unit, field);
    double age = habit->since - unit->born;
    bool zero = field != GAPS && unit->fields[field].value == 0;
    bool new_to_idling = zero && unit->fields[field].idles < KNOWN_IDLES;
    /* A log may open in the night, and then the first whole night ends half a day later. */
    if (new_to_idling && age < FIRST_DAY)
        return fmax(due, fmax(unit->born + FIRST_DAY, age < SHIFT ? 0 : habit->since + 0.75 * DAY));
    bool may_sleep = field == GAPS || new_to_idling;
    if (age < SHIFT || age > 7 * DAY || peers_go_on(watch, unit, field, due))
        return due;
    if (may_sleep || (!zero && watch->names.count > 1))
        due = fmax(due, unit->born + FIRST_DAY);
    bool leisurely = due - habit->since > 2 * SHIFT;
    return (may_sleep || zero) && leisurely ? after_weekend(due) : due;
}

/* How long the present rest may last. `doubted` says that only youth allows as much. */
static double allowance(const struct watch *watch, const struct watched *unit, size_t field,
                        bool *doubted)
{
    const struct habit *habit = habit_of(unit, field);
    double limit = habit_limit(habit, least_rest(unit, field));
    double due = habit_excuse(habit, habit->since + limit);
    double excused = excuse_youth(watch, unit, field, due);
    *doubted = excused > due;
    return unit->gaps.rests < HABIT_KNOWN ? INFINITY : excused - habit->since;
}

/* Silence. */

static void raise_silent(struct watch *watch, struct watched *unit, double allowed)
{
    work_pause(NULL);
    double since = unit->gaps.since, time = round(since + allowed);
    unit->silent = true;
    unit->doubted = false;
    watch_raise(watch, unit, (struct alert){.kind = ALERT_SILENT, .size = NAN, .raised = time},
                "has sent no usable reading since %s; it used to send one every %s",
                figure_date(since).text, figure_duration(fmax(round(unit->pace), 1)).text);
}

static __attribute__((cold, noinline)) void end_long_gap(struct watch *watch, struct watched *unit,
                                                         double time)
{
    double gap = time - unit->gaps.since, allowed = allowance(watch, unit, GAPS, &unit->doubted);
    if (gap > allowed && !unit->silent)
        raise_silent(watch, unit, allowed);
    habit_end_long(&unit->gaps, time, gap, unit->least, allowed);
    unit->doubted = false;
    for (size_t i = 0; unit->silent && i < watch->field_count; i++)
        habit_skip(&unit->fields[i].habit, gap);
}

static __attribute__((cold, noinline)) void fade(const struct watch *watch, struct watched *unit)
{
    habit_fade(&unit->gaps);
    for (size_t i = 0; i < watch->field_count; i++)
        habit_fade(&unit->fields[i].habit);
}

static __attribute__((cold, noinline)) void end_silence(struct watch *watch, struct watched *unit,
                                                        double time)
{
    unit->silent = false;
    watch_withdraw(watch, unit->name, ALERT_SILENT, time);
}

static inline __attribute__((always_inline)) void end_gap(struct watch *watch, struct watched *unit,
                                                          double time)
{
    double gap = time - unit->gaps.since;
    if (gap > unit->least && unit->gaps.rests)
        end_long_gap(watch, unit, time);
    else
        habit_add(&unit->gaps, gap);
    /* One outage must not pass for a slower pace. */
    if (unit->gaps.rests < HABIT_KNOWN)
        unit->pace += (gap - unit->pace) / (double)(unit->gaps.rests + !unit->gaps.rests);
    else
        unit->pace += (lesser(gap, 1.25 * unit->pace) - unit->pace) * (1.0 / 256);
    double missed = greater(lesser(MISSED * unit->pace, DAY), FEWEST_MISSED * unit->pace);
    unit->least = greater(greater(missed, STALL),
                          lesser(SHORT_REST, SHORT_REST_OF_AGE * (time - unit->born)));
    unit->gaps.since = time;
    if (unit->gaps.total > 2 * MEMORY && unit->gaps.total > 2 * MEMORY_READINGS * unit->pace)
        fade(watch, unit);
}

/* Returns when, on the node's clock, to look at the unit again. */
static double judge_silence(struct watch *watch, struct watched *unit, double now)
{
    if (unit->silent || unit->gaps.rests < HABIT_KNOWN)
        return INFINITY;
    /* The rest has lasted as long as the other units have moved on, and then as real time has. */
    double passed = watch->present - unit->seen;
    double rest = fmax(passed + now - watch->heard, now - unit->heard), allowed = unit->least;
    if (rest >= allowed)
        allowed = allowance(watch, unit, GAPS, &unit->doubted);
    double wait = fmax(allowed - rest, unit->heard + fmax(BACKLOG_PAUSE, 2 * unit->lull) - now);
    if (wait > 0)
        return now + wait;
    raise_silent(watch, unit, allowed);
    return INFINITY;
}

double watch_step(struct watch *watch, double now)
{
    double due = INFINITY;
    for (size_t i = 0; i < watch->names.count && !watch->finished; i++)
        due = fmin(due, judge_silence(watch, watch->units[i], now));
    return due;
}

void watch_finish(struct watch *watch, double time)
{
    for (size_t i = 0; i < watch->names.count && !watch->finished; i++) {
        struct watched *unit = watch->units[i];
        double allowed = allowance(watch, unit, GAPS, &(bool){false});
        if (!unit->silent && time - unit->gaps.since > allowed)
            raise_silent(watch, unit, allowed);
    }
    watch->finished = true;
}

/* Stillness. */

static void raise_stuck(struct watch *watch, struct watched *unit, size_t index, double time)
{
    const struct watched_field *field = &unit->fields[index];
    struct alert alert = {.kind = ALERT_STUCK, .size = field->value, .raised = time};
    alert.parameter = watch->field_count > 1 ? watch->fields[index] : NULL;
    watch_raise(watch, unit, alert, "has had its %s stuck at %.6g since %s", watch->fields[index],
                field->value, figure_date(field->habit.since).text);
}

static __attribute__((cold, noinline)) void
judge_stillness(struct watch *watch, struct watched *unit, size_t index, double time)
{
    struct watched_field *field = &unit->fields[index];
    double allowed = allowance(watch, unit, index, &(bool){false});
    /* Of a field that has hardly ever moved, only its peers can say that it should. */
    bool expected = field->habit.rests == HABIT_KNOWN ||
                    (!watch->steady_fields && field->still > fmin(allowed, DAY) &&
                     watch->names.count > 2 && peers_go_on(watch, unit, index, time));
    field->stuck = expected && field->still > allowed;
    field->judged =
        field->stuck ? INFINITY : lesser(greater(allowed, field->still), DAY + field->still);
    if (!expected || isinf(allowed))
        field->judged = field->still + unit->least;
    if (field->stuck && !watch_stands(watch, unit->name, ALERT_STUCK))
        raise_stuck(watch, unit, index, time);
}

static __attribute__((cold, noinline)) void
end_long_stillness(struct watch *watch, struct watched *unit, size_t index, double time)
{
    struct watched_field *field = &unit->fields[index];
    habit_end_long(&field->habit, time, field->still, least_rest(unit, index),
                   allowance(watch, unit, index, &(bool){false}));
    field->judged = 0;
    if (!field->stuck)
        return;
    field->stuck = false;
    for (size_t i = 0; i < watch->field_count; i++) {
        if (unit->fields[i].stuck) {
            raise_stuck(watch, unit, i, time);
            return;
        }
    }
    watch_withdraw(watch, unit->name, ALERT_STUCK, time);
}

static inline void read_fields(struct watch *watch, struct watched *unit, const double *numbers,
                               double time, double covered)
{
    double least = least_rest(unit, 0), idle = REPEATED * unit->pace;
    bool settled = true;
    for (size_t i = 0; i < watch->field_count; i++) {
        struct watched_field *field = &unit->fields[i];
        double number = numbers[i], value = field->value;
        double unread = field->unread + covered;
        field->unread = isnan(number) ? unread : 0;
        /* While only other fields' lines come, this one is silent and not still. */
        if (!isnan(number) && value < INFINITY)
            field->still += unread > least ? unit->pace : unread;
        double still = field->still;
        if (islessgreater(number, value)) {
            if (still > idle && value == 0)
                field->idles += field->idles < KNOWN_IDLES;
            if (still > least || field->stuck || field->judged > 0)
                end_long_stillness(watch, unit, i, time);
            else if (still > 0)
                habit_add(&field->habit, still);
            field->value = number;
            field->still = 0;
            field->habit.since = time;
            continue;
        }
        if (number == value && still >= least && still > field->judged)
            judge_stillness(watch, unit, i, time);
        settled &= field->habit.since == time;
    }
    unit->settled = settled ? time : NAN;
}

void rests_accept(struct watch *watch, struct watched *unit)
{
    for (struct watched_field *field = unit->fields; field < unit->fields + watch->field_count;
         field++) {
        if (!field->stuck)
            continue;
        /* With no habit to go by, it is not judged again until it has moved. */
        habit_clear(&field->habit);
        field->stuck = false;
        field->judged = INFINITY;
    }
}

void rests_resume(struct watch *watch, struct watched *unit)
{
    if (unit->silent && !watch_stands(watch, unit->name, ALERT_SILENT))
        raise_silent(watch, unit, fmax(watch->latest - unit->gaps.since, 0));
    for (size_t i = 0; i < watch->field_count; i++)
        if (unit->fields[i].stuck && !watch_stands(watch, unit->name, ALERT_STUCK))
            raise_stuck(watch, unit, i, watch->latest);
}

/* The clock. */

static __attribute__((cold)) void shift_unit(const struct watch *watch, struct watched *unit,
                                             double seconds)
{
    unit->born += seconds;
    unit->gaps.since += seconds;
    for (size_t i = 0; i < watch->field_count; i++)
        unit->fields[i].habit.since += seconds;
}

/* Time that no unit could have been heard in is no rest: a clock's step, or the daemon's absence.
 */
static void shift(struct watch *watch, double seconds)
{
    for (size_t i = 0; i < watch->names.count; i++) {
        shift_unit(watch, watch->units[i], seconds);
        watch->units[i]->seen += seconds;
    }
    watch->present += seconds;
    watch->born += seconds;
    watch->compared += seconds;
}

/* Deals with a time that is not where real time would have it. Returns whether to believe it. */
static __attribute__((cold, noinline)) bool follow_leap(struct watch *watch, struct watched *unit,
                                                        double time, bool stamped, double leap,
                                                        double now)
{
    struct watched *leaper = watch->leaper;
    watch->leaper = NULL;
    if (!stamped || (watch->resumed && leap > unit->least)) {
        shift(watch, leap);
    } else if (leap > unit->least && unit->gaps.rests == HABIT_KNOWN) {
        /* One corrupt stamp must not make every unit silent. */
        if (!leaper || time < watch->leap - unit->least) {
            watch->leaper = unit;
            watch->leap = time;
            return false;
        }
        if (leap > LONGEST_GAP)
            shift(watch, watch->leap - watch->present);
        if (watch->leap > leaper->gaps.since)
            end_gap(watch, leaper, watch->leap);
        leaper->seen = watch->leap;
        leaper->heard = now;
        end_silence(watch, leaper, watch->leap);
    }
    return true;
}

static inline bool comparison_due(struct watch *watch, double time)
{
    uint64_t fresh = ++watch->readings - watch->compared_readings;
    if (fresh < COMPARED_READINGS * watch->names.count)
        return false;
    if (fresh * COMPARED_PARTS < watch->readings && fabs(time - watch->compared) < HOUR)
        return false;
    watch->compared = time;
    watch->compared_readings = watch->readings;
    return true;
}

static inline void read_anew(struct watch *watch, struct watched *unit, const double *numbers,
                             double time, bool stamped, double now)
{
    if (!watch->started)
        watch->present = watch->born = watch->compared = time;
    double leap = watch->started ? time - watch->present - (now - watch->heard) : 0;
    if ((stamped ? leap > unit->least || watch->leaper : fabs(leap) > 1) &&
        !follow_leap(watch, unit, time, stamped, leap, now))
        return;
    watch->started = true;
    watch->resumed = false;
    watch->stamped = stamped;
    watch->present = greater(watch->present, time);

    double gap = time - unit->gaps.since, waited = now - unit->heard;
    /* A unit that is behind the others may have a slow clock. But while its readings have come in
     * one rush, as in a backlog that is sorted by unit, it is behind because it has stopped. */
    bool rushed = (unit->seen == unit->gaps.since || !unit->gaps.rests) &&
                  (gap == 0 || (watch->latest == unit->gaps.since && 2 * waited < gap));
    watch->latest = time;
    if (waited > 2 * gap + BACKLOG_PAUSE)
        unit->lull = lesser(waited, 2 * greater(unit->lull, unit->least));
    else if (waited > 0)
        unit->lull = greater(unit->lull - waited / MISSED, 0);
    watch->heard = unit->heard = now;
    unit->seen = rushed ? time : watch->present;
    unit->late = gap < 0 ? unit->late + 1 : 0;
    if (unit->late == SET_BACK_READINGS)
        shift_unit(watch, unit, gap);
    double covered = gap > unit->least ? unit->pace : greater(gap, 0);
    if (gap > 0)
        end_gap(watch, unit, time);
    if (unit->silent)
        end_silence(watch, unit, time);
    read_fields(watch, unit, numbers, unit->gaps.since, covered);
}

static __attribute__((noinline)) bool read_unit(struct watch *watch, struct span unit,
                                                const double *numbers, double time, bool stamped,
                                                double now)
{
    size_t index = !unit.length && watch->names.count == 1 ? 0 : lookup_follow(&watch->names, unit);
    struct watched *found =
        index == LOOKUP_NONE ? watch_admit(watch, unit, time, now) : watch->units[index];
    if (found && time != found->settled)
        read_anew(watch, found, numbers, time, stamped, now);
    return stamped && comparison_due(watch, time);
}

bool watch_read(struct watch *watch, struct span unit, const double *numbers, double time,
                bool stamped, double now)
{
    /* Lines that arrive together, with no time of their own, soon have nothing more to tell. */
    if (!stamped && !unit.length && watch->names.count && time == watch->units[0]->settled)
        return false;
    return read_unit(watch, unit, numbers, time, stamped, now);
}

double watch_latest(const struct watch *watch, bool *stamped)
{
    *stamped = watch->stamped;
    return watch->started ? watch->latest : NAN;
}
