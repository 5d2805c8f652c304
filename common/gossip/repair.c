/* Every message counts its sender's messages with records, so a gap shows a loss. The loser then
 * sends a digest of what it holds and would keep, and the sender repeats only what is lacking.
 * Neighbours need not hold the same records, and a sound link carries no digests but the audit. */
#include "gossip/state.h"

enum { EDGE_OF_BUDGET = 0, LOSSY_HEARTBEATS = 10, DECLINED_MOST = 1024 };
/* A digest lists every record, so one of more than this many is audited as much more seldom. */
enum { AUDITED_RECORDS = 128 };

static bool can_repair(const struct gossip *gossip, const struct peer *peer)
{
    return peer->alive && (peer->doubt || peer->missing) &&
           (!gossip->one_way || list_lookup(&peer->hears, gossip->tag));
}

bool repair_needed(const struct gossip *gossip)
{
    for (size_t i = 0; i < gossip->peers.count; i++)
        if (can_repair(gossip, gossip->peers.slots[i].value))
            return true;
    return gossip->store.widened && gossip->degree;
}

static void schedule_digest(struct gossip *gossip, double wait)
{
    double due = fmax(gossip->now + wait, gossip->digest_sent + gossip->digest_gap);
    gossip->digest_due = fmin(gossip->digest_due, due);
}

void repair_doubt(struct gossip *gossip, struct peer *peer)
{
    for (size_t i = 0; i < gossip->peers.count; i++) {
        struct peer *other = gossip->peers.slots[i].value;
        if (!peer || other == peer)
            other->doubt = gossip->nonce.sequence + 1;
    }
    if (peer)
        gossip->digest_gap = 0;
    schedule_digest(gossip, 0);
}

void repair_decline(struct gossip *gossip, const struct entry *entry)
{
    if (gossip->declined.count / 2 == DECLINED_MOST)
        gossip->declined.count = 0;
    list_put(&gossip->declined, entry->id, entry->stamp);
}

static void note_loss(struct gossip *gossip)
{
    gossip->lossy_until = gossip->now + LOSSY_HEARTBEATS * gossip->timing.heartbeat;
}

static void count_news(struct gossip *gossip, struct peer *peer, const struct message *message)
{
    bool has_records = message->entry_count > 0;
    if (message->news > peer->news) {
        peer->missing += message->news - peer->news - has_records;
        peer->news = message->news;
    } else if (has_records && message->news > peer->news_repaired && peer->missing) {
        peer->missing--;
    }
    const uint64_t *answered = list_lookup(&message->answered, gossip->tag);
    if (answered && *answered >= peer->doubt && message->news >= peer->news_repaired) {
        peer->doubt = 0;
        peer->news_repaired = message->news;
        peer->missing = peer->news - message->news;
        gossip->digest_gap = gossip->timing.interval;
        gossip->digest_due = INFINITY;
    }
    /* What is missing may only be late. */
    if (can_repair(gossip, peer) || (answered && repair_needed(gossip)))
        schedule_digest(gossip, gossip->timing.interval);
}

static bool within_edge(const struct list *edges, uint64_t name, uint64_t rank)
{
    const uint64_t *edge = list_lookup(edges, name);
    return !edge || rank < *edge;
}

static bool would_keep(const struct list *edges, const struct record *record)
{
    uint64_t rank = record_rank(record->id, record->hops + 1);
    bool near = !record->names.count;
    for (size_t i = 0; i < record->names.count; i++)
        near |= within_edge(edges, record->names.values[i], rank);
    return near && within_edge(edges, EDGE_OF_BUDGET, rank);
}

/* `held` is the digest's pair for this record, or NULL. */
static bool lacks(const struct message *digest, const uint64_t *held, const struct record *record)
{
    if (!record->stamp || (record_one_hop(record) && record->hops))
        return false;
    if (!held)
        return would_keep(&digest->edges, record);
    if (held[1] == record->stamp)
        return (held[0] & 0xff) > record->hops + 1;
    return held[1] < record->stamp || !record->hops;
}

static void answer(struct gossip *gossip, const struct message *digest)
{
    size_t at = 0;
    for (size_t i = 0; i < gossip->store.records.count; i++) {
        struct record *record = gossip->store.records.slots[i].value;
        while (at < digest->held.count && digest->held.values[at] >> 8 < record->id)
            at += 2;
        bool listed = at < digest->held.count && digest->held.values[at] >> 8 == record->id;
        if (lacks(digest, listed ? digest->held.values + at : NULL, record)) {
            send_record(gossip, record, true);
            note_loss(gossip);
        }
    }
    gossip->send_due = gossip->now;
}

void repair_receive(struct gossip *gossip, struct peer *peer, uint64_t sequence,
                    const struct message *message)
{
    count_news(gossip, peer, message);
    if (peer->missing)
        note_loss(gossip);
    if (list_has(&message->repair, gossip->tag)) {
        answer(gossip, message);
        peer->answer = sequence & ((UINT64_C(1) << 53) - 1);
    }
}

/* The net under everything else. A listener that cannot ask gets all records again instead. */
static void audit(struct gossip *gossip)
{
    const struct timing *timing = &gossip->timing;
    gossip->audit_gap =
        gossip->one_way ? fmin(2 * gossip->audit_gap, timing->refresh / 4)
                        : timing->refresh * fmax((double)gossip->store.count / AUDITED_RECORDS, 1);
    gossip->audit_due = gossip->now + gossip->audit_gap;
    pieces_abandon(&gossip->pieces, gossip->now - timing->refresh);
    if (!gossip->one_way) {
        repair_doubt(gossip, NULL);
        return;
    }
    for (size_t i = 0; i < gossip->store.records.count; i++) {
        struct record *record = gossip->store.records.slots[i].value;
        if (record->stamp && !(record_one_hop(record) && record->hops))
            send_record(gossip, record, true);
    }
}

void repair_step(struct gossip *gossip)
{
    if (gossip->now >= gossip->audit_due)
        audit(gossip);
    if (gossip->store.widened)
        repair_doubt(gossip, NULL);
    gossip->store.widened = false;
}

static void write_held(const struct store *store, const struct list *declined, struct list *held)
{
    size_t own_room = MESSAGE_HELD - store->count - declined->count / 2;
    for (size_t i = 0; i < store->records.count; i++) {
        const struct record *record = store->records.slots[i].value;
        if (!record->hops && (!record->stamp || record_one_hop(record) || !own_room))
            continue;
        own_room -= !record->hops;
        const uint64_t *bad = list_lookup(declined, record->id);
        if (bad && *bad > record->stamp)
            list_add_pair(held, record->id << 8, *bad);
        else
            list_add_pair(held, record->id << 8 | record->hops, record->stamp);
    }
    for (size_t i = 0; i < declined->count; i += 2)
        if (!index_find(&store->records, declined->values[i]))
            list_put(held, declined->values[i] << 8, declined->values[i + 1]);
}

static void write_edges(const struct store *store, struct message *message)
{
    if (store->full_rank != UINT64_MAX)
        list_add_pair(&message->edges, EDGE_OF_BUDGET, store->full_rank);
    for (size_t i = 0; i < store->buckets.count && message->edges.count / 2 < MESSAGE_EDGES; i++) {
        const struct index *bucket = store->buckets.slots[i].value;
        if (bucket->count >= store->horizon)
            list_add_pair(&message->edges, store->buckets.slots[i].key,
                          bucket->slots[store->horizon - 1].key);
    }
}

void repair_write(struct gossip *gossip, struct message *message)
{
    bool digest_due = gossip->now >= gossip->digest_due;
    for (size_t i = 0; i < gossip->peers.count; i++) {
        struct peer *peer = gossip->peers.slots[i].value;
        if (peer->answer)
            list_add_pair(&message->answered, peer->tag, peer->answer);
        peer->answer = 0;
        if (digest_due && can_repair(gossip, peer))
            list_add(&message->repair, peer->tag);
    }
    if (digest_due)
        gossip->digest_due = INFINITY;
    if (!message->repair.count)
        return;
    write_held(&gossip->store, &gossip->declined, &message->held);
    write_edges(&gossip->store, message);
    gossip->digest_sent = gossip->now;
    gossip->digest_gap =
        fmin(fmax(1.5 * gossip->digest_gap, 2 * gossip->timing.interval), gossip->timing.heartbeat);
    schedule_digest(gossip, 0);
}
