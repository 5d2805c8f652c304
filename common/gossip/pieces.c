#include "gossip/pieces.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { PIECES_BYTES = 4 * GOSSIP_BODY_BYTES };

static_assert(GOSSIP_BODY_BYTES / MESSAGE_PIECE < 31, "one bit for each piece");

struct body {
    uint64_t id, stamp;
    char *bytes;
    size_t length;
    uint32_t missing;
    double touched;
};

static char *finish(struct pieces *pieces, struct body *body)
{
    char *bytes = body->bytes;
    pieces->bytes -= body->length;
    index_remove(&pieces->bodies, body->id);
    free(body);
    return bytes;
}

static struct body *begin(struct pieces *pieces, uint64_t id, const struct entry *entry)
{
    while (pieces->bytes + entry->whole > PIECES_BYTES) {
        struct body *oldest = pieces->bodies.slots[0].value;
        for (size_t i = 1; i < pieces->bodies.count; i++) {
            struct body *body = pieces->bodies.slots[i].value;
            if (body->touched < oldest->touched)
                oldest = body;
        }
        free(finish(pieces, oldest));
    }
    struct body *body = memory_new(1, sizeof *body);
    *body = (struct body){
        .id = id,
        .stamp = entry->stamp,
        .bytes = memory_new(entry->whole, 1),
        .length = entry->whole,
        .missing = (1U << (entry->whole + MESSAGE_PIECE - 1) / MESSAGE_PIECE) - 1,
    };
    pieces->bytes += body->length;
    index_add(&pieces->bodies, id, body);
    return body;
}

char *pieces_add(struct pieces *pieces, uint64_t id, const struct entry *entry, double now)
{
    struct body *body = index_find(&pieces->bodies, id);
    if (body && (body->stamp != entry->stamp || body->length != entry->whole)) {
        /* A one-hop record's versions start again when its origin does. */
        if (entry->stamp < body->stamp && entry->life > 0)
            return NULL;
        free(finish(pieces, body));
        body = NULL;
    }
    if (!body)
        body = begin(pieces, id, entry);
    memcpy(body->bytes + entry->part * MESSAGE_PIECE, entry->body, entry->length);
    body->missing &= ~(1U << entry->part);
    body->touched = now;
    return body->missing ? NULL : finish(pieces, body);
}

void pieces_abandon(struct pieces *pieces, double since)
{
    for (size_t i = pieces->bodies.count; i-- > 0;) {
        struct body *body = pieces->bodies.slots[i].value;
        if (body->touched < since)
            free(finish(pieces, body));
    }
    if (!pieces->bodies.count)
        index_free(&pieces->bodies);
}
