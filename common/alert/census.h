/* The other nodes that one node has known. It copies their alerts into the book, and raises `down`.
 *
 * Each summary names the neighbours that its sender hears, so every node holds a map of the fleet.
 * A node is down when no path of live links leads to it. That costs no traffic while nothing
 * changes, and a broken link with a way round it is no alert. */
#ifndef ALERT_CENSUS_H
#define ALERT_CENSUS_H

#include "alert/book.h"
#include "alert/summary.h"

struct census;

/* The node's clock, the Unix time, and the seconds between heartbeats. */
struct census_time {
    double now, calendar, heartbeat;
};

/* The book outlives it. */
struct census *census_new(struct book *book, const char *self, double now);
/* Leaves the alerts in the book. Takes NULL. */
void census_free(struct census *census);

/* Takes another node's summary. Returns the index of the first of its orders that is new. */
size_t census_hear(struct census *census, const char *node, const struct summary *summary,
                   double calendar);
/* Those that this node hears itself. */
void census_set_neighbours(struct census *census, const char *const *names, size_t count);
/* Raises and clears `down`. Call it after any of the above, and at the time that it returns. Sets
 * `retirements` if census_is_retired() has a new answer for some node. */
double census_step(struct census *census, struct census_time time, bool *retirements);

bool census_knows(const struct census *census, const char *node);
/* Retires a node as soon as it cannot be reached, until it returns. One that keeps running stays.
 */
void census_forget(struct census *census, const char *node, double now);
bool census_is_retired(const struct census *census, const char *node);
/* Clears every other node's alerts, as when this one leaves the fleet. */
void census_leave(struct census *census, double calendar);
/* Adds the units of the nodes that can be reached, and the alerts that summaries had no room for.
 */
void census_count(const struct census *census, struct alert_list *list);

/* Saves, or loads into a new census. */
void census_archive(struct census *census, struct archive *archive, double now);

#endif
