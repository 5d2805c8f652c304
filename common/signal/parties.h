/* Sorts units into parties that move alike, none too large for a panel. */
#ifndef SIGNAL_PARTIES_H
#define SIGNAL_PARTIES_H

#include "signal/seating.h"

struct party {
    double sum[TRAIL], length; /* of its units' shapes */
    size_t size;
    struct seated_panel *home; /* a panel that it has; two such parties stay apart */
};

struct parties {
    size_t unit_count, count;
    double *shapes; /* of each unit, its trail less the mean, scaled to length 1 */
    size_t *labels; /* each unit's party, or `count` if it has none */
    struct party *items;
};

/* All `count` parties are empty. */
void parties_init(struct parties *parties, struct seated_unit *const *units, size_t unit_count,
                  size_t count);
void parties_free(struct parties *parties);
void parties_add(struct parties *parties, size_t unit, size_t label);
/* Merges the parties that are of one kind, and finds company for those of under `fewest` units.
 * Queries may be answered meanwhile. */
void parties_merge(struct parties *parties, size_t fewest);

#endif
