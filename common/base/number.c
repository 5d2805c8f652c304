#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>

size_t number_format(char text[NUMBER_TEXT], double value, int digits)
{
    if (digits >= NUMBER_EXACT) {
        int length = snprintf(text, NUMBER_TEXT, "%.15g", value);
        if (strtod(text, NULL) == value)
            return (size_t)length;
        digits = NUMBER_EXACT;
    }
    return (size_t)snprintf(text, NUMBER_TEXT, "%.*g", digits, value);
}
