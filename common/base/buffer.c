#include "base/buffer.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    size_t needed = buffer->length + extra + 1;
    if (!buffer->data || needed > buffer->capacity) {
        buffer->capacity = needed > 2 * buffer->capacity ? needed + 63 : 2 * buffer->capacity;
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
    }
    return buffer->data + buffer->length;
}

bool buffer_try_reserve(struct buffer *buffer, size_t extra)
{
    if (buffer->length + extra < buffer->capacity)
        return true;
    size_t capacity = buffer->length + 2 * extra + 1;
    char *data = realloc(buffer->data, capacity);
    if (data)
        *buffer = (struct buffer){data, buffer->length, capacity};
    return data;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    char *end = buffer_reserve(buffer, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    buffer->length += length;
}

void buffer_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t length = 0;;) {
        char *end = buffer_reserve(buffer, length);
        size_t room = buffer->capacity - buffer->length;
        va_list arguments;
        va_start(arguments, format);
        length = (size_t)vsnprintf(end, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            buffer->length += length;
            return;
        }
    }
}

void buffer_clear(struct buffer *buffer)
{
    buffer->length = 0;
    if (buffer->data)
        buffer->data[0] = '\0';
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
