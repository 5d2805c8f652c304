/* What a terminal or a subscriber prints before a reading: a time, and then perhaps a topic. */
#ifndef INPUT_PREFIX_H
#define INPUT_PREFIX_H

#include "input/observation.h"

/* Takes a time from the start of the text, as in "[2025-02-01 10:00:00] " or "10:00:00.123 -> ".
 * Empty if there is none. */
struct span prefix_take_time(struct span *text);
/* Gives it to the input's `time` field, or else to the field `time`, unless the line has that. */
void prefix_supply_time(struct observation *observation, struct span time);

#endif
