/* After each survey: which files to read, to hold open, to finish and to forget. */
#ifndef DIFFESTD_FOLLOW_UPKEEP_H
#define DIFFESTD_FOLLOW_UPKEEP_H

#include "follow/tail.h"

/* The newest files are held open and watched. The rest are checked at each survey. */
enum { UPKEEP_OPEN_FILES = 256 };

void upkeep_run(struct tails *tails, double now);

#endif
