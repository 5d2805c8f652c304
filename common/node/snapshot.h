/* The envelope of saved state, which every format keeps: the eight letters "diffestd", the format's
 * number, the contents, and a BLAKE2b-128 checksum of all that. */
#ifndef NODE_SNAPSHOT_H
#define NODE_SNAPSHOT_H

#include "base/buffer.h"

#include <stdint.h>

enum { SNAPSHOT_FORMAT = 2, SNAPSHOT_HEAD = 16, SNAPSHOT_CHECKSUM = 16 };

/* Appends the head, and returns where it starts. */
size_t snapshot_begin(struct buffer *out, uint64_t format);
/* Appends the checksum of all that follows `start`. */
void snapshot_end(struct buffer *out, size_t start);
/* The format's number in a head. */
uint64_t snapshot_format(const void *head);

#endif
