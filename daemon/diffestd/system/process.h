/* The process itself: its resources and its signals. */
#ifndef DIFFESTD_SYSTEM_PROCESS_H
#define DIFFESTD_SYSTEM_PROCESS_H

#include "daemon.h"

/* Sets up the process, before it has any other thread. From now on SIGHUP reloads the daemon, and
 * SIGTERM and SIGINT stop its loop. */
void process_start(struct daemon *daemon);
/* Gives freed pages from the middle of the heap back to the system. */
void process_return_memory(void);
/* From now on those signals are ignored, and if closing down hangs the process exits anyway. */
void process_wind_down(int status);

#endif
