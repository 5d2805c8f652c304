/* Bytes on their way from the loop to the thread that writes them. While the disk keeps up, only a
 * few pieces are held. When it does not, they wait in memory and the loop goes on. */
#ifndef DIFFESTD_STATE_SPOOL_H
#define DIFFESTD_STATE_SPOOL_H

#include <stdbool.h>
#include <stddef.h>

struct spool *spool_new(void);
void spool_free(struct spool *spool);

/* For the loop. The first is the `put` of an archive's sink. */
void spool_put(void *context, const void *bytes, size_t length);
void spool_end(struct spool *spool);

/* Writes all that is put, up to the end, and sets errno if that fails. With -1 it drops them. */
bool spool_drain(struct spool *spool, int file);

#endif
