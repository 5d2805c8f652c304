/* After each survey: which files to read, to hold open, to finish and to forget. */
#ifndef DIFFESTD_FOLLOW_UPKEEP_H
#define DIFFESTD_FOLLOW_UPKEEP_H

#include "follow/tail.h"

void upkeep_run(struct tails *tails, double now);
/* Closes a file that can be opened again, if too many are open. */
void upkeep_spare_descriptor(struct tails *tails, struct tail *tail);

#endif
