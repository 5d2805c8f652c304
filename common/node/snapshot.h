/* The envelope of saved state, which every format keeps: the eight letters "diffestd", the format's
 * number, the contents, and a BLAKE2b-128 checksum of all that. */
#ifndef NODE_SNAPSHOT_H
#define NODE_SNAPSHOT_H

enum { SNAPSHOT_FORMAT = 2, SNAPSHOT_CHECKSUM = 16 };

#endif
