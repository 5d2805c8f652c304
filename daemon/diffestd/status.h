/* `status` and `peers`, with the daemon's part. */
#ifndef DIFFESTD_STATUS_H
#define DIFFESTD_STATUS_H

#include "node/query.h"

/* Both take the daemon. The caller frees the status with status_free(). */
struct node_status status_gather(void *context);
void status_write_peers(void *context, struct buffer *out, const char *key);

#endif
