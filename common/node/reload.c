/* A change of configuration. A model whose evidence still fits carries on where it is, and is never
 * held twice. The others go to the shelf. */
#include "node/models.h"

#include "base/memory.h"
#include "model/order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct model_spec *find_spec(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->model_count; i++)
        if (strcmp(config->models[i].name, name) == 0)
            return &config->models[i];
    return NULL;
}

static void renew(struct configured *model, const struct model_spec *spec, const size_t *from)
{
    if (spec->rule != model->spec->rule)
        sharing_hand_over(model, NULL);
    model->spec = spec;
    model->fate = FATE_RENEWED;
    units_set_spec(model->units, spec);
    bool whole = estimator_renew(model->estimator, spec, from);
    for (size_t i = 0; i < model->node->formers.count; i++)
        whole &= estimator_renew(model->dormant[i].estimator, spec, from);
    if (whole)
        return;
    event_notice(model->node, NOTICE_WARNING,
                 "the evidence of model %s is unreadable, so it starts afresh", spec->name);
    units_reset(model->units);
}

/* Queries make their rows in the old order of the fields until the router restarts, so another
 * order must wait for the `last` moment. */
static void decide_fate(struct configured *model, const struct config *config, bool last)
{
    const struct model_spec *spec = find_spec(config, model->spec->name);
    struct buffer before = {0}, after = {0};
    size_t from[MATRIX_SIDE];
    model_spec_fingerprint(model->spec, &before);
    if (spec)
        model_spec_fingerprint(spec, &after);
    if (!spec || !order_fits(spec, &before, from)) {
        model->fate = FATE_SHELVED;
        configured_shelve(model, &model->node->shelf);
        shelf_settle(&model->node->shelf);
    } else if (spec->written == model->spec->written) {
        model->fate = FATE_UNCHANGED;
    } else if (strcmp(before.data, after.data) == 0) {
        renew(model, spec, from);
    } else if (last) {
        /* It knows the fields by their places. */
        watch_free(model->watch);
        model->watch = NULL;
        renew(model, spec, from);
    }
    buffer_free(&before);
    buffer_free(&after);
}

static void decide_fates(struct node *node, const struct config *config, bool last)
{
    for (size_t i = 0; i < node->model_count; i++)
        if (node->models[i].fate == FATE_OPEN)
            decide_fate(&node->models[i], config, last);
}

void node_prepare_reload(struct node *node, const struct config *config)
{
    decide_fates(node, config, false);
}

/* Leaves in the old place only what is to be freed. */
static void move_model(struct configured *model, struct configured *old)
{
    struct configured moving = *old;
    *old = (struct configured){
        .node = moving.node, .spec = moving.spec, .correction = moving.correction};
    *model = (struct configured){.node = moving.node,
                                 .spec = moving.spec,
                                 .estimator = moving.estimator,
                                 .units = moving.units,
                                 .signal = moving.signal,
                                 .watch = moving.watch};
    memcpy(model->dormant, moving.dormant, sizeof model->dormant);
    if (moving.fate == FATE_UNCHANGED)
        model->config = moving.config ? moving.config : config_share(moving.node->config);
    else
        old->config = moving.config;
    units_set_context(model->units, model);
    if (model->signal)
        signals_resume(model);
    estimator_doubt_records(model->estimator);
    sharing_hand_over(&moving, model);
}

/* The models for a configuration. Those that carry on are in place, and the rest are zeros. `held`
 * gets their counters and open periods, which belong to the router. */
static struct configured *carry_over(struct node *node, const struct config *config,
                                     struct buffer *held)
{
    struct configured *models = memory_new(config->model_count, sizeof *models);
    for (size_t i = 0; i < config->model_count; i++) {
        struct configured *old = node_model(node, config->models[i].name);
        if (!old || old->fate == FATE_SHELVED)
            continue;
        size_t index = (size_t)(old - node->models);
        if (router_holds(node->router, index))
            router_archive(node->router, index, &(struct archive){.out = &held[i]});
        move_model(&models[i], old);
    }
    return models;
}

static void return_held(struct node *node, struct buffer *held)
{
    for (size_t i = 0; i < node->model_count; i++) {
        if (held[i].length)
            router_archive(node->router, i,
                           &(struct archive){.in = held[i].data, .left = held[i].length});
        buffer_free(&held[i]);
    }
    free(held);
}

void node_reload(struct node *node, const struct config *config, const struct keys *keys,
                 double now)
{
    struct configured *old = node->models;
    size_t old_count = node->model_count;
    node_advance(node, now);
    decide_fates(node, config, true);
    struct buffer *held = memory_new(config->model_count, sizeof *held), watches = {0};
    struct configured *models = carry_over(node, config, held);
    alerts_save_watches(node, &(struct archive){.out = &watches});

    node->config = config;
    node->next_step = fmin(node->next_step, now + config->interval);
    struct error unused;
    if (!models_replace(node, models, now, &unused))
        node->revision++;
    return_held(node, held);
    sharing_configure(node, keys, now);
    node_set_calendar(node, node->epoch + now, now);
    for (size_t i = 0; i < node->model_count; i++) {
        estimator_forget_doubted(models[i].estimator);
        if (!models[i].config)
            units_keep_running(models[i].units);
    }
    models_stop(old, old_count);
    alerts_load_watches(node, &(struct archive){.in = watches.data, .left = watches.length});
    buffer_free(&watches);
}
