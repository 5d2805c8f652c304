#include "http/http.h"

#include "base/limits.h"
#include "base/memory.h"
#include "bus/bus.h"
#include "http/exchange.h"
#include "http/hosts.h"
#include "http/journal.h"
#include "http/view.h"
#include "system/clock.h"
#include "system/handle.h"
#include "system/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    IDLE_SECONDS = 15,
    RETRY_MILLISECONDS = 1000,
};

struct http {
    struct daemon *daemon;
    char *host;
    unsigned port;
    struct MHD_Daemon *server; /* NULL, as is `poll`, until the address can be had */
    struct error problem;      /* until then */
    uv_poll_t *poll;
    uv_timer_t *timer;
    struct job job;
    struct exchanges exchanges;
    struct journal *journal;
    struct view_events events;
};

static const char script[] = {
#include "daemon/diffestd/http/status.js.inc"
    0};

static const struct {
    const char *path, *type, *text;
} files[] = {
    {"/style.css", "text/css; charset=utf-8", page_style},
    {"/status.js", "text/javascript; charset=utf-8", script},
};

void http_event(struct http *http, const struct node_event *event)
{
    if (!http)
        return;
    struct view_event *kept = &http->events.items[http->events.count++ % VIEW_EVENTS];
    free(kept->message);
    *kept = (struct view_event){memory_text(event->message), clock_now()};
}

static const char *argument(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

static void write_page(struct http *http, struct MHD_Connection *connection,
                       struct http_reply *reply)
{
    struct daemon *daemon = http->daemon;
    struct node_status status = status_gather(daemon);
    size_t link_count = 0;
    struct link_status *links = daemon->bus ? bus_links(daemon->bus, &link_count) : NULL;
    bool found = view_write(&(struct view){
        &reply->text, daemon->node, clock_now(), &status, links, link_count,
        journal_traces(http->journal), &http->events, .model = argument(connection, "model"),
        .span = argument(connection, "span"), .find = argument(connection, "find"),
        .sort = argument(connection, "sort"), .skip = argument(connection, "skip")});
    free(links);
    status_free(&status);
    reply->code = found ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND;
    reply->type = "text/html; charset=utf-8";
}

/* For the pages that need the node whole. */
static void ask_node(struct http *http, struct MHD_Connection *connection, const char *path,
                     struct http_reply *reply)
{
    const struct node *node = http->daemon->node;
    bool why = strcmp(path, "/why") == 0;
    struct error error;
    if (strcmp(path, "/") == 0) {
        write_page(http, connection, reply);
    } else if (strcmp(path, "/metrics") == 0) {
        struct node_status status = status_gather(http->daemon);
        reply->type = "text/plain; version=0.0.4; charset=utf-8";
        reply->rest = answer_metrics(node, &status);
        status_free(&status);
    } else if (strcmp(path, "/alerts") == 0) {
        reply->rest = answer_alerts(
            node, MHD_lookup_connection_value_n(connection, MHD_GET_ARGUMENT_KIND, "history",
                                                strlen("history"), NULL, NULL) == MHD_YES);
    } else if (why || strcmp(path, "/get") == 0) {
        reply->rest = answer_estimates((struct query){node, .explain = why},
                                       argument(connection, "model"), &error);
        if (!reply->rest)
            http_reply_error(reply, MHD_HTTP_NOT_FOUND, error.text);
    } else {
        http_reply_error(reply, MHD_HTTP_NOT_FOUND,
                         "no such page; try /, /alerts, /metrics, /get, /why, /status or /peers");
    }
}

static bool write_file(const char *path, struct http_reply *reply)
{
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(path, files[i].path) == 0) {
            reply->type = files[i].type;
            buffer_text(&reply->text, files[i].text);
        }
    }
    return reply->text.length;
}

static bool begin_reply(void *context, struct MHD_Connection *connection, const char *path,
                        const char *method, struct http_reply *reply)
{
    struct http *http = context;
    struct daemon *daemon = http->daemon;
    *reply = (struct http_reply){MHD_HTTP_OK, .type = "application/json"};
    if (!hosts_allow(daemon->config,
                     MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
        http_reply_error(reply, MHD_HTTP_FORBIDDEN,
                         "this host name is not known here; add it to `http_names`");
    else if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        http_reply_error(reply, MHD_HTTP_METHOD_NOT_ALLOWED, "this server is read-only");
    else if (strcmp(path, "/status") == 0)
        status_write(daemon, &reply->text);
    else if (strcmp(path, "/peers") == 0)
        status_write_peers(daemon, &reply->text);
    else if (query_waits(daemon->node, argument(connection, "model")))
        reply->code = 0;
    else if (!write_file(path, reply))
        ask_node(http, connection, path, reply);
    return reply->code;
}

static unsigned count_clients(struct http *http)
{
    return MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections;
}

static void on_timer(uv_timer_t *timer);

static bool serve(void *owner)
{
    struct http *http = owner;
    bool was_full = count_clients(http) >= LIMIT_HTTP_CLIENTS;
    MHD_run(http->server);
    /* A full server stops listening, and starts again only at the beginning of a run. */
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    bool due = (was_full && count_clients(http) < LIMIT_HTTP_CLIENTS) ||
               MHD_get_timeout(http->server, &milliseconds) == MHD_YES;
    if (milliseconds)
        uv_timer_start(http->timer, on_timer, milliseconds, 0);
    else
        uv_timer_stop(http->timer);
    return due && !milliseconds;
}

void http_attend(struct http *http)
{
    if (http && http->server)
        scheduler_add(http->daemon->scheduler, &http->job);
}

static void on_timer(uv_timer_t *timer)
{
    http_attend(timer->data);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    http_attend(poll->data);
}

/* The socket is ours to open, since libmicrohttpd does not say why it could not. On error it
 * is minus the cause. */
static int listen_on(const char *host, unsigned port, struct error *error)
{
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address;
    bool four = uv_ip4_addr(host, (int)port, &address.four) == 0;
    if (!four && uv_ip6_addr(host, (int)port, &address.six) != 0) {
        error_set(error, "%s is not a numeric address", host);
        return -EINVAL;
    }
    int on = 1;
    int listener = socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener, &address.any, four ? sizeof address.four : sizeof address.six) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    int cause = errno;
    error_set(error, "cannot serve HTTP on %s port %u: %s", host, port,
              cause == EADDRNOTAVAIL ? "no interface has that address yet; still trying"
                                     : strerror(cause));
    if (listener >= 0)
        close(listener);
    return -cause;
}

/* Sets or clears `problem`. Returns false unless it serves, or only lacks the address. */
static bool open_server(struct http *http)
{
    int listener = listen_on(http->host, http->port, &http->problem);
    if (listener < 0)
        return listener == -EADDRNOTAVAIL;
    http->server = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, exchange_handle, &http->exchanges,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_complete, NULL, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)LIMIT_HTTP_CLIENTS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!http->server)
        return error_set(&http->problem, "cannot start the web server");
    http->poll = handle_new(UV_POLL, http);
    if (uv_poll_init(http->timer->loop, http->poll,
                     MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd) != 0)
        abort();
    uv_poll_start(http->poll, UV_READABLE, on_ready);
    http->problem = (struct error){0};
    http_attend(http);
    return true;
}

static void on_retry_due(uv_timer_t *timer)
{
    struct http *http = timer->data;
    open_server(http);
    if (http->server)
        log_info("serving HTTP on %s port %u", http->host, http->port);
    else
        uv_timer_start(timer, on_retry_due, RETRY_MILLISECONDS, 0);
}

struct http *http_start(struct daemon *daemon, const char *host, unsigned port, struct error *error)
{
    struct http *http = memory_new(1, sizeof *http);
    http->daemon = daemon;
    http->job = job_new(LANE_QUERIES, serve, http);
    http->exchanges =
        (struct exchanges){daemon->scheduler, &http->job, begin_reply, .context = http};
    http->host = memory_text(host);
    http->port = port;
    http->timer = handle_new_timer(daemon->loop, http);
    http->journal = journal_open(daemon->loop, daemon->config->state, daemon->node);
    if (!open_server(http)) {
        *error = http->problem;
        http_stop(http);
        return NULL;
    }
    if (!http->server) {
        log_warning("%s", http->problem.text);
        uv_timer_start(http->timer, on_retry_due, RETRY_MILLISECONDS, 0);
    }
    return http;
}

void http_report(const struct http *http, struct node_status *status)
{
    if (http)
        status_add_problem(status, http->problem.text);
}

void http_stop(struct http *http)
{
    if (!http)
        return;
    handle_close(http->poll);
    handle_close(http->timer);
    scheduler_cancel(http->daemon->scheduler, &http->job);
    exchanges_abandon(&http->exchanges);
    if (http->server)
        MHD_stop_daemon(http->server);
    journal_close(http->journal);
    for (size_t i = 0; i < VIEW_EVENTS; i++)
        free(http->events.items[i].message);
    free(http->host);
    free(http);
}
