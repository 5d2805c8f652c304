/* One line of InfluxDB line protocol to an observation. Tags and fields go by their keys, the
 * measurement is the field `measurement`, and the timestamp is the field `time`. */
#ifndef INPUT_INFLUX_H
#define INPUT_INFLUX_H

#include "input/observation.h"

/* The cause for a line that ends within a string, which may go on in the next line. */
extern const char influx_open_string[];

/* Returns NULL, or else what is malformed. Texts with escapes are rewritten in `scratch`. */
const char *influx_read(struct span line, struct buffer *scratch, struct observation *observation);

#endif
