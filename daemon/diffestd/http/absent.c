/* Stands in for the web server in a build without libmicrohttpd. */
#include "http/http.h"

struct http *http_start(struct daemon *daemon, const char *host, unsigned port, struct error *error)
{
    (void)daemon, (void)host, (void)port;
    error_set(error, "this build has no web server: remove `http` from the configuration, or "
                     "install libmicrohttpd-dev and build again");
    return NULL;
}

void http_stop(struct http *http)
{
    (void)http;
}

void http_attend(struct http *http)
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
