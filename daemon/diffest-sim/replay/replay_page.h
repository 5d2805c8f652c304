/* The report of `replay`. */
#ifndef SIM_REPLAY_PAGE_H
#define SIM_REPLAY_PAGE_H

#include "fleet.h"
#include "history.h"

/* The history's last look is the result, and has every node. `skipped` says that `bytes`
 * leaves out the heartbeats of long silences. */
enum status replay_page_save(const char *path, const struct fleet *fleet,
                             const struct replay_history *history, uint64_t bytes, bool skipped);

#endif
