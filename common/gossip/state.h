/* What the files of this folder share. Nothing outside it includes this.
 *
 *   peers.c    who is a live neighbour: replays, proofs, heartbeats
 *   calendar.c the date on which the fleet agrees
 *   records.c  others' records coming in
 *   sources.c  this node's records going out
 *   repair.c   noticing loss, and digests
 *   send.c     rounds of messages
 *   gossip.c   the entry points, and status.c the queries */
#ifndef GOSSIP_STATE_H
#define GOSSIP_STATE_H

#include "gossip/pieces.h"
#include "gossip/seal.h"
#include "gossip/store.h"
#include "gossip/timing.h"

/* One session of a neighbour. A restart is a new session under the same name. */
struct peer {
    uint64_t tag;
    char *name;
    uint64_t protocol, bytes;
    uint64_t sequence, window; /* the newest number, and a bit for each before it that has come */
    double heard;

    bool alive, ever_alive;
    double proved;        /* it was running at this time or later */
    uint64_t proof_after; /* it was replaced by another session, unless it echoes a later number */
    double welcomed, replaced; /* when it first came alive, and when a namesake last did */
    bool twin;                 /* it runs beside that namesake */
    double probe, probe_gap;   /* when to ask for its heartbeat */
    struct list hears;         /* from its newest heartbeat */
    struct calendar_vote calendar;

    uint64_t news, news_repaired, missing; /* counts of its messages with records */
    uint64_t doubt;                        /* if not 0, it must answer a digest at least this new */
    uint64_t answer;                       /* if not 0, its digest that we owe an answer */
};

enum gossip_rejection {
    REJECTED_SIZE,
    REJECTED_KEY,
    REJECTED_FORM,
    REJECTED_PROTOCOL,
    REJECTED_RECORD,
    REJECTED_PEERS,
    REJECTIONS
};

enum { MARKS = 64 };

/* For both the log and the status. */
#define CLASH_SENTENCE "another node is also named %s; give each its own `node`"
#define PROTOCOL_SENTENCE                                                                          \
    "%s speaks protocol %u and this node only %d; upgrade the older of the two"

struct gossip {
    char *node;
    struct keys keys;
    struct timing timing;
    char **trust; /* sorted */
    size_t trust_count;
    bool one_way;
    struct gossip_handlers handlers;
    double started, now; /* `now` is the time of the call in progress, or of the last */

    struct nonce nonce; /* of the last message sent */
    uint64_t tag, news;
    struct sent_mark {
        uint64_t sequence;
        double time;
    } marks[MARKS]; /* when recent messages were sent, to date their echoes */
    size_t mark_count;

    struct index peers; /* by tag */
    unsigned degree;
    struct store store;
    struct pieces pieces;
    struct list declined; /* pairs: the id and stamp of the newest bad version of a record */
    struct index sources; /* by record id */
    size_t withdrawn;     /* how many of them have no owner */

    struct list disowned; /* pairs: the hash of a former name, and its last session */

    struct calendar_vote calendar;
    double skew; /* the machine's calendar less the fleet's */
    unsigned calendar_repeats, calendar_beats;

    /* When each kind of work is next due. */
    double peers_due, sources_due, beat_due, send_due, digest_due, audit_due;
    size_t sources_left; /* by a pass that has stopped half way */
    double beat_gap, digest_gap, audit_gap;
    double sent, beat_sent, digest_sent;
    double lossy_until, clash_until, wrong_key_until;
    double longhand_until; /* a listener may be unable to read shorthand */

    struct gossip_status counts; /* only those of messages and bytes */
    uint64_t rejected[REJECTIONS];
    double told[REJECTIONS];
    struct error last_rejection;

    struct message message; /* this and the rest are scratch */
    struct buffer plain, respelt, sealed;
    struct list names;
};

/* gossip.c */
void gossip_notice(struct gossip *gossip, enum gossip_event event, const char *node,
                   const char *format, ...) __attribute__((format(printf, 4, 5)));
void gossip_reject(struct gossip *gossip, enum gossip_rejection reason, const char *node,
                   const char *format, ...) __attribute__((format(printf, 4, 5)));
/* Notes that another running node has this one's name. */
void gossip_clash(struct gossip *gossip);
bool gossip_trusts(const struct gossip *gossip, const char *node);
bool gossip_retired(const struct gossip *gossip, const char *node);

/* peers.c */
/* NULL if the table is full of live peers. */
struct peer *peers_add(struct gossip *gossip, uint64_t tag, const char *name);
bool peer_has_sent(const struct peer *peer, uint64_t sequence);
/* Takes a new message's number and heartbeat, which may bring its sender to life. */
void peers_receive(struct gossip *gossip, struct peer *peer, uint64_t sequence,
                   const struct message *message);
bool peer_audible(const struct gossip *gossip, const struct peer *peer, double now);
/* Whether a neighbour has just been heard and has yet to prove itself. */
bool peers_greeting(const struct gossip *gossip);
void peers_step(struct gossip *gossip);
void peers_write_heartbeat(struct gossip *gossip, struct message *message);
/* Whether every neighbour is known to have heard this version, and by a path as short as ours. */
bool peers_have(const struct gossip *gossip, const struct record *record);
void peers_mark_sent(struct gossip *gossip);
void peers_free(struct gossip *gossip);

/* calendar.c */
/* Has the next heartbeats carry this node's vote. */
void calendar_announce(struct gossip *gossip);
void calendar_receive(struct gossip *gossip, struct peer *peer, const struct message *message);
void calendar_write(struct gossip *gossip, struct message *message);
/* NAN if the peer has not told its calendar. */
double calendar_skew_of(const struct gossip *gossip, const struct peer *peer);

/* records.c */
/* The kind that decodes a model's records: its own, or the first if that is unknown. */
const struct gossip_kind *records_kind(const struct gossip *gossip, const char *model);
/* Decodes every body that is new to this node. If one is bad, counts that and returns false.
 * `sender` is NULL for a session not heard before. Always follow it with records_release(). */
bool records_check(struct gossip *gossip, const struct peer *sender, struct message *message);
void records_release(struct gossip *gossip, struct message *message);
/* Takes an entry of a message that has passed the check. */
void records_receive(struct gossip *gossip, const struct peer *sender, struct entry *entry,
                     unsigned degree);
/* Puts the hashes of a decoded body's names in `gossip->names`. NULL gives none. */
void records_name(struct gossip *gossip, const struct gossip_kind *kind, const void *decoded);
/* The store's `dropping`. */
void records_forget(void *context, struct record *record);
void records_drop_one_hop(struct gossip *gossip, const struct peer *origin);
void records_hear_again(struct gossip *gossip);

/* sources.c */
/* Another's record under this node's name: from before a restart, or from a namesake. */
void sources_contest(struct gossip *gossip, uint64_t id, const struct entry *entry);
/* Returns false if it has stopped for work_yields(). */
bool sources_step(struct gossip *gossip);
bool sources_settled(const struct gossip *gossip);
/* The first source whose body cannot be sent, as a sentence, or NULL. */
const char *sources_problem(const struct gossip *gossip);
void sources_free(struct gossip *gossip);

/* repair.c */
void repair_receive(struct gossip *gossip, struct peer *peer, uint64_t sequence,
                    const struct message *message);
/* Has a peer, or with NULL every peer, check a new digest. */
void repair_doubt(struct gossip *gossip, struct peer *peer);
/* Has digests list a bad record as held, so that repairs bring the rest of its message without it.
 */
void repair_decline(struct gossip *gossip, const struct entry *entry);
bool repair_needed(const struct gossip *gossip);
void repair_step(struct gossip *gossip);
void repair_write(struct gossip *gossip, struct message *message);

/* send.c */
/* Queues a record for the next round, which starts within a spacing. */
void send_record(struct gossip *gossip, struct record *record, bool wanted);
double send_deadline(const struct gossip *gossip);
void send_step(struct gossip *gossip);

#endif
