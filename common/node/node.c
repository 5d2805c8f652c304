/* A node's life and its clock. */
#include "node/internal.h"

#include "base/calendar.h"
#include "base/memory.h"
#include "model/model.h"
#include "model/order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The part of an interval by which a caller's rounding may make it early. */
static const double slack = 1e-6;

static size_t configured_index(const struct configured *model)
{
    return (size_t)(model - model->node->models);
}

/* Counters, open periods and a `signal` are not evidence that could count twice, so those of a
 * former name carry on. */
static void archive_held(const struct configured *model, struct archive *archive)
{
    router_archive(model->node->router, configured_index(model), archive);
    if (model->signal)
        signal_archive(model->signal, archive);
}

static bool holds_any(const struct configured *model)
{
    return router_holds(model->node->router, configured_index(model)) ||
           (model->signal && signal_closings(model->signal));
}

static void load_held(struct configured *model, struct archive *archive)
{
    struct buffer held = {0};
    archive_buffer(archive, &held);
    struct archive inner = {.in = held.data, .left = held.length, .format = archive->format};
    if (held.length && !holds_any(model)) {
        archive_held(model, &inner);
        archive->failed |= inner.failed || inner.left;
    }
    if (inner.failed)
        router_forget(model->node->router, configured_index(model), NULL);
    if (inner.failed && model->signal)
        signals_start(model);
    buffer_free(&held);
}

static void table_start(struct configured *model, const char *owner, struct estimator **estimator,
                        struct units **units)
{
    *estimator = estimator_new(model->spec, owner);
    *units =
        units_new(model->spec, *estimator, units == &model->units ? sharing_retire : NULL, model);
}

/* Starts with what the shelf has. Returns false if that cannot be read. */
static bool table_load(struct configured *model, const char *owner, struct estimator **estimator,
                       struct units **units)
{
    struct shelf *shelf = &model->node->shelf;
    table_start(model, owner, estimator, units);
    struct shelved *item = shelf_find(shelf, model->spec, owner);
    if (!item)
        return true;
    struct archive archive = {
        .in = item->bytes.data, .left = item->bytes.length, .format = item->format};
    units_archive(*units, &archive);
    if (model->spec->recipe)
        load_held(model, &archive);
    size_t from[MATRIX_SIDE];
    bool whole = !archive.failed && !archive.left;
    if (whole && order_fits(model->spec, &item->fingerprint, from))
        estimator_reorder(*estimator, from);
    model->resumed |= whole && units == &model->units;
    if (!whole) {
        units_free(*units);
        estimator_free(*estimator);
        table_start(model, owner, estimator, units);
    } else if (!item->in_use && units == &model->units) {
        event_notice(model->node, NOTICE_INFO, "model %s has its shelved evidence back",
                     model->spec->name);
    }
    shelf_remove(shelf, item);
    return whole;
}

static bool configured_start(struct configured *model)
{
    const struct node *node = model->node;
    router_add(node->router, (struct row_sink){.spec = model->spec});
    if (model->spec->type->over_time)
        signals_start(model);
    bool whole = table_load(model, node->name, &model->estimator, &model->units);
    struct row_sink sink = units_sink(model->units);
    alerts_watch(model, &sink);
    correction_start(model, &sink);
    if (model->signal)
        signals_connect(&sink);
    router_connect(node->router, configured_index(model), sink);
    for (size_t i = 0; i < node->formers.count; i++) {
        struct dormant *dormant = &model->dormant[i];
        table_load(model, node->formers.items[i].name, &dormant->estimator, &dormant->units);
        units_mirror(model->units, dormant->units);
    }
    return whole;
}

static void configured_stop(struct configured *model)
{
    watch_free(model->watch);
    correction_free(model->correction);
    signal_free(model->signal);
    units_free(model->units);
    estimator_free(model->estimator);
    for (size_t i = 0; i < LIMIT_FORMER_NAMES; i++) {
        units_free(model->dormant[i].units);
        estimator_free(model->dormant[i].estimator);
    }
}

void configured_shelve(const struct configured *model, struct shelf *shelf)
{
    const struct node *node = model->node;
    struct buffer held = {0};
    for (size_t i = 0; i < node->formers.count; i++)
        shelf_put(shelf, model->dormant[i].units, node->formers.items[i].name, &held);
    if (holds_any(model))
        archive_held(model, &(struct archive){.out = &held});
    shelf_put(shelf, model->units, node->name, &held);
    buffer_free(&held);
}

/* As of the time up to which they have aged. */
static void tell_calendar(struct node *node)
{
    for (size_t i = 0; !node->replayed && i < node->model_count; i++)
        units_set_calendar(node->models[i].units, node->epoch + node->aged);
}

struct configured *node_model(const struct node *node, const char *name)
{
    for (size_t i = 0; i < node->model_count; i++)
        if (strcmp(node->models[i].spec->name, name) == 0)
            return &node->models[i];
    return NULL;
}

static bool start_models(struct node *node, struct error *error)
{
    const struct config *config = node->config;
    bool whole = true;
    node->grain = config->interval;
    node->model_count = config->model_count;
    node->models = memory_new(node->model_count, sizeof *node->models);
    router_restart(node->router, config->fields, config->field_count);
    for (size_t i = 0; i < node->model_count; i++) {
        struct configured *model = &node->models[i];
        *model = (struct configured){.node = node, .spec = &config->models[i]};
        model->listened =
            node->outputs.listens && node->outputs.listens(node->outputs.context, model->spec);
        if (model->spec->half_life_seconds > 0)
            node->grain = fmin(node->grain, model->spec->half_life_seconds * MODEL_FADE_STEP / 2);
        if (!configured_start(model)) {
            whole =
                error_set(error, "the saved evidence of model %s is unreadable", model->spec->name);
            event_notice(node, NOTICE_WARNING, "%s, so it starts afresh", error->text);
        }
    }
    tell_calendar(node);
    return whole;
}

static bool report_leftovers(struct node *node, struct error *error)
{
    bool whole = true;
    for (size_t i = 0; i < node->shelf.count; i++) {
        struct shelved *item = &node->shelf.items[i];
        if (!item->in_use)
            continue;
        item->in_use = false;
        if (strcmp(item->owner, node->name) != 0)
            continue;
        struct configured *heir = node_model(node, item->model);
        if (heir)
            heir->redefined = true;
        whole =
            error_set(error, "model %s %s", item->model, heir ? "has a new definition" : "is gone");
        event_notice(node, NOTICE_WARNING,
                     "%s; its evidence is shelved in case the old definition returns", error->text);
    }
    size_t before = node->shelf.count;
    shelf_trim(&node->shelf);
    if (node->shelf.count < before)
        event_notice(node, NOTICE_WARNING, "the shelf is full: dropped the evidence of %zu model%s",
                     before - node->shelf.count, before - node->shelf.count == 1 ? "" : "s");
    return whole;
}

static void set_clock(struct node *node, double now)
{
    node->now = router_tally(node->router)->now = now;
    router_set_clock(node->router, (struct row_clock){now, node_arrival(node, now)});
}

/* The old models stay whole, for the caller to pass to stop_models(). */
static bool replace_models(struct node *node, double now, struct error *error)
{
    struct configured *old = node->models;
    size_t old_count = node->model_count;
    set_clock(node, now);
    router_tally(node->router)->configured = now;
    bool loaded = start_models(node, error);
    bool placed = report_leftovers(node, error);
    for (size_t i = 0; i < old_count; i++)
        sharing_hand_over(&old[i], node_model(node, old[i].spec->name));
    node->news = true;
    return loaded && placed;
}

static void stop_models(struct configured *models, size_t count)
{
    for (size_t i = 0; i < count; i++)
        configured_stop(&models[i]);
    free(models);
}

bool node_rebuild(struct node *node, double now, struct error *error)
{
    struct configured *old = node->models;
    size_t old_count = node->model_count;
    bool whole = replace_models(node, now, error);
    stop_models(old, old_count);
    return whole;
}

struct node *node_new(const struct node_setup *setup, double now)
{
    struct node *node = memory_new(1, sizeof *node);
    node->name = memory_text(setup->name ? setup->name : setup->config->node);
    node->config = setup->config;
    node->outputs = setup->outputs;
    node->router = router_new();
    node->one_way = setup->one_way;
    node->memo = setup->memo;
    node->seeded = setup->seed != 0;
    node->random.state = setup->seed;
    node->started = node->aged = node->next_step = now;
    node->due = node->troubled = INFINITY;
    node->book = (struct book){.listener = alerts_announce, .context = node};
    node->fleet = (struct fleet_link){.enabled = setup->summarise,
                                      .census = census_new(&node->book, node->name, now),
                                      .due = INFINITY};
    node->replayed = setup->replayed;
    node->epoch = setup->calendar - now;
    struct error unused;
    node_rebuild(node, now, &unused);
    sharing_configure(node, setup->keys, now);
    node_set_calendar(node, setup->calendar, now);
    /* An empty node has nothing to iterate, and its first rows should not miss this interval. */
    node->news = false;
    return node;
}

void node_free(struct node *node)
{
    if (!node)
        return;
    sharing_stop(node);
    router_free(node->router);
    stop_models(node->models, node->model_count);
    shelf_free(&node->shelf);
    fleet_stop(node);
    book_free(&node->book);
    formers_free(&node->formers);
    free(node->name);
    free(node);
}

const char *node_name(const struct node *node)
{
    return node->name;
}

void node_reload(struct node *node, const struct config *config, const struct keys *keys,
                 double now)
{
    struct configured *old = node->models;
    size_t old_count = node->model_count;
    node_advance(node, now);
    for (size_t i = 0; i < old_count; i++)
        configured_shelve(&old[i], &node->shelf);
    struct buffer watches = {0};
    alerts_save_watches(node, &watches);
    node->config = config;
    node->next_step = fmin(node->next_step, now + config->interval);
    struct error unused;
    if (!replace_models(node, now, &unused))
        node->revision++;
    sharing_configure(node, keys, now);
    node_set_calendar(node, node->epoch + now, now);
    for (size_t i = 0; i < old_count; i++) {
        struct configured *heir = node_model(node, old[i].spec->name);
        if (!heir)
            continue;
        estimator_inherit(heir->estimator, old[i].estimator);
        units_keep_running(heir->units);
    }
    stop_models(old, old_count);
    alerts_load_watches(node, &watches);
    buffer_free(&watches);
}

const char *node_afresh(const struct node *node, size_t index)
{
    for (size_t i = 0; i < node->model_count; i++)
        if (node->models[i].redefined && !node->models[i].resumed && !index--)
            return node->models[i].spec->name;
    return NULL;
}

bool node_reset(struct node *node, const char *name, double now, struct error *error)
{
    struct selection selection;
    size_t shelved = node->shelf.count;
    shelf_discard(&node->shelf, name);
    node->now = now;
    bool found = query_select(node, name, &selection, error);
    if (found)
        correction_reset(selection.model->correction);
    if (!found) {
        if (node->shelf.count == shelved)
            return false;
    } else if (selection.unit) {
        const char *value = name + strlen(selection.model->spec->name) + 1;
        router_forget(node->router, configured_index(selection.model), value);
        units_drop(selection.model->units, value);
    } else {
        router_forget(node->router, configured_index(selection.model), NULL);
        units_reset(selection.model->units);
        if (selection.model->signal)
            signals_start(selection.model);
        watch_forget(selection.model->watch, NULL, now);
    }
    node->revision++;
    node->wants_save = true;
    event_send(node, (struct node_event){NODE_RESET, .model = name}, NOTICE_INFO,
               "%s: forgot this node's evidence, on request", name);
    return true;
}

struct router *node_router(struct node *node)
{
    return node->router;
}

static uint64_t accepted_lines(const struct node *node)
{
    return router_tally(node->router)->lines.accepted;
}

void node_set_calendar(struct node *node, double calendar, double now)
{
    bool stepped = fabs(calendar - now - node->epoch) > CALENDAR_SLACK;
    node->epoch = calendar - now;
    if (node->networked)
        gossip_set_calendar(node->gossip, calendar, now);
    if (stepped && node->replayed) {
        node->skipping = accepted_lines(node);
    } else if (stepped) {
        tell_calendar(node);
        node->news = true;
        node->revision++;
    }
    set_clock(node, now);
}

double node_arrival(const struct node *node, double now)
{
    return node->epoch + now - (node->networked ? gossip_skew(node->gossip) : 0);
}

void node_advance(struct node *node, double now)
{
    set_clock(node, now);
    if (now - node->aged < node->grain * (1 - slack))
        return;
    /* A replay plays only a part of a long silence, and the next stamps tell what it was worth. */
    bool skipping = node->skipping && node->skipping == accepted_lines(node);
    for (size_t i = 0; !skipping && i < node->model_count; i++)
        units_age(node->models[i].units, now - node->aged);
    node->aged = now;
}

void node_observe(struct node *node, size_t model, const struct row *rows, size_t count, double now)
{
    node_advance(node, now);
    if (units_observe(node->models[model].units, rows, count)) {
        node->news = true;
        node->revision++;
    }
}

const char *node_receive(struct node *node, const void *packet, size_t length, double now)
{
    node->now = now;
    return node->networked ? gossip_receive(node->gossip, packet, length, now) : NULL;
}

void node_greet(struct node *node, double now)
{
    if (node->networked)
        gossip_greet(node->gossip, now);
}

void node_flush(struct node *node, double now)
{
    if (node->gossip)
        gossip_flush(node->gossip, now);
}

static void on_group_event(void *context, const struct group_event *change)
{
    struct configured *model = context;
    char *name = query_name(model->spec, change->instance);
    struct node_event event = {change->joined ? NODE_JOINED : NODE_LEFT, .model = name,
                               .parameter = change->parameter, .others = change->others};
    event_send(model->node, event, change->joined ? NOTICE_INFO : NOTICE_WARNING,
               "%s: %s %s a group of %zu other%s", name, change->parameter,
               change->joined ? "joined" : "left", change->others, change->others == 1 ? "" : "s");
    free(name);
}

static void step_models(struct node *node, double now, bool last)
{
    double interval = node->config->interval;
    node_advance(node, now);
    bool heard = node->news, read = router_activity(node->router) != node->stepped;
    node->news = false;
    node->stepped = router_activity(node->router);
    node->due = INFINITY;
    for (size_t i = 0; i < node->model_count; i++) {
        struct configured *model = &node->models[i];
        struct step step = {.now = now,
                            .interval = interval,
                            .degree = node->gossip ? gossip_degree(node->gossip) : 0,
                            .last = last,
                            .on_event = on_group_event,
                            .context = model};
        node->due = fmin(node->due, estimator_step(model->estimator, &step));
        sharing_update(model, now);
        correction_step(model->correction);
        if (model->signal)
            node->due = fmin(node->due, signals_step(model, last));
    }
    node->next_step =
        node->started + (floor((now - node->started) / interval + slack) + 1) * interval;
    node->iterating = node->due <= now + interval * (1 + slack);
    /* Timers fire a little late; waiting a whole interval from each would skip some intervals. */
    if (node->iterating)
        node->due = node->next_step;
    node->due = fmin(node->due, alerts_step(node, heard, read, last));
    /* Queries do not let time pass, so evidence that fades needs steps even in silence. */
    for (size_t i = 0; i < node->model_count; i++)
        if (node->models[i].spec->half_life_seconds > 0)
            node->due =
                fmin(node->due, now + node->models[i].spec->half_life_seconds * MODEL_FADE_STEP);
}

static bool has_news(const struct node *node)
{
    return node->news || router_activity(node->router) != node->stepped;
}

static double step_deadline(const struct node *node)
{
    return has_news(node) ? node->next_step : fmax(node->next_step, node->due);
}

void node_tick(struct node *node, double now)
{
    set_clock(node, now);
    router_tick(node->router);
    borrowed_review(node);
    if (now >= step_deadline(node) - node->config->interval * slack)
        step_models(node, now, false);
    if (now >= node->fleet.due)
        fleet_tick(node);
    if (node->gossip)
        gossip_step(node->gossip, now);
}

void node_conclude(struct node *node, double now)
{
    step_models(node, now, true);
}

double node_deadline(const struct node *node)
{
    return fmin(fmin(fmin(step_deadline(node), node->fleet.due), router_deadline(node->router)),
                node->gossip ? gossip_deadline(node->gossip) : INFINITY);
}

bool node_settled(const struct node *node)
{
    return !has_news(node) && !node->iterating && (!node->gossip || gossip_settled(node->gossip));
}

double node_heartbeat(const struct node *node)
{
    return node->gossip ? gossip_heartbeat(node->gossip) : INFINITY;
}

uint64_t node_revision(const struct node *node)
{
    return node->revision + router_activity(node->router) +
           router_tally(node->router)->lines.rejected;
}

bool node_wants_save(struct node *node)
{
    bool wish = node->wants_save;
    node->wants_save = false;
    return wish;
}
