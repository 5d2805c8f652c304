/* A time zone's offsets from UTC through the years. The C library knows only the one zone in the
 * process's TZ, and reads files to learn it. Times and offsets are in seconds. */
#ifndef INPUT_ZONE_H
#define INPUT_ZONE_H

#include "input/span.h"

struct zone;

/* From a file of the system's zone data (TZif, RFC 8536). NULL if it is not one. The caller frees
 * either result. */
struct zone *zone_parse(struct span file);
struct zone *zone_copy(const struct zone *zone);

int zone_offset(const struct zone *zone, double time);
/* The offsets under which clocks show `local`: they differ only in the hour that comes twice. In
 * the hour that is left out they are that of a clock which has not yet been put forward. */
void zone_local_offsets(const struct zone *zone, double local, int *first, int *second);
/* The offset that a name such as CEST has in this zone around that time, if the zone uses it. */
bool zone_named_offset(const struct zone *zone, struct span name, double local, int *offset);

#endif
