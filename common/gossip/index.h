/* A map from integers to pointers, kept in key order. A zeroed index is empty. */
#ifndef GOSSIP_INDEX_H
#define GOSSIP_INDEX_H

#include <stddef.h>
#include <stdint.h>

struct index_slot {
    uint64_t key;
    void *value;
};

struct index {
    struct index_slot *slots;
    size_t count, capacity;
};

/* How many keys are smaller. */
size_t index_position(const struct index *index, uint64_t key);
/* NULL if absent. */
void *index_find(const struct index *index, uint64_t key);
/* The key must be absent. */
void index_add(struct index *index, uint64_t key, void *value);
/* The key must be present. Slots before it stay put, so a loop that removes runs backwards. */
void index_remove(struct index *index, uint64_t key);
/* Leaves the values to the caller. */
void index_free(struct index *index);

#endif
