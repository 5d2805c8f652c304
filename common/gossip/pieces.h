/* Bodies that span messages, while they arrive. Pieces may come in any order and from any
 * neighbour, and are kept between repairs, so a lossy link completes a body in the end. */
#ifndef GOSSIP_PIECES_H
#define GOSSIP_PIECES_H

#include "gossip/index.h"
#include "gossip/message.h"

/* Zeroed is empty. */
struct pieces {
    struct index bodies; /* by record id */
    size_t bytes;
};

/* Returns the whole body, `entry->whole` bytes that the caller frees, once it is complete. */
char *pieces_add(struct pieces *pieces, uint64_t id, const struct entry *entry, double now);
/* Gives up on the bodies that have gained nothing since then; INFINITY frees everything. */
void pieces_abandon(struct pieces *pieces, double since);

#endif
