/* What gossip says of itself and of other nodes. Texts last until the node's next event. */
#ifndef RESULT_GOSSIP_H
#define RESULT_GOSSIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where a node has several sessions and records, the last of these that applies is shown. */
enum peer_state { PEER_RELAYED, PEER_STALE, PEER_ONE_WAY, PEER_INCOMPATIBLE, PEER_ALIVE };

const char *peer_state_name(enum peer_state state);

struct peer_status {
    const char *node;
    enum peer_state state;
    unsigned hops;
    double last_heard; /* seconds ago */
    double skew;       /* of a neighbour's calendar, as in gossip_status; NAN if unknown */
    size_t records;
    uint64_t bytes; /* received from a neighbour */
    bool trusted;
};

/* A neighbour's socket, which only the daemon knows of. */
struct link_status {
    const char *address, *state, *node; /* `node` is NULL if it was never heard */
    bool out;
    double last_heard;
    uint64_t bytes_sent, bytes_received;
};

/* How often something was refused for one reason. */
struct reason_count {
    const char *reason;
    uint64_t count;
};

struct gossip_status {
    bool enabled, name_clash;
    bool wrong_key;      /* a message has lately come that no key opens */
    size_t peers, nodes; /* that are alive, and that have a record here */
    double skew;         /* seconds by which the calendar is ahead of the fleet's */
    size_t records, record_bytes;
    uint64_t messages_sent, bytes_sent; /* each message once, however many links */
    uint64_t messages_received, bytes_received, duplicates;
    uint64_t unproven; /* from a sender not yet shown to be live */
    uint64_t rejected;
    struct reason_count *reasons; /* those that have occurred */
    size_t reason_count;
    const char *last_rejection; /* or NULL */
};

#endif
