#include "http/http.h"

#include "base/limits.h"
#include "base/memory.h"
#include "http/hosts.h"
#include "http/journal.h"
#include "http/view.h"
#include "report/json.h"
#include "report/metrics.h"
#include "system/handle.h"
#include "system/log.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    IDLE_SECONDS = 15,
    RETRY_MILLISECONDS = 1000,
};

struct http {
    struct http_source source;
    char *host;
    unsigned port;
    struct MHD_Daemon *server; /* NULL, as is `poll`, until the address can be had */
    struct error problem;      /* until then */
    uv_poll_t *poll;
    uv_timer_t *timer;
    size_t unsent; /* bytes */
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

static double http_now(const struct http *http)
{
    return http->source.now(http->source.context);
}

void http_event(struct http *http, const struct node_event *event)
{
    if (!http)
        return;
    struct view_event *kept = &http->events.items[http->events.count++ % VIEW_EVENTS];
    free(kept->message);
    *kept = (struct view_event){memory_text(event->message), http_now(http)};
}

static void write_status(struct buffer *out, const struct http *http)
{
    struct node_status status = http->source.status(http->source.context);
    report_status(out, NULL, &status);
    status_free(&status);
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned code, const char *type,
                               struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Allow", "GET, HEAD");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Content-Security-Policy",
                            "default-src 'self'; img-src data:; base-uri 'none'");
    enum MHD_Result result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

/* A reply on its way to a client. */
struct parcel {
    struct http *http;
    char *text;
    size_t length;
};

static void parcel_free(void *context)
{
    struct parcel *parcel = context;
    parcel->http->unsent -= parcel->length;
    free(parcel->text);
    free(parcel);
}

/* Frees the text once it is sent. */
static enum MHD_Result respond_text(struct http *http, struct MHD_Connection *connection,
                                    unsigned code, const char *type, struct buffer text)
{
    struct parcel *parcel = memory_new(1, sizeof *parcel);
    *parcel = (struct parcel){http, text.data, text.length};
    http->unsent += parcel->length;
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        text.length, text.data, parcel_free, parcel);
    if (!response)
        parcel_free(parcel);
    return respond(connection, code, type, response);
}

static enum MHD_Result respond_error(struct http *http, struct MHD_Connection *connection,
                                     unsigned code, const char *text)
{
    struct buffer out = {0};
    report_error(&out, text);
    return respond_text(http, connection, code, "application/json", out);
}

static enum MHD_Result respond_metrics(struct http *http, struct MHD_Connection *connection)
{
    struct metrics metrics = {0};
    struct node_status status = http->source.status(http->source.context);
    metrics_add_status(&metrics, &status);
    status_free(&status);
    struct alert_list alerts = node_alerts(http->source.node, false);
    metrics_add_alerts(&metrics, &alerts);
    free(alerts.items);
    struct query query = {.node = http->source.node, .now = http_now(http)};
    for (struct instance_result *result; (result = query_next(&query)); result_free(result))
        metrics_add_instance(&metrics, result);
    struct buffer out = {0};
    metrics_finish(&metrics, &out);
    return respond_text(http, connection, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                        out);
}

static const char *argument(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

static enum MHD_Result respond_page(struct http *http, struct MHD_Connection *connection)
{
    struct buffer page = {0};
    struct node_status status = http->source.status(http->source.context);
    size_t link_count = 0;
    struct link_status *links = http->source.links(http->source.context, &link_count);
    bool found = view_write(&(struct view){
        &page, http->source.node, http_now(http), &status, links, link_count,
        journal_traces(http->journal), &http->events, .model = argument(connection, "model"),
        .span = argument(connection, "span"), .find = argument(connection, "find"),
        .sort = argument(connection, "sort"), .skip = argument(connection, "skip")});
    free(links);
    status_free(&status);
    return respond_text(http, connection, found ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
                        "text/html; charset=utf-8", page);
}

static bool write_json(struct buffer *out, const struct http *http, const char *path,
                       const char *model, bool history, struct error *error)
{
    bool why = strcmp(path, "/why") == 0;
    if (why || strcmp(path, "/get") == 0)
        return query_write((struct query){http->source.node, http_now(http), .explain = why}, model,
                           out, error);
    if (strcmp(path, "/status") == 0)
        write_status(out, http);
    else if (strcmp(path, "/alerts") == 0)
        node_write_alerts(http->source.node, history, out);
    else if (strcmp(path, "/peers") == 0)
        http->source.write_peers(http->source.context, out, NULL);
    else
        return error_set(error,
                         "no such page; try /, /alerts, /metrics, /get, /why, /status or /peers");
    return true;
}

/* libmicrohttpd fixes the parameters. */
// NOLINTBEGIN(readability-non-const-parameter)
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_length, void **request)
// NOLINTEND(readability-non-const-parameter)
{
    (void)version, (void)upload, (void)upload_length, (void)request;
    struct http *http = context;
    if (!hosts_allow(*http->source.config,
                     MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
        return respond_error(http, connection, MHD_HTTP_FORBIDDEN,
                             "this host name is not known here; add it to `http_names`");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return respond_error(http, connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                             "this server is read-only");
    /* Clients that never read must not make us hold a large reply for each. */
    if (http->unsent > LIMIT_HTTP_UNSENT)
        return respond_error(http, connection, MHD_HTTP_SERVICE_UNAVAILABLE,
                             "too many replies are waiting to be read");
    if (strcmp(path, "/") == 0)
        return respond_page(http, connection);
    if (strcmp(path, "/metrics") == 0)
        return respond_metrics(http, connection);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(path, files[i].path) == 0)
            return respond(connection, MHD_HTTP_OK, files[i].type,
                           MHD_create_response_from_buffer(strlen(files[i].text),
                                                           (void *)files[i].text,
                                                           MHD_RESPMEM_PERSISTENT));
    struct error error;
    struct buffer out = {0};
    const char *model = argument(connection, "model");
    bool history = MHD_lookup_connection_value_n(connection, MHD_GET_ARGUMENT_KIND, "history",
                                                 strlen("history"), NULL, NULL) == MHD_YES;
    if (write_json(&out, http, path, model, history, &error))
        return respond_text(http, connection, MHD_HTTP_OK, "application/json", out);
    buffer_free(&out);
    return respond_error(http, connection, MHD_HTTP_NOT_FOUND, error.text);
}

static unsigned count_clients(struct http *http)
{
    return MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections;
}

static void on_timer(uv_timer_t *timer);

static void serve(struct http *http)
{
    bool was_full = count_clients(http) >= LIMIT_HTTP_CLIENTS;
    MHD_run(http->server);
    /* A full server stops listening, and starts again only at the beginning of a run. */
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    if ((was_full && count_clients(http) < LIMIT_HTTP_CLIENTS) ||
        MHD_get_timeout(http->server, &milliseconds) == MHD_YES)
        uv_timer_start(http->timer, on_timer, milliseconds ? milliseconds : 1, 0);
    else
        uv_timer_stop(http->timer);
}

static void on_timer(uv_timer_t *timer)
{
    serve(timer->data);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    serve(poll->data);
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
    http->server =
        MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, http, MHD_OPTION_LISTEN_SOCKET,
                         listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)LIMIT_HTTP_CLIENTS,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!http->server)
        return error_set(&http->problem, "cannot start the web server");
    http->poll = handle_new(UV_POLL, http);
    if (uv_poll_init(http->timer->loop, http->poll,
                     MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd) != 0)
        abort();
    uv_poll_start(http->poll, UV_READABLE, on_ready);
    http->problem = (struct error){0};
    serve(http);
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

struct http *http_start(uv_loop_t *loop, const char *host, unsigned port,
                        const struct http_source *source, struct error *error)
{
    struct http *http = memory_new(1, sizeof *http);
    http->source = *source;
    http->host = memory_text(host);
    http->port = port;
    http->timer = handle_new_timer(loop, http);
    http->journal = journal_open(loop, (*source->config)->state, source->node);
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
    if (http->server)
        MHD_stop_daemon(http->server);
    journal_close(http->journal);
    for (size_t i = 0; i < VIEW_EVENTS; i++)
        free(http->events.items[i].message);
    free(http->host);
    free(http);
}
