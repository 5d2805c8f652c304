#include "trace/trace.h"

#include "base/calendar.h"
#include "base/memory.h"
#include "base/work.h"
#include "math/special.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DAY = 86400, MAJORITY = 3, AGREEING_LEAPS = 3 };
static const double NARROWEST = 3600.0 / 4096, LAST_TIME = 1e12;
static const double SD_PER_DEVIATION = 1.4826; /* of a normal, per median absolute deviation */

static void empty(struct trace *trace)
{
    memset(trace->readings, 0, trace->shape.cells * sizeof *trace->readings);
    free(trace->expected);
    trace->expected = NULL;
    trace->oldest = trace->unsaved = 0;
    trace->newest = -1;
}

struct trace *trace_new(struct trace_shape shape, double period)
{
    struct trace *trace = memory_new(1, sizeof *trace + shape.cells * sizeof *trace->readings);
    *trace = (struct trace){shape, NARROWEST, .newest = -1, .last_time = NAN, .last_value = NAN};
    while (2 * trace->width <= period)
        trace->width *= 2;
    return trace;
}

void trace_free(struct trace *trace)
{
    if (trace)
        free(trace->expected);
    free(trace);
}

static size_t place(const struct trace *trace, int64_t number)
{
    return (size_t)(number % (int64_t)trace->shape.cells);
}

static struct trace_cell cell_at(const struct trace *trace, int64_t number)
{
    size_t at = place(trace, number);
    struct trace_cell cell = {{trace->readings[at].mean}, .readings = trace->readings[at].count};
    if (trace->expected) {
        memcpy(cell.means + TRACE_EXPECTED, trace->expected[at].means,
               sizeof trace->expected->means);
        cell.expectations = trace->expected[at].count;
    }
    return cell;
}

static void set_cell(struct trace *trace, int64_t number, struct trace_cell cell)
{
    size_t at = place(trace, number);
    trace->readings[at] = (struct trace_readings){cell.means[TRACE_VALUE], cell.readings};
    if (cell.expectations && !trace->expected)
        trace->expected = memory_new(trace->shape.cells, sizeof *trace->expected);
    if (trace->expected) {
        memcpy(trace->expected[at].means, cell.means + TRACE_EXPECTED,
               sizeof trace->expected->means);
        trace->expected[at].count = cell.expectations;
    }
}

static unsigned weight(const struct trace_cell *cell, enum trace_series series)
{
    return series == TRACE_VALUE ? cell->readings : cell->expectations;
}

static uint16_t saturated(unsigned count)
{
    return count < UINT16_MAX ? (uint16_t)count : UINT16_MAX;
}

static void merge(struct trace *trace, int64_t number, const struct trace_cell *more)
{
    struct trace_cell cell = cell_at(trace, number);
    for (enum trace_series i = 0; i < TRACE_SERIES; i++)
        if (weight(more, i))
            cell.means[i] += (more->means[i] - cell.means[i]) *
                             ((float)weight(more, i) / (float)(weight(&cell, i) + weight(more, i)));
    cell.readings = saturated(cell.readings + more->readings);
    cell.expectations = saturated(cell.expectations + more->expectations);
    set_cell(trace, number, cell);
}

static void widen(struct trace *trace)
{
    struct trace_cell *old = memory_resize(NULL, trace->shape.cells, sizeof *old);
    int64_t oldest = trace->oldest, newest = trace->newest;
    for (int64_t i = oldest; i <= newest; i++)
        old[i - oldest] = cell_at(trace, i);
    empty(trace);
    for (int64_t i = oldest; i <= newest; i++)
        merge(trace, i / 2, &old[i - oldest]);
    free(old);
    trace->oldest = oldest / 2;
    trace->newest = newest / 2;
    trace->width *= 2;
}

/* Whether it has several readings, and none in neighbouring cells. */
static bool is_sparse(const struct trace *trace)
{
    size_t filled = 0;
    for (int64_t i = trace->oldest; i <= trace->newest; i++) {
        if (!trace->readings[place(trace, i)].count)
            continue;
        if (i < trace->newest && trace->readings[place(trace, i + 1)].count)
            return false;
        filled++;
    }
    return filled >= MAJORITY;
}

static bool fits(const struct trace *trace, int64_t number)
{
    int64_t cells = (int64_t)trace->shape.cells;
    return number - trace->oldest < cells && trace->newest - number < cells;
}

/* Moves the ring on to hold the cell. Returns false if that is too old. */
static bool reach(struct trace *trace, int64_t number)
{
    int64_t cells = (int64_t)trace->shape.cells;
    if (trace->newest < trace->oldest || number - trace->newest >= cells) {
        empty(trace);
        trace->oldest = trace->newest = number;
    }
    if (trace->newest - number >= cells)
        return false;
    while (trace->newest < number)
        set_cell(trace, ++trace->newest, (struct trace_cell){0});
    if (!fits(trace, number) || number < trace->oldest)
        trace->oldest = number < trace->oldest ? number : number - cells + 1;
    trace->unsaved = number < trace->unsaved ? number : trace->unsaved;
    return true;
}

static void add(struct trace *trace, double time, const struct trace_cell *more)
{
    while (trace->oldest <= trace->newest && !fits(trace, (int64_t)(time / trace->width)) &&
           (trace->width < trace->shape.widest || is_sparse(trace)))
        widen(trace);
    int64_t number = (int64_t)(time / trace->width);
    if (reach(trace, number))
        merge(trace, number, more);
}

/* Its difference from another such must fit a float. */
static bool is_plottable(double value)
{
    return fabs(value) < FLT_MAX / 2;
}

/* Neither one corrupt stamp, nor last year's log, nor a clock that is not set erases a trace. */
static bool believe(struct trace *trace, double time, double calendar)
{
    double span = (double)trace->shape.cells * fmax(trace->width, trace->shape.widest);
    bool leaps = time > trace->last_time + span && time > calendar + DAY;
    trace->leaps = leaps ? trace->leaps + 1 : 0;
    if (!(time < trace->last_time - span))
        return !leaps || trace->leaps >= AGREEING_LEAPS;
    if (!calendar_is_set(calendar) || trace->last_time <= calendar + DAY)
        return false;
    empty(trace);
    trace->last_time = NAN;
    return true;
}

static __attribute__((noinline)) void read_anew(struct trace *trace, double time, double value,
                                                double calendar)
{
    if (!(time >= 0 && time < LAST_TIME) || !believe(trace, time, calendar))
        return;
    add(trace, time, &(struct trace_cell){.means = {(float)value}, .readings = 1});
    if (!(time < trace->last_time)) {
        trace->last_time = time;
        trace->last_value = value;
    }
}

void trace_read(struct trace *trace, double time, double value, double calendar)
{
    if (!is_plottable(value))
        return;
    /* Nearly every reading of a flood falls in the same cell as the one before. */
    double start = (double)trace->newest * trace->width;
    if (!(start <= trace->last_time && trace->last_time <= time && time < start + trace->width) ||
        !trace_is_unsaved(trace) || trace->leaps) {
        read_anew(trace, time, value, calendar);
        return;
    }
    struct trace_readings *cell = &trace->readings[place(trace, trace->newest)];
    cell->count = saturated(cell->count + 1U);
    cell->mean += ((float)value - cell->mean) * (1 / (float)cell->count);
    trace->last_time = time;
    trace->last_value = value;
}

void trace_expect(struct trace *trace, double time, double expected, double low, double high)
{
    /* What is expected of a unit that has long been silent must not push its readings out. */
    double span = (double)trace->shape.cells * fmax(trace->width, trace->shape.widest);
    if (is_plottable(expected) && is_plottable(low) && is_plottable(high) && time >= 0 &&
        time < LAST_TIME && !(fabs(time - trace->last_time) > span / 2))
        add(trace, time,
            &(struct trace_cell){{0, (float)expected, (float)low, (float)high}, .expectations = 1});
}

double trace_mean(const struct trace *trace, enum trace_series series, double from, double to)
{
    double sum = 0, total = 0;
    for (int64_t i = (int64_t)fmax(ceil(from / trace->width), (double)trace->oldest);
         i <= trace->newest && (double)i * trace->width < to; i++) {
        struct trace_cell cell = cell_at(trace, i);
        sum += (double)weight(&cell, series) * cell.means[series];
        total += weight(&cell, series);
    }
    return total > 0 ? sum / total : NAN;
}

/* The mean time from one cell with readings to the next. */
static double pace(const struct trace *trace)
{
    double filled = 0;
    for (int64_t i = trace->oldest; i <= trace->newest; i++)
        filled += trace->readings[place(trace, i)].count > 0;
    return trace->width * (double)(trace->newest - trace->oldest + 1) / fmax(filled, 1);
}

struct trace *trace_typical(const struct trace *const *traces, size_t count)
{
    if (count < MAJORITY)
        return NULL;
    double *values = memory_new(count, sizeof *values), first = INFINITY, last = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = pace(traces[i]);
        if (traces[i]->oldest <= traces[i]->newest)
            first = fmin(first, (double)traces[i]->oldest * traces[i]->width);
        last = fmax(last, traces[i]->last_time);
    }
    /* Units report at different moments, so a cell is as wide as their usual wait. */
    struct trace *typical = trace_new(traces[0]->shape, special_median(values, count));
    double cells = (double)typical->shape.cells;
    while (typical->width < typical->shape.widest && last - first >= (cells - 1) * typical->width)
        typical->width *= 2;
    double width = typical->width;
    for (size_t back = typical->shape.cells; back-- > 0;) {
        double time = (floor(last / width) - (double)back) * width;
        size_t known = 0;
        work_pause(NULL);
        for (size_t i = 0; i < count; i++) {
            double own = traces[i]->width;
            values[known] =
                trace_mean(traces[i], TRACE_VALUE, floor(time / own) * own, time + width);
            known += !isnan(values[known]);
        }
        if (known < MAJORITY)
            continue;
        double median = special_median(values, known);
        for (size_t i = 0; i < known; i++)
            values[i] = fabs(values[i] - median);
        double margin = 2 * SD_PER_DEVIATION * special_median(values, known);
        trace_expect(typical, time, median, median - margin, median + margin);
    }
    free(values);
    return typical;
}

bool trace_is_unsaved(const struct trace *trace)
{
    return trace->unsaved <= trace->newest;
}

void trace_archive(struct trace *trace, struct archive *archive, bool whole)
{
    whole |= trace->unsaved <= trace->oldest;
    int64_t changed = trace_is_unsaved(trace) ? trace->unsaved : trace->newest + 1;
    uint64_t first = (uint64_t)(whole ? trace->oldest : changed);
    size_t count = (size_t)(trace->newest + 1 - (int64_t)first);
    double width = trace->width;
    archive_flag(archive, &whole);
    archive_numbers(archive, &width, 1);
    archive_integer(archive, &first);
    archive_size(archive, &count, trace->shape.cells);
    archive_bytes(archive, &trace->last_time, sizeof trace->last_time);
    archive_bytes(archive, &trace->last_value, sizeof trace->last_value);
    archive->failed |= !(width >= NARROWEST && (double)first * width < LAST_TIME) ||
                       !(whole || width == trace->width);
    if (archive->failed)
        return;
    if (archive_loading(archive) && whole)
        empty(trace);
    trace->width = width;
    for (size_t i = 0; i < count; i++) {
        int64_t number = (int64_t)(first + i);
        bool held = reach(trace, number);
        struct trace_cell cell = cell_at(trace, number);
        archive_bytes(archive, &cell, sizeof cell);
        if (held)
            set_cell(trace, number, cell);
    }
    trace->unsaved = INT64_MAX;
}
