/* Long work makes way for requests.
 *
 * Work that can stop with the node whole, and go on in a later call, asks work_yields() between its
 * parts. Any other loop that can run for more than a few milliseconds calls work_pause() as it
 * goes. The daemon may answer queries during that call, and does nothing else. Queries change
 * nothing, so no result depends on where work stops or pauses, but only on the order of events. In
 * the other programs these functions do nothing. */
#ifndef BASE_WORK_H
#define BASE_WORK_H

#include <stdbool.h>

/* Whether it is time to stop. Ask only after a part is done, so that each call makes headway. */
bool work_yields(void);
/* `subject` is the spec of the one model that is not fit to be asked, or NULL if all are. Most
 * calls cost one reading of a clock. */
void work_pause(const void *subject);
/* Whether the caller runs within a pause, and so must change nothing. */
bool work_paused(void);
/* Whether paused work has this subject in hand. A query about it must come back later. */
bool work_holds(const void *subject);

#endif
