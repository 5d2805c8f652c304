#include "gossip/state.h"

#include "gossip/shorthand.h"

#include <string.h>

enum {
    ROUND_MESSAGES = 8,      /* NNG drops part of a burst of more than 16 */
    BATCH_BYTES = 64 * 1024, /* of records in one message */
};

void send_record(struct gossip *gossip, struct record *record, bool wanted)
{
    if (record->hops == MESSAGE_HOPS)
        return;
    store_queue(&gossip->store, record, wanted);
    gossip->send_due = fmin(gossip->send_due, gossip->now + gossip->timing.spacing);
}

static struct entry next_entry(const struct record *record, double now)
{
    struct entry entry = {
        .node = record->node,
        .model = record->model,
        .instance = record->instance,
        .stamp = record->stamp,
        .hops = record->hops,
        .age = fmax(now - record->born, 0),
        .life = record->life,
        .body = record->body.length ? record->body.data : NULL,
        .length = record->body.length,
    };
    if (entry.length > MESSAGE_PIECE) {
        size_t start = record->part * MESSAGE_PIECE;
        entry.whole = entry.length;
        entry.part = record->part;
        entry.body += start;
        entry.length = entry.whole - start < MESSAGE_PIECE ? entry.whole - start : MESSAGE_PIECE;
    }
    return entry;
}

/* No less than the entry takes, even if every byte of its names is escaped. */
static size_t entry_bytes(const struct entry *entry)
{
    return entry->length +
           6 * (strlen(entry->node) + strlen(entry->model) + strlen(entry->instance)) + 100;
}

static void write_records(struct gossip *gossip, struct message *message)
{
    size_t bytes = 0;
    while (!TAILQ_EMPTY(&gossip->store.queue) && message->entry_count < MESSAGE_ENTRIES) {
        struct record *record = TAILQ_FIRST(&gossip->store.queue);
        if (!record->wanted && !record->part && peers_have(gossip, record)) {
            store_unqueue(&gossip->store, record);
            continue;
        }
        struct entry entry = next_entry(record, gossip->now);
        bytes += entry_bytes(&entry);
        if (bytes > BATCH_BYTES)
            return;
        *message_add_entry(message) = entry;
        if (record_one_hop(record))
            message->degree = gossip->degree;
        if (++record->part * MESSAGE_PIECE >= record->body.length)
            store_unqueue(&gossip->store, record);
    }
}

static void write_heartbeat(struct gossip *gossip, struct message *message)
{
    /* Riding early on another message is far cheaper than a message of its own. */
    bool rides =
        message->entry_count && gossip->now >= gossip->beat_sent + gossip->timing.heartbeat / 2;
    if (gossip->now < gossip->beat_due && !rides)
        return;
    peers_write_heartbeat(gossip, message);
    gossip->beat_sent = gossip->now;
    gossip->beat_gap = fmin(2 * gossip->beat_gap, gossip->timing.heartbeat);
    /* A little early, lest rounding make a caller that steps once an interval miss it by one. */
    gossip->beat_due = gossip->now + 0.999 * gossip->beat_gap;
}

static const struct buffer *spell(struct gossip *gossip, const struct message *message)
{
    buffer_clear(&gossip->plain);
    message_write(message, &gossip->plain);
    if (gossip->now < gossip->longhand_until)
        return &gossip->plain;
    shorthand_write(&gossip->plain, &gossip->respelt);
    return gossip->respelt.length < gossip->plain.length ? &gossip->respelt : &gossip->plain;
}

static void seal_and_send(struct gossip *gossip, struct message *message)
{
    gossip->news += message->entry_count > 0;
    message->protocol = MESSAGE_PROTOCOL;
    message->shorthand = MESSAGE_SHORTHAND;
    message->node = gossip->node;
    message->news = gossip->news;
    gossip->nonce.sequence++;
    seal_close(&gossip->keys, &gossip->nonce, spell(gossip, message), &gossip->sealed);
    peers_mark_sent(gossip);
    gossip->sent = gossip->now;
    gossip->counts.messages_sent++;
    gossip->counts.bytes_sent += gossip->sealed.length;
    gossip->handlers.send(gossip->handlers.context, gossip->sealed.data, gossip->sealed.length);
}

double send_deadline(const struct gossip *gossip)
{
    return fmax(fmin(fmin(gossip->beat_due, gossip->digest_due), gossip->send_due),
                gossip->sent + gossip->timing.spacing);
}

void send_step(struct gossip *gossip)
{
    if (gossip->now < send_deadline(gossip))
        return;
    struct message *message = &gossip->message;
    uint64_t news = gossip->news;
    for (size_t i = 0; i < ROUND_MESSAGES && (!i || !TAILQ_EMPTY(&gossip->store.queue)); i++) {
        message_clear(message);
        write_records(gossip, message);
        repair_write(gossip, message);
        write_heartbeat(gossip, message);
        if (message->entry_count || message->heartbeat || message->repair.count ||
            message->answered.count)
            seal_and_send(gossip, message);
    }
    gossip->send_due = TAILQ_EMPTY(&gossip->store.queue) ? INFINITY : gossip->now;
    /* Only a later message shows that this one was lost, so on a lossy link send some soon. */
    if (gossip->news != news && gossip->now < gossip->lossy_until) {
        gossip->beat_gap = fmin(gossip->beat_gap, gossip->timing.interval);
        gossip->beat_due = fmin(gossip->beat_due, gossip->now + 2 * gossip->timing.interval);
    }
}
