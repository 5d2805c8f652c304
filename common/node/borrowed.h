/* Other nodes' records that the models use though gossip does not hold them: those from saved
 * state, and those that have outlived their life. They are never published or relayed.
 *
 * Most models use one until its life ends. A line to a response keeps it for as long as its origin
 * is away, because a sensor with no reference has nothing else to be corrected by. */
#ifndef NODE_BORROWED_H
#define NODE_BORROWED_H

#include "base/archive.h"
#include "gossip/gossip.h"

struct node;
struct configured;

/* A zeroed one is empty. */
struct borrowed {
    struct loan *items;
    size_t count, capacity;
};

void borrowed_free(struct borrowed *borrowed);

/* These three may be called from gossip's handlers. */

/* Takes over a record that gossip is dropping for its age. */
void borrowed_keep(struct node *node, const struct gossip_record *record);
/* Gossip has brought a record, which the models now have in place of any with its key. */
void borrowed_hear(struct node *node, const struct gossip_record *record);
/* The node was running at that time, so any records that it still has are about to come. */
void borrowed_expect(struct node *node, const char *origin, double time);

/* Ages the records, and drops those that are withdrawn, distrusted or not confirmed. */
void borrowed_review(struct node *node);
/* For models that were just made. */
void borrowed_offer(struct node *node);
/* Drops the records that the model uses. */
void borrowed_reset(const struct configured *model);

/* Those that gossip holds are saved too. */
void borrowed_save(const void *context, struct archive *archive);
void borrowed_restore(struct node *node, struct archive *archive);

#endif
