/* The time for which an instance lay in saved state.
 *
 * A machine with no battery may learn the date only after readings have come. The downtime must
 * then age what was saved, and not those readings. So the saved bytes and the rows since are kept
 * for a while, and the instance is made again from them. All zeros keeps nothing. */
#ifndef UNITS_DOWNTIME_H
#define UNITS_DOWNTIME_H

#include "combine/estimator.h"

struct downtime {
    struct buffer saved, rows;
    uint64_t format;
    double seconds; /* as far as is known */
    double aged;    /* seconds by which the instance has aged besides */
};

/* Loads the instance, and keeps its bytes. */
void downtime_load(struct downtime *downtime, struct instance *instance, struct archive *archive);
void downtime_free(struct downtime *downtime);
/* Notes rows that the instance takes. With more than `room` bytes noted, it keeps nothing more. */
void downtime_note(struct downtime *downtime, const double *rows, size_t count, size_t width,
                   double late, size_t room);
/* Gives a new instance the old one's life again, with the downtime as it now stands. */
void downtime_relive(const struct downtime *downtime, struct instance *instance, size_t width);

#endif
