#include "gossip/state.h"

#include "base/digest.h"

#include <stdlib.h>
#include <string.h>

const struct gossip_kind *records_kind(const struct gossip *gossip, const char *model)
{
    for (const struct gossip_kind *const *kind = gossip->handlers.kinds + 1; *kind; kind++)
        if (strncmp(model, (*kind)->prefix, strlen((*kind)->prefix)) == 0)
            return *kind;
    return gossip->handlers.kinds[0];
}

/* Others are only kept and relayed. */
static bool is_used(const struct gossip *gossip, const struct record *record)
{
    const struct gossip_kind *kind = records_kind(gossip, record->model);
    bool known = !strchr(record->model, '/') || kind != gossip->handlers.kinds[0];
    return known && gossip_trusts(gossip, record->node) &&
           (kind->life > 0 || !gossip_retired(gossip, record->node));
}

void records_name(struct gossip *gossip, const struct gossip_kind *kind, const void *decoded)
{
    gossip->names.count = 0;
    for (size_t i = 0; decoded && i < STORE_NAMES; i++) {
        const char *name = kind->name(decoded, i);
        if (!name)
            break;
        /* Odd, since a digest keeps 0 for the budget. */
        uint64_t hash = digest_of(name, strlen(name)) | 1;
        if (!list_has(&gossip->names, hash))
            list_add(&gossip->names, hash);
    }
}

static struct gossip_record describe(const struct record *record, void *decoded, double now)
{
    return (struct gossip_record){
        .node = record->node,
        .model = record->model,
        .instance = record->instance,
        .decoded = decoded,
        .age = now - record->born,
        .degree = record->degree,
        .body = record->body.data,
        .length = record->body.length,
        .life = record->life,
    };
}

bool gossip_next_record(const struct gossip *gossip, size_t *cursor, double now,
                        struct gossip_record *record)
{
    while (*cursor < gossip->store.records.count) {
        const struct record *held = gossip->store.records.slots[(*cursor)++].value;
        if (held->heard && !record_one_hop(held) &&
            records_kind(gossip, held->model) == gossip->handlers.kinds[0]) {
            *record = describe(held, NULL, now);
            return true;
        }
    }
    return false;
}

bool gossip_lacks(const struct gossip *gossip, const char *node, const char *model,
                  const char *instance)
{
    return strcmp(node, gossip->node) != 0 && gossip_trusts(gossip, node) &&
           !gossip_retired(gossip, node) &&
           !index_find(&gossip->store.records, record_id(node, model, instance, false));
}

static void hear(struct gossip *gossip, struct record *record, void *decoded, bool repeated)
{
    struct gossip_record heard = describe(record, decoded, gossip->now);
    heard.repeated = repeated;
    record->heard = true;
    records_kind(gossip, record->model)->hear(gossip->handlers.context, &heard, gossip->now);
}

static void hear_again(struct gossip *gossip, struct record *record)
{
    const struct gossip_kind *kind = records_kind(gossip, record->model);
    struct error error;
    void *decoded =
        kind->decode(gossip->handlers.context, record->body.data, record->body.length, &error);
    if (!decoded)
        return;
    hear(gossip, record, decoded, true);
    kind->release(decoded);
}

void records_forget(void *context, struct record *record)
{
    struct gossip *gossip = context;
    record->heard = false;
    const struct gossip_kind *kind = records_kind(gossip, record->model);
    struct gossip_record last = describe(record, NULL, gossip->now);
    if (kind->expire && !record_one_hop(record) && gossip->now >= record->born + record->life)
        kind->expire(gossip->handlers.context, &last);
    else
        kind->forget(gossip->handlers.context, record->node, record->model, record->instance);
    /* An origin that changes its rule has, for a moment, a record of each reach under one key. */
    struct record *sibling = index_find(&gossip->store.records, record->id ^ 1);
    if (sibling && sibling->heard && is_used(gossip, sibling))
        hear_again(gossip, sibling);
}

void records_hear_again(struct gossip *gossip)
{
    for (size_t i = 0; i < gossip->store.records.count; i++) {
        struct record *record = gossip->store.records.slots[i].value;
        if (record->hops && record->body.length && is_used(gossip, record))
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
    bool relayed = entry->life > 0;
    records_name(gossip, records_kind(gossip, entry->model), relayed ? entry->decoded : NULL);
    struct record *record = index_find(&gossip->store.records, id);
    bool repeated = record && entry->body && record->body.length == entry->length &&
                    memcmp(record->body.data, entry->body, entry->length) == 0;
    record = keep(gossip, id, entry);
    if (!record)
        return;
    record->degree = relayed ? 0 : degree;
    note_sender(record, sender, entry);
    if (entry->decoded && is_used(gossip, record))
        hear(gossip, record, entry->decoded, repeated);
    else if (record->heard)
        records_forget(gossip, record);
    /* A withdrawal has no names and so no horizon: copies may linger anywhere. */
    if (relayed)
        send_record(gossip, record, false);
}

enum novelty { USELESS, OURS, HELD, NEW };

/* `sender` is NULL for a session not heard before. */
void gossip_disown(struct gossip *gossip, const char *name, uint64_t session)
{
    list_put(&gossip->disowned, digest_of(name, strlen(name)), session);
}

/* A record that is younger than this session shows that the other still runs, on another card. */
static bool is_disowned(const struct gossip *gossip, const struct entry *entry)
{
    if (!gossip->disowned.count || entry->age < gossip->now - gossip->started)
        return false;
    const uint64_t *session =
        list_lookup(&gossip->disowned, digest_of(entry->node, strlen(entry->node)));
    return session && *session == (entry->stamp & ((1U << MESSAGE_BOOT_BITS) - 1));
}

static enum novelty novelty_of(const struct gossip *gossip, uint64_t id, const struct peer *sender,
                               const struct entry *entry)
{
    bool relayed = entry->life > 0;
    if (relayed && entry->age >= entry->life)
        return USELESS;
    if (strcmp(entry->node, gossip->node) == 0 || is_disowned(gossip, entry))
        return relayed ? OURS : USELESS;
    const struct record *held = index_find(&gossip->store.records, id);
    if (!held)
        return record_rank(id, entry->hops + 1) < gossip->store.full_rank ? NEW : USELESS;
    if (!held->hops || strcmp(held->model, entry->model) != 0)
        return USELESS; /* another key, perhaps of another kind, with the same id */
    if (entry->stamp > held->stamp ||
        (!relayed && (!sender || held->senders[0].tag != sender->tag)))
        return NEW;
    return relayed && !entry->part ? HELD : USELESS;
}

static uint64_t id_of(const struct entry *entry)
{
    return record_id(entry->node, entry->model, entry->instance, entry->life <= 0);
}

/* Decodes a body, or adds a piece and decodes the whole once it is there. False if it is bad. */
static bool examine(struct gossip *gossip, struct entry *entry, struct error *error)
{
    if (entry->examined || !entry->body)
        return true;
    entry->examined = true;
    if (entry->whole) {
        entry->assembled = pieces_add(&gossip->pieces, entry->id, entry, gossip->now);
        if (!entry->assembled)
            return true;
        entry->body = entry->assembled;
        entry->length = entry->whole;
    }
    const struct gossip_kind *kind = records_kind(gossip, entry->model);
    entry->decoded = kind->decode(gossip->handlers.context, entry->body, entry->length, error);
    if (!entry->decoded)
        repair_decline(gossip, entry);
    return entry->decoded;
}

static void refuse(struct gossip *gossip, const struct entry *entry, const struct error *error)
{
    gossip_reject(gossip, REJECTED_RECORD, entry->node, "refused %s's record of %s: %s",
                  entry->node, entry->model, error->text);
}

bool records_check(struct gossip *gossip, const struct peer *sender, struct message *message)
{
    bool valid = true;
    for (size_t i = 0; i < message->entry_count; i++) {
        struct entry *entry = &message->entries[i];
        entry->id = id_of(entry);
        /* A replay must not disturb the pieces that are on their way. */
        if (entry->whole && !(sender && sender->alive))
            continue;
        struct error error;
        if (novelty_of(gossip, entry->id, sender, entry) != NEW || examine(gossip, entry, &error))
            continue;
        if (valid)
            refuse(gossip, entry, &error);
        valid = false;
    }
    return valid;
}

void records_release(struct gossip *gossip, struct message *message)
{
    for (size_t i = 0; i < message->entry_count; i++) {
        struct entry *entry = &message->entries[i];
        if (entry->decoded)
            records_kind(gossip, entry->model)->release(entry->decoded);
        free(entry->assembled);
    }
}

void records_receive(struct gossip *gossip, const struct peer *sender, struct entry *entry,
                     unsigned degree)
{
    enum novelty novelty = novelty_of(gossip, entry->id, sender, entry);
    if (novelty == OURS)
        sources_contest(gossip, entry->id, entry);
    if (novelty == HELD)
        receive_held(gossip, index_find(&gossip->store.records, entry->id), sender, entry);
    if (novelty != NEW)
        return;
    /* It may have been held at the check, until an earlier entry pushed it out. */
    struct error error;
    if (!examine(gossip, entry, &error))
        refuse(gossip, entry, &error);
    else if (entry->decoded || !entry->body)
        receive_new(gossip, entry->id, sender, entry, degree);
}
