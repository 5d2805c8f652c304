/* What a holder of the key can send. The input is the text of several messages, with a form feed
 * between them. The node must survive each, and send nothing that its peers would refuse. */
#include "gossip/message.h"
#include "base/memory.h"
#include "gossip/seal.h"
#include "gossip/shorthand.h"
#include "result/status.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct keys keys;

/* A body's one name is its first byte. */
static void *decode(void *context, const char *body, size_t length, struct error *error)
{
    (void)context;
    if (body[length - 1] == '!') {
        error_set(error, "a bad body");
        return NULL;
    }
    return memory_format("%c", *body);
}

static const char *name(const void *decoded, size_t index)
{
    return index ? NULL : decoded;
}

static bool compose(void *context, void *owner, struct buffer *body)
{
    (void)context, (void)owner;
    buffer_text(body, "{}");
    return true;
}

static void hear(void *context, const struct gossip_record *record, double now)
{
    (void)context, (void)now;
    if (strcmp(record->node, "self") == 0 || !(record->age >= 0))
        abort();
}

static void forget(void *context, const char *node, const char *model, const char *instance)
{
    (void)context, (void)node, (void)model, (void)instance;
}

static void check_sent(void *context, const void *sealed, size_t length)
{
    (void)context;
    struct buffer plain = {0}, spelt = {0};
    struct message message = {0};
    struct nonce nonce;
    struct error error;
    if (length > GOSSIP_MESSAGE_BYTES || !seal_open(&keys, sealed, length, &nonce, &plain))
        abort();
    const struct buffer *text = shorthand_read(&plain, GOSSIP_MESSAGE_BYTES, &spelt);
    if (!text || !message_read(&message, text->data, text->length, &error))
        abort();
    buffer_free(&spelt);
    message_free(&message);
    buffer_free(&plain);
}

static void notice(void *context, enum gossip_event event, const char *node, const char *text)
{
    (void)context, (void)event, (void)node, (void)text;
}

/* A leading digit picks the session. */
static void deliver(struct gossip *gossip, const uint8_t *text, size_t length, unsigned count)
{
    bool picked = length && *text >= '0' && *text <= '9';
    struct nonce nonce;
    seal_start(&nonce, picked ? *text : 1, "peer");
    nonce.sequence = count;
    struct buffer plain = {0}, sealed = {0};
    buffer_append(&plain, text + picked, length - picked);
    seal_close(&keys, &nonce, &plain, &sealed);
    gossip_receive(gossip, sealed.data, sealed.length, count);
    buffer_free(&plain);
    buffer_free(&sealed);
}

static void run(const uint8_t *data, size_t size, bool one_way)
{
    struct gossip_settings settings = {
        .node = "self", .interval = 1, .horizon = 2, .one_way = one_way, .seed = 1};
    static const struct gossip_kind kind = {NULL,    0,    decode, free, name,
                                            compose, hear, forget, NULL};
    static const struct gossip_kind *const kinds[] = {&kind, NULL};
    struct gossip_handlers handlers = {kinds, check_sent, notice, NULL, NULL};
    struct gossip *gossip = gossip_new(&settings, &handlers, 0);
    struct gossip_source *source = gossip_source_new(gossip, "m", "", GOSSIP_RELAYED, NULL);
    gossip_source_update(gossip, source, GOSSIP_LARGE, 1, 0);
    gossip_step(gossip, 0);
    gossip_receive(gossip, data, size, 0);
    unsigned count = 1;
    for (size_t at = 0; at < size; count++) {
        const uint8_t *end = memchr(data + at, '\f', size - at);
        size_t length = end ? (size_t)(end - data) - at : size - at;
        deliver(gossip, data + at, length, count);
        gossip_step(gossip, count + 0.5);
        at += length + 1;
    }
    size_t peers;
    free(gossip_peers(gossip, count, &peers));
    struct node_status status = {0};
    gossip_status(gossip, count, &status);
    status_free(&status);
    gossip_configure(gossip, &settings, count);
    gossip_step(gossip, count + 100);
    gossip_step(gossip, count + 1e6);
    gossip_free(gossip);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    run(data, size, true);
    run(data, size, false);
    return 0;
}
