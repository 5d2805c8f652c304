/* A reading as one model takes it, and where such rows go. */
#ifndef ROW_ROW_H
#define ROW_ROW_H

#include "input/tally.h"
#include "model/spec.h"

struct row {
    struct span unit;      /* the value of `by`, which names the instance; empty without one */
    double time;           /* Unix time, or NAN if the reading has none of its own */
    const double *numbers; /* model_row_width() of them */
};

struct row_sink {
    const struct model_spec *spec;
    /* The row lasts only for the call. Returns NULL, or else why its unit can have no rows. */
    const struct refusal *(*take)(void *context, const struct row *row);
    /* No more rows come for now, so those that it holds back are due. */
    void (*flush)(void *context);
    void *context;
};

#endif
