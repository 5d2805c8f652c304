/* Evidence as the body of a gossip record; docs/records.md has the format. Decoding is
 * evidence_decode() in estimator.h. */
#ifndef COMBINE_RECORD_H
#define COMBINE_RECORD_H

#include "model/evidence.h"

/* Appends the factors that are shared, and those needed to read them. */
void record_encode(const struct evidence *evidence, struct buffer *out);

#endif
