/* The yardstick of a scenario: maximum likelihood over every node's readings in one place, told
 * who shares which parameter and when it changed. */
#ifndef SIM_CENTRAL_H
#define SIM_CENTRAL_H

#include "plan.h"

/* The readings of one node while its truth stood still. */
struct central_batch {
    const double *rows, *weights; /* a weight is 0 for a reading that was lost */
    size_t count;
    double *values;       /* a whole vector of parameters */
    const size_t *owners; /* per parameter, the first batch that has the same true value */
};

struct central {
    const struct world *world;
    const struct layout *layout;
    struct central_batch *batches;
    size_t count;
};

/* Sets a parameter in each batch from its owner's sums: one for each element, and then the one that
 * divides them. Leaves it as it is unless that is above `least`. */
void central_divide(const struct central *central, size_t parameter, const double *sums,
                    double least);

/* Fills one vector per node from the readings held after a round. NAN where there are none. */
void central_estimate(const struct plan *plan, int64_t round, double *estimates);

#endif
