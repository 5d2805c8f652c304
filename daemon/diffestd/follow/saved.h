/* The tails and their logbooks in saved state. */
#ifndef DIFFESTD_FOLLOW_SAVED_H
#define DIFFESTD_FOLLOW_SAVED_H

#include "follow/tail.h"

/* Format 1 had no logbooks. */
enum { SAVED_FORMAT = 2 };

/* A tail's pattern is saved as its place among the patterns. */
void saved_archive(struct tails *tails, struct pattern *const *patterns, size_t pattern_count,
                   uint64_t format, struct archive *archive);

#endif
