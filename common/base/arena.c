#include "base/arena.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void *arena_defer(struct arena *arena, void (*release)(void *block), void *block)
{
    arena->blocks =
        memory_grow(arena->blocks, arena->count, &arena->capacity, sizeof *arena->blocks);
    arena->blocks[arena->count++] = (struct arena_block){block, release};
    return block;
}

void *arena_keep(struct arena *arena, void *block)
{
    return arena_defer(arena, free, block);
}

void *arena_new(struct arena *arena, size_t count, size_t size)
{
    return arena_keep(arena, memory_new(count, size));
}

void *arena_grow(struct arena *arena, void *list, size_t count, size_t size)
{
    /* The capacity is the next power of two. */
    if (count & (count - 1))
        return list;
    void *larger = arena_new(arena, count ? 2 * count : 1, size);
    return count ? memcpy(larger, list, count * size) : larger;
}

char *arena_text(struct arena *arena, const char *text)
{
    return arena_keep(arena, memory_text(text));
}

void arena_free(struct arena *arena)
{
    for (size_t i = arena->count; i-- > 0;)
        arena->blocks[i].release(arena->blocks[i].block);
    free(arena->blocks);
    *arena = (struct arena){0};
}
