#include "model/serial/series.h"

#include "base/memory.h"
#include "math/vector.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS, WEIGHT, SUMS };

static double *batch_at(const struct series *series, size_t batch)
{
    return series->batches + batch * (series->width + SUMS);
}

void series_init(struct series *series, size_t width)
{
    *series = (struct series){.width = width, .length = 1};
    series->batches = memory_new(SERIES_BATCHES * (width + SUMS), sizeof(double));
}

void series_free(struct series *series)
{
    free(series->batches);
}

void series_copy(struct series *to, const struct series *from)
{
    to->count = from->count;
    to->length = from->length;
    vector_copy(to->ends, from->ends, from->count);
    vector_copy(to->batches, from->batches, from->count * (from->width + SUMS));
}

static void make_room(struct series *series)
{
    size_t size = series->width + SUMS;
    /* Under a half-life the oldest batch ceases to matter, and the length settles. */
    if (batch_at(series, 0)[WEIGHT] < batch_at(series, 0)[ROWS] / 16) {
        vector_add(batch_at(series, 1), batch_at(series, 0), 1, size);
        batch_at(series, 1)[ROWS] = 2 * series->length;
        memmove(batch_at(series, 0), batch_at(series, 1), --series->count * size * sizeof(double));
        memmove(series->ends, series->ends + 1, series->count * sizeof(double));
        return;
    }
    series->count /= 2;
    series->length *= 2;
    for (size_t i = 0; i < series->count; i++) {
        vector_add(batch_at(series, 2 * i + 1), batch_at(series, 2 * i), 1, size);
        vector_copy(batch_at(series, i), batch_at(series, 2 * i + 1), size);
        series->ends[i] = series->ends[2 * i + 1];
    }
}

double *series_extend(struct series *series, size_t *rows, size_t most)
{
    /* Many rows at the start go straight to the length that doubling would reach. */
    while (!series->count && (double)*rows > SERIES_BATCHES * series->length)
        series->length *= 2;
    /* A batch's rows must weigh about the same, so a long silence ends it. */
    const double *last = series->count ? batch_at(series, series->count - 1) : NULL;
    if (!last || last[ROWS] >= series->length || last[WEIGHT] < last[ROWS] / 4) {
        if (series->count == SERIES_BATCHES)
            make_room(series);
        series->ends[series->count] = 0;
        vector_clear(batch_at(series, series->count++), series->width + SUMS);
    }
    double *batch = batch_at(series, series->count - 1);
    *rows = *rows < most ? *rows : most;
    if ((double)*rows > series->length - batch[ROWS])
        *rows = (size_t)(series->length - batch[ROWS]);
    batch[ROWS] += (double)*rows;
    batch[WEIGHT] += (double)*rows;
    series->unstamped += (double)*rows;
    return batch + SUMS;
}

void series_stamp(struct series *series, double first, double last)
{
    double later = 0, pace = (last - first) / fmax(series->unstamped - 1, 1);
    for (size_t i = series->count; i-- > 0 && later < series->unstamped;) {
        series->ends[i] = isnan(pace) ? 0 : last - pace * later;
        later += batch_at(series, i)[ROWS];
    }
    series->unstamped = 0;
}

void series_fade(struct series *series, double factor)
{
    for (size_t i = 0; i < series->count; i++) {
        double *batch = batch_at(series, i);
        if (batch[WEIGHT] * factor > 1e-100)
            vector_scale(batch + WEIGHT, factor, series->width + 1);
    }
}

static double full_gain(const struct series *series)
{
    double weight = 0, square = 0;
    for (size_t i = 0; i < series->count; i++) {
        weight += series_weight(series, i);
        square += series_square(series, i);
    }
    return square > 0 ? weight / square : 1;
}

double series_gain(const struct series *series)
{
    return fmin(full_gain(series), 2);
}

double series_freshness(const struct series *series)
{
    return fmin(2 / full_gain(series), 1);
}

void series_archive(struct series *series, struct archive *archive)
{
    archive_size(archive, &series->count, SERIES_BATCHES);
    archive_numbers(archive, &series->length, 1);
    /* Unless they fade, all batches but the last are full, which need not be said of each. */
    size_t full = 0;
    while (archive->out && full < series->count && batch_at(series, full)[ROWS] == series->length &&
           batch_at(series, full)[WEIGHT] == series->length)
        full++;
    if (archive_since(archive, 2))
        archive_size(archive, &full, series->count);
    for (size_t i = 0; i < series->count; i++) {
        double *batch = batch_at(series, i);
        if (i < full)
            batch[ROWS] = batch[WEIGHT] = series->length;
        else
            archive_numbers(archive, batch, SUMS);
        archive_numbers(archive, batch + SUMS, series->width);
    }
    if (archive_since(archive, 2))
        archive_numbers(archive, series->ends, series->count);
    bool whole = series->length >= 1 && series->length == floor(series->length);
    for (size_t i = 0; i < series->count; i++)
        whole &= batch_at(series, i)[ROWS] >= 1 &&
                 batch_at(series, i)[ROWS] == floor(batch_at(series, i)[ROWS]);
    archive->failed |= !whole;
}
