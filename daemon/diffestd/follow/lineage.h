/* Works out from a survey what has become of each known file, and to which log each unknown one
 * may belong. A file is known by its inode and its time of birth, as long as its contents still fit
 * the mark. */
#ifndef DIFFESTD_FOLLOW_LINEAGE_H
#define DIFFESTD_FOLLOW_LINEAGE_H

#include "follow/tail.h"

/* Finds the known files, and returns whether any has just been lost. It may be repeated with a
 * newer survey. */
bool lineage_locate(struct tails *tails, struct survey *survey);
/* Then makes a tail of each unknown one, from the oldest to the newest. */
void lineage_adopt(struct tails *tails, struct survey *survey);
/* Reports the gap that a lost file leaves, once no new file can turn out to fill it. */
void lineage_account(struct tails *tails);

#endif
