/* Spreads records between nodes in sealed messages; docs/protocol.md describes them. A record is
 * keyed by (node, model, instance), and its body is one line of JSON that only the caller reads.
 *
 * Times are seconds on the caller's monotonic clock. Nothing here needs saving: a restarted node
 * gets its peers' records back from them once they are there. Handlers must not call back into this
 * module. */
#ifndef GOSSIP_GOSSIP_H
#define GOSSIP_GOSSIP_H

#include "base/buffer.h"
#include "gossip/keys.h"
#include "result/gossip.h"

#include <stdint.h>

enum {
    GOSSIP_MESSAGE_BYTES = 256 * 1024, /* no sealed message is longer */
    GOSSIP_BODY_BYTES = 1024 * 1024,
    GOSSIP_STORE_BYTES = 8 * 1024 * 1024, /* of other nodes' bodies; the farthest go first */
    GOSSIP_RECORDS = 4096,                /* of other nodes, likewise */
    GOSSIP_PEERS = 256,
};

/* Everything is copied. */
struct gossip_settings {
    const char *node;
    struct keys keys;
    double interval;
    double heartbeat; /* 0 for 30 intervals, but at most the longer of 30 s and one interval */
    size_t horizon;   /* nearest records kept per shared name */
    /* If there are any, only these nodes' records are heard. The rest are still relayed. */
    const char *const *trust;
    size_t trust_count;
    /* Set on every node of a simulation with directed links. Senders are then believed without
     * proof that they are live, and all records are repeated now and then. */
    bool one_way;
    /* 0 in a real node, which draws its nonces from the system. A simulation gives any other
     * value, and another at each restart. */
    uint64_t seed;
};

struct gossip_record {
    const char *node, *model, *instance;
    void *decoded;   /* valid during the call */
    double age;      /* seconds since its origin published it */
    unsigned degree; /* of a one-hop record: how many neighbours its origin hears */
    const char *body;
    size_t length;
    double life;   /* the age at which it is dropped */
    bool repeated; /* its body is that of the version before */
};

enum gossip_event {
    GOSSIP_PEER_CAME,
    GOSSIP_PEER_WENT,
    GOSSIP_NAME_CLASH,
    GOSSIP_REFUSED, /* a wrong key, a newer protocol, a bad record; rate-limited */
};

/* One kind of record. Its `model` is "KIND/NAME", and one with no slash is of the first kind. Every
 * body must also be valid as the first kind, with the same names: that is how a node which does not
 * know its kind checks it and finds its horizon, to keep and relay it unheard. */
struct gossip_kind {
    const char *prefix; /* "KIND/"; unused in the first kind */
    /* 0, or the seconds for which a record lasts unrepeated. Such a record is no sign of life. */
    double life;

    /* Validates a body whole; NULL on error. The body is not NUL-terminated. */
    void *(*decode)(void *context, const char *body, size_t length, struct error *error);
    void (*release)(void *decoded);
    /* The distinct names that a body is shared under; NULL past the last. */
    const char *(*name)(const void *decoded, size_t index);

    /* Appends the present body of the source made with `owner`. False if there is nothing to
     * share, which withdraws any earlier body. */
    bool (*compose)(void *context, void *owner, struct buffer *body);
    /* Another node's record, which replaces any with its key. */
    void (*hear)(void *context, const struct gossip_record *record, double now);
    /* A record that was heard has been withdrawn, aged out or fallen beyond the horizon. */
    void (*forget)(void *context, const char *node, const char *model, const char *instance);
    /* Optional, and called in place of `forget` for a record that has aged out. It is not decoded.
     */
    void (*expire)(void *context, const struct gossip_record *record);
};

struct gossip_handlers {
    const struct gossip_kind *const *kinds; /* ends with NULL, and outlives the gossip */
    /* A sealed message for every neighbour. */
    void (*send)(void *context, const void *message, size_t length);
    /* `node` is "" if unknown. `text` is a whole sentence for the log. */
    void (*notice)(void *context, enum gossip_event event, const char *node, const char *text);
    /* Optional: whether a node is to be ignored, but for its records of a kind with a `life`. */
    bool (*retired)(void *context, const char *node);
    void *context;
};

struct gossip;

struct gossip *gossip_new(const struct gossip_settings *settings,
                          const struct gossip_handlers *handlers, double now);
/* Frees its sources too. Calls no handler but `release`. */
void gossip_free(struct gossip *gossip);
/* Takes new settings, except `node` and `seed`, then hears again every record that it holds and
 * trusts, so that models made by a reload catch up. */
void gossip_configure(struct gossip *gossip, const struct gossip_settings *settings, double now);
/* Only hears them again, as when `retired` has a new answer. */
void gossip_hear_again(struct gossip *gossip, double now);

/* This node's own records. */

struct gossip_source;

enum gossip_reach {
    GOSSIP_RELAYED, /* paced, and passed on to the horizon */
    GOSSIP_ONE_HOP, /* sent at every change, to neighbours only */
};

/* GOSSIP_DUE is for a source that keeps a pace of its own, and is published at once. */
enum gossip_change { GOSSIP_UNCHANGED, GOSSIP_SMALL, GOSSIP_LARGE, GOSSIP_DUE };

/* At most one source has a given model and instance. It is published at its first update. */
struct gossip_source *gossip_source_new(struct gossip *gossip, const char *model,
                                        const char *instance, enum gossip_reach reach, void *owner);
/* Says how far the body has moved since `compose`, and how many rows stand behind it (only to tell
 * when input goes quiet). Call it in each interval in which either may have changed; a pending
 * change is remembered. */
void gossip_source_update(struct gossip *gossip, struct gossip_source *source,
                          enum gossip_change change, uint64_t rows, double now);
/* Frees the source and withdraws its record from the network. */
void gossip_source_withdraw(struct gossip *gossip, struct gossip_source *source, double now);

/* Events. Each may bring the deadline forward. */

/* Takes any bytes. Returns the sender's name, valid until the next call, if the message shows that
 * its link leads to a live peer; "" if it is this node's own; otherwise NULL. */
const char *gossip_receive(struct gossip *gossip, const void *message, size_t length, double now);
/* A link has just come up: greets whoever is there without waiting for the next heartbeat. */
void gossip_greet(struct gossip *gossip, double now);
/* Has the next step publish every pending change, whatever the pacing. */
void gossip_flush(struct gossip *gossip, double now);
/* Publishes, relays, repairs and expires whatever is due. The only caller of `compose` and `send`.
 * Call it at the deadline, also between intervals; an early call costs next to nothing. */
void gossip_step(struct gossip *gossip, double now);
/* Always finite. It may lie in the past. */
double gossip_deadline(const struct gossip *gossip);

/* Gives the Unix time that the machine shows at `now`. Without it the node has no vote. */
void gossip_set_calendar(struct gossip *gossip, double calendar, double now);
/* This node once ran that session under another name, and its own records now hold the evidence.
 * Withdraws that session's records whenever they are heard. */
void gossip_disown(struct gossip *gossip, const char *name, uint64_t session);

/* Queries. */

/* Seconds by which the machine's calendar is ahead of the fleet's; 0 if they agree. It stands while
 * no neighbour is heard. */
double gossip_skew(const struct gossip *gossip);
/* The boot id in this session's records. */
uint64_t gossip_session(const struct gossip *gossip);
/* How many neighbours this node hears. */
unsigned gossip_degree(const struct gossip *gossip);
/* Their names in turn, from a cursor of 0; NULL past the last. */
const char *gossip_next_neighbour(const struct gossip *gossip, size_t *cursor);
/* The relayed records of the first kind that have been heard, in turn from a cursor of 0, and not
 * decoded. False past the last. */
bool gossip_next_record(const struct gossip *gossip, size_t *cursor, double now,
                        struct gossip_record *record);
/* Whether it would hear such a record, and holds neither one nor its withdrawal. */
bool gossip_lacks(const struct gossip *gossip, const char *node, const char *model,
                  const char *instance);
/* The heartbeat in force. A link that is silent for three of them is dead. */
double gossip_heartbeat(const struct gossip *gossip);
/* True if nothing waits to be published, relayed or repaired. */
bool gossip_settled(const struct gossip *gossip);

struct node_status;
/* Fills the status's `gossip`, and adds any problems. */
void gossip_status(const struct gossip *gossip, double now, struct node_status *status);
/* One for each name, nearest first. The caller frees them. */
struct peer_status *gossip_peers(const struct gossip *gossip, double now, size_t *count);

#endif
