/* Rows that a full queue had no room for. */
#ifndef DIFFESTD_OUTPUT_LOSSES_H
#define DIFFESTD_OUTPUT_LOSSES_H

#include "base/error.h"
#include "system/clock.h"

#include <inttypes.h>

/* Seconds for which a loss keeps the node unhealthy, so that a check every few minutes sees it. */
#define LOSSES_REMEMBERED 600.0

struct losses {
    uint64_t count;
    double last;
};

static inline void losses_add(struct losses *losses)
{
    *losses = (struct losses){losses->count + 1, clock_now()};
}

/* Adds them to a problem, which may be empty, if any is recent. */
static inline void losses_explain(const struct losses *losses, struct error *problem)
{
    struct error cause = *problem;
    if (losses->count && clock_now() < losses->last + LOSSES_REMEMBERED)
        error_set(problem, "%s; rows dropped: %" PRIu64,
                  *cause.text ? cause.text : "the receiver fell too far behind", losses->count);
}

#endif
