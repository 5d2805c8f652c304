/* Blocks of memory that are freed together. A zeroed arena is empty. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

struct arena {
    struct arena_block {
        void *block;
        void (*release)(void *block);
    } * blocks;
    size_t count, capacity;
};

/* Takes over a block from base/memory.h, and returns it. */
void *arena_keep(struct arena *arena, void *block);
/* The same for what free() cannot release. */
void *arena_defer(struct arena *arena, void (*release)(void *block), void *block);
/* Zeroed. The count may be 0. */
void *arena_new(struct arena *arena, size_t count, size_t size);
/* Makes room for one more than `count` items, in a list that only this function has allocated. */
void *arena_grow(struct arena *arena, void *list, size_t count, size_t size);
char *arena_text(struct arena *arena, const char *text);
void arena_free(struct arena *arena);

#endif
