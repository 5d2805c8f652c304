/* Long work makes way for requests.
 *
 * A loop that can run for more than a few milliseconds calls work_pause() as it goes. The daemon
 * may answer queries during that call, and does nothing else. Queries change nothing, so no result
 * depends on the pauses. In the other programs these functions do nothing. */
#ifndef BASE_WORK_H
#define BASE_WORK_H

#include <stdbool.h>

/* `subject` is the spec of the one model that is not fit to be asked, or NULL if all are. Most
 * calls cost one reading of a clock. */
void work_pause(const void *subject);
/* Whether the caller runs within a pause, and so must change nothing. */
bool work_paused(void);
/* Whether paused work has this subject in hand. A query about it must come back later. */
bool work_holds(const void *subject);

#endif
