/* When a relayed record is published. Each publication costs every node within the horizon, so a
 * steady trickle of small changes waits ever longer, while large changes and the end of a burst
 * go at once for as long as their allowances last. */
#ifndef GOSSIP_PACING_H
#define GOSSIP_PACING_H

#include "gossip/gossip.h"
#include "gossip/timing.h"

enum allowance { ALLOWANCE_LARGE, ALLOWANCE_PAUSE, ALLOWANCE_END, ALLOWANCES };

struct pacing {
    enum gossip_change pending;
    uint64_t rows;
    double input, input_gap; /* when rows last came, and how long after those before */
    double published, gap;
    double full[ALLOWANCES]; /* when each allowance will be whole again */
};

void pacing_start(struct pacing *pacing);
void pacing_update(struct pacing *pacing, enum gossip_change change, uint64_t rows, double now);
/* When to publish the pending change: possibly in the past, and INFINITY if there is none. */
double pacing_due(const struct pacing *pacing, const struct timing *timing);
void pacing_published(struct pacing *pacing, const struct timing *timing, double now);

#endif
