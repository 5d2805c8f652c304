/* Many nodes on a virtual clock, exchanging their real sealed packets.
 *
 * Time moves in rounds of one interval. In a round each node takes its readings and steps; then
 * the packets that are due arrive. With no delay and no phases these are synchronous rounds. */
#ifndef SIM_NETWORK_H
#define SIM_NETWORK_H

#include "node/node.h"
#include "topology.h"

struct network;

/* All zeros is a perfect network. */
struct faults {
    double loss, duplication; /* the chance for each packet on each link */
    double delay;             /* seconds */
    double reordering;        /* up to this many seconds more, drawn for each packet and link */
    bool unsynchronised;      /* each node steps at its own point in the interval */
};

struct network_setup {
    const struct topology *topology;     /* these three outlive the network */
    const struct names *names;           /* one per node */
    const struct config *const *configs; /* one per node */
    double interval;                     /* seconds per round */
    bool silent;                         /* no gossip at all */
    bool replayed;                       /* as in struct node_setup */
    bool summarise; /* the nodes exchange alerts, for which each keeps a record of every other */
    struct faults faults;
    uint64_t seed;
    /* Called for each running node before it steps. Returns whether it gave the node anything. */
    bool (*feed)(void *context, size_t index, struct node *node, double now);
    /* Called with each event that `watch` would show. */
    void (*event)(void *context, size_t index, const struct node_event *event);
    /* Both or neither; as in struct node_outputs. */
    void (*row)(void *context, const struct output_row *row);
    bool (*listens)(void *context, const struct model_spec *model);
    void *context;
};

/* No node runs yet. */
struct network *network_new(const struct network_setup *setup);
void network_free(struct network *network);

/* Boots a node, from a snapshot unless that is NULL or damaged. Its clock starts afresh. */
void network_start(struct network *network, size_t index, const struct buffer *snapshot);
void network_stop(struct network *network, size_t index);
/* NULL while stopped. */
struct node *network_node(const struct network *network, size_t index);
/* The node's own clock, for queries. */
double network_clock(const struct network *network, size_t index);
void network_jump_clock(struct network *network, size_t index, double seconds);
/* Sets every calendar, by the Unix time of round 0. */
void network_set_epoch(struct network *network, double epoch);
/* Moves a node across one of 64 cuts. Packets pass only between nodes on the same side of all. */
void network_cut(struct network *network, size_t index, unsigned cut);

/* Plays, without feeding, the rounds before `round` in which anything is due. A new network is a
 * few rounds short of round 0, so that its nodes have met by then. */
void network_wait(struct network *network, int64_t round);
/* Waits for the round, and plays it with feeding. */
void network_play(struct network *network, int64_t round);
/* Has every node send the changes that pacing holds back. */
void network_flush(struct network *network);
/* Plays on, without feeding, until all evidence has spread. Gives up, and returns false, if that
 * has not happened in a virtual day, at an interval of a second. No round may follow. */
bool network_settle(struct network *network);
/* The last round played. */
int64_t network_round(const struct network *network);

struct traffic {
    uint64_t bytes, packets; /* a packet counts once for each link that it is sent on */
    uint64_t busiest;        /* the most bytes that one node sent */
};

struct traffic network_traffic(const struct network *network);

#endif
