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
#include "system/scheduler.h"

#include <stdlib.h>

struct node_status status_gather(struct daemon *daemon)
{
    struct node_status status = node_status(daemon->node, clock_now());
    if (status.tally->lines.feeding.bytes) {
        struct tally *settled = arena_new(&status.arena, 1, sizeof *settled);
        *settled = *status.tally;
        line_counts_settle(&settled->lines);
        status.tally = settled;
    }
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

void status_write(struct daemon *daemon, struct buffer *out)
{
    if (daemon->frozen_status.length) {
        buffer_text(out, daemon->frozen_status.data);
        return;
    }
    struct node_status status = status_gather(daemon);
    node_add_effects(daemon->node, &status);
    report_status(out, NULL, &status);
    status_free(&status);
}

void status_write_peers(struct daemon *daemon, struct buffer *out)
{
    if (daemon->frozen_peers.length) {
        buffer_text(out, daemon->frozen_peers.data);
        return;
    }
    size_t peer_count, link_count = 0;
    struct peer_status *peers = node_peers(daemon->node, clock_now(), &peer_count);
    struct link_status *links = daemon->bus ? bus_links(daemon->bus, &link_count) : NULL;
    report_peers(out, NULL, node_name(daemon->node), peers, peer_count, links, link_count);
    free(peers);
    free(links);
}

void status_freeze(struct daemon *daemon)
{
    struct buffer status = {0}, peers = {0};
    status_write(daemon, &status);
    status_write_peers(daemon, &peers);
    daemon->frozen_status = status;
    daemon->frozen_peers = peers;
    scheduler_hold_all(daemon->scheduler, true);
}

void status_thaw(struct daemon *daemon)
{
    scheduler_hold_all(daemon->scheduler, false);
    buffer_free(&daemon->frozen_status);
    buffer_free(&daemon->frozen_peers);
}
