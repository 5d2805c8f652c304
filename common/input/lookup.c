#include "input/lookup.h"

#include "base/memory.h"

#include <stdlib.h>

uint32_t lookup_hash(struct span name)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 129 + (unsigned char)(name.at[i] | 0x20);
    return (uint32_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static size_t first_bucket(const struct lookup *lookup, struct span name)
{
    return (size_t)((uint64_t)lookup_hash(name) * lookup->size >> 32);
}

static size_t next_bucket(const struct lookup *lookup, size_t bucket)
{
    return (bucket + 1) & (lookup->size - 1);
}

/* A third copy of a name would tell nothing more, and thousands would make a long chain. */
static void place(struct lookup *lookup, size_t position)
{
    struct span name = lookup->names[position];
    size_t bucket = first_bucket(lookup, name), copies = 0;
    for (; lookup->buckets[bucket]; bucket = next_bucket(lookup, bucket))
        copies += span_equal(lookup->names[lookup->buckets[bucket] - 1], name);
    if (copies < 2)
        lookup->buckets[bucket] = (uint32_t)position + 1;
}

size_t lookup_add(struct lookup *lookup, struct span name)
{
    if (2 * lookup->count >= lookup->size) {
        lookup->size = lookup->size ? 2 * lookup->size : 16;
        lookup->names = memory_resize(lookup->names, lookup->size / 2, sizeof *lookup->names);
        free(lookup->buckets);
        lookup->buckets = memory_new(lookup->size, sizeof *lookup->buckets);
        for (size_t i = 0; i < lookup->count; i++)
            place(lookup, i);
    }
    lookup->names[lookup->count] = name;
    lookup->lengths |= UINT32_C(1) << name.length % 32;
    place(lookup, lookup->count);
    return lookup->count++;
}

size_t lookup_find(const struct lookup *lookup, struct span name)
{
    if (!(lookup->lengths >> name.length % 32 & 1))
        return LOOKUP_NONE;
    for (size_t at = first_bucket(lookup, name); lookup->buckets[at]; at = next_bucket(lookup, at))
        if (span_equal(lookup->names[lookup->buckets[at] - 1], name))
            return lookup->buckets[at] - 1;
    return LOOKUP_NONE;
}

size_t lookup_find_alike(const struct lookup *lookup, struct span name, bool *twice)
{
    size_t best = LOOKUP_NONE, equals = 0;
    int best_fit = 1;
    if (!lookup->count)
        return best;
    for (size_t at = first_bucket(lookup, name); lookup->buckets[at];
         at = next_bucket(lookup, at)) {
        size_t position = lookup->buckets[at] - 1;
        struct span other = lookup->names[position];
        int fit = span_equal(other, name) ? 2 : span_alike(other, name);
        if (fit > best_fit) {
            best_fit = fit;
            equals = 0;
        }
        if (fit == best_fit && !equals++)
            best = position;
    }
    if (twice && equals > 1)
        *twice = true;
    return best;
}

void lookup_clear(struct lookup *lookup)
{
    if (lookup->count)
        memset(lookup->buckets, 0, lookup->size * sizeof *lookup->buckets);
    lookup->count = lookup->lengths = 0;
}

void lookup_free(struct lookup *lookup)
{
    free(lookup->names);
    free(lookup->buckets);
    *lookup = (struct lookup){0};
}
