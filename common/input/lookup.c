#include "input/lookup.h"

#include "base/memory.h"

#include <stdlib.h>

static const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);

uint32_t lookup_hash(struct span name)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 129 + (unsigned char)(name.at[i] | 0x20);
    return (uint32_t)(hash * golden >> 32);
}

/* The last eight bytes, or all of a shorter name, which this and its length then tell apart. */
static inline uint64_t ending(struct span name)
{
    const unsigned char *at = (const unsigned char *)name.at;
    if (name.length >= 8)
        return eight_bytes(span_end(name) - 8);
    if (name.length >= 4)
        return four_bytes(name.at) << 32 | four_bytes(span_end(name) - 4);
    return name.length ? (uint64_t)(at[0] << 16 | at[name.length / 2] << 8 | at[name.length - 1])
                       : 0;
}

/* Blind to letter case. */
static inline uint64_t stir(uint64_t hash, uint64_t word)
{
    hash ^= word | UINT64_MAX / 255 * 0x20;
    return (hash ^ hash >> 29) * golden;
}

/* A word at a time, since every row of a model with `by` is looked up. */
static inline size_t first_bucket(const struct lookup *lookup, struct span name)
{
    uint64_t hash = name.length;
    for (size_t i = 0; i + 8 < name.length; i += 8)
        hash = stir(hash, eight_bytes(name.at + i));
    return (size_t)((stir(hash, ending(name)) >> 32) * lookup->size >> 32);
}

static inline bool is_same(struct span a, struct span b)
{
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i + 8 < a.length; i += 8)
        if (eight_bytes(a.at + i) != eight_bytes(b.at + i))
            return false;
    return ending(a) == ending(b);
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

void lookup_remove(struct lookup *lookup, size_t position)
{
    uint32_t *buckets = lookup->buckets, number = (uint32_t)position + 1;
    size_t at = first_bucket(lookup, lookup->names[position]);
    while (buckets[at] != number)
        at = next_bucket(lookup, at);
    /* The rest of its chain may belong in the gap. */
    for (buckets[at] = 0; buckets[at = next_bucket(lookup, at)];) {
        size_t other = buckets[at] - 1;
        buckets[at] = 0;
        place(lookup, other);
    }
    for (size_t i = 0, size = lookup->size; i < size; i++)
        buckets[i] -= buckets[i] > number;
    memmove(lookup->names + position, lookup->names + position + 1,
            (--lookup->count - position) * sizeof *lookup->names);
}

size_t lookup_find(const struct lookup *lookup, struct span name)
{
    if (!(lookup->lengths >> name.length % 32 & 1))
        return LOOKUP_NONE;
    for (size_t at = first_bucket(lookup, name); lookup->buckets[at]; at = next_bucket(lookup, at))
        if (is_same(lookup->names[lookup->buckets[at] - 1], name))
            return lookup->buckets[at] - 1;
    return LOOKUP_NONE;
}

static __attribute__((noinline)) size_t find_and_note(struct lookup *lookup, struct span name)
{
    size_t position = lookup_find(lookup, name);
    lookup->stride = position != lookup->last;
    return lookup->last = position;
}

size_t lookup_follow(struct lookup *lookup, struct span name)
{
    size_t guess = lookup->last + lookup->stride;
    if (guess >= lookup->count || !is_same(lookup->names[guess], name))
        return find_and_note(lookup, name);
    return lookup->last = guess;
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
