#include "system/service.h"

#include "system/handle.h"
#include "system/log.h"

#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#else
/* Each call answers as the library does when no systemd runs. */
static int absent(int first, ...)
{
    (void)first;
    return 0;
}
#define sd_listen_fds absent
#define sd_is_socket_unix absent
#define sd_watchdog_enabled absent
#define sd_notify absent
#define sd_notifyf absent
#define SD_LISTEN_FDS_START 3
#endif

struct service {
    uv_timer_t *watchdog;
    uint64_t fed_at; /* in nanoseconds */
    int passed;      /* how many sockets */
    bool ready;
    bool claimed[];
};

struct service *service_new(uv_loop_t *loop, struct error *error)
{
    (void)error;
#ifndef HAVE_SYSTEMD
    if (getenv("LISTEN_FDS") || getenv("WATCHDOG_USEC")) {
        error_set(error, "this build has no systemd support, which socket activation and the "
                         "watchdog need; install libsystemd-dev and build again");
        return NULL;
    }
#endif
    int passed = sd_listen_fds(true);
    passed = passed > 0 ? passed : 0;
    struct service *service = memory_new(1, sizeof *service + (size_t)passed * sizeof(bool));
    service->passed = passed;
    service->watchdog = handle_new_timer(loop, service);
    return service;
}

void service_close(struct service *service)
{
    handle_close(service->watchdog);
    free(service);
}

int service_socket(struct service *service, const char *path)
{
    for (int i = 0; i < service->passed; i++) {
        if (sd_is_socket_unix(SD_LISTEN_FDS_START + i, SOCK_STREAM, true, path, 0) > 0) {
            service->claimed[i] = true;
            return SD_LISTEN_FDS_START + i;
        }
    }
    return -1;
}

static void feed_watchdog(uv_timer_t *timer)
{
    struct service *service = timer->data;
    service->fed_at = uv_hrtime();
    sd_notify(false, "WATCHDOG=1");
}

void service_attend(struct service *service)
{
    uint64_t milliseconds = uv_timer_get_repeat(service->watchdog);
    if (milliseconds && (uv_hrtime() - service->fed_at) / 1000000 >= milliseconds)
        feed_watchdog(service->watchdog);
}

void service_ready(struct service *service, const char *status)
{
    sd_notifyf(false, "READY=1\nSTATUS=%s", status);
    if (service->ready)
        return;
    service->ready = true;
    uint64_t microseconds;
    if (sd_watchdog_enabled(false, &microseconds) > 0)
        uv_timer_start(service->watchdog, feed_watchdog, 0, microseconds / 3000 + 1);
    for (int i = 0; i < service->passed; i++) {
        if (!service->claimed[i])
            log_warning("systemd passed a socket that the configuration does not name, so its "
                        "clients will wait; add it to `inputs` or disable its socket unit");
    }
}

void service_reloading(void)
{
    sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%ju", (uintmax_t)(uv_hrtime() / 1000));
}

void service_stopping(void)
{
    sd_notify(false, "STOPPING=1");
}
