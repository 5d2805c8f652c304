/* Growing bytes. A zeroed buffer is empty; after any append a NUL follows the data. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

struct buffer {
    char *data;
    size_t length, capacity;
};

/* Makes room for `extra` more bytes and a NUL, and returns where they go. */
char *buffer_reserve(struct buffer *buffer, size_t extra);
/* The same, if there is the memory for it. */
bool buffer_try_reserve(struct buffer *buffer, size_t extra);
void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_text(struct buffer *buffer, const char *text);
void buffer_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Empties the buffer and keeps its memory. */
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

#endif
