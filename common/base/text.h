/* Users' text on its way to a terminal, a log or JSON. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>

/* Whether it is valid UTF-8 with no control characters and no overrides of writing direction. */
bool text_is_printable(const char *text);
/* Replaces each byte that is not with `?`. */
void text_make_printable(char *text);

#endif
