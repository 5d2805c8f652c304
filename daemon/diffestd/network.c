#include "daemon.h"

#include "bus/bus.h"
#include "http/http.h"
#include "system/clock.h"
#include "system/log.h"

#include <string.h>

static const char *on_message(void *context, const void *message, size_t length)
{
    struct daemon *daemon = context;
    return node_receive(daemon->node, message, length, clock_now());
}

static void on_link(void *context)
{
    struct daemon *daemon = context;
    node_greet(daemon->node, clock_now());
}

static void on_warning(void *context, const char *text)
{
    (void)context;
    log_warning("gossip: %s", text);
}

static void on_broken(void *context, const char *text)
{
    struct daemon *daemon = context;
    if (!daemon->broken)
        log_error("gossip: %s", text);
    daemon->broken = true;
    uv_stop(daemon->loop);
}

bool network_set_bus(struct daemon *daemon, const struct config *config, struct error *error)
{
    if (!config || !config->gossip.enabled) {
        if (daemon->bus)
            bus_close(daemon->bus);
        daemon->bus = NULL;
        return true;
    }
    struct bus_settings settings = {.listen = config->gossip.listen,
                                    .peers = (const char *const *)config->gossip.peers.items,
                                    .peer_count = config->gossip.peers.count,
                                    .heartbeat = node_heartbeat(daemon->node)};
    if (daemon->bus)
        return bus_configure(daemon->bus, &settings, error);
    struct bus_handlers handlers = {.receive = on_message,
                                    .connected = on_link,
                                    .warn = on_warning,
                                    .broken = on_broken,
                                    .context = daemon};
    daemon->bus = bus_open(daemon->loop, &settings, &handlers, error);
    return daemon->bus != NULL;
}

bool network_set_http(struct daemon *daemon, const struct config *old, const struct config *config,
                      struct error *error)
{
    bool wanted = config && config->http_host;
    if (wanted && daemon->http && config->http_port == old->http_port &&
        strcmp(config->http_host, old->http_host) == 0)
        return true;
    struct http *former = daemon->http;
    daemon->http = NULL; /* first, since saving its plots may pause */
    http_stop(former);
    if (!wanted)
        return true;
    daemon->http = http_start(daemon, config->http_host, config->http_port, error);
    return daemon->http != NULL;
}
