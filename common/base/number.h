/* Numbers as text. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

enum { NUMBER_TEXT = 32, NUMBER_EXACT = 17 };

/* Writes a finite value with at most `digits` significant digits, as JSON allows it, and returns
 * the length. With NUMBER_EXACT the text reads back as the same double. */
size_t number_format(char text[NUMBER_TEXT], double value, int digits);

/* Reads the whole text, which needs no NUL, as a decimal number: an optional sign, digits with an
 * optional point, an optional exponent. The result is the nearest double, perhaps infinite. */
bool number_parse(const char *text, size_t length, double *value);

#endif
