/* Every pace of the protocol, in seconds, from the interval and the heartbeat. */
#ifndef GOSSIP_TIMING_H
#define GOSSIP_TIMING_H

#include <math.h>

struct timing {
    double interval, heartbeat;
    double spacing;  /* between rounds of sending, and how long a relay waits for company */
    double patience; /* a neighbour that has proved nothing for this long is gone */
    double
        longhand;   /* a neighbour that reads no shorthand speaks within this, even after a stall */
    double refresh; /* an origin publishes at least this often */
    double life;    /* of a record that is not refreshed */
};

static inline struct timing timing_make(double interval, double heartbeat)
{
    if (heartbeat <= 0)
        heartbeat = fmax(interval, fmin(30 * interval, 30));
    /* A short heartbeat buys quick news of a dead link; it should not multiply the refreshes. */
    double refresh = 120 * fmax(heartbeat, fmin(30 * interval, 30));
    return (struct timing){
        .interval = interval,
        .heartbeat = heartbeat,
        .spacing = fmin(fmin(interval, heartbeat / 4), 1) / 4,
        .patience = 3 * heartbeat,
        .longhand = fmax(3 * heartbeat, 60),
        .refresh = refresh,
        .life = 6 * refresh,
    };
}

#endif
