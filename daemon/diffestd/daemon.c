#include "daemon.h"

#include "bus/bus.h"
#include "follow/follow.h"
#include "http/http.h"
#include "mqtt/mqtt.h"
#include "output/notify.h"
#include "output/output.h"
#include "rejections.h"
#include "row/stream.h"
#include "settings.h"
#include "socket/ingest.h"
#include "socket/server.h"
#include "state/state.h"
#include "system/clock.h"
#include "system/handle.h"
#include "system/log.h"
#include "system/process.h"
#include "system/reserve.h"
#include "system/scheduler.h"
#include "system/service.h"

#include <string.h>

static void on_packet(void *context, const void *packet, size_t length)
{
    struct daemon *daemon = context;
    if (daemon->bus)
        bus_send(daemon->bus, packet, length);
}

static void on_notice(void *context, enum notice level, const char *text)
{
    (void)context;
    log_write(level == NOTICE_WARNING ? LEVEL_WARNING : LEVEL_INFO, "%s", text);
}

static void on_event(void *context, const struct node_event *event)
{
    struct daemon *daemon = context;
    if (daemon->server)
        server_event(daemon->server, event);
    http_event(daemon->http, event);
    mqtt_event(daemon->mqtt, event);
    notify_event(daemon->notify, event);
}

static void on_row(void *context, const struct output_row *row)
{
    struct daemon *daemon = context;
    outputs_add(daemon->outputs, row);
    mqtt_row(daemon->mqtt, row);
}

static bool listens(void *context, const struct model_spec *model)
{
    const struct daemon *daemon = context;
    return outputs_listen(daemon->config, model);
}

/* Steps that take longer than the interval would leave lines and replies a millisecond between
 * them. So jobs that wait get as much time as the last tick took. */
static void on_tick(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    daemon->deadline = NAN;
    double start = clock_now();
    if (start < daemon->jobs_until && scheduler_has_jobs(daemon->scheduler))
        return;
    node_tick(daemon->node, start);
    daemon->jobs_until = 2 * clock_now() - start;
}

/* Whatever happens may change the node's health, so it is reviewed soon after, and an idle daemon
 * sleeps. Returns when to come back. */
static double review_health(struct daemon *daemon, double now)
{
    static const double INTERVALS = 5, LONGEST = 5;
    if (now < daemon->next_review)
        return daemon->next_review;
    daemon->next_review = now + fmin(INTERVALS * daemon->config->interval, LONGEST);
    struct node_status status = status_gather(daemon);
    bool again = node_review_health(daemon->node, &status, now);
    status_free(&status);
    return again ? daemon->next_review : INFINITY;
}

/* Whatever happened in this turn of the loop, the node's wishes are met before it sleeps. */
static void before_poll(uv_prepare_t *handle)
{
    struct daemon *daemon = handle->data;
    uv_update_time(daemon->loop);
    double now = clock_now();
    rejections_log(daemon->rejections, now);
    outputs_flush(daemon->outputs);
    if (node_wants_save(daemon->node) || outputs_want_save(daemon->outputs))
        state_save_changes(daemon->state);
    double review = review_health(daemon, now);
    double deadline = fmin(node_deadline(daemon->node), review);
    /* libuv's timers stand still in a suspend, so the deadline may have passed without them. */
    if (deadline == daemon->deadline && now < deadline)
        return;
    daemon->deadline = deadline;
    if (isinf(deadline) && deadline > 0)
        uv_timer_stop(daemon->tick);
    else
        uv_timer_start(daemon->tick, on_tick, clock_milliseconds(deadline - now), 0);
}

/* The date may have been set while the loop slept. */
static void after_poll(uv_check_t *handle)
{
    struct daemon *daemon = handle->data;
    node_set_calendar(daemon->node, clock_calendar(), clock_now());
}

static void attend(void *context)
{
    struct daemon *daemon = context;
    server_attend(daemon->server);
    http_attend(daemon->http);
    service_attend(daemon->service);
}

static const struct keys *keys_of(const struct settings *settings)
{
    return settings->config->gossip.enabled ? &settings->keys : NULL;
}

static void start_flows(struct daemon *daemon, struct settings *settings)
{
    outputs_configure(daemon->outputs, daemon->config);
    outputs_flush(daemon->outputs);
    notify_configure(daemon->notify);
    follow_configure(daemon->follow, settings->digest);
    mqtt_start(settings->mqtt, daemon->loop, daemon->node, &daemon->mqtt_sessions, daemon->mqtt);
    daemon->mqtt = settings->mqtt;
    settings->mqtt = NULL;
}

/* Everything here can fail, and nothing here counts a line. */
static bool open_parts(struct daemon *daemon, const struct settings *settings, struct error *error)
{
    struct node_setup setup = {.config = daemon->config,
                               .keys = keys_of(settings),
                               .summarise = true,
                               .calendar = clock_calendar(),
                               .outputs = {.send = on_packet,
                                           .notice = on_notice,
                                           .event = on_event,
                                           .row = on_row,
                                           .listens = listens,
                                           .context = daemon}};
    daemon->outputs = outputs_new(daemon->loop, daemon->config);
    daemon->notify = notify_new(daemon);
    daemon->node = node_new(&setup, clock_now());
    daemon->ingest = ingest_new(daemon);
    daemon->follow = follow_new(daemon);
    daemon->state = state_open(daemon, error);
    daemon->server = daemon->state ? server_open(daemon, error) : NULL;
    return daemon->server && ingest_prepare(daemon->ingest, daemon->config, error) &&
           network_set_bus(daemon, daemon->config, error) &&
           network_set_http(daemon, NULL, daemon->config, error);
}

static void close_parts(struct daemon *daemon)
{
    struct error unused;
    network_set_http(daemon, NULL, NULL, &unused);
    network_set_bus(daemon, NULL, &unused);
    if (daemon->ingest)
        ingest_close(daemon->ingest);
    if (daemon->state)
        state_close(daemon->state);
    if (daemon->server)
        server_close(daemon->server);
    daemon->server = NULL;
    follow_close(daemon->follow);
    mqtt_sessions_free(&daemon->mqtt_sessions);
    node_free(daemon->node);
    outputs_free(daemon->outputs);
    notify_free(daemon->notify);
}

/* Returns once a signal has stopped the loop and the state is saved. */
static bool serve(struct daemon *daemon, struct settings *settings)
{
    daemon->rejections = rejections_new(router_tally(node_router(daemon->node)));
    daemon->deadline = NAN;
    daemon->tick = handle_new_timer(daemon->loop, daemon);
    daemon->before_poll = handle_new(UV_PREPARE, daemon);
    uv_prepare_init(daemon->loop, daemon->before_poll);
    uv_prepare_start(daemon->before_poll, before_poll);
    /* Started after the scheduler's, so libuv runs it first. */
    daemon->after_poll = handle_new(UV_CHECK, daemon);
    uv_check_init(daemon->loop, daemon->after_poll);
    uv_check_start(daemon->after_poll, after_poll);
    start_flows(daemon, settings);
    /* Which files were there at the start decides what a later start reads. */
    state_flush(daemon->state);
    log_info("node %s is running version " PACKAGE_VERSION "; its control socket is %s",
             daemon->config->node, daemon->config->control);
    service_ready(daemon->service, "running");

    reserve_hold();
    scheduler_allow_pauses(daemon->scheduler, attend, daemon);
    uv_run(daemon->loop, UV_RUN_DEFAULT);
    scheduler_allow_pauses(daemon->scheduler, NULL, NULL);
    daemon->broken |= reserve_release();

    service_stopping();
    ingest_settle(daemon->ingest, NULL);
    mqtt_free(daemon->mqtt);
    daemon->mqtt = NULL;
    handle_close(daemon->before_poll);
    handle_close(daemon->after_poll);
    handle_close(daemon->tick);
    free(daemon->rejections);
    outputs_flush(daemon->outputs);
    bool saved = state_flush(daemon->state);
    if (saved)
        log_info("stopped");
    else
        log_error("stopped without saving the state");
    return saved && !daemon->broken;
}

static int run(struct daemon *daemon, struct settings *settings)
{
    struct error error;
    if (!settings_check_defaults(daemon->config, daemon->config_file, daemon->service, &error)) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }
    process_start(daemon);
    daemon->scheduler = scheduler_new(daemon->loop);
    bool opened = open_parts(daemon, settings, &error);
    if (!opened)
        log_error("%s", error.text);
    int status = opened && serve(daemon, settings) ? EXIT_SUCCESS : EXIT_FAILURE;
    process_wind_down(status);
    close_parts(daemon);
    scheduler_close(daemon->scheduler);
    return status;
}

int daemon_run(const char *config_file, struct settings *settings)
{
    struct daemon daemon = {
        .loop = uv_default_loop(), .config_file = config_file, .config = settings->config};
    struct error error;
    int status = EXIT_USAGE;
    daemon.service = service_new(daemon.loop, &error);
    if (daemon.service) {
        status = run(&daemon, settings);
        service_close(daemon.service);
    } else {
        log_error("%s", error.text);
    }
    uv_run(daemon.loop, UV_RUN_DEFAULT);
    uv_loop_close(daemon.loop);
    settings->config = daemon.config;
    return status;
}

static bool check_unchanged(const struct config *old, struct settings *settings,
                            struct error *error)
{
    struct config *config = settings->config;
    /* DHCP may rename the host at any time, and that should not block a reload. */
    if (settings->named_by_host)
        config->node = arena_text(&config->arena, old->node);
    const char *changed = strcmp(old->node, config->node) != 0         ? "node"
                          : strcmp(old->state, config->state) != 0     ? "state"
                          : strcmp(old->control, config->control) != 0 ? "control"
                                                                       : NULL;
    return !changed || error_set(error, "a change of `%s` needs a restart", changed);
}

/* Takes the steps of a reload that can fail, and undoes them all if one does. */
static bool prepare(struct daemon *daemon, const struct config *config, struct error *error)
{
    struct error unused;
    if (ingest_prepare(daemon->ingest, config, error)) {
        if (network_set_http(daemon, daemon->config, config, error) &&
            network_set_bus(daemon, config, error))
            return true;
        network_set_http(daemon, config, daemon->config, &unused);
    }
    ingest_settle(daemon->ingest, daemon->config);
    return false;
}

static void commit(struct daemon *daemon, struct settings *settings)
{
    struct config *old = daemon->config;
    /* A socket that is going away delivers its last lines to the models they were meant for. */
    ingest_settle(daemon->ingest, settings->config);
    node_prepare_reload(daemon->node, settings->config);
    status_freeze(daemon);
    daemon->config = settings->config;
    node_reload(daemon->node, daemon->config, keys_of(settings), clock_now());
    /* The addresses are in place, but only now does the node know its heartbeat. */
    struct error unused;
    network_set_bus(daemon, daemon->config, &unused);
    start_flows(daemon, settings);
    state_configure(daemon->state);
    status_thaw(daemon);
    state_save_changes(daemon->state);
    settings->config = old;
}

bool daemon_reload(struct daemon *daemon, struct error *error)
{
    service_reloading();
    struct settings settings;
    bool valid = settings_load(&settings, daemon->config_file, error) &&
                 settings_load_secrets(&settings, error) &&
                 check_unchanged(daemon->config, &settings, error) &&
                 prepare(daemon, settings.config, error);
    if (valid) {
        commit(daemon, &settings);
        log_info("reloaded %s", daemon->config_file);
    } else {
        log_error("kept the old configuration: %s", error->text);
    }
    settings_free(&settings);
    daemon->reload_error = valid ? (struct error){0} : *error;
    service_ready(daemon->service, valid ? "running" : "running with the old configuration");
    return valid;
}
