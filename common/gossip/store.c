#include "gossip/store.h"

#include "base/digest.h"
#include "base/limits.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

uint64_t record_id(const char *node, const char *model, const char *instance, bool one_hop)
{
    const char *parts[] = {node, model, instance};
    char key[COUNT_OF(parts) * (LIMIT_NAME + 1)];
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        size_t part = strnlen(parts[i], LIMIT_NAME);
        memcpy(key + length, parts[i], part);
        length += part;
        key[length++] = '\0';
    }
    return (digest_of(key, length) >> 9) << 1 | one_hop;
}

static uint64_t rank_of(const struct record *record)
{
    return record_rank(record->id, record->hops);
}

static void record_free(struct record *record)
{
    free(record->names.values);
    buffer_free(&record->body);
    free(record);
}

void store_start(struct store *store)
{
    *store = (struct store){.full_rank = UINT64_MAX, .expiry = INFINITY};
    TAILQ_INIT(&store->queue);
}

void store_free(struct store *store)
{
    for (size_t i = 0; i < store->records.count; i++)
        record_free(store->records.slots[i].value);
    for (size_t i = 0; i < store->buckets.count; i++) {
        index_free(store->buckets.slots[i].value);
        free(store->buckets.slots[i].value);
    }
    index_free(&store->records);
    index_free(&store->buckets);
}

void store_queue(struct store *store, struct record *record, bool wanted)
{
    record->wanted |= wanted;
    if (record->queued)
        return;
    record->queued = true;
    TAILQ_INSERT_TAIL(&store->queue, record, turn);
}

void store_unqueue(struct store *store, struct record *record)
{
    if (record->queued)
        TAILQ_REMOVE(&store->queue, record, turn);
    record->queued = record->wanted = false;
    record->part = 0;
}

/* Counts another node's record, and lists it under each of its names. */
static void add_to_buckets(struct store *store, struct record *record)
{
    if (!record->hops)
        return;
    store->count++;
    store->bytes += record->body.length;
    for (size_t i = 0; i < record->names.count; i++) {
        struct index *bucket = index_find(&store->buckets, record->names.values[i]);
        if (!bucket) {
            bucket = memory_new(1, sizeof *bucket);
            index_add(&store->buckets, record->names.values[i], bucket);
        }
        index_add(bucket, rank_of(record), record);
    }
}

/* Returns whether that leaves a gap in a full horizon. */
static bool remove_from_buckets(struct store *store, struct record *record)
{
    if (!record->hops)
        return false;
    store->count--;
    store->bytes -= record->body.length;
    bool gap = false;
    for (size_t i = 0; i < record->names.count; i++) {
        struct index *bucket = index_find(&store->buckets, record->names.values[i]);
        gap |= bucket->count >= store->horizon;
        index_remove(bucket, rank_of(record));
        if (!bucket->count) {
            index_remove(&store->buckets, record->names.values[i]);
            index_free(bucket);
            free(bucket);
        }
    }
    return gap;
}

static void widen(struct store *store, bool gap)
{
    store->widened |= gap || store->full_rank != UINT64_MAX;
    store->full_rank = UINT64_MAX;
}

static bool drop(struct store *store, struct record *record)
{
    if (record->heard)
        store->dropping(store->context, record);
    bool gap = remove_from_buckets(store, record);
    store_unqueue(store, record);
    index_remove(&store->records, record->id);
    record_free(record);
    return gap;
}

void store_remove(struct store *store, struct record *record)
{
    widen(store, drop(store, record));
}

static bool beyond_horizon(const struct store *store, const struct record *record)
{
    for (size_t i = 0; i < record->names.count; i++) {
        const struct index *bucket = index_find(&store->buckets, record->names.values[i]);
        if (index_position(bucket, rank_of(record)) < store->horizon)
            return false;
    }
    return record->names.count > 0;
}

/* A record that arrives in a bucket pushes at most one other over that bucket's horizon. */
static void drop_displaced(struct store *store, const struct record *arrival)
{
    for (size_t i = 0; i < arrival->names.count; i++) {
        const struct index *bucket = index_find(&store->buckets, arrival->names.values[i]);
        if (bucket->count > store->horizon &&
            beyond_horizon(store, bucket->slots[store->horizon].value))
            drop(store, bucket->slots[store->horizon].value);
    }
}

static void keep_budget(struct store *store)
{
    while (store->count > GOSSIP_RECORDS || store->bytes > GOSSIP_STORE_BYTES) {
        struct record *farthest = store->records.slots[0].value;
        for (size_t i = 1; i < store->records.count; i++)
            if (rank_of(store->records.slots[i].value) > rank_of(farthest))
                farthest = store->records.slots[i].value;
        store->full_rank = rank_of(farthest);
        drop(store, farthest);
    }
}

struct record *store_add(struct store *store, uint64_t id, const struct entry *entry)
{
    size_t key_bytes = strlen(entry->node) + strlen(entry->model) + strlen(entry->instance) + 3;
    struct record *record = memory_new(1, sizeof *record + key_bytes);
    record->id = id;
    record->node = record->key;
    record->model = stpcpy(record->node, entry->node) + 1;
    record->instance = stpcpy(record->model, entry->model) + 1;
    stpcpy(record->instance, entry->instance);
    index_add(&store->records, id, record);
    return record;
}

static bool same_names(const struct list *a, const struct list *b)
{
    return a->count == b->count &&
           (!a->count || memcmp(a->values, b->values, a->count * sizeof *a->values) == 0);
}

static void set_body(struct record *record, const struct entry *entry)
{
    /* The budget counts lengths, so a body gets no room to grow. */
    buffer_free(&record->body);
    buffer_append(&record->body, entry->body, entry->length);
}

/* Moves a record to other buckets or another rank. False if it falls beyond the horizon. */
static bool place(struct store *store, struct record *record, const struct list *names,
                  unsigned hops)
{
    bool retreats = record->hops && (hops > record->hops || !same_names(&record->names, names));
    bool gap = remove_from_buckets(store, record);
    if (retreats)
        widen(store, gap);
    record->hops = hops;
    if (names != &record->names) {
        record->names.count = 0;
        for (size_t i = 0; i < names->count; i++)
            list_add(&record->names, names->values[i]);
    }
    add_to_buckets(store, record);
    if (!hops)
        return true;
    if (beyond_horizon(store, record)) {
        drop(store, record);
        return false;
    }
    drop_displaced(store, record);
    return true;
}

bool store_fill(struct store *store, struct record *record, const struct entry *entry,
                const struct list *names, unsigned hops, double now)
{
    if (record->hops)
        store->bytes = store->bytes - record->body.length + entry->length;
    set_body(record, entry);
    record->stamp = entry->stamp;
    record->born = now - entry->age;
    record->life = entry->life;
    record->part = 0;
    if ((hops != record->hops || !same_names(&record->names, names)) &&
        !place(store, record, names, hops))
        return false;
    if (hops && !record_one_hop(record))
        store->expiry = fmin(store->expiry, record->born + record->life);
    uint64_t id = record->id;
    keep_budget(store);
    return index_find(&store->records, id);
}

void store_draw_nearer(struct store *store, struct record *record, unsigned hops)
{
    place(store, record, &record->names, hops);
}

void store_set_horizon(struct store *store, size_t horizon)
{
    store->widened |= horizon > store->horizon;
    store->horizon = horizon;
    for (size_t i = store->records.count; i-- > 0;) {
        struct record *record = store->records.slots[i].value;
        if (record->hops && beyond_horizon(store, record))
            drop(store, record);
    }
}

void store_expire(struct store *store, double now)
{
    if (now < store->expiry)
        return;
    store->expiry = INFINITY;
    for (size_t i = store->records.count; i-- > 0;) {
        struct record *record = store->records.slots[i].value;
        if (!record->hops || record_one_hop(record))
            continue;
        if (now >= record->born + record->life)
            store_remove(store, record);
        else
            store->expiry = fmin(store->expiry, record->born + record->life);
    }
}
