/* A stream in constant memory: sums over a few dozen consecutive batches, whose
 * length doubles whenever they run out. */
#ifndef MODEL_SERIAL_SERIES_H
#define MODEL_SERIAL_SERIES_H

#include "base/archive.h"

enum { SERIES_BATCHES = 48 };

struct series {
    size_t width; /* sums per batch */
    size_t count; /* batches begun */
    double length;
    double *batches;             /* each: its rows, their total weight, the sums */
    double ends[SERIES_BATCHES]; /* the Unix time of each one's last row; 0 if unknown */
    double unstamped;            /* rows since series_stamp() */
};

void series_init(struct series *series, size_t width);
void series_free(struct series *series);
void series_copy(struct series *to, const struct series *from);

/* Counts at most `most` of `*rows` more rows into the newest batch, sets `*rows` to how many, and
 * returns the sums for the caller to add them to. */
double *series_extend(struct series *series, size_t *rows, size_t most);
/* Spreads the rows added since the last call evenly between these times. */
void series_stamp(struct series *series, double first, double last);
void series_fade(struct series *series, double factor);
void series_archive(struct series *series, struct archive *archive);

static inline double series_weight(const struct series *series, size_t batch)
{
    return series->batches[batch * (series->width + 2) + 1];
}

/* The sum of the batch's squared weights: the variance of its sum of unit noise. */
static inline double series_square(const struct series *series, size_t batch)
{
    double weight = series_weight(series, batch);
    return weight * weight / series->batches[batch * (series->width + 2)];
}

static inline double *series_sums(const struct series *series, size_t batch)
{
    return series->batches + batch * (series->width + 2) + 2;
}

/* Faded rows are worth more than their weights add up to, by this factor: 1 with no fading and 2 in
 * a steady stream. It stops there, so that evidence still fades when the stream does. */
double series_gain(const struct series *series);
/* What is left of the rows' worth once fading has gone beyond that: 1 while the stream flows. */
double series_freshness(const struct series *series);

#endif
