/* What is inside the seal: a header line of JSON, then one line for each record's body, so that a
 * body which is already held is never parsed. */
#ifndef GOSSIP_MESSAGE_H
#define GOSSIP_MESSAGE_H

#include "gossip/gossip.h"

#include <cjson/cJSON.h>

enum {
    MESSAGE_PROTOCOL = 1,
    MESSAGE_SHORTHAND = 1,
    MESSAGE_ENTRIES = 256,
    MESSAGE_PIECE = 48 * 1024, /* a longer body travels in pieces of this size */
    MESSAGE_HELD = 6144,       /* records in a digest */
    MESSAGE_EDGES = 1024,
    MESSAGE_TWINS = 4,
    MESSAGE_HOPS = 255,
    MESSAGE_BOOT_BITS = 24,
};

#define MESSAGE_VERSION_MOST ((UINT64_C(1) << 40) - 1)

/* A zeroed list is empty. */
struct list {
    uint64_t *values;
    size_t count, capacity;
};

void list_add(struct list *list, uint64_t value);
void list_add_pair(struct list *list, uint64_t key, uint64_t value);
/* The value of a key in a list of pairs whose keys rise, or NULL. */
const uint64_t *list_lookup(const struct list *pairs, uint64_t key);
/* Sets the value of a key in such a list. */
void list_put(struct list *pairs, uint64_t key, uint64_t value);
bool list_has(const struct list *list, uint64_t value);

/* A record, or a piece of one. */
struct entry {
    const char *node, *model, *instance;
    uint64_t stamp;   /* version, then boot id: the greater stamp is the newer record */
    unsigned hops;    /* from the origin to the sender */
    double age, life; /* seconds; a life of 0 marks a one-hop record */
    const char *body; /* NULL for a withdrawal */
    size_t length;
    size_t whole, part; /* of a piece: the body's length, and which piece this is; else 0 */

    /* The receiver's, between records_check() and records_release(). */
    uint64_t id;
    bool examined;
    void *decoded;
    char *assembled;
};

/* See calendar.c. In a message the times are Unix times; elsewhere, those less `now`. */
struct calendar_vote {
    double own, median;
    uint64_t support; /* 0 if there is no vote */
};

/* A zeroed message is empty. Peers are named by their session's tag. */
struct message {
    uint64_t protocol;
    uint64_t shorthand; /* the newest that its sender reads, or 0 */
    const char *node;
    uint64_t news; /* how many of the sender's messages, this one included, have had records */
    uint64_t degree;

    bool heartbeat;
    struct list hears; /* pairs: a peer, and the newest sequence number heard from it */
    struct list ask;   /* peers whose heartbeat is wanted now */
    const char *twins[MESSAGE_TWINS]; /* names that two of the sender's neighbours share */
    size_t twin_count;
    struct calendar_vote calendar;

    struct list repair;   /* peers that should answer the digest, which is the next two */
    struct list held;     /* pairs: a record's id and hops, and its stamp */
    struct list edges;    /* pairs: a shared name's hash, and the rank that a record must beat */
    struct list answered; /* pairs: a peer, and the sequence number of its digest */

    struct entry *entries;
    size_t entry_count, entry_capacity;
    cJSON *header;
};

/* The new entry is zeroed. */
struct entry *message_add_entry(struct message *message);
/* Empties the message and keeps its memory. */
void message_clear(struct message *message);
void message_free(struct message *message);

void message_write(const struct message *message, struct buffer *out);
/* Checks all but the bodies' contents, which stay in `text`. Of another protocol's message, only
 * `protocol` and `node` are read. */
bool message_read(struct message *message, const char *text, size_t length, struct error *error);
/* Whether text may stand as a node, model or instance in a message. */
bool message_name_valid(const char *name);

#endif
