/* A reading as one model takes it, and where such rows go. */
#ifndef ROW_ROW_H
#define ROW_ROW_H

#include "input/tally.h"
#include "model/spec.h"

#include <math.h>

struct row {
    struct span unit; /* the values of `by`, joined by "/"; empty without one */
    double time;      /* Unix time, of a period its start; NAN if the reading has none of its own */
    const double *numbers; /* model_row_width() of them */
};

/* Whether text may name a unit, and the refusal if not. */
bool row_unit_fits(struct span unit);
extern const struct refusal row_unit_unfit;

/* When the lines in hand arrived. */
struct row_clock {
    double now;      /* on the node's clock */
    double calendar; /* Unix time, which may step */
};

/* A reading's time is its own, or else its arrival. */
static inline double row_clock_time(const struct row_clock *clock, double own)
{
    return isnan(own) ? clock->calendar : own;
}

/* Where the lines in hand come from. */
enum line_origin {
    LINES_LIVE,
    LINES_FILED,    /* a followed file, which is read again from the last save after a crash */
    LINES_REPEATED, /* the node has had them before */
};

struct row_sink {
    const struct model_spec *spec;
    /* The row lasts only for the call. Returns NULL, or else why its unit can have no rows. */
    const struct refusal *(*take)(void *context, const struct row *row);
    /* No more rows come for now, so those that it holds back are due. */
    void (*flush)(void *context);
    void *context;
    /* NULL, or told of each of the model's periods once, when it has closed for all units: its
     * start, and the rows that `take` has just taken, by name, which may be none. Periods that had
     * no line are left out. They come in order of time, unless the readings' clock has been set
     * back. */
    void (*close)(void *onlooker, double start, const struct row *rows, size_t count);
    /* NULL, or shown each usable reading as it comes, before any period averages it. A number that
     * it lacks is NAN. It may call `flush`. */
    void (*glimpse)(void *onlooker, const struct row *row);
    void *onlooker;
    /* NULL, or given once each row that has its regressors, before `take` is. Its response may be
     * NAN, and `take` then does not get it. `time` is the row's, but is set for any period. Returns
     * as `take` does, and may call `flush`. */
    const struct refusal *(*answer)(void *onlooker, const struct row *row, double time);
    /* NULL, or told of the unit of a line that may never give a row, for want of a response. */
    void (*meet)(void *context, struct span unit);
};

#endif
