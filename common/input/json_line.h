/* One JSON object to an observation. It builds no tree and converts only the wanted values, which
 * makes it several times faster than cJSON, and it takes the NaN that Python writes. */
#ifndef INPUT_JSON_LINE_H
#define INPUT_JSON_LINE_H

#include "input/observation.h"

/* Returns NULL, or else what is malformed. Texts with escapes are rewritten in `scratch`. */
const char *json_line_read(struct span line, struct buffer *scratch,
                           struct observation *observation);

/* Returns NULL for an array of objects, or else what is malformed. */
const char *json_array_check(struct span array, struct buffer *scratch);
/* Reads the next object of such an array, which becomes the observation's line. */
bool json_array_next(struct span *rest, struct buffer *scratch, struct observation *observation);

#endif
