/* Finds out how much of a new file has been counted already, in another file of its log.
 *
 * The surest test that applies decides. A file may hold the very bytes that another begins with,
 * or begin with all that was read of another, or have rows that the logbook remembers. */
#ifndef DIFFESTD_FOLLOW_KIN_H
#define DIFFESTD_FOLLOW_KIN_H

#include "follow/tail.h"

/* Examines up to about `most` more bytes of a ROLE_NEW file, as it was at the last survey. It stays
 * `pending` while there are more, and then takes another role, or keeps this one while it holds
 * nothing new or may be half written. */
void kin_examine(struct tails *tails, size_t index, size_t most);
/* Gives a log of its own to each new file that is only named like another's. It would otherwise
 * wait until that one had been read, too late to be merged with it. */
void kin_part_strangers(struct tails *tails);

#endif
