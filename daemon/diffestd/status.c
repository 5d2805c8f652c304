#include "daemon.h"

#include "bus/bus.h"
#include "follow/follow.h"
#include "http/http.h"
#include "mqtt/mqtt.h"
#include "output/notify.h"
#include "output/output.h"
#include "report/json.h"
#include "socket/ingest.h"
#include "state/state.h"
#include "system/clock.h"

#include <stdlib.h>

struct node_status status_gather(void *context)
{
    struct daemon *daemon = context;
    struct node_status status = node_status(daemon->node, clock_now());
    ingest_report(daemon->ingest, &status);
    follow_report(daemon->follow, &status);
    mqtt_report(daemon->mqtt, &status);
    outputs_report(daemon->outputs, &status);
    notify_report(daemon->notify, &status);
    http_report(daemon->http, &status);
    state_report(daemon->state, &status);
    status.reload_error = daemon->reload_error.text;
    return status;
}

void status_write_peers(void *context, struct buffer *out, const char *key)
{
    struct daemon *daemon = context;
    size_t peer_count, link_count = 0;
    struct peer_status *peers = node_peers(daemon->node, clock_now(), &peer_count);
    struct link_status *links = daemon->bus ? bus_links(daemon->bus, &link_count) : NULL;
    report_peers(out, key, node_name(daemon->node), peers, peer_count, links, link_count);
    free(peers);
    free(links);
}
