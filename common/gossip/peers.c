/* A seal shows who wrote a message but not when. So a neighbour counts as live, and its records
 * count at all, only while its heartbeats echo the number of a message that we sent lately. */
#include "gossip/state.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Over a sound link a proof is at most two heartbeats old: theirs and ours. Past that, ask. */
static const double PROBE_AFTER = 2.2, PROBE_EVERY = 1.0 / 16;

static struct peer *peer_at(const struct gossip *gossip, size_t position)
{
    return gossip->peers.slots[position].value;
}

static void remove_peer(struct gossip *gossip, struct peer *peer)
{
    index_remove(&gossip->peers, peer->tag);
    free(peer->name);
    free(peer->hears.values);
    free(peer);
}

void peers_free(struct gossip *gossip)
{
    while (gossip->peers.count)
        remove_peer(gossip, peer_at(gossip, gossip->peers.count - 1));
    index_free(&gossip->peers);
}

static bool make_room(struct gossip *gossip)
{
    struct peer *oldest = NULL;
    for (size_t i = 0; i < gossip->peers.count; i++) {
        struct peer *peer = peer_at(gossip, i);
        if (!peer->alive && (!oldest || peer->heard < oldest->heard))
            oldest = peer;
    }
    if (oldest)
        remove_peer(gossip, oldest);
    return oldest;
}

struct peer *peers_add(struct gossip *gossip, uint64_t tag, const char *name)
{
    if (gossip->peers.count == GOSSIP_PEERS && !make_room(gossip))
        return NULL;
    struct peer *peer = memory_new(1, sizeof *peer);
    *peer = (struct peer){
        .tag = tag,
        .name = memory_text(name),
        .heard = -INFINITY,
        .proved = -INFINITY,
        .replaced = -INFINITY,
        .probe = INFINITY,
    };
    index_add(&gossip->peers, tag, peer);
    return peer;
}

bool peer_has_sent(const struct peer *peer, uint64_t sequence)
{
    if (sequence > peer->sequence)
        return false;
    return peer->sequence - sequence >= 64 || (peer->window >> (peer->sequence - sequence) & 1);
}

static void note_sequence(struct peer *peer, uint64_t sequence)
{
    if (sequence > peer->sequence) {
        uint64_t advance = sequence - peer->sequence;
        peer->window = advance < 64 ? peer->window << advance : 0;
        peer->sequence = sequence;
    }
    peer->window |= UINT64_C(1) << (peer->sequence - sequence);
}

bool peer_audible(const struct gossip *gossip, const struct peer *peer, double now)
{
    return now < peer->heard + gossip->timing.patience && peer->heard > peer->replaced;
}

void peers_mark_sent(struct gossip *gossip)
{
    size_t count = gossip->mark_count;
    if (count &&
        gossip->now < gossip->marks[count - 1].time + gossip->timing.patience / (MARKS - 2))
        return;
    if (count == MARKS)
        memmove(gossip->marks, gossip->marks + 1, --count * sizeof *gossip->marks);
    gossip->marks[count] = (struct sent_mark){gossip->nonce.sequence, gossip->now};
    gossip->mark_count = count + 1;
}

/* A time at or after which the message was written. */
static double proof_in(const struct gossip *gossip, const struct peer *peer,
                       const struct message *message)
{
    if (gossip->one_way)
        return gossip->now > peer->replaced + gossip->timing.heartbeat ? gossip->now : -INFINITY;
    const uint64_t *echo = list_lookup(&message->hears, gossip->tag);
    if (!echo || *echo <= peer->proof_after || *echo > gossip->nonce.sequence)
        return -INFINITY;
    for (size_t i = gossip->mark_count; i-- > 0;)
        if (gossip->marks[i].sequence <= *echo)
            return gossip->marks[i].time;
    return -INFINITY;
}

static struct peer *live_namesake(const struct gossip *gossip, const struct peer *peer)
{
    for (size_t i = 0; i < gossip->peers.count; i++) {
        struct peer *other = peer_at(gossip, i);
        if (other != peer && other->alive && strcmp(other->name, peer->name) == 0)
            return other;
    }
    return NULL;
}

static void lose(struct gossip *gossip, struct peer *peer)
{
    peer->alive = false;
    peer->probe = INFINITY;
    peer->probe_gap = 0;
    gossip->degree--;
    records_drop_one_hop(gossip, peer);
    /* Others may have held records back, thinking that we heard them from this one. */
    repair_doubt(gossip, NULL);
}

/* Takes a new session for a restart. If the old ones still run, they will prove it. */
static void replace_namesakes(struct gossip *gossip, struct peer *peer)
{
    for (size_t i = 0; i < gossip->peers.count; i++) {
        struct peer *old = peer_at(gossip, i);
        if (old == peer || !old->ever_alive || strcmp(old->name, peer->name) != 0)
            continue;
        peer->bytes += old->bytes;
        old->bytes = 0;
        old->proof_after = gossip->nonce.sequence;
        old->proved = -INFINITY;
        old->replaced = gossip->now;
        if (old->alive)
            lose(gossip, old);
    }
}

static void welcome(struct gossip *gossip, struct peer *peer)
{
    bool known = live_namesake(gossip, peer);
    if (!peer->ever_alive) {
        peer->welcomed = gossip->now;
        replace_namesakes(gossip, peer);
    }
    if (!known)
        gossip_notice(gossip, GOSSIP_PEER_CAME, peer->name, "peer %s is alive", peer->name);
    peer->alive = peer->ever_alive = true;
    gossip->degree++;
    calendar_announce(gossip);
    gossip->beat_due = gossip->now;
    repair_doubt(gossip, peer);
}

/* Messages of a session that has ended may come late, so each must outlast the other's arrival. */
static void look_for_twin(struct gossip *gossip, struct peer *peer)
{
    bool known = peer->twin;
    peer->twin = false;
    for (size_t i = 0; i < gossip->peers.count && isfinite(peer->replaced); i++) {
        const struct peer *other = peer_at(gossip, i);
        peer->twin |= other != peer && other->alive && other->proved > other->welcomed &&
                      peer->proved > other->welcomed && strcmp(other->name, peer->name) == 0;
    }
    if (known || !peer->twin)
        return;
    gossip->beat_due = gossip->now;
    gossip_notice(gossip, GOSSIP_NAME_CLASH, peer->name,
                  "two neighbours are both named %s; give each its own `node`", peer->name);
}

static void take_heartbeat(struct gossip *gossip, struct peer *peer, const struct message *message)
{
    peer->hears.count = 0;
    for (size_t i = 0; i < message->hears.count; i++)
        list_add(&peer->hears, message->hears.values[i]);
    if (list_has(&message->ask, gossip->tag))
        gossip->beat_due = gossip->now;
    calendar_receive(gossip, peer, message);
    bool clash = strcmp(peer->name, gossip->node) == 0;
    for (size_t i = 0; i < message->twin_count; i++)
        clash |= strcmp(message->twins[i], gossip->node) == 0;
    if (clash)
        gossip_clash(gossip);
}

void peers_receive(struct gossip *gossip, struct peer *peer, uint64_t sequence,
                   const struct message *message)
{
    const struct timing *timing = &gossip->timing;
    note_sequence(peer, sequence);
    peer->heard = gossip->now;
    peer->protocol = message->protocol;
    if (message->protocol != MESSAGE_PROTOCOL)
        return;
    double proof = proof_in(gossip, peer, message);
    if (proof > peer->proved && gossip->now < proof + timing->patience) {
        peer->proved = proof;
        peer->probe = proof + PROBE_AFTER * timing->heartbeat;
        if (!peer->alive)
            welcome(gossip, peer);
        look_for_twin(gossip, peer);
    } else if (!peer->alive && isinf(peer->probe)) {
        peer->probe = gossip->now;
    }
    gossip->peers_due = fmin(gossip->peers_due, peer->probe);
    if (peer->alive && message->heartbeat)
        take_heartbeat(gossip, peer, message);
}

bool peers_greeting(const struct gossip *gossip)
{
    for (size_t i = 0; i < gossip->peers.count; i++) {
        const struct peer *peer = peer_at(gossip, i);
        if (!peer->alive && isfinite(peer->probe) && peer->probe_gap < gossip->timing.heartbeat)
            return true;
    }
    return false;
}

static void check(struct gossip *gossip, struct peer *peer)
{
    const struct timing *timing = &gossip->timing;
    if (peer->alive && gossip->now >= peer->proved + timing->patience) {
        lose(gossip, peer);
        if (!live_namesake(gossip, peer))
            gossip_notice(gossip, GOSSIP_PEER_WENT, peer->name,
                          "peer %s has not answered for %.3g s", peer->name, timing->patience);
    }
    if (!peer->alive && !peer_audible(gossip, peer, gossip->now)) {
        peer->probe = INFINITY;
        peer->probe_gap = 0;
    }
    if (gossip->now >= peer->probe) {
        gossip->beat_due = gossip->now;
        peer->probe_gap =
            peer->alive ? PROBE_EVERY * timing->heartbeat
                        : fmin(fmax(2 * peer->probe_gap, 4 * timing->spacing), timing->heartbeat);
        peer->probe = gossip->now + peer->probe_gap;
    }
}

void peers_step(struct gossip *gossip)
{
    if (gossip->now < gossip->peers_due)
        return;
    gossip->peers_due = gossip->now + gossip->timing.refresh;
    for (size_t i = gossip->peers.count; i-- > 0;) {
        struct peer *peer = peer_at(gossip, i);
        check(gossip, peer);
        gossip->peers_due = fmin(gossip->peers_due, peer->probe);
        if (peer->alive)
            gossip->peers_due = fmin(gossip->peers_due, peer->proved + gossip->timing.patience);
        else if (gossip->now >= peer->heard + gossip->timing.life)
            remove_peer(gossip, peer);
    }
}

static void write_twin(const struct peer *peer, struct message *message)
{
    if (message->twin_count == MESSAGE_TWINS || !peer->alive || !peer->twin)
        return;
    for (size_t i = 0; i < message->twin_count; i++)
        if (strcmp(message->twins[i], peer->name) == 0)
            return;
    message->twins[message->twin_count++] = peer->name;
}

void peers_write_heartbeat(struct gossip *gossip, struct message *message)
{
    message->heartbeat = true;
    calendar_write(gossip, message);
    for (size_t i = 0; i < gossip->peers.count; i++) {
        const struct peer *peer = peer_at(gossip, i);
        if (peer->protocol != MESSAGE_PROTOCOL || !peer_audible(gossip, peer, gossip->now))
            continue;
        /* Only a forged number is too large for JSON. */
        list_add_pair(&message->hears, peer->tag, peer->sequence & ((UINT64_C(1) << 53) - 1));
        if (!peer->alive || gossip->now >= peer->proved + PROBE_AFTER * gossip->timing.heartbeat)
            list_add(&message->ask, peer->tag);
        write_twin(peer, message);
    }
}

static bool peer_has(const struct peer *peer, const struct record *record)
{
    for (size_t i = 0; i < record->sender_count; i++) {
        const struct sender *sender = &record->senders[i];
        if (sender->hops <= record->hops &&
            (sender->tag == peer->tag || list_lookup(&peer->hears, sender->tag)))
            return true;
    }
    return false;
}

bool peers_have(const struct gossip *gossip, const struct record *record)
{
    /* A listener that cannot answer is unknown here. */
    if (gossip->one_way || !record->hops)
        return false;
    for (size_t i = 0; i < gossip->peers.count; i++)
        if (peer_at(gossip, i)->alive && !peer_has(peer_at(gossip, i), record))
            return false;
    return true;
}
