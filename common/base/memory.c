#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *present(void *block)
{
    if (!block)
        abort();
    return block;
}

void *memory_new(size_t count, size_t size)
{
    return present(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return present(reallocarray(block, count ? count : 1, size ? size : 1));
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
    return present(strdup(text));
}

char *memory_vformat(const char *format, va_list arguments)
{
    char *text;
    return present(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *memory_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vformat(format, arguments);
    va_end(arguments);
    return text;
}
