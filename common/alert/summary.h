/* What a node tells the whole fleet: its alerts and counts, whom it hears, and what its operator
 * has asked of other nodes. docs/protocol.md has the format. */
#ifndef ALERT_SUMMARY_H
#define ALERT_SUMMARY_H

#include "base/buffer.h"
#include "base/error.h"
#include "result/alert.h"

enum {
    SUMMARY_STANDING = 256, /* alerts; the worst go first */
    SUMMARY_CLEARED = 16,   /* so that an alert which came and went between two summaries is told */
    SUMMARY_NEIGHBOURS = 256,
    SUMMARY_ORDERS = 64,
};

/* `accept NODE/UNIT`, or with no unit `forget NODE`. Numbers rise, so that each is obeyed once. */
struct order {
    uint64_t number;
    const char *node, *unit;
};

struct summary {
    struct unit_counts units;
    size_t standing;   /* how many alerts stand, listed or not */
    uint64_t sequence; /* of the sender's book, by which its `cleared_sequence`s go */
    struct alert *alerts;
    const char **neighbours;
    struct order *orders;
    size_t alert_count, neighbour_count, order_count;
    void *json; /* holds the texts of one that was decoded */
};

void summary_encode(const struct summary *summary, struct buffer *out);
/* Validates a body whole; NULL on error. Alerts of kinds that it does not know are left out. */
struct summary *summary_decode(const char *body, size_t length, struct error *error);
/* For one that was decoded. */
void summary_free(struct summary *summary);

#endif
