/* The rows that a file got after the last save. A daemon that was killed reads their lines again,
 * and must not write them twice. It keeps digests of what tells one row from another. */
#ifndef DIFFESTD_OUTPUT_WRITTEN_H
#define DIFFESTD_OUTPUT_WRITTEN_H

#include "base/archive.h"
#include "input/span.h"
#include "result/output.h"

/* All zeros is empty. */
struct written {
    struct written_key *keys; /* in order, each once */
    size_t count, capacity;
};

void written_free(struct written *written);
/* Adds the rows of an open file from `offset` on, and closes it. Returns where its last whole line
 * ends. */
uint64_t written_read(struct written *written, int file, uint64_t offset, enum rows_format format);
/* Whether it has this row, which it then forgets. If `undated`, any row of the same unit will do.
 */
bool written_take(struct written *written, struct span line, enum rows_format format, bool undated);
void written_archive(struct written *written, struct archive *archive);

#endif
