#include "row/member.h"

#include "base/limits.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* Fewer steps than this say too little of a logger's pace. */
enum { PACE_STEPS = 3 };

size_t member_search(const struct unit_periods *member, double index)
{
    size_t low = 0, high = member->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (member->cells[middle]->index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Moves the cells back to the start of their allocation. */
static void rewind_cells(struct unit_periods *member)
{
    if (!member->passed)
        return;
    member->cells = memmove(member->cells - member->passed, member->cells,
                            member->count * sizeof *member->cells);
    member->capacity += member->passed;
    member->passed = 0;
}

struct cell *member_open(struct unit_periods *member, double index, size_t terms)
{
    size_t at = member_seek(member, index);
    if (member->count == member->capacity) {
        rewind_cells(member);
        member->cells =
            memory_grow(member->cells, member->count, &member->capacity, sizeof *member->cells);
    }
    for (size_t i = member->count++; i > at; i--)
        member->cells[i] = member->cells[i - 1];
    /* calloc() passes by the allocator's cache of small blocks. */
    struct cell *cell = memory_resize(NULL, 1, sizeof *cell + terms * sizeof *cell->sums);
    *cell = (struct cell){.index = index};
    for (size_t i = 0; i < terms; i++)
        cell->sums[i] = (struct sum){0};
    return member->cells[at] = cell;
}

void member_remove(struct unit_periods *member, size_t from, size_t to)
{
    if (from >= to)
        return;
    for (size_t i = from; i < to; i++)
        free(member->cells[i]);
    if (from) {
        memmove(&member->cells[from], &member->cells[to],
                (member->count - to) * sizeof *member->cells);
    } else {
        /* A backlog may close one period at a time, and must not be moved up for each. */
        member->cells += to;
        member->passed += to;
        member->capacity -= to;
    }
    member->count -= to - from;
    /* Otherwise each unit would keep the room of its longest backlog. */
    if (member->passed + member->capacity > 8 * (member->count + 8)) {
        rewind_cells(member);
        member->capacity = 2 * member->count + 1;
        member->cells = memory_resize(member->cells, member->capacity, sizeof *member->cells);
    }
}

void member_clear(struct unit_periods *member)
{
    member_remove(member, 0, member->count);
    rewind_cells(member);
    free(member->cells);
}

void series_note(struct field_series *series, double time, bool stamped, double now, double period)
{
    double step = fabs(time - series->progress.last);
    if (series->progress.started) {
        series->pace = series->steps && series->pace < step ? series->pace : step;
        series->steps += series->steps < PACE_STEPS;
    }
    if (!series->progress.started || time < series->first)
        series->first = time;
    series->stamped = stamped;
    progress_note(&series->progress, time, now, period);
}

double series_next(const struct field_series *series)
{
    return series->progress.last + (series->steps == PACE_STEPS ? series->pace : 0);
}

static void series_archive(struct field_series *series, struct archive *archive)
{
    double *numbers[] = {&series->progress.reached, &series->progress.last, &series->first,
                         &series->pace};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        archive_numbers(archive, numbers[i], 1);
    archive_size(archive, &series->steps, PACE_STEPS);
    archive_flag(archive, &series->stamped);
}

static void cell_archive(struct cell *cell, struct archive *archive, size_t terms)
{
    archive_numbers(archive, &cell->utc_offset, 1);
    archive_flag(archive, &cell->stamped);
    archive_flag(archive, &cell->unjudged);
    archive_flag(archive, &cell->answered);
    for (struct sum *sum = cell->sums; sum < cell->sums + terms; sum++) {
        archive_numbers(archive, &sum->total, 1);
        archive_numbers(archive, &sum->count, 1);
    }
}

void member_archive(struct unit_periods *member, struct archive *archive, size_t terms, double due)
{
    bool loading = archive_loading(archive);
    runs_archive(&member->closed, archive);
    archive_integer(archive, &member->known);
    for (size_t i = 0; i < terms; i++) {
        if (!(member->known >> i & 1))
            continue;
        series_archive(&member->series[i], archive);
        member->series[i].progress.started = true;
        if (loading)
            member->series[i].progress.heard = member->entry.heard;
    }
    size_t count = member->count;
    archive_size(archive, &count, LIMIT_OPEN_PERIODS);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        double index = loading ? 0 : member->cells[i]->index;
        archive_numbers(archive, &index, 1);
        if (loading) {
            archive->failed |= !isfinite(index) || (i && index <= member->cells[i - 1]->index);
            member_open(member, index, terms)->due = due;
        }
        cell_archive(member->cells[i], archive, terms);
    }
}
