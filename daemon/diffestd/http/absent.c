/* Stands in for the web server in a build without libmicrohttpd. */
#include "http/http.h"

struct http *http_start(uv_loop_t *loop, const char *host, unsigned port,
                        const struct http_source *source, struct error *error)
{
    (void)loop, (void)host, (void)port, (void)source;
    error_set(error, "this build has no web server: remove `http` from the configuration, or "
                     "install libmicrohttpd-dev and build again");
    return NULL;
}

void http_stop(struct http *http)
{
    (void)http;
}

void http_report(const struct http *http, struct node_status *status)
{
    (void)http, (void)status;
}

void http_event(struct http *http, const struct node_event *event)
{
    (void)http, (void)event;
}
