/* One node, as a state machine: the core's only entry point.
 *
 * Events go in with `now`, seconds on a clock that never steps or pauses: lines (through a stream
 * on node_router()), rows, packets, requests and the timer. Packets, notices and events come out
 * through callbacks, during the call that caused them. After any call, ask node_deadline() when
 * node_tick() is next due. The same calls with the same seed give the same bytes. */
#ifndef NODE_NODE_H
#define NODE_NODE_H

#include "base/archive.h"
#include "base/error.h"
#include "result/event.h"
#include "result/output.h"

#include <stdint.h>

struct config;
struct keys;
struct memo;
struct model_spec;
struct node;
struct node_status;
struct router;
struct row;

enum notice { NOTICE_INFO, NOTICE_WARNING };

/* Any may be NULL. Arguments last only for the call, which must not call into the node. */
struct node_outputs {
    /* A sealed packet for every neighbour. */
    void (*send)(void *context, const void *packet, size_t length);
    /* One line for the log, free of control characters. Each event is also a notice. */
    void (*notice)(void *context, enum notice level, const char *text);
    void (*event)(void *context, const struct node_event *event);
    /* A reading beside what was expected, from each model that `listens` names. */
    void (*row)(void *context, const struct output_row *row);
    /* Asked of each model whenever the models are built. One that nobody hears makes no rows. */
    bool (*listens)(void *context, const struct model_spec *model);
    void *context;
};

struct node_setup {
    const struct config *config; /* not to be freed before the node, or node_reload() */
    const char *name;            /* copied; NULL: the configuration's */
    const struct keys *keys;     /* copied; NULL: the node works alone; empty: a public key */
    /* 0 in a real node, whose boot id and nonces come from the system. A simulation gives any
     * other value, and another at each restart. */
    uint64_t seed;
    bool one_way;   /* set on every node of a simulation with directed links */
    bool summarise; /* it exchanges alerts with the whole fleet, which a large simulation avoids */
    struct memo *memo; /* NULL in a real node; see node/memo.h. It outlives the node */
    double calendar;   /* as for node_set_calendar() */
    bool replayed;     /* the calendar is made from the readings' times, so it vouches for none */
    struct node_outputs outputs;
};

struct node *node_new(const struct node_setup *setup, double now);
void node_free(struct node *node);
const char *node_name(const struct node *node);

/* Switches to a configuration with the same node name. A model whose fingerprint is unchanged
 * keeps its evidence and verdicts. The evidence of the others is withdrawn from peers and shelved,
 * in the snapshot too, and comes back if its definition does. In its pauses nothing may be asked.
 * A model with the very same settings is not touched, and shares the old configuration. */
void node_reload(struct node *node, const struct config *config, const struct keys *keys,
                 double now);
/* Optional, just before that: does the long part, in pauses that hold only the model in hand. */
void node_prepare_reload(struct node *node, const struct config *config);

/* Forgets this node's evidence for MODEL, shelved or not, or for MODEL/VALUE, and withdraws it. */
bool node_reset(struct node *node, const char *name, double now, struct error *error);

/* Events in. */

/* Where streams deliver their lines (row/stream.h). The same for the node's whole life. */
struct router *node_router(struct node *node);
/* Gives the Unix time that the machine shows at `now`, right or wrong. It runs on with `now`, so
 * only a step needs another call. Nearly free. */
void node_set_calendar(struct node *node, double calendar, double now);
/* The Unix time of a reading that arrives at `now` with none of its own: the fleet's calendar,
 * which may step either way. */
double node_arrival(const struct node *node, double now);
/* Lets time pass for half-lives. Call it before feeding a stream, so that lines which end a long
 * silence are not aged by it. Nearly free; calls that take `now` need none before them. */
void node_advance(struct node *node, double now);
/* Gives the configuration's model number `model` `count` checked rows of one unit and time, with
 * their numbers end to end. */
void node_observe(struct node *node, size_t model, const struct row *rows, size_t count,
                  double now);
/* A packet as it came off the network. One that does not open is counted and changes nothing.
 * Returns the sender's name, valid until the next call, if its link leads to a live peer, and "" if
 * it leads back to this node. */
const char *node_receive(struct node *node, const void *packet, size_t length, double now);
/* Raises and clears `starved` and `unhealthy`, from the whole of `status`. Call it now and then
 * while things happen. Returns true if it wants another call even though nothing does. */
bool node_review_health(struct node *node, const struct node_status *status, double now);
/* A link has come up: greets whoever is there, without waiting for the next heartbeat. */
void node_greet(struct node *node, double now);
/* No more readings will come: sends the changes that pacing holds back. */
void node_flush(struct node *node, double now);
/* The readings ended at this Unix time, as in a replay, so no silence after it is a fault. */
void node_end_readings(struct node *node, double time);
/* Nothing more will come at all, as when a replay ends: gives the verdicts that are waiting. */
void node_conclude(struct node *node, double now);
/* Does whatever is due: iterates, publishes, relays. Calling it early is harmless. It may stop half
 * way for work_yields() of base/work.h, and is then due again at once. */
void node_tick(struct node *node, double now);

/* When node_tick() is next due: perhaps already past, or INFINITY. There is at most one step in
 * each `interval`, counted from node_new(), and a node with nothing new wakes only for heartbeats.
 * Cheap enough to ask after every read. */
double node_deadline(const struct node *node);
/* Whether there is nothing left to iterate, publish or relay, heartbeats and refreshes aside. */
bool node_settled(const struct node *node);
/* Seconds between heartbeats. A link that is silent for three of them is dead. */
double node_heartbeat(const struct node *node);

/* Queries are in node/query.h, and requests as text in node/control.h. */

/* Saved state. */

/* The models that a new definition made start afresh at the last reload or restore; NULL past the
 * last. */
const char *node_afresh(const struct node *node, size_t index);

/* Grows whenever a snapshot would differ in a way that matters. Save when it has moved on from its
 * value at the last save that succeeded. */
uint64_t node_revision(const struct node *node);
/* Whether a save should not wait for `save_interval`, as after `reset`. Asking clears the wish. */
bool node_wants_save(struct node *node);

/* Gives a snapshot to the sink, in pieces. `extra` (may be NULL) is the caller's own, such as file
 * offsets. */
void node_write(const struct node *node, const struct buffer *extra,
                const struct archive_sink *sink);
/* The same, appended to a buffer. */
void node_save(const struct node *node, const struct buffer *extra, struct buffer *out);

enum restore {
    RESTORE_DONE,    /* notices name any model whose definition has changed */
    RESTORE_PARTIAL, /* done, but some model's evidence no longer fits: keep the file aside */
    RESTORE_DAMAGED, /* empty, cut or corrupt: keep the file aside and try the previous one */
    RESTORE_NEWER,   /* from a later release: never overwrite it */
    /* Another node's, as on a cloned card: its evidence lies dormant (node/former.h). `extra` is
     * filled, so that the lines it counted are not read again. Keep the file aside. */
    RESTORE_FOREIGN,
};

/* Loads a snapshot into a node that has had no event yet, and fills `extra` (may be NULL). After
 * RESTORE_DAMAGED or RESTORE_NEWER both are untouched. Sets `error` unless RESTORE_DONE, and the
 * archive's `format`. */
enum restore node_read(struct node *node, struct archive *archive, struct buffer *extra, double now,
                       struct error *error);
/* The same from memory. */
enum restore node_restore(struct node *node, const void *bytes, size_t length, struct buffer *extra,
                          double now, struct error *error);

#endif
