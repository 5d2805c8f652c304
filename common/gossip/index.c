#include "gossip/index.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

size_t index_position(const struct index *index, uint64_t key)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->slots[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *index_find(const struct index *index, uint64_t key)
{
    size_t at = index_position(index, key);
    return at < index->count && index->slots[at].key == key ? index->slots[at].value : NULL;
}

void index_add(struct index *index, uint64_t key, void *value)
{
    index->slots = memory_grow(index->slots, index->count, &index->capacity, sizeof *index->slots);
    size_t at = index_position(index, key);
    memmove(index->slots + at + 1, index->slots + at, (index->count++ - at) * sizeof *index->slots);
    index->slots[at] = (struct index_slot){key, value};
}

void index_remove(struct index *index, uint64_t key)
{
    size_t at = index_position(index, key);
    assert(at < index->count && index->slots[at].key == key);
    memmove(index->slots + at, index->slots + at + 1, (--index->count - at) * sizeof *index->slots);
}

void index_free(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}
