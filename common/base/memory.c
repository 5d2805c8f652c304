#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((weak)) bool memory_rescue(void)
{
    return false;
}

/* Whether to try the allocation again. */
static bool lacking(const void *block)
{
    if (!block && !memory_rescue())
        abort();
    return !block;
}

void *memory_new(size_t count, size_t size)
{
    void *block;
    do
        block = calloc(count ? count : 1, size ? size : 1);
    while (lacking(block));
    return block;
}

void *memory_resize(void *block, size_t count, size_t size)
{
    void *moved;
    do
        moved = reallocarray(block, count ? count : 1, size ? size : 1);
    while (lacking(moved));
    return moved;
}

void *memory_grow(void *block, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return block;
    *capacity = 2 * *capacity + 4;
    return memory_resize(block, *capacity, size);
}

void *memory_copy(const void *block, size_t count, size_t size)
{
    void *copy = memory_resize(NULL, count, size);
    return count ? memcpy(copy, block, count * size) : copy;
}

char *memory_text(const char *text)
{
    return memory_copy(text, strlen(text) + 1, 1);
}

char *memory_vformat(const char *format, va_list arguments)
{
    char *text;
    do {
        va_list copy;
        va_copy(copy, arguments);
        if (vasprintf(&text, format, copy) < 0)
            text = NULL;
        va_end(copy);
    } while (lacking(text));
    return text;
}

char *memory_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vformat(format, arguments);
    va_end(arguments);
    return text;
}
