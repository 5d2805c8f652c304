/* The read-only web server: the status page, /metrics and the JSON of the queries. It runs on the
 * daemon's loop. Every function but http_start() takes NULL and does nothing. */
#ifndef DIFFESTD_HTTP_H
#define DIFFESTD_HTTP_H

#include "node/query.h"

#include <uv.h>

struct http;

struct http_source {
    struct node *node;
    struct config *const *config; /* where the one in force is found */
    double (*now)(void *context); /* the clock that the node is given */
    /* Both with the daemon's part. */
    struct node_status (*status)(void *context);
    void (*write_peers)(void *context, struct buffer *out, const char *key);
    struct link_status *(*links)(void *context, size_t *count); /* the caller frees them */
    void *context;
};

/* `host` is a numeric address. NULL on error, as when the build left out libmicrohttpd. An
 * address that the machine does not have yet is tried until it works. */
struct http *http_start(uv_loop_t *loop, const char *host, unsigned port,
                        const struct http_source *source, struct error *error);
/* Closes the port at once. The loop must run once more to free the rest. */
void http_stop(struct http *http);

/* Adds the problem of an address that is still being tried. */
void http_report(const struct http *http, struct node_status *status);
/* Keeps a copy of an event for the page. Safe to call from the node's callback. */
void http_event(struct http *http, const struct node_event *event);

#endif
