#include "gossip/state.h"

#include "base/memory.h"
#include "base/text.h"
#include "gossip/shorthand.h"

#include <sodium.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { CLASH_HEARTBEATS = 8 };
/* Most messages fit in this. Only a burst of records or a digest needs more. */
enum { USUAL_MESSAGE_BYTES = 4096 };

void gossip_notice(struct gossip *gossip, enum gossip_event event, const char *node,
                   const char *format, ...)
{
    struct error sentence;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(sentence.text, sizeof sentence.text, format, arguments);
    va_end(arguments);
    gossip->handlers.notice(gossip->handlers.context, event, node, sentence.text);
}

void gossip_reject(struct gossip *gossip, enum gossip_rejection reason, const char *node,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(gossip->last_rejection.text, sizeof gossip->last_rejection.text, format,
                 arguments);
    va_end(arguments);
    if (gossip->rejected[reason]++ && gossip->now < gossip->told[reason] + gossip->timing.refresh)
        return;
    gossip->told[reason] = gossip->now;
    gossip_notice(gossip, GOSSIP_REFUSED, node, "%s", gossip->last_rejection.text);
}

void gossip_clash(struct gossip *gossip)
{
    if (gossip->now >= gossip->clash_until)
        gossip_notice(gossip, GOSSIP_NAME_CLASH, gossip->node, CLASH_SENTENCE, gossip->node);
    gossip->clash_until = gossip->now + CLASH_HEARTBEATS * gossip->timing.heartbeat;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool gossip_trusts(const struct gossip *gossip, const char *node)
{
    return !gossip->trust_count ||
           bsearch(&node, gossip->trust, gossip->trust_count, sizeof node, compare_names);
}

static void set_trust(struct gossip *gossip, const char *const *trust, size_t count)
{
    for (size_t i = 0; i < gossip->trust_count; i++)
        free(gossip->trust[i]);
    free(gossip->trust);
    gossip->trust_count = count;
    gossip->trust = count ? memory_new(count, sizeof *gossip->trust) : NULL;
    for (size_t i = 0; i < count; i++)
        gossip->trust[i] = memory_text(trust[i]);
    if (count)
        qsort(gossip->trust, count, sizeof *gossip->trust, compare_names);
}

void gossip_configure(struct gossip *gossip, const struct gossip_settings *settings, double now)
{
    gossip->now = now;
    gossip->keys = settings->keys;
    gossip->timing = timing_make(settings->interval, settings->heartbeat);
    gossip->one_way = settings->one_way;
    set_trust(gossip, settings->trust, settings->trust_count);
    store_set_horizon(&gossip->store, settings->horizon ? settings->horizon : 1);
    records_hear_again(gossip);
    gossip->peers_due = gossip->sources_due = now;
    gossip->audit_gap = gossip->one_way ? 2 * gossip->timing.interval : gossip->timing.refresh;
    gossip->audit_due = now + gossip->audit_gap;
    gossip_greet(gossip, now);
}

struct gossip *gossip_new(const struct gossip_settings *settings,
                          const struct gossip_handlers *handlers, double now)
{
    struct gossip *gossip = memory_new(1, sizeof *gossip);
    gossip->node = memory_text(settings->node);
    gossip->handlers = *handlers;
    gossip->started = now;
    seal_start(&gossip->nonce, settings->seed, settings->node);
    gossip->tag = seal_tag(&gossip->nonce);
    store_start(&gossip->store);
    gossip->store.dropping = records_forget;
    gossip->store.context = gossip;
    gossip->send_due = gossip->digest_due = INFINITY;
    gossip->sent = gossip->beat_sent = gossip->digest_sent = gossip->clash_until = -INFINITY;
    gossip_configure(gossip, settings, now);
    /* Links are taken to be lossy until they have had time to show otherwise. */
    gossip->lossy_until = now + gossip->timing.patience;
    return gossip;
}

static void free_scratch(struct gossip *gossip)
{
    message_free(&gossip->message);
    buffer_free(&gossip->plain);
    buffer_free(&gossip->respelt);
    buffer_free(&gossip->sealed);
}

static void shed_scratch(struct gossip *gossip)
{
    if (gossip->plain.capacity > USUAL_MESSAGE_BYTES)
        free_scratch(gossip);
}

void gossip_free(struct gossip *gossip)
{
    if (!gossip)
        return;
    peers_free(gossip);
    sources_free(gossip);
    free(gossip->disowned.values);
    store_free(&gossip->store);
    pieces_abandon(&gossip->pieces, INFINITY);
    set_trust(gossip, NULL, 0);
    free_scratch(gossip);
    free(gossip->names.values);
    free(gossip->declined.values);
    free(gossip->node);
    sodium_memzero(&gossip->keys, sizeof gossip->keys);
    free(gossip);
}

/* Every message goes to every neighbour, so one that reads no shorthand decides for all. */
static void use_longhand(struct gossip *gossip, double now)
{
    gossip->longhand_until = now + gossip->timing.longhand;
}

static void take_message(struct gossip *gossip, struct peer *peer, uint64_t sequence)
{
    struct message *message = &gossip->message;
    if (message->shorthand < MESSAGE_SHORTHAND)
        use_longhand(gossip, gossip->now);
    peers_receive(gossip, peer, sequence, message);
    if (message->protocol != MESSAGE_PROTOCOL) {
        gossip_reject(gossip, REJECTED_PROTOCOL, peer->name, PROTOCOL_SENTENCE, peer->name,
                      (unsigned)message->protocol, MESSAGE_PROTOCOL);
        return;
    }
    if (!peer->alive) {
        gossip->counts.unproven++;
        return;
    }
    for (size_t i = 0; i < message->entry_count; i++)
        records_receive(gossip, peer, &message->entries[i], (unsigned)message->degree);
    repair_receive(gossip, peer, sequence, message);
}

static struct peer *take_valid(struct gossip *gossip, struct peer *peer, const struct nonce *nonce)
{
    const char *name = gossip->message.node;
    if (!peer)
        peer = peers_add(gossip, seal_tag(nonce), name);
    if (!peer) {
        gossip_reject(gossip, REJECTED_PEERS, name, "refused %s: a node has at most %d neighbours",
                      name, GOSSIP_PEERS);
        return NULL;
    }
    peer->bytes += gossip->plain.length + SEAL_OVERHEAD;
    take_message(gossip, peer, nonce->sequence);
    return peer;
}

static bool read_opened(struct gossip *gossip, struct error *error)
{
    const struct buffer *text =
        shorthand_read(&gossip->plain, GOSSIP_MESSAGE_BYTES, &gossip->respelt);
    if (!text)
        return error_set(error, "its shorthand is malformed");
    return message_read(&gossip->message, text->data, text->length, error);
}

/* Returns the sender, or NULL if the opened message is refused. */
static struct peer *take_opened(struct gossip *gossip, struct peer *peer, const struct nonce *nonce)
{
    struct error error;
    if (!read_opened(gossip, &error)) {
        gossip_reject(gossip, REJECTED_FORM, peer ? peer->name : "", "refused a message: %s",
                      error.text);
        return NULL;
    }
    peer = records_check(gossip, peer, &gossip->message) ? take_valid(gossip, peer, nonce) : NULL;
    records_release(gossip, &gossip->message);
    /* Now, while its pieces are still in the cache. */
    message_clear(&gossip->message);
    return peer;
}

const char *gossip_receive(struct gossip *gossip, const void *message, size_t length, double now)
{
    gossip->now = now;
    gossip->counts.messages_received++;
    gossip->counts.bytes_received += length;
    if (length > GOSSIP_MESSAGE_BYTES) {
        gossip_reject(gossip, REJECTED_SIZE, "", "refused a message longer than %d bytes",
                      GOSSIP_MESSAGE_BYTES);
        return NULL;
    }
    struct nonce nonce;
    if (!seal_open(&gossip->keys, message, length, &nonce, &gossip->plain)) {
        gossip->wrong_key_until = now + gossip->timing.patience;
        gossip_reject(gossip, REJECTED_KEY, "",
                      "refused a message that no key opens; every node needs the same key file");
        return NULL;
    }
    /* A fleet may share one list of peers, so that each node dials itself too. */
    if (seal_tag(&nonce) == gossip->tag) {
        gossip->counts.duplicates++;
        return "";
    }
    /* A proof that has run out must not let this message in. */
    peers_step(gossip);
    struct peer *peer = index_find(&gossip->peers, seal_tag(&nonce));
    if (peer && peer_has_sent(peer, nonce.sequence))
        gossip->counts.duplicates++;
    else
        peer = take_opened(gossip, peer, &nonce);
    shed_scratch(gossip);
    return peer && peer->alive ? peer->name : NULL;
}

void gossip_greet(struct gossip *gossip, double now)
{
    gossip->beat_due = now;
    gossip->beat_gap = gossip->timing.interval / 2;
    use_longhand(gossip, now);
}

void gossip_step(struct gossip *gossip, double now)
{
    gossip->now = now;
    peers_step(gossip);
    store_expire(&gossip->store, now);
    /* Records wait for each other, so that they share messages, but a heartbeat does not wait. */
    if (!sources_step(gossip) && now < gossip->beat_due)
        return;
    repair_step(gossip);
    send_step(gossip);
    shed_scratch(gossip);
}

double gossip_deadline(const struct gossip *gossip)
{
    if (gossip->store.widened)
        return gossip->now;
    double due = fmin(fmin(gossip->peers_due, gossip->sources_due),
                      fmin(gossip->store.expiry, gossip->audit_due));
    return fmax(fmin(due, send_deadline(gossip)), gossip->now);
}

unsigned gossip_degree(const struct gossip *gossip)
{
    return gossip->degree;
}

double gossip_heartbeat(const struct gossip *gossip)
{
    return gossip->timing.heartbeat;
}

bool gossip_settled(const struct gossip *gossip)
{
    return isinf(gossip->send_due) && gossip->beat_due > gossip->now && !repair_needed(gossip) &&
           sources_settled(gossip) && !peers_greeting(gossip);
}

bool gossip_retired(const struct gossip *gossip, const char *node)
{
    return gossip->handlers.retired && gossip->handlers.retired(gossip->handlers.context, node);
}

void gossip_hear_again(struct gossip *gossip, double now)
{
    gossip->now = now;
    records_hear_again(gossip);
}
