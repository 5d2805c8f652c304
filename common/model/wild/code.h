/* The numbers by which devices say that they have no reading. */
#ifndef MODEL_WILD_CODE_H
#define MODEL_WILD_CODE_H

#include <stdbool.h>

/* Whether the value has the digits of an error code: the end of an integer's range, or one digit
 * repeated. Short ones such as 255 are also what a switch gives, so they are not codes in an `idle`
 * field, one that otherwise rests at zero. */
bool code_like(double value, bool idle);

#endif
