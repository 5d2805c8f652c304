/* Works out from a survey what has become of each known file, and what each unknown one is.
 *
 * A file is known by its inode and its time of birth, as long as its contents still fit the mark.
 * An unknown file in which a mark fits may be a copy that takes over from the original. */
#ifndef DIFFESTD_FOLLOW_LINEAGE_H
#define DIFFESTD_FOLLOW_LINEAGE_H

#include "follow/tail.h"

/* Finds the known files. It may be repeated with a newer survey. */
void lineage_locate(struct tails *tails, struct survey *survey);
/* Then deals with the unknown ones, from the oldest to the newest, and reports gaps. Returns false,
 * leaving the rest for another survey, if one of them has moved since this one. */
bool lineage_settle(struct tails *tails, struct survey *survey);

#endif
