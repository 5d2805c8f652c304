#include "http/http.h"

#include "base/json.h"
#include "base/limits.h"
#include "base/memory.h"
#include "http/history.h"
#include "http/metrics.h"
#include "node/control.h"

#include <errno.h>
#include <math.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    IDLE_SECONDS = 15,
    KEPT_EVENTS = 50,
    SAMPLING_SHARE = 200, /* the history takes at most one part in this many of the time */
};

struct http {
    struct http_source source;
    struct MHD_Daemon *server;
    uv_poll_t poll;
    uv_timer_t timer;
    int open_handles;
    size_t unsent; /* bytes */
    struct history *history;
    double next_sample;
    cJSON *events; /* newest first; "age" holds the time of arrival */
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
    cJSON *get = node_get_brief(http->source.node, now);
    double gap = history_add(http->history, get, now);
    cJSON_Delete(get);
    /* A little short of the gap, or ticks of that same length would miss every other sample. */
    http->next_sample =
        now + fmax(0.9 * gap, SAMPLING_SHARE * 1e-9 * (double)(uv_hrtime() - started));
}

void http_event(struct http *http, const cJSON *event)
{
    if (!http)
        return;
    cJSON *copy = cJSON_Duplicate(event, true);
    cJSON_AddNumberToObject(copy, "age", http_now(http));
    cJSON_InsertItemInArray(http->events, 0, copy);
    cJSON_DeleteItemFromArray(http->events, KEPT_EVENTS);
}

static cJSON *recent_events(const struct http *http, double now)
{
    cJSON *events = cJSON_Duplicate(http->events, true);
    JSON_EACH (event, events) {
        cJSON *age = json_get(event, "age");
        cJSON_SetNumberHelper(age, now - age->valuedouble);
    }
    return events;
}

/* Moves one model's part of a reply into the view, and deletes the rest. */
static void add_part(cJSON *view, const char *key, cJSON *reply, const char *model)
{
    cJSON_AddItemToObject(
        view, key, cJSON_DetachItemFromObjectCaseSensitive(json_get(reply, "models"), model));
    cJSON_Delete(reply);
}

/* All that the page shows, with the detail of one model: the one asked for, or else the first. */
static cJSON *page_view(struct http *http, const char *wanted, double now)
{
    struct node *node = http->source.node;
    struct error error;
    cJSON *view = node_verdicts(node, now);
    cJSON_AddItemToObject(view, "status", http->source.status(http->source.context));
    cJSON_AddItemToObject(view, "peers", http->source.peers(http->source.context));
    cJSON_AddItemToObject(view, "events", recent_events(http, now));

    const cJSON *models = json_get(view, "models");
    const cJSON *chosen = wanted ? json_get(models, wanted) : NULL;
    chosen = chosen ? chosen : models->child;
    if (!chosen)
        return view;
    const char *model = chosen->string;
    cJSON_AddStringToObject(view, "model", model);
    add_part(view, "report", node_get(node, model, now, &error), model);
    add_part(view, "fleet", node_fleet(node, model, now, &error), model);
    cJSON_AddItemToObject(view, "history", history_report(http->history, model, now));
    return view;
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
    if (!text)
        return MHD_NO;
    struct parcel *parcel = memory_new(1, sizeof *parcel);
    *parcel = (struct parcel){http, text, strlen(text)};
    http->unsent += parcel->length;
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        parcel->length, text, parcel_free, parcel);
    if (!response)
        parcel_free(parcel);
    return respond(connection, code, type, response);
}

/* Deletes the JSON. */
static enum MHD_Result respond_json(struct http *http, struct MHD_Connection *connection,
                                    unsigned code, cJSON *json)
{
    char *text = cJSON_PrintUnformatted(json);
    cJSON_Delete(json);
    return respond_text(http, connection, code, "application/json", text);
}

static enum MHD_Result respond_metrics(struct http *http, struct MHD_Connection *connection)
{
    double now = http_now(http);
    cJSON *status = http->source.status(http->source.context);
    cJSON *get = node_get_brief(http->source.node, now);
    cJSON *why = node_verdicts(http->source.node, now);
    struct buffer text = {0};
    metrics_write(&text, status, get, why);
    cJSON_Delete(status);
    cJSON_Delete(get);
    cJSON_Delete(why);
    return respond_text(http, connection, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                        text.data);
}

/* NULL on error. */
static cJSON *query(struct http *http, const char *path, const char *model, struct error *error)
{
    const struct http_source *source = &http->source;
    if (strcmp(path, "/get") == 0)
        return node_get_printed(source->node, model, http_now(http), error);
    if (strcmp(path, "/why") == 0)
        return node_why(source->node, model, NULL, http_now(http), error);
    if (strcmp(path, "/status") == 0)
        return source->status(source->context);
    if (strcmp(path, "/peers") == 0)
        return source->peers(source->context);
    if (strcmp(path, "/view") == 0)
        return page_view(http, model, http_now(http));
    error_set(error, "no such page; try /, /metrics, /get, /why, /status or /peers");
    return NULL;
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
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return respond_json(http, connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                            control_error("this server is read-only"));
    /* Clients that never read must not make us hold a large reply for each. */
    if (http->unsent > LIMIT_HTTP_UNSENT)
        return respond_json(http, connection, MHD_HTTP_SERVICE_UNAVAILABLE,
                            control_error("too many replies are waiting to be read"));
    if (strcmp(path, "/metrics") == 0)
        return respond_metrics(http, connection);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(path, files[i].path) == 0)
            return respond(connection, MHD_HTTP_OK, files[i].type,
                           MHD_create_response_from_buffer(files[i].length, (void *)files[i].bytes,
                                                           MHD_RESPMEM_PERSISTENT));
    struct error error;
    cJSON *reply =
        query(http, path, MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "model"),
              &error);
    return reply ? respond_json(http, connection, MHD_HTTP_OK, reply)
                 : respond_json(http, connection, MHD_HTTP_NOT_FOUND, control_error(error.text));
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
        uv_timer_start(&http->timer, on_timer, milliseconds ? milliseconds : 1, 0);
    else
        uv_timer_stop(&http->timer);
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

/* The socket is ours to open, since libmicrohttpd does not say why it could not. -1 on error. */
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
        return -1;
    }
    int on = 1;
    int listener = socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener, &address.any, four ? sizeof address.four : sizeof address.six) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    error_set(error, "cannot serve HTTP on %s port %u: %s", host, port, strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

struct http *http_start(uv_loop_t *loop, const char *host, unsigned port,
                        const struct http_source *source, struct error *error)
{
    int listener = listen_on(host, port, error);
    if (listener < 0)
        return NULL;
    struct http *http = memory_new(1, sizeof *http);
    http->server =
        MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, http, MHD_OPTION_LISTEN_SOCKET,
                         listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)LIMIT_HTTP_CLIENTS,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!http->server ||
        uv_poll_init(loop, &http->poll,
                     MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd) != 0) {
        error_set(error, "cannot start the web server");
        MHD_stop_daemon(http->server);
        free(http);
        return NULL;
    }
    uv_timer_init(loop, &http->timer);
    http->poll.data = http->timer.data = http;
    http->open_handles = 2;
    http->source = *source;
    http->history = history_new();
    http->events = cJSON_CreateArray();
    uv_poll_start(&http->poll, UV_READABLE, on_ready);
    serve(http);
    return http;
}

static void on_closed(uv_handle_t *handle)
{
    struct http *http = handle->data;
    if (--http->open_handles == 0)
        free(http);
}

void http_stop(struct http *http)
{
    if (!http)
        return;
    uv_close((uv_handle_t *)&http->poll, on_closed);
    uv_close((uv_handle_t *)&http->timer, on_closed);
    MHD_stop_daemon(http->server);
    history_free(http->history);
    cJSON_Delete(http->events);
}
