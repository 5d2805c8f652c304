#include "row/periods_state.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* What the allocator and the unit's list add to a cell. */
enum { CELL_OVERHEAD = 32 };

static bool takes(const struct model_spec *spec, size_t column, double value)
{
    return !spec->categories.count && binding_allows(spec, column, value);
}

/* An average is no count and no outcome. A count's exposure adds up with it. */
static void choose_summaries(struct periods *periods, const struct model_spec *spec)
{
    for (size_t i = 0; i < model_row_width(spec); i++) {
        uint64_t bit = (uint64_t)1 << spec->recipe->columns[i];
        if (!takes(spec, i, 2))
            periods->latest |= bit;
        else if (!takes(spec, i, 1.5) || spec->exposure)
            periods->added |= bit;
    }
}

static void release_member(void *context, void *record)
{
    struct periods *periods = context;
    struct unit_periods *member = record;
    periods->cells -= member->count;
    member_clear(member);
}

static void start_afresh(struct periods *periods)
{
    periods->shared = memory_new(1, periods->members.record_size);
    periods->joined = (struct runs){0};
    periods->wake = INFINITY;
    periods->earliest = -INFINITY;
    periods->heard = periods->clock->now;
    periods->repeated = periods->announced = periods->old_heard = periods->old_began = -INFINITY;
}

struct periods *periods_new(struct binding *binding, const struct row_sink *sink,
                            struct tally *tally)
{
    const struct model_spec *spec = binding->spec;
    size_t terms = spec->recipe->count;
    struct periods *periods = memory_new(1, sizeof *periods);
    *periods = (struct periods){
        .binding = binding,
        .sink = sink,
        .clock = binding->clock,
        .tally = tally,
        .period = spec->period,
        .grace = spec->grace,
        .terms = terms,
        .members = {sizeof(struct unit_periods) + terms * sizeof(struct field_series),
                    release_member, periods},
        .most_cells = LIMIT_PERIOD_BYTES /
                      (CELL_OVERHEAD + sizeof(struct cell) + terms * sizeof(struct sum))};
    choose_summaries(periods, spec);
    start_afresh(periods);
    return periods;
}

void periods_forget(struct periods *periods, const char *unit)
{
    roster_forget(&periods->members, unit);
    if (unit)
        return;
    periods->given_before = fmax(periods->given, periods->announced);
    release_member(periods, periods->shared);
    free(periods->shared);
    start_afresh(periods);
}

void periods_free(struct periods *periods)
{
    if (!periods)
        return;
    periods_forget(periods, NULL);
    free(periods->shared);
    free(periods);
}

/* Lines. */

/* A line with no time of its own is never late, though the calendar may be set back. */
static double arrival_index(struct periods *periods, double index)
{
    if (index < periods->announced)
        periods->announced = -INFINITY;
    return index == periods->announced ? index + 1 : index;
}

/* The readings' clock was set back if nothing but late lines have come for long, or if it has
 * returned to the calendar from the future. */
static bool was_set_back(const struct periods *periods, double index)
{
    double span = periods->period + periods->grace, calendar = periods->clock->calendar;
    return periods->clock->now - periods->heard > 2 * span ||
           (periods->announced * periods->period > calendar + 2 * span &&
            fabs(index * periods->period - calendar) <= span);
}

static bool is_late(struct periods *periods, const struct unit_periods *member, double index)
{
    if (periods->sink->close) {
        if (was_set_back(periods, index) && !runs_hold(&periods->joined, index))
            periods->announced = -INFINITY;
        return index <= periods->announced;
    }
    const struct unit_periods *shared = periods->shared;
    if (member == shared && runs_hold(&periods->joined, index))
        return true;
    if (member_cell(member, index))
        return false;
    bool borrows = shared->known & ~(member->known | periods->binding->terms.given);
    return runs_hold(&member->closed, index) ||
           (borrows && runs_hold(&shared->closed, index) && !member_cell(shared, index));
}

static void add_values(struct periods *periods, struct unit_periods *member, struct cell *cell,
                       double time, bool stamped)
{
    const struct terms *terms = &periods->binding->terms;
    for (size_t i = 0; i < periods->terms; i++) {
        const struct term *term = &terms->recipe->terms[i];
        if (terms->refusals[i] || !term->needs || term->kind == TERM_WHEN)
            continue;
        struct sum *sum = &cell->sums[i];
        sum->total = terms->values[i] + (periods->latest >> i & 1 ? 0 : sum->total);
        sum->count = (periods->latest | periods->added) >> i & 1 ? 1 : sum->count + 1;
        if (term->kind == TERM_FIELD)
            series_note(&member->series[i], time, stamped, periods->clock->now, periods->period);
    }
    member->known |= terms->given;
}

static void note_time(struct periods *periods, struct cell *cell, double time, bool stamped)
{
    double now = periods->heard = periods->clock->now;
    double end = now + ((cell->index + 1) * periods->period - time), wake = end;
    cell->due = end + periods->grace;
    cell->stamped |= stamped;
    if (stamped && periods_is_history(periods, time)) {
        if (now - periods->old_heard >= PROGRESS_QUIET)
            periods->old_began = now;
        periods->old_heard = now;
        wake = now + PROGRESS_QUIET;
    } else if (stamped) {
        wake = cell->due;
    }
    if (wake < periods->wake)
        periods->wake = wake;
}

/* A number that changes when a shared field reaches another period. */
static double shared_place(const struct periods *periods)
{
    double place = 0;
    for (uint64_t rest = periods->shared->known; rest; rest &= rest - 1)
        place += floor(periods->shared->series[__builtin_ctzll(rest)].progress.reached /
                       periods->period);
    return place;
}

static void keep_within_limits(struct periods *periods, struct unit_periods *member, double index)
{
    if (member->count <= LIMIT_OPEN_PERIODS && periods->cells <= periods->most_cells)
        return;
    struct unit_periods *fullest = periods->shared;
    for (size_t i = 0; (member = periods_member(periods, i)); i++)
        if (member->count > fullest->count)
            fullest = member;
    closing_early(periods, fullest, fullest->cells[0]->index != index);
}

const struct refusal *periods_add(struct periods *periods, const struct observation *observation,
                                  const struct horizon *horizon)
{
    static const struct refusal late = {
        REJECT_LATE, NULL, "its period has closed; sort the lines by time, or raise `grace`"};
    const struct binding *binding = periods->binding;
    const struct refusal *refusal = NULL;
    bool stamped = !isnan(observation->time);
    double time = row_clock_time(periods->clock, observation->time);
    double index = floor(time / periods->period);
    struct unit_periods *member =
        binding->shared
            ? periods->shared
            : roster_visit(&periods->members, binding->row.unit, periods->clock->now, &refusal);
    if (!member || (stamped && is_late(periods, member, index)))
        return member ? &late : refusal;
    index = stamped ? index : arrival_index(periods, index);

    struct cell *cell = member_cell(member, index);
    bool opening = !cell;
    if (opening) {
        cell = member_open(member, index, periods->terms);
        periods->cells++;
    }
    double place = binding->shared ? shared_place(periods) : 0;
    add_values(periods, member, cell, time, stamped);
    note_time(periods, cell, time, stamped);
    if (!binding->shared && member->cells[0]->index < periods->earliest)
        periods->earliest = member->cells[0]->index;
    cell->utc_offset = observation->utc_offset;
    if (binding->origin == LINES_REPEATED && stamped)
        periods->repeated = fmax(periods->repeated, time);
    cell->unjudged |= !binding->judged;

    /* At once, so that what is late does not depend on how the lines were cut into batches. */
    double until = time < horizon->live ? time : horizon->live;
    if (!periods->sink->close && !binding->shared && member->count > 1)
        closing_passed(periods, member, until);
    if (!periods->sink->close && binding->shared && shared_place(periods) != place)
        for (size_t i = 0; periods_member(periods, i); i++)
            closing_passed(periods, periods_member(periods, i), until);
    if (opening && binding->answering && !binding->shared && !periods_is_history(periods, time))
        closing_answer(periods, member, until);
    keep_within_limits(periods, member, index);
    return NULL;
}

/* Questions. */

double periods_deadline(const struct periods *periods)
{
    return periods->wake;
}

uint64_t periods_closed(const struct periods *periods)
{
    return periods->closed;
}

const struct diet *periods_diet(const struct periods *periods)
{
    return &periods->diet;
}

bool periods_repeats(const struct periods *periods, double start)
{
    /* The period in which they ended may have been open. */
    return start + periods->period <= periods->repeated ||
           (start <= periods->repeated && start <= periods->given_before * periods->period);
}

bool periods_empty(const struct periods *periods)
{
    return !periods->members.names.count && !periods->shared->known;
}

bool periods_crowded(const struct periods *periods)
{
    /* Shared periods that have been used stay only in case, and give way without loss. */
    const struct runs *joined = &periods->joined;
    size_t used =
        joined->count ? member_seek(periods->shared, joined->items[joined->count - 1].last) : 0;
    size_t most = periods->shared->count - used;
    for (size_t i = 0; periods_member(periods, i); i++)
        if (periods_member(periods, i)->count > most)
            most = periods_member(periods, i)->count;
    return most > LIMIT_OPEN_PERIODS / 2 || periods->cells - used > periods->most_cells / 2;
}

bool periods_await(const struct periods *periods, const struct progress *progress)
{
    double patience = periods_is_history(periods, progress->last) ? PROGRESS_QUIET : periods->grace;
    return periods->clock->now < progress->heard + patience;
}

/* Saved state. */

static void archive_member(void *context, void *record, struct archive *archive)
{
    struct periods *periods = context;
    struct unit_periods *member = record;
    member_archive(member, archive, periods->terms,
                   periods->clock->now + periods->period + periods->grace);
    if (archive_loading(archive)) {
        archive->failed |= (member->known & ~periods->binding->spec->recipe->fields) != 0;
        member->known &= periods->binding->spec->recipe->fields;
        periods->cells += member->count;
    }
}

void periods_archive(struct periods *periods, struct archive *archive)
{
    if (archive_loading(archive)) {
        periods->shared->entry.heard = periods->old_began = periods->old_heard = periods->heard;
        periods->wake = periods->heard + PROGRESS_QUIET;
        periods->earliest = -INFINITY;
    }
    archive_numbers(archive, &periods->announced, 1);
    archive_numbers(archive, &periods->given, 1);
    archive_numbers(archive, &periods->given_before, 1);
    runs_archive(&periods->joined, archive);
    archive_member(periods, periods->shared, archive);
    roster_archive(&periods->members, archive, periods->clock->now, archive_member);
}
