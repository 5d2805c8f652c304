/* One node and everything that connects it to the world, on one libuv loop. Only the loop's thread
 * may touch any of it. The node's deadline is checked on every turn of the loop, so code that
 * calls into the node need do nothing afterwards. */
#ifndef DIFFESTD_DAEMON_H
#define DIFFESTD_DAEMON_H

#include "config/config.h"
#include "mqtt/session.h"
#include "node/query.h"

#include <uv.h>

enum { EXIT_USAGE = 2 };

struct settings;

struct daemon {
    uv_loop_t *loop;
    const char *config_file;
    struct config *config; /* replaced at each reload: copy what you keep */
    struct node *node;

    struct scheduler *scheduler;
    struct service *service;
    struct state *state;
    struct server *server;
    struct ingest *ingest;
    struct follow *follow;
    struct bus *bus;   /* NULL while the node works alone */
    struct http *http; /* NULL while off */
    struct mqtt *mqtt;
    struct mqtt_sessions mqtt_sessions;
    struct outputs *outputs;
    struct notify *notify;
    bool broken; /* it stops in order to be started again */

    uv_prepare_t *before_poll;
    uv_check_t *after_poll;
    uv_timer_t *tick;
    double deadline;    /* that the tick is set for */
    double jobs_until;  /* they go before it */
    double next_review; /* of its health */
    struct rejections *rejections;
    struct buffer frozen_status, frozen_peers; /* empty but during a reload */
    struct error reload_error; /* why the last reload was refused; empty if it was not */
};

/* Runs until SIGTERM or SIGINT, and returns the exit status. The caller frees the settings. */
int daemon_run(const char *config_file, struct settings *settings);
/* Reads the configuration and the keys again. On error the old ones stay. */
bool daemon_reload(struct daemon *daemon, struct error *error);

/* network.c: connects the node to the bus and to the web server. */
/* Each opens, changes or closes its part to suit the configuration; NULL closes it. */
bool network_set_bus(struct daemon *daemon, const struct config *config, struct error *error);
/* `old` is the configuration that the server runs under, if it runs. */
bool network_set_http(struct daemon *daemon, const struct config *old, const struct config *config,
                      struct error *error);

/* status.c: `status` and `peers`, with the daemon's part. */
/* The caller frees it with status_free(). Not while it is frozen. */
struct node_status status_gather(struct daemon *daemon);
/* Each appends a whole reply. */
void status_write(struct daemon *daemon, struct buffer *out);
void status_write_peers(struct daemon *daemon, struct buffer *out);
/* From the first call to the second the node is in pieces, so those two give what they did before,
 * and other queries wait. */
void status_freeze(struct daemon *daemon);
void status_thaw(struct daemon *daemon);

#endif
