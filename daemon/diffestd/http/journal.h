/* Keeps the status page's traces across restarts, in the file `traces` of the state folder. Only
 * what changed is appended, and seldom, to spare SD cards. Nothing but the plots depends on it, so
 * it is never synced, and a damaged end is dropped. */
#ifndef DIFFESTD_HTTP_JOURNAL_H
#define DIFFESTD_HTTP_JOURNAL_H

#include "node/overview.h"

#include <uv.h>

enum { JOURNAL_CELLS = 192, JOURNAL_WIDEST = 3600 }; /* eight days of hours */

struct journal;

/* Loads the traces, and has the node add to them until the journal is closed. */
struct journal *journal_open(uv_loop_t *loop, const char *folder, struct node *node);
/* Saves them first. */
void journal_close(struct journal *journal);
const struct traces *journal_traces(const struct journal *journal);

#endif
