/* Users' text: found among known words, and made safe for a terminal, a log or JSON. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Its place in a list that ends with NULL, or -1. */
int text_index(const char *text, const char *const *list);

/* Whether it is valid UTF-8 with no control characters and no overrides of writing direction. */
bool text_is_printable(const char *text);
/* Replaces each byte that is not with `?`. */
void text_make_printable(char *text);
/* As vsnprintf(), and then made printable. */
void text_vformat(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

#endif
