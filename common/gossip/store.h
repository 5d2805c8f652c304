/* The records that a node holds: its own, and under each shared name the nearest of the others.
 * Nearness is a rank, hops and then id, so that every node breaks ties in the same way. */
#ifndef GOSSIP_STORE_H
#define GOSSIP_STORE_H

#include "gossip/index.h"
#include "gossip/message.h"

#include <sys/queue.h>

enum { STORE_SENDERS = 4, STORE_NAMES = 128 };

struct record {
    uint64_t id;
    char *node, *model, *instance;
    uint64_t stamp;     /* 0 until it has contents */
    struct buffer body; /* empty once withdrawn */
    struct list names;  /* hashes of the names that a relayed body is shared under */
    unsigned hops;      /* 0 for this node's own */
    double born, life;

    /* Another node's record. */
    unsigned path; /* the fewest hops by which this version came */
    double received;
    bool heard;      /* given to the `hear` handler, and not forgotten since */
    unsigned degree; /* of a one-hop record's origin */
    struct sender {
        uint64_t tag;
        unsigned hops;
    } senders[STORE_SENDERS]; /* neighbours that sent this version */
    size_t sender_count;

    /* Waiting to be sent. */
    bool queued, wanted; /* `wanted` even if every neighbour seems to have it */
    size_t part;
    TAILQ_ENTRY(record) turn;

    char key[]; /* the text of node, model and instance */
};

struct store {
    struct index records; /* by id */
    struct index buckets; /* by a name's hash: an index of others' records, by rank */
    TAILQ_HEAD(, record) queue;
    size_t horizon;
    size_t count, bytes; /* of others' records */
    uint64_t full_rank;  /* records from this rank on did not fit the budget */
    double expiry;       /* no record expires before this */
    bool widened;        /* it would now keep records that it has refused; the caller clears it */
    /* Called before a heard record goes. */
    void (*dropping)(void *context, struct record *record);
    void *context;
};

/* 56 bits of the key's hash, the lowest of which marks a one-hop record. */
uint64_t record_id(const char *node, const char *model, const char *instance, bool one_hop);

static inline bool record_one_hop(const struct record *record)
{
    return record->id & 1;
}

static inline uint64_t record_rank(uint64_t id, unsigned hops)
{
    return (uint64_t)hops << 56 | id;
}

/* The store must stay where it is afterwards. */
void store_start(struct store *store);
void store_free(struct store *store);

/* Adds an empty record with the entry's key, which must be new. */
struct record *store_add(struct store *store, uint64_t id, const struct entry *entry);
/* Gives a record the entry's stamp, age, life and body, and places it. False if that puts it beyond
 * the horizon or the budget, and it is gone; others may go instead. */
bool store_fill(struct store *store, struct record *record, const struct entry *entry,
                const struct list *names, unsigned hops, double now);
/* Notes a shorter path to a record. */
void store_draw_nearer(struct store *store, struct record *record, unsigned hops);
void store_remove(struct store *store, struct record *record);
void store_set_horizon(struct store *store, size_t horizon);
/* Removes others' relayed records that have outlived their life. */
void store_expire(struct store *store, double now);

void store_queue(struct store *store, struct record *record, bool wanted);
void store_unqueue(struct store *store, struct record *record);

#endif
