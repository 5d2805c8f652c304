/* A node's models: they start with what the shelf has. */
#include "node/models.h"

#include "base/memory.h"
#include "model/model.h"
#include "model/order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t configured_index(const struct configured *model)
{
    return (size_t)(model - model->node->models);
}

/* Counters, open periods and a `signal` are not evidence that could count twice, so those of a
 * former name carry on. */
static void archive_held(const void *context, struct archive *archive)
{
    const struct configured *model = context;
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
    struct archive inner = archive_load_part(archive);
    if (inner.left && !holds_any(model)) {
        archive_held(model, &inner);
        archive->failed |= inner.failed || inner.left;
    }
    if (inner.failed)
        router_forget(model->node->router, configured_index(model), NULL);
    if (inner.failed && model->signal)
        signals_start(model);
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
    struct archive archive = shelved_open(item);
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

static void tell_calendar(const struct configured *model)
{
    if (!model->node->replayed)
        units_set_calendar(model->units, model->node->epoch + model->node->aged);
}

static bool configured_start(struct configured *model)
{
    const struct node *node = model->node;
    if (model->spec->type->over_time)
        signals_start(model);
    bool whole = table_load(model, node->name, &model->estimator, &model->units);
    for (size_t i = 0; i < node->formers.count; i++) {
        struct dormant *dormant = &model->dormant[i];
        table_load(model, node->formers.items[i].name, &dormant->estimator, &dormant->units);
        units_mirror(model->units, dormant->units);
    }
    tell_calendar(model);
    return whole;
}

static void configured_connect(struct configured *model)
{
    const struct node *node = model->node;
    model->listened =
        node->outputs.listens && node->outputs.listens(node->outputs.context, model->spec);
    struct row_sink sink = units_sink(model->units);
    alerts_watch(model, &sink);
    correction_start(model, &sink);
    if (model->signal)
        signals_connect(&sink);
    router_connect(node->router, configured_index(model), sink);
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
    config_free(model->config);
}

void configured_shelve(const struct configured *model, struct shelf *shelf)
{
    const struct node *node = model->node;
    for (size_t i = 0; i < node->formers.count; i++)
        shelf_put(shelf, model->dormant[i].units, node->formers.items[i].name, NULL, NULL);
    shelf_put(shelf, model->units, node->name, holds_any(model) ? archive_held : NULL, model);
}

void models_tell_calendar(struct node *node)
{
    for (size_t i = 0; i < node->model_count; i++)
        tell_calendar(&node->models[i]);
}

struct configured *node_model(const struct node *node, const char *name)
{
    for (size_t i = 0; i < node->model_count; i++)
        if (strcmp(node->models[i].spec->name, name) == 0)
            return &node->models[i];
    return NULL;
}

static bool start_models(struct node *node, struct configured *models, struct error *error)
{
    const struct config *config = node->config;
    bool whole = true;
    node->grain = config->interval;
    node->model_count = config->model_count;
    node->models = models;
    router_restart(node->router, config->fields, config->field_count);
    for (size_t i = 0; i < node->model_count; i++) {
        struct configured *model = &node->models[i];
        if (!model->units)
            *model = (struct configured){.node = node, .spec = &config->models[i]};
        router_add(node->router, (struct row_sink){.spec = model->spec});
        if (model->spec->half_life_seconds > 0)
            node->grain = fmin(node->grain, model->spec->half_life_seconds * MODEL_FADE_STEP / 2);
        if (!model->units && !configured_start(model)) {
            whole =
                error_set(error, "the saved evidence of model %s is unreadable", model->spec->name);
            event_notice(node, NOTICE_WARNING, "%s, so it starts afresh", error->text);
        }
        configured_connect(model);
    }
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
    shelf_settle(&node->shelf);
    shelf_trim(&node->shelf);
    if (node->shelf.count < before)
        event_notice(node, NOTICE_WARNING, "the shelf is full: dropped the evidence of %zu model%s",
                     before - node->shelf.count, before - node->shelf.count == 1 ? "" : "s");
    return whole;
}

bool models_replace(struct node *node, struct configured *models, double now, struct error *error)
{
    struct configured *old = node->models;
    size_t old_count = node->model_count;
    node_set_clock(node, now);
    router_tally(node->router)->configured = now;
    bool loaded = start_models(node, models, error);
    bool placed = report_leftovers(node, error);
    for (size_t i = 0; i < old_count; i++)
        sharing_hand_over(&old[i], node_model(node, old[i].spec->name));
    node->news = true;
    return loaded && placed;
}

void models_stop(struct configured *models, size_t count)
{
    for (size_t i = 0; i < count; i++)
        configured_stop(&models[i]);
    free(models);
}

bool node_rebuild(struct node *node, double now, struct error *error)
{
    struct configured *old = node->models;
    size_t old_count = node->model_count;
    bool whole =
        models_replace(node, memory_new(node->config->model_count, sizeof *old), now, error);
    models_stop(old, old_count);
    return whole;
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
