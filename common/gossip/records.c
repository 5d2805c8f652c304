#include "gossip/state.h"

#include <stdlib.h>
#include <string.h>

void records_name(struct gossip *gossip, const void *decoded)
{
    gossip->names.count = 0;
    for (size_t i = 0; decoded && i < STORE_NAMES; i++) {
        const char *name = gossip->handlers.name(decoded, i);
        if (!name)
            break;
        /* Odd, since a digest keeps 0 for the budget. */
        uint64_t hash = seal_hash(name, strlen(name)) | 1;
        if (!list_has(&gossip->names, hash))
            list_add(&gossip->names, hash);
    }
}

static void hear(struct gossip *gossip, struct record *record, void *decoded)
{
    struct gossip_record heard = {
        .node = record->node,
        .model = record->model,
        .instance = record->instance,
        .decoded = decoded,
        .age = gossip->now - record->born,
        .degree = record->degree,
    };
    record->heard = true;
    gossip->handlers.hear(gossip->handlers.context, &heard, gossip->now);
}

static void hear_again(struct gossip *gossip, struct record *record)
{
    struct error error;
    void *decoded = gossip->handlers.decode(gossip->handlers.context, record->body.data,
                                            record->body.length, &error);
    if (!decoded)
        return;
    hear(gossip, record, decoded);
    gossip->handlers.release(decoded);
}

void records_forget(void *context, struct record *record)
{
    struct gossip *gossip = context;
    record->heard = false;
    gossip->handlers.forget(gossip->handlers.context, record->node, record->model,
                            record->instance);
    /* An origin that changes its rule has, for a moment, a record of each reach under one key. */
    struct record *sibling = index_find(&gossip->store.records, record->id ^ 1);
    if (sibling && sibling->heard && gossip_trusts(gossip, sibling->node))
        hear_again(gossip, sibling);
}

void records_hear_again(struct gossip *gossip)
{
    for (size_t i = 0; i < gossip->store.records.count; i++) {
        struct record *record = gossip->store.records.slots[i].value;
        if (record->hops && record->body.length && gossip_trusts(gossip, record->node))
            hear_again(gossip, record);
        else if (record->heard)
            records_forget(gossip, record);
    }
}

void records_drop_one_hop(struct gossip *gossip, const struct peer *origin)
{
    for (size_t i = gossip->store.records.count; i-- > 0;) {
        struct record *record = gossip->store.records.slots[i].value;
        if (record->hops && record_one_hop(record) && record->senders[0].tag == origin->tag)
            store_remove(&gossip->store, record);
    }
}

static void note_sender(struct record *record, const struct peer *sender, const struct entry *entry)
{
    if (record->sender_count < STORE_SENDERS)
        record->senders[record->sender_count++] = (struct sender){sender->tag, entry->hops};
}

static void receive_held(struct gossip *gossip, struct record *record, const struct peer *sender,
                         const struct entry *entry)
{
    if (entry->stamp < record->stamp) {
        /* Unless the two versions merely crossed, the sender has missed ours or lost its count. */
        if (!entry->hops || gossip->now > record->received + 2 * gossip->timing.interval)
            send_record(gossip, record, true);
        return;
    }
    unsigned hops = entry->hops + 1;
    if (hops < record->path)
        record->path = hops;
    if (hops < record->hops) {
        store_draw_nearer(&gossip->store, record, hops);
        record->sender_count = 0;
        send_record(gossip, record, false);
    }
    note_sender(record, sender, entry);
}

/* Returns NULL if there is no room for it. */
static struct record *keep(struct gossip *gossip, uint64_t id, const struct entry *entry)
{
    struct record *record = index_find(&gossip->store.records, id);
    unsigned path = entry->hops + 1;
    /* One version that comes the long way round should not shake the horizon. */
    unsigned hops = record && record->path < path ? record->path : path;
    if (!record)
        record = store_add(&gossip->store, id, entry);
    if (!store_fill(&gossip->store, record, entry, &gossip->names, hops, gossip->now))
        return NULL;
    record->path = path;
    record->received = gossip->now;
    record->sender_count = 0;
    return record;
}

static void receive_new(struct gossip *gossip, uint64_t id, const struct peer *sender,
                        const struct entry *entry, unsigned degree)
{
    struct error error;
    void *decoded = entry->body ? gossip->handlers.decode(gossip->handlers.context, entry->body,
                                                          entry->length, &error)
                                : NULL;
    if (entry->body && !decoded) {
        gossip_reject(gossip, REJECTED_RECORD, entry->node, "refused %s's record of %s: %s",
                      entry->node, entry->model, error.text);
        return;
    }
    bool relayed = entry->life > 0;
    records_name(gossip, relayed ? decoded : NULL);
    struct record *record = keep(gossip, id, entry);
    if (record) {
        record->degree = relayed ? 0 : degree;
        note_sender(record, sender, entry);
        if (decoded && gossip_trusts(gossip, record->node))
            hear(gossip, record, decoded);
        else if (record->heard)
            records_forget(gossip, record);
        /* A withdrawal has no names and so no horizon: copies may linger anywhere. */
        if (relayed)
            send_record(gossip, record, false);
    }
    if (decoded)
        gossip->handlers.release(decoded);
}

static bool is_new(const struct gossip *gossip, uint64_t id, const struct record *held,
                   const struct peer *sender, const struct entry *entry)
{
    if (!held)
        return record_rank(id, entry->hops + 1) < gossip->store.full_rank;
    return entry->stamp > held->stamp ||
           (record_one_hop(held) && held->senders[0].tag != sender->tag);
}

void records_receive(struct gossip *gossip, const struct peer *sender, const struct entry *entry,
                     unsigned degree)
{
    bool relayed = entry->life > 0;
    if (relayed && entry->age >= entry->life)
        return;
    uint64_t id = record_id(entry->node, entry->model, entry->instance, !relayed);
    if (strcmp(entry->node, gossip->node) == 0) {
        if (relayed)
            sources_contest(gossip, id, entry);
        return;
    }
    struct record *held = index_find(&gossip->store.records, id);
    if (held && !held->hops)
        return; /* another key with the id of one of ours */
    if (!is_new(gossip, id, held, sender, entry)) {
        if (held && relayed && !entry->part)
            receive_held(gossip, held, sender, entry);
        return;
    }
    struct entry whole = *entry;
    char *assembled = NULL;
    if (entry->whole) {
        assembled = pieces_add(&gossip->pieces, id, entry, gossip->now);
        if (!assembled)
            return;
        whole.body = assembled;
        whole.length = entry->whole;
    }
    receive_new(gossip, id, sender, &whole, degree);
    free(assembled);
}
