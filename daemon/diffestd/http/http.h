/* The read-only web server: the status page, /metrics and the JSON of the queries. It runs on the
 * daemon's loop. Every function but http_start() takes NULL and does nothing. */
#ifndef DIFFESTD_HTTP_H
#define DIFFESTD_HTTP_H

#include "daemon.h"

struct http;

/* `host` is a numeric address. NULL on error, as when the build left out libmicrohttpd. An
 * address that the machine does not have yet is tried until it works. */
struct http *http_start(struct daemon *daemon, const char *host, unsigned port,
                        struct error *error);
/* Closes the port at once. The loop must run once more to free the rest. */
void http_stop(struct http *http);

/* Does for its clients what the loop would, while that waits for long work. */
void http_attend(struct http *http);
/* Adds the problem of an address that is still being tried. */
void http_report(const struct http *http, struct node_status *status);
/* Keeps a copy of an event for the page. Safe to call from the node's callback. */
void http_event(struct http *http, const struct node_event *event);

#endif
