#include "output/notify.h"

#include "output/command.h"
#include "report/alerts.h"
#include "report/json.h"
#include "state/state.h"
#include "system/clock.h"
#include "system/handle.h"
#include "system/log.h"

#include <inttypes.h>

/* Seconds. Changes that come together are gathered, so that a storm is seen as one. */
static const double GATHERING = 1, FIRST_RETRY = 1, LAST_RETRY = 300;
/* A slow storm is one too. Each run uses up one of MOST_RUNS, and one comes back in this time. */
static const double RUN_SECONDS = 60;
enum { MOST_RUNS = 30, MOST_SINGLY = 10, MOST_QUOTED = 5 };

struct notify {
    struct daemon *daemon;
    uint64_t delivered, offered, gathered; /* numbers of changes */
    uv_timer_t *timer;
    struct command_run *run; /* or NULL */
    double retry;
    double rested; /* when all the runs will have come back */
    struct error problem;
};

static uint64_t number_of(const struct alert *change)
{
    return change->cleared_sequence ? change->cleared_sequence : change->raised_sequence;
}

static void write_change(struct buffer *out, const struct alert *change)
{
    report_event(out, &(struct node_event){change->cleared_sequence ? NODE_CLEARED : NODE_RAISED,
                                           .alert = change});
}

/* Changes that have left the book's history are only counted. */
static void write_digest(struct buffer *out, const struct alert *changes, size_t count,
                         uint64_t missed)
{
    struct buffer message = {0};
    size_t cleared = 0, quoted = 0;
    for (size_t i = 0; i < count; i++)
        cleared += changes[i].cleared_sequence != 0;
    buffer_format(&message, "Alerts: %zu raised, %zu cleared", count - cleared, cleared);
    for (size_t i = 0; i < count && quoted < MOST_QUOTED; i++)
        if (!changes[i].cleared_sequence)
            buffer_format(&message, "%s %s", quoted++ ? ";" : ".", changes[i].message);
    if (count - cleared > quoted)
        buffer_format(&message, "; and %zu more", count - cleared - quoted);
    json_open(out, NULL, '{');
    json_put_text(out, "event", "digest");
    json_put_text(out, "message", message.data);
    json_put_count(out, "missed", missed);
    json_open(out, "alerts", '[');
    for (size_t i = 0; i < count; i++)
        write_change(out, &changes[i]);
    buffer_text(out, "]}");
    buffer_free(&message);
}

/* The caller frees them. */
static struct alert *waiting_changes(const struct notify *notify, size_t *count)
{
    struct alert *changes = NULL, change;
    size_t capacity = *count = 0;
    for (uint64_t after = notify->delivered;
         node_alert_change(notify->daemon->node, after, &change); after = number_of(&change)) {
        changes = memory_grow(changes, *count, &capacity, sizeof change);
        changes[(*count)++] = change;
    }
    return changes;
}

static void on_due(uv_timer_t *timer);

static void wake(struct notify *notify, double seconds)
{
    uv_timer_start(notify->timer, on_due, clock_milliseconds(seconds), 0);
}

static void on_finished(void *context, const char *failure)
{
    struct notify *notify = context;
    notify->run = NULL;
    if (failure) {
        if (strcmp(failure, notify->problem.text) != 0)
            log_warning("notify: %s; it will be tried again", failure);
        error_set(&notify->problem, "%s", failure);
        notify->retry = fmin(fmax(2 * notify->retry, FIRST_RETRY), LAST_RETRY);
    } else {
        notify->problem = (struct error){0};
        notify->retry = 0;
        notify->delivered = notify->offered;
        notify->rested = fmax(notify->rested, clock_now()) + RUN_SECONDS;
        state_save(notify->daemon->state);
    }
    wake(notify, notify->delivered < notify->gathered ? notify->retry : GATHERING);
}

static void deliver(struct notify *notify, const struct alert *changes, size_t count, double runs)
{
    struct buffer json = {0};
    notify->gathered = number_of(&changes[count - 1]);
    uint64_t missed = notify->gathered - notify->delivered - count;
    bool storm = missed || (double)count > fmin(MOST_SINGLY, runs);
    if (storm)
        write_digest(&json, changes, count, missed);
    else
        write_change(&json, changes);
    buffer_text(&json, "\n");
    notify->offered = number_of(&changes[storm ? count - 1 : 0]);
    /* Saved, the alert is still there to be cleared after a power cut. */
    state_save_changes(notify->daemon->state);
    struct error error;
    notify->run = command_start(notify->daemon->loop, notify->daemon->config->notify.items, &json,
                                on_finished, notify, &error);
    if (!notify->run)
        on_finished(notify, error.text);
    buffer_free(&json);
}

static void on_due(uv_timer_t *timer)
{
    struct notify *notify = timer->data;
    size_t count;
    struct alert *changes = waiting_changes(notify, &count);
    double runs = MOST_RUNS - fmax(notify->rested - clock_now(), 0) / RUN_SECONDS;
    if (count && !notify->daemon->config->notify.count)
        notify->delivered = number_of(&changes[count - 1]);
    else if (count && runs < 1)
        wake(notify, (1 - runs) * RUN_SECONDS);
    else if (count)
        deliver(notify, changes, count, runs);
    free(changes);
}

struct notify *notify_new(struct daemon *daemon)
{
    struct notify *notify = memory_new(1, sizeof *notify);
    notify->daemon = daemon;
    notify->timer = handle_new_timer(daemon->loop, notify);
    return notify;
}

void notify_free(struct notify *notify)
{
    command_abandon(notify->run);
    handle_close(notify->timer);
    free(notify);
}

void notify_configure(struct notify *notify)
{
    notify->problem = (struct error){0};
    notify->retry = 0;
    if (!notify->run)
        wake(notify, GATHERING);
}

void notify_event(struct notify *notify, const struct node_event *event)
{
    if (event->alert && !notify->daemon->config->notify.count)
        notify->delivered = number_of(event->alert);
    else if (event->alert && !notify->run && !uv_is_active((uv_handle_t *)notify->timer))
        wake(notify, GATHERING);
}

void notify_report(const struct notify *notify, struct node_status *status)
{
    struct error problem = notify->problem;
    const struct names *words = &notify->daemon->config->notify;
    /* A mistyped program must show now, and not only when the first alert fails to get out. */
    if (words->count && (*problem.text || !command_check(*words->items, &problem))) {
        error_prefix(&problem, "notify");
        status_add_problem(status, problem.text);
    }
}

void notify_archive(struct notify *notify, struct archive *archive)
{
    archive_integer(archive, &notify->delivered);
}
