/* Allocation that does not fail. Every size is bounded by a stated limit, so running out means
 * the machine is in trouble: the process ends and its supervisor starts it again. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
/* -1, 0 or 1, as qsort() wants it. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

/* Called, on any thread, when memory has run out. Returns whether it has freed some. A program may
 * define its own, in place of the one that frees none. */
bool memory_rescue(void);

/* The caller frees each result with free(). */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
/* Makes room for one more than `count` items, doubling `capacity` when it is used up. */
void *memory_grow(void *block, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));
void *memory_copy(const void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *memory_text(const char *text) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *memory_vformat(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

#endif
