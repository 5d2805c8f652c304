/* Numbers as text. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <stddef.h>

enum { NUMBER_TEXT = 32, NUMBER_EXACT = 17 };

/* Writes a finite value with at most `digits` significant digits, as JSON allows it, and returns
 * the length. With NUMBER_EXACT the text reads back as the same double. */
size_t number_format(char text[NUMBER_TEXT], double value, int digits);

#endif
