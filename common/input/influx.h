/* One line of InfluxDB line protocol to an observation. Tags and fields go by their keys, the
 * measurement is the field `measurement`, and the timestamp is the field `time`. */
#ifndef INPUT_INFLUX_H
#define INPUT_INFLUX_H

#include "input/observation.h"

/* Returns NULL, or else what is malformed. Texts with escapes are rewritten in `scratch`. */
const char *influx_read(struct span line, struct buffer *scratch, struct observation *observation);

#endif
