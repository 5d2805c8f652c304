/* A model's open periods: each field's average for each unit, whichever line or input brought it.
 *
 * A unit's period closes once each of its fields has moved past it and no stream is still within
 * it, or else when the grace has run out. Units close their periods apart, so one unit's history
 * may follow another's. Only for a sink with `close` do they all wait for each other. */
#ifndef ROW_PERIODS_H
#define ROW_PERIODS_H

#include "row/diet.h"
#include "row/progress.h"

struct periods;

/* The earliest times that streams have reached; INFINITY where there are none. */
struct horizon {
    double backlog; /* of those with more to read, for which even the grace waits */
    double live;    /* of those, and of the others that are live */
};

/* All are borrowed. Readings that are lost after their lines were accepted go in `tally->partly`.
 */
struct periods *periods_new(struct binding *binding, const struct row_sink *sink,
                            struct tally *tally);
void periods_free(struct periods *periods);

/* Adds the line that the binding has just read, or returns why not. The horizon is that of the
 * other streams. */
const struct refusal *periods_add(struct periods *periods, const struct observation *observation,
                                  const struct horizon *horizon);
/* Closes what is ready. Call it after a batch of lines, and at periods_deadline(). */
void periods_settle(struct periods *periods, const struct horizon *horizon);
/* On the node's clock, or INFINITY. */
double periods_deadline(const struct periods *periods);
/* Closes all that is open. */
void periods_finish(struct periods *periods);
/* How many periods of units have closed since it was made. */
uint64_t periods_closed(const struct periods *periods);
/* Of closed periods: those are refused whose unit has never had one of the fields. */
const struct diet *periods_diet(const struct periods *periods);
/* Whether this period has given its rows once, and is now made of lines that were read again. */
bool periods_repeats(const struct periods *periods, double start);
/* Whether half of a limit on open periods is in use. */
bool periods_crowded(const struct periods *periods);
/* Whether a stream is still waited for. */
bool periods_await(const struct periods *periods, const struct progress *progress);

/* Forgets one unit's periods, open and closed, or with NULL everything. */
void periods_forget(struct periods *periods, const char *unit);
bool periods_empty(const struct periods *periods);
/* Saves, or loads into new periods. The grace starts anew. */
void periods_archive(struct periods *periods, struct archive *archive);

#endif
