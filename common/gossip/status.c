#include "gossip/state.h"

#include "base/memory.h"
#include "result/status.h"

#include <stdlib.h>
#include <string.h>

static const char *const reasons[REJECTIONS] = {
    [REJECTED_SIZE] = "too_long",     [REJECTED_KEY] = "wrong_key",
    [REJECTED_FORM] = "malformed",    [REJECTED_PROTOCOL] = "other_protocol",
    [REJECTED_RECORD] = "bad_record", [REJECTED_PEERS] = "too_many_peers",
};

static enum peer_state state_of(const struct gossip *gossip, const struct peer *peer, double now)
{
    if (peer->alive)
        return now < peer->proved + gossip->timing.patience ? PEER_ALIVE : PEER_STALE;
    if (!peer_audible(gossip, peer, now))
        return PEER_STALE;
    if (peer->protocol != MESSAGE_PROTOCOL)
        return PEER_INCOMPATIBLE;
    /* A peer that has just died was heard later than its last proof, but not since we lost it. */
    return peer->heard >= peer->proved + gossip->timing.patience ? PEER_ONE_WAY : PEER_STALE;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct peer_status *)left)->node,
                  ((const struct peer_status *)right)->node);
}

static int by_distance(const void *left, const void *right)
{
    const struct peer_status *a = left, *b = right;
    return a->hops != b->hops ? COMPARE(a->hops, b->hops) : by_name(a, b);
}

static size_t merge_rows(struct peer_status *rows, size_t count)
{
    qsort(rows, count, sizeof *rows, by_name);
    size_t merged = 0;
    for (size_t i = 0; i < count; i++) {
        if (!merged || by_name(&rows[merged - 1], &rows[i]) != 0) {
            rows[merged++] = rows[i];
            continue;
        }
        struct peer_status *row = &rows[merged - 1];
        row->state = rows[i].state > row->state ? rows[i].state : row->state;
        row->hops = rows[i].hops < row->hops ? rows[i].hops : row->hops;
        row->last_heard = fmin(row->last_heard, rows[i].last_heard);
        row->skew = fmin(row->skew, rows[i].skew);
        row->records += rows[i].records;
        row->bytes += rows[i].bytes;
    }
    return merged;
}

struct peer_status *gossip_peers(const struct gossip *gossip, double now, size_t *count)
{
    struct peer_status *rows =
        memory_new(gossip->peers.count + gossip->store.count + 1, sizeof *rows);
    size_t filled = 0;
    for (size_t i = 0; i < gossip->peers.count; i++) {
        const struct peer *peer = gossip->peers.slots[i].value;
        enum peer_state state = state_of(gossip, peer, now);
        if (state != PEER_STALE || (peer->ever_alive && !gossip_retired(gossip, peer->name)))
            rows[filled++] = (struct peer_status){.node = peer->name,
                                                  .state = state,
                                                  .hops = 1,
                                                  .last_heard = now - peer->heard,
                                                  .skew = calendar_skew_of(gossip, peer),
                                                  .bytes = peer->bytes};
    }
    for (size_t i = 0; i < gossip->store.records.count; i++) {
        const struct record *record = gossip->store.records.slots[i].value;
        if (record->hops && record->body.length && records_kind(gossip, record->model)->life == 0 &&
            !gossip_retired(gossip, record->node))
            rows[filled++] = (struct peer_status){.node = record->node,
                                                  .state = PEER_RELAYED,
                                                  .hops = record->hops,
                                                  .last_heard = now - record->born,
                                                  .skew = NAN,
                                                  .records = 1};
    }
    *count = merge_rows(rows, filled);

    qsort(rows, *count, sizeof *rows, by_distance);
    for (size_t i = 0; i < *count; i++)
        rows[i].trusted = gossip_trusts(gossip, rows[i].node);
    return rows;
}

const char *gossip_next_neighbour(const struct gossip *gossip, size_t *cursor)
{
    while (*cursor < gossip->peers.count) {
        const struct peer *peer = gossip->peers.slots[(*cursor)++].value;
        if (peer->alive)
            return peer->name;
    }
    return NULL;
}

static void add_problems(const struct gossip *gossip, double now, struct node_status *status)
{
    struct error problem;
    if (now < gossip->clash_until) {
        error_set(&problem, CLASH_SENTENCE, gossip->node);
        status_add_problem(status, problem.text);
    }
    for (size_t i = 0; i < gossip->peers.count; i++) {
        const struct peer *peer = gossip->peers.slots[i].value;
        if (state_of(gossip, peer, now) == PEER_INCOMPATIBLE) {
            error_set(&problem, PROTOCOL_SENTENCE, peer->name, (unsigned)peer->protocol,
                      MESSAGE_PROTOCOL);
            status_add_problem(status, problem.text);
        }
    }
    status_add_problem(status, sources_problem(gossip));
}

void gossip_status(const struct gossip *gossip, double now, struct node_status *status)
{
    struct gossip_status *own = &status->gossip;
    *own = gossip->counts;
    own->enabled = true;
    own->name_clash = now < gossip->clash_until;
    own->wrong_key = now < gossip->wrong_key_until;
    own->peers = gossip->degree;
    own->skew = gossip->skew;
    own->record_bytes = gossip->store.bytes;
    own->reasons = arena_new(&status->arena, REJECTIONS, sizeof *own->reasons);
    for (size_t i = 0; i < REJECTIONS; i++) {
        if (!gossip->rejected[i])
            continue;
        own->reasons[own->reason_count++] = (struct reason_count){reasons[i], gossip->rejected[i]};
        own->rejected += gossip->rejected[i];
        own->last_rejection = gossip->last_rejection.text;
    }
    size_t count;
    struct peer_status *rows = gossip_peers(gossip, now, &count);
    for (size_t i = 0; i < count; i++) {
        own->nodes += rows[i].records > 0;
        own->records += rows[i].records;
    }
    free(rows);
    add_problems(gossip, now, status);
}
