/* When open periods close, and the rows that they then give. */
#include "row/periods_state.h"

#include "base/memory.h"
#include "base/work.h"

#include <math.h>
#include <stdlib.h>

/* Seconds on the node's clock. */
static const double least_sleep = 0.1; /* between two looks at every open period */
static const double longest_hold = 10; /* for which history in hand waits for more of it */

/* Of all units together. A history of fewer than the second is closed in one go. */
enum { PAUSE_PERIODS = 64, SLICE_PERIODS = 2048 };

static void note_loss(struct periods *periods, const struct unit_periods *member,
                      struct refusal refusal)
{
    refusal.field = periods->binding->spec->name;
    ledger_note_partly(&(struct ledger){.tally = periods->tally}, &refusal,
                       span_of(member->entry.name ? member->entry.name : ""));
}

static void remove_cells(struct periods *periods, struct unit_periods *member, size_t from,
                         size_t to)
{
    periods->cells -= to - from;
    member_remove(member, from, to);
}

/* Sets the binding's row, or its refusal. A unit takes from the shared lines only what it never
 * has of its own. */
static bool make_row(struct periods *periods, const struct unit_periods *member,
                     const struct cell *cell)
{
    struct binding *binding = periods->binding;
    const struct recipe *recipe = binding->terms.recipe;
    bool borrows = recipe->fields & ~member->known;
    const struct cell *shared = borrows ? member_cell(periods->shared, cell->index) : NULL;
    for (size_t i = 0; i < periods->terms; i++) {
        bool lent = shared && !(recipe->terms[i].needs & member->known);
        const struct sum *sum = lent ? &shared->sums[i] : &cell->sums[i];
        binding->terms.values[i] = sum->count > 0 ? sum->total / sum->count : NAN;
    }
    double start = cell->index * periods->period;
    binding->row.unit = span_of(member->entry.name);
    binding->row.time = cell->stamped ? start : NAN;
    return binding_conclude(binding, start + cell->utc_offset, cell->unjudged);
}

/* Each line of a model with a misspelt field is accepted, as a part of a row that never comes. */
static void note_diet(struct periods *periods, const struct unit_periods *member)
{
    const struct recipe *recipe = periods->binding->terms.recipe;
    struct diet *diet = &periods->diet;
    uint64_t unknown = recipe->fields & ~(member->known | periods->shared->known);
    if (!unknown)
        diet->taken++;
    else if (intake_refuse(&diet->recent, diet->taken, REJECT_MISSING_FIELD, periods->tally->now))
        diet->refusal =
            (struct refusal){REJECT_MISSING_FIELD, recipe->terms[__builtin_ctzll(unknown)].name,
                             "no line has had this field, so periods give no row"};
}

/* Returns whether it gave a row. The caller removes the cell. */
static bool close_cell(struct periods *periods, struct unit_periods *member,
                       const struct cell *cell)
{
    struct binding *binding = periods->binding;
    runs_add(&member->closed, cell->index);
    periods->given = fmax(periods->given, cell->index);
    if (binding->terms.recipe->fields & ~member->known || periods->sink->close)
        runs_add(&periods->joined, cell->index);
    if (++periods->closed % PAUSE_PERIODS == 0)
        work_pause(NULL);
    bool made = make_row(periods, member, cell);
    note_diet(periods, member);
    if (!made)
        return false;
    const struct refusal *refusal =
        binding->answering
            ? binding_deliver(binding, periods->sink, cell->answered, cell->index * periods->period)
            : periods->sink->take(periods->sink->context, &binding->row);
    if (refusal)
        note_loss(periods, member, *refusal);
    return !refusal || binding_refuse(binding, refusal, binding->spec->by);
}

static void close_cells(struct periods *periods, struct unit_periods *member, size_t from,
                        size_t to)
{
    for (size_t i = from; i < to; i++)
        if (member == periods->shared)
            runs_add(&member->closed, member->cells[i]->index);
        else
            close_cell(periods, member, member->cells[i]);
    remove_cells(periods, member, from, to);
}

/* How far a field has come. Where history has ended, nothing will move past its last period, so
 * that is taken as full if the next value would fall outside it. History that ended with its
 * earliest line, as an export with the newest first does, has passed all that it opened. */
static double series_reach(const struct periods *periods, const struct unit_periods *member,
                           int field)
{
    const struct field_series *series = &member->series[field];
    const struct progress *progress = &series->progress;
    if (!series->stamped)
        return periods->clock->calendar;
    bool ended = periods->clock->now >= progress->heard + PROGRESS_QUIET &&
                 periods_is_history(periods, progress->last);
    if (ended && series->steps && progress->last == series->first && member->count)
        return fmin(member->cells[member->count - 1]->index * periods->period,
                    periods->clock->calendar - periods->period - periods->grace);
    return ended ? series_next(series) : progress->reached;
}

/* The time that these fields of a unit have all reached. *first is when the last of them began. */
static double fields_reach(const struct periods *periods, const struct unit_periods *member,
                           uint64_t fields, double *first)
{
    double reach = INFINITY;
    if (fields & ~(member->known | periods->shared->known))
        return -INFINITY;
    for (; fields; fields &= fields - 1) {
        int i = __builtin_ctzll(fields);
        const struct unit_periods *owner = member->known >> i & 1 ? member : periods->shared;
        const struct field_series *series = &owner->series[i];
        double reached = series_reach(periods, owner, i);
        reach = reached < reach ? reached : reach;
        *first = series->first > *first ? series->first : *first;
    }
    return reach;
}

static double member_reach(const struct periods *periods, const struct unit_periods *member,
                           double *first)
{
    return fields_reach(periods, member, periods->binding->terms.recipe->fields, first);
}

/* Periods from before a field began wait out the grace, since its history may yet come. */
void closing_passed(struct periods *periods, struct unit_periods *member, double horizon)
{
    if (!member->count || horizon / periods->period < member->cells[0]->index + 1)
        return;
    double first = -INFINITY, reach = member_reach(periods, member, &first);
    size_t to = member_seek(member, floor((reach < horizon ? reach : horizon) / periods->period));
    size_t from = to ? member_seek(member, floor(first / periods->period)) : 0;
    if (from < to)
        close_cells(periods, member, from, to);
}

static bool is_overdue(const struct periods *periods, const struct cell *cell,
                       const struct horizon *horizon)
{
    return cell->due <= periods->clock->now &&
           (cell->index + 1) * periods->period <= horizon->backlog;
}

static bool is_open_anywhere(const struct periods *periods, double index)
{
    for (size_t i = 0; periods_member(periods, i); i++)
        if (member_cell(periods_member(periods, i), index))
            return true;
    return false;
}

static void close_overdue(struct periods *periods, struct unit_periods *member,
                          const struct horizon *horizon)
{
    for (size_t from = 0; from < member->count; from++) {
        size_t to = from;
        while (to < member->count && is_overdue(periods, member->cells[to], horizon) &&
               !(member == periods->shared && is_open_anywhere(periods, member->cells[to]->index)))
            to++;
        close_cells(periods, member, from, to);
    }
}

/* All units together, for a sink with `close`. */

/* The earliest open period of all units. */
struct front {
    double index;
    bool overdue;
};

/* This and the next are asked after every batch of lines, which may be one line. So each starts
 * from the unit that last kept the period open, and seldom has to look further. */
static struct front survey(struct periods *periods, const struct horizon *horizon)
{
    struct front front = {INFINITY, true};
    const struct unit_periods *member = periods_member(periods, periods->waiter);
    if (member && member->known && member->count && member->cells[0]->index == periods->earliest &&
        !is_overdue(periods, member->cells[0], horizon))
        return (struct front){periods->earliest, false};
    for (size_t i = 0; (member = periods_member(periods, i)); i++) {
        if (!member->known || !member->count || member->cells[0]->index > front.index)
            continue;
        bool overdue = is_overdue(periods, member->cells[0], horizon);
        front.overdue = (front.overdue || member->cells[0]->index < front.index) && overdue;
        front.index = member->cells[0]->index;
        periods->waiter = overdue ? periods->waiter : i;
    }
    periods->earliest = front.index;
    return front;
}

/* Whether every live unit has come so far. The last in the table are the likeliest not to have. */
static bool all_reach(struct periods *periods, double time)
{
    double first = 0, live_since = periods->clock->now - periods->period - periods->grace;
    size_t count = periods->members.names.count;
    for (size_t i = 0; i < count; i++, periods->laggard++) {
        const struct unit_periods *member =
            periods_member(periods, count - 1 - periods->laggard % count);
        if (member->known && member->entry.heard > live_since &&
            member_reach(periods, member, &first) < time)
            return false;
    }
    periods->laggard = 0;
    return true;
}

/* The time of the field that is furthest ahead, by more than one line's word. */
static double leader(const struct periods *periods)
{
    double time = -INFINITY;
    const struct unit_periods *member;
    for (size_t i = 0; (member = periods_member(periods, i)); i++) {
        if (!member->known)
            continue;
        const struct field_series *series = &member->series[__builtin_ctzll(member->known)];
        if (series->steps && series->progress.reached > time)
            time = series->progress.reached;
    }
    return time;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(struct unit_periods *const *)left)->entry.name,
                  (*(struct unit_periods *const *)right)->entry.name);
}

/* A period that is `wild` gives no rows, since to announce it would make every other line late. */
static void announce(struct periods *periods, double index, bool wild)
{
    static const struct refusal future = {REJECT_BAD_TIME, NULL, "a lone time far in the future"};
    size_t width = periods->binding->columns.count, present = 0, count = 0;
    struct unit_periods *member,
        **members = memory_resize(NULL, periods->members.names.count, sizeof *members);
    for (size_t i = 0; (member = periods_member(periods, i)); i++)
        if (member->count && member->cells[0]->index == index)
            members[present++] = member;
    qsort(members, present, sizeof *members, compare_names);
    struct row *rows = memory_new(present, sizeof *rows);
    double *numbers = memory_new(present * width, sizeof *numbers);
    for (size_t i = 0; i < present; i++) {
        if (wild) {
            note_loss(periods, members[i], future);
        } else if (close_cell(periods, members[i], members[i]->cells[0])) {
            rows[count] = periods->binding->row;
            rows[count].numbers =
                memcpy(numbers + count * width, rows[count].numbers, width * sizeof *numbers);
            count++;
        }
        remove_cells(periods, members[i], 0, 1);
    }
    if (!wild) {
        periods->announced = index;
        periods->sink->flush(periods->sink->context);
        periods->sink->close(periods->sink->onlooker, index * periods->period, rows, count);
        close_cells(periods, periods->shared, 0, member_seek(periods->shared, index + 1));
    }
    free(members);
    free(rows);
    free(numbers);
}

/* History is held while more of it keeps coming, since one unit's may follow another's. */
static bool is_held(const struct periods *periods)
{
    return periods->clock->now <
           fmin(periods->old_heard + PROGRESS_QUIET, periods->old_began + longest_hold);
}

static bool is_passed(struct periods *periods, double start, const struct horizon *horizon)
{
    double end = start + periods->period;
    bool history = periods_is_history(periods, start);
    if (end > horizon->live || (history && is_held(periods)))
        return false;
    /* In history the grace runs on the readings' own clock, as it did when they were live. */
    return all_reach(periods, end) || (history && end + periods->grace <= leader(periods));
}

/* Returns false if it has stopped for work_yields(). Only history does: that is held back anyway,
 * so no query counts on seeing it at once. */
static bool close_together(struct periods *periods, const struct horizon *horizon)
{
    uint64_t before = periods->closed;
    for (struct front front; isfinite((front = survey(periods, horizon)).index);) {
        double start = front.index * periods->period;
        if (!front.overdue && !is_passed(periods, start, horizon))
            break;
        if (periods->closed - before >= SLICE_PERIODS && periods_is_history(periods, start) &&
            work_yields())
            return false;
        double ahead = start > periods->clock->calendar ? leader(periods) : INFINITY;
        announce(periods, front.index, isfinite(ahead) && start > ahead);
    }
    return true;
}

/* The time of the latest value of any of these fields, its own or shared. */
static double last_value(const struct periods *periods, const struct unit_periods *member,
                         uint64_t fields)
{
    double last = -INFINITY;
    for (fields &= member->known | periods->shared->known; fields; fields &= fields - 1) {
        int i = __builtin_ctzll(fields);
        last = fmax(last,
                    (member->known >> i & 1 ? member : periods->shared)->series[i].progress.last);
    }
    return last;
}

void closing_answer(struct periods *periods, struct unit_periods *member, double horizon)
{
    struct binding *binding = periods->binding;
    uint64_t response = binding_response_fields(binding);
    double first = 0, awaited = last_value(periods, member, response) + periods->grace;
    double reach = fmin(
        horizon, fields_reach(periods, member, binding->terms.recipe->fields & ~response, &first));
    for (size_t i = 0, to = member_seek(member, floor(reach / periods->period)); i < to; i++) {
        struct cell *cell = member->cells[i];
        double start = cell->index * periods->period;
        if (cell->answered ||
            (periods_is_history(periods, start) ? is_held(periods) : start <= awaited) ||
            !make_row(periods, member, cell))
            continue;
        cell->answered = true;
        periods->given = fmax(periods->given, cell->index);
        periods->closed++;
        periods->sink->answer(periods->sink->onlooker, &binding->row, start);
    }
}

void closing_early(struct periods *periods, struct unit_periods *member, bool first)
{
    static const struct refusal crowded = {
        REJECT_LATE, NULL, "a period closed before all its fields came, as too many were open"};
    size_t at = first ? 0 : member->count - 1;
    const struct cell *cell = member->cells[at];
    if (member == periods->shared) {
        if (!runs_hold(&periods->joined, cell->index))
            note_loss(periods, member, crowded);
        close_cells(periods, member, at, at + 1);
    } else if (periods->sink->close) {
        for (size_t count = member->count; member->count == count;)
            announce(periods, survey(periods, &(struct horizon){0}).index, false);
    } else {
        if (!close_cell(periods, member, cell) &&
            periods->binding->refusal.kind == REJECT_MISSING_VALUE)
            note_loss(periods, member, crowded);
        remove_cells(periods, member, at, at + 1);
    }
}

/* The timer. */

static double member_wake(const struct periods *periods, const struct unit_periods *member)
{
    double wake = INFINITY, now = periods->clock->now;
    for (size_t i = 0; i < member->count; i++) {
        const struct cell *cell = member->cells[i];
        double end = now + ((cell->index + 1) * periods->period - periods->clock->calendar);
        double next = !cell->stamped && end > now ? fmin(end, cell->due) : cell->due;
        /* One that is overdue waits for others, and is looked at again after as long. */
        wake = fmin(wake, next > now ? next : now + periods->grace);
    }
    return wake;
}

static void set_wake(struct periods *periods)
{
    double now = periods->clock->now, quiet = periods->old_heard + PROGRESS_QUIET;
    double wake = fmin(member_wake(periods, periods->shared), quiet > now ? quiet : INFINITY);
    for (size_t i = 0; periods_member(periods, i); i++)
        wake = fmin(wake, member_wake(periods, periods_member(periods, i)));
    periods->wake = fmax(wake, now + least_sleep);
}

void periods_settle(struct periods *periods, const struct horizon *horizon)
{
    bool woken = periods->clock->now >= periods->wake;
    double place = floor(horizon->live / periods->period);
    if (periods->sink->close && !close_together(periods, horizon)) {
        periods->wake = periods->clock->now;
        return;
    }
    if (!periods->sink->close && (woken || place != periods->settled))
        for (size_t i = 0; periods_member(periods, i); i++) {
            closing_passed(periods, periods_member(periods, i), horizon->live);
            if (woken)
                close_overdue(periods, periods_member(periods, i), horizon);
            if (periods->binding->answering)
                closing_answer(periods, periods_member(periods, i), horizon->live);
        }
    periods->settled = place;
    if (woken) {
        close_overdue(periods, periods->shared, horizon);
        set_wake(periods);
    }
}

void periods_finish(struct periods *periods)
{
    for (struct front front;
         periods->sink->close && isfinite((front = survey(periods, &(struct horizon){0})).index);)
        announce(periods, front.index, false);
    struct unit_periods *member;
    for (size_t i = 0; (member = periods_member(periods, i)); i++)
        close_cells(periods, member, 0, member->count);
    close_cells(periods, periods->shared, 0, periods->shared->count);
    periods->wake = INFINITY;
}
