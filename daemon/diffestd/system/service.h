/* Talking to systemd. Without it, or in a build without libsystemd, nothing happens. */
#ifndef DIFFESTD_SYSTEM_SERVICE_H
#define DIFFESTD_SYSTEM_SERVICE_H

#include "base/error.h"

#include <uv.h>

/* NULL if systemd expects something that this build left out. */
struct service *service_new(uv_loop_t *loop, struct error *error);
void service_close(struct service *service);

/* The listening socket that systemd passed for a path, or -1. It stays open for good. */
int service_socket(struct service *service, const char *path);

/* The first call also starts feeding the watchdog, from the loop, so that a stuck loop is noticed.
 */
void service_ready(struct service *service, const char *status);
/* In a pause of long work, feeds the watchdog if that is due. Work that pauses is not stuck. */
void service_attend(struct service *service);
void service_reloading(void);
void service_stopping(void);

#endif
