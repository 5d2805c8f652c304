/* Memory put by for the day that it runs out. It is then given up, so that the work in hand can
 * end, and the daemon stops as on SIGTERM: it saves, and its supervisor starts it again. */
#ifndef DIFFESTD_SYSTEM_RESERVE_H
#define DIFFESTD_SYSTEM_RESERVE_H

#include <stdbool.h>

void reserve_hold(void);
/* Frees it for the last save. Returns whether memory had run out. */
bool reserve_release(void);

#endif
