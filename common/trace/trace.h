/* The past of one field of one unit, for plots, in a fixed number of cells. A cell holds the means
 * over its span of time. When the cells run out they are merged in pairs, until they are as wide as
 * is wanted; after that the oldest go. Times are Unix seconds. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "base/archive.h"

enum trace_series { TRACE_VALUE, TRACE_EXPECTED, TRACE_LOW, TRACE_HIGH, TRACE_SERIES };

struct trace_shape {
    size_t cells;
    double widest; /* seconds; only readings too rare to share a cell get wider ones */
};

struct trace_cell {
    float means[TRACE_SERIES];
    uint16_t readings, expectations;
};

struct trace {
    struct trace_shape shape;
    double width;                 /* seconds: an hour, doubled or halved some times */
    int64_t oldest, newest;       /* cells, numbered from 1970; empty if `newest` is the less */
    int64_t unsaved;              /* the first cell that changed since the last save */
    double last_time, last_value; /* of the newest reading, or NAN */
    unsigned leaps;               /* readings in a row that lay far in the future */
    /* The cells are in two rings, since most traces never have an expectation. */
    struct trace_expected {
        float means[TRACE_SERIES - TRACE_EXPECTED];
        uint16_t count;
    } * expected;                                               /* NULL until the first */
    struct __attribute__((packed, aligned(2))) trace_readings { /* a quarter would be padding */
        float mean;
        uint16_t count;
    } readings[];
};

/* Its cells start as wide as fits in `period` seconds, or at about one. */
struct trace *trace_new(struct trace_shape shape, double period);
/* Takes NULL. */
void trace_free(struct trace *trace);
/* `calendar` is the present, by which a wrong time is told from a long silence. */
void trace_read(struct trace *trace, double time, double value, double calendar);
void trace_expect(struct trace *trace, double time, double expected, double low, double high);
/* The mean over the cells that start from `from` and before `to`; NAN if they hold none. */
double trace_mean(const struct trace *trace, enum trace_series series, double from, double to);
/* What is usual for a fleet at each time: its median is expected, and the band is two robust
 * standard deviations. NULL for fewer than three traces. The caller frees it. */
struct trace *trace_typical(const struct trace *const *traces, size_t count);

bool trace_is_unsaved(const struct trace *trace);
/* Saves the cells that changed, or with `whole` all; or lays such a save over the trace. */
void trace_archive(struct trace *trace, struct archive *archive, bool whole);

#endif
