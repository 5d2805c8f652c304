#include "http/http.h"

#include "base/limits.h"
#include "base/memory.h"
#include "http/history.h"
#include "http/hosts.h"
#include "report/json.h"
#include "report/metrics.h"
#include "system/handle.h"
#include "system/log.h"

#include <errno.h>
#include <math.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    IDLE_SECONDS = 15,
    RETRY_MILLISECONDS = 1000,
    KEPT_EVENTS = 50,
    SAMPLING_SHARE = 200, /* the history takes at most one part in this many of the time */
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
    struct history *history;
    double next_sample;
    struct kept_event {
        struct buffer json; /* without its closing brace, so that its age can follow */
        double time;
    } events[KEPT_EVENTS]; /* a ring */
    size_t event_count;
};

/* The files of page/, which the build turns into lists of bytes. */
static const unsigned char page_html[] = {
#include "daemon/diffestd/http/page/index.html.inc"
};
static const unsigned char page_css[] = {
#include "daemon/diffestd/http/page/status.css.inc"
};
static const unsigned char page_script[] = {
#include "daemon/diffestd/http/page/status.js.inc"
};
static const unsigned char plot_script[] = {
#include "daemon/diffestd/http/page/plot.js.inc"
};

static const struct {
    const char *path, *type;
    const unsigned char *bytes;
    size_t length;
} files[] = {
    {"/", "text/html; charset=utf-8", page_html, sizeof page_html},
    {"/status.css", "text/css; charset=utf-8", page_css, sizeof page_css},
    {"/status.js", "text/javascript; charset=utf-8", page_script, sizeof page_script},
    {"/plot.js", "text/javascript; charset=utf-8", plot_script, sizeof plot_script},
};

static double http_now(const struct http *http)
{
    return http->source.now(http->source.context);
}

void http_sample(struct http *http)
{
    if (!http || http_now(http) < http->next_sample)
        return;
    double now = http_now(http);
    uint64_t started = uv_hrtime();
    struct query query = {.node = http->source.node, .now = now};
    for (struct instance_result *result; (result = query_next(&query)); result_free(result))
        history_add(http->history, result);
    double gap = history_finish(http->history, now);
    /* A little short of the gap, or ticks of that same length would miss every other sample. */
    http->next_sample =
        now + fmax(0.9 * gap, SAMPLING_SHARE * 1e-9 * (double)(uv_hrtime() - started));
}

void http_event(struct http *http, const struct node_event *event)
{
    if (!http)
        return;
    struct kept_event *kept = &http->events[http->event_count++ % KEPT_EVENTS];
    buffer_clear(&kept->json);
    report_event(&kept->json, event);
    kept->json.length--;
    kept->time = http_now(http);
}

/* Newest first. */
static void write_events(struct buffer *out, const struct http *http, double now)
{
    json_open(out, "events", '[');
    for (size_t i = 1; i <= http->event_count && i <= KEPT_EVENTS; i++) {
        const struct kept_event *kept = &http->events[(http->event_count - i) % KEPT_EVENTS];
        buffer_text(out, i > 1 ? "," : "");
        buffer_append(out, kept->json.data, kept->json.length);
        json_put_seconds(out, "age", now - kept->time);
        buffer_text(out, "}");
    }
    buffer_text(out, "]");
}

static void write_status(struct buffer *out, const char *key, const struct http *http)
{
    struct node_status status = http->source.status(http->source.context);
    report_status(out, key, &status);
    status_free(&status);
}

/* All that the page shows, with the detail of one instance: the one asked for, or else the first.
 */
static void write_view(struct buffer *out, const struct http *http, const char *wanted)
{
    struct query query = {.node = http->source.node, .now = http_now(http)};
    char *chosen = NULL;
    json_open(out, NULL, '{');
    json_put_text(out, "node", node_name(query.node));
    json_open(out, "models", '{');
    for (struct instance_result *result; (result = query_next(&query)); result_free(result)) {
        report_why(out, result->name, result);
        if (!chosen || (wanted && strcmp(wanted, result->name) == 0)) {
            free(chosen);
            chosen = memory_text(result->name);
        }
    }
    buffer_text(out, "}");
    write_status(out, "status", http);
    http->source.write_peers(http->source.context, out, "peers");
    write_events(out, http, query.now);
    struct error error;
    query = (struct query){query.node, query.now, .explain = true, .fleet = true};
    if (chosen && query_narrow(&query, chosen, &error)) {
        struct instance_result *result = query_next(&query);
        json_put_text(out, "model", chosen);
        report_estimates(out, "report", result);
        report_fleet(out, "fleet", result);
        history_write(out, "history", http->history, result, query.now);
        result_free(result);
    }
    free(chosen);
    buffer_text(out, "}");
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
                                    unsigned code, const char *type, char *text)
{
    struct parcel *parcel = memory_new(1, sizeof *parcel);
    *parcel = (struct parcel){http, text, strlen(text)};
    http->unsent += parcel->length;
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        parcel->length, text, parcel_free, parcel);
    if (!response)
        parcel_free(parcel);
    return respond(connection, code, type, response);
}

static enum MHD_Result respond_error(struct http *http, struct MHD_Connection *connection,
                                     unsigned code, const char *text)
{
    struct buffer out = {0};
    report_error(&out, text);
    return respond_text(http, connection, code, "application/json", out.data);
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
                        out.data);
}

static bool write_json(struct buffer *out, const struct http *http, const char *path,
                       const char *model, bool history, struct error *error)
{
    bool why = strcmp(path, "/why") == 0;
    if (why || strcmp(path, "/get") == 0)
        return query_write((struct query){http->source.node, http_now(http), .explain = why}, model,
                           out, error);
    if (strcmp(path, "/status") == 0)
        write_status(out, NULL, http);
    else if (strcmp(path, "/alerts") == 0)
        node_write_alerts(http->source.node, history, out);
    else if (strcmp(path, "/peers") == 0)
        http->source.write_peers(http->source.context, out, NULL);
    else if (strcmp(path, "/view") == 0)
        write_view(out, http, model);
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
    if (strcmp(path, "/metrics") == 0)
        return respond_metrics(http, connection);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(path, files[i].path) == 0)
            return respond(connection, MHD_HTTP_OK, files[i].type,
                           MHD_create_response_from_buffer(files[i].length, (void *)files[i].bytes,
                                                           MHD_RESPMEM_PERSISTENT));
    struct error error;
    struct buffer out = {0};
    const char *model = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "model");
    bool history = MHD_lookup_connection_value_n(connection, MHD_GET_ARGUMENT_KIND, "history",
                                                 strlen("history"), NULL, NULL) == MHD_YES;
    if (write_json(&out, http, path, model, history, &error))
        return respond_text(http, connection, MHD_HTTP_OK, "application/json", out.data);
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
    http->history = history_new();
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
    history_free(http->history);
    for (size_t i = 0; i < KEPT_EVENTS; i++)
        buffer_free(&http->events[i].json);
    free(http->host);
    free(http);
}
