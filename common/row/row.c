#include "row/row.h"

#include "base/limits.h"
#include "base/text.h"

_Static_assert(LIMIT_NAME == 255, "the message names the limit");
const struct refusal row_unit_unfit = {REJECT_INVALID_VALUE, NULL,
                                       "must be printable UTF-8 of at most 255 bytes"};

bool row_unit_fits(struct span unit)
{
    char text[LIMIT_NAME + 1];
    if (unit.length > LIMIT_NAME || span_holds(unit, '\0'))
        return false;
    memcpy(text, unit.at, unit.length);
    text[unit.length] = '\0';
    return text_is_printable(text);
}
