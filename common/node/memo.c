#include "node/memo.h"

#include "base/memory.h"
#include "input/lookup.h"

#include <stdlib.h>
#include <string.h>

struct remembered {
    struct buffer body;
    struct evidence *evidence;
};

struct memo {
    size_t count;
    struct remembered slots[];
};

struct memo *memo_new(size_t slots)
{
    struct memo *memo = memory_new(1, sizeof *memo + slots * sizeof *memo->slots);
    memo->count = slots;
    return memo;
}

void memo_free(struct memo *memo)
{
    for (size_t i = 0; i < memo->count; i++) {
        buffer_free(&memo->slots[i].body);
        evidence_release(memo->slots[i].evidence);
    }
    free(memo);
}

struct evidence *memo_decode(struct memo *memo, const char *body, size_t length,
                             struct error *error)
{
    if (!memo)
        return evidence_decode(body, length, error);
    /* A body ends in numbers, which tell it from others as well as the whole would. */
    size_t tail = length < 48 ? length : 48;
    struct remembered *slot =
        &memo->slots[lookup_hash((struct span){body + length - tail, tail}) % memo->count];
    if (!slot->evidence || slot->body.length != length ||
        memcmp(slot->body.data, body, length) != 0) {
        evidence_release(slot->evidence);
        slot->evidence = evidence_decode(body, length, error);
        buffer_clear(&slot->body);
        buffer_append(&slot->body, body, length);
    }
    if (slot->evidence)
        slot->evidence->references++;
    return slot->evidence;
}
