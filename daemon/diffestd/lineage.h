/* Works out from a survey what has become of each known file, and what each unknown one is.
 *
 * A file is known by its inode and its time of birth, as long as its contents still fit the mark.
 * An unknown file in which a mark fits may be a copy that takes over from the original. */
#ifndef DIFFESTD_LINEAGE_H
#define DIFFESTD_LINEAGE_H

#include "tail.h"

/* Updates the tails, adds new ones from the oldest to the newest, and reports gaps. */
void lineage_update(struct tails *tails, struct survey *survey);

#endif
