/* Tells the log of rejected lines: the first of each kind at once, then a count at gaps that grow
 * to a day. */
#ifndef DIFFESTD_REJECTIONS_H
#define DIFFESTD_REJECTIONS_H

#include "input/tally.h"

/* What the tally already holds is not told. The caller frees the result. */
struct rejections *rejections_new(const struct tally *tally);
/* Cheap when there is nothing new. */
void rejections_log(struct rejections *rejections, double now);

#endif
