/* Between the estimators, which know statistics, and gossip, which knows the network. */
#include "node/internal.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/text.h"
#include "gossip/store.h"
#include "node/memo.h"
#include "row/doorkeeper.h"

#include <stdlib.h>
#include <string.h>

/* Mismatches. */

static void mismatch_free(struct mismatch *mismatch)
{
    free(mismatch->node);
    free(mismatch->their_model);
    free(mismatch->instance);
    free(mismatch->reason);
}

static void mismatches_clear(struct node *node)
{
    for (size_t i = 0; i < node->mismatch_count; i++)
        mismatch_free(&node->mismatches[i]);
    free(node->mismatches);
    node->mismatches = NULL;
    node->mismatch_count = 0;
}

static bool mismatch_known(const struct configured *model, const char *origin)
{
    const struct node *node = model->node;
    for (size_t i = 0; i < node->mismatch_count; i++)
        if (node->mismatches[i].model == model && strcmp(node->mismatches[i].node, origin) == 0)
            return true;
    return false;
}

void mismatch_remove(const struct configured *model, const struct source *source)
{
    struct node *node = model->node;
    for (size_t i = 0; i < node->mismatch_count; i++) {
        struct mismatch *item = &node->mismatches[i];
        if (item->model == model && strcmp(item->node, source->node) == 0 &&
            strcmp(item->their_model, source->model) == 0 &&
            strcmp(item->instance, source->instance) == 0) {
            mismatch_free(item);
            memmove(item, item + 1, (--node->mismatch_count - i) * sizeof *item);
            return;
        }
    }
}

void mismatch_add(const struct configured *model, const struct source *source, const char *reason)
{
    struct node *node = model->node;
    if (node->mismatch_count == LIMIT_MISMATCHES || mismatch_known(model, source->node))
        return;
    node->mismatches =
        memory_resize(node->mismatches, node->mismatch_count + 1, sizeof *node->mismatches);
    node->mismatches[node->mismatch_count++] =
        (struct mismatch){.model = model,
                          .node = memory_text(source->node),
                          .their_model = memory_text(source->model),
                          .instance = memory_text(source->instance),
                          .reason = memory_text(reason)};
    text_make_printable(node->mismatches[node->mismatch_count - 1].reason);
    event_send(node, (struct node_event){NODE_MISMATCH, model->spec->name, .peer = source->node},
               NOTICE_WARNING, "%s: cannot pool with %s: %s", model->spec->name, source->node,
               reason);
}

/* Records in. `origin` is the node's own model that the record came from, or NULL. */

static void offer(struct node *node, const struct source *source, const struct configured *origin)
{
    for (size_t i = 0; i < node->model_count; i++) {
        struct configured *model = &node->models[i];
        if (model == origin || model->spec->rule == RULE_NONE)
            continue;
        struct error reason;
        enum hearing hearing = estimator_hear(model->estimator, source, node->now, &reason);
        node->news |= hearing != HEARING_UNRELATED;
        if (hearing == HEARING_MISMATCH)
            mismatch_add(model, source, reason.text);
        else
            mismatch_remove(model, source);
    }
}

static void retract(struct node *node, const struct source *key, const struct configured *origin)
{
    for (size_t i = 0; i < node->model_count; i++) {
        struct configured *model = &node->models[i];
        if (model == origin || model->spec->rule == RULE_NONE)
            continue;
        node->revision += !rule_blends(model->spec) &&
                          estimator_uses(model->estimator, key->node, key->model, key->instance);
        estimator_forget(model->estimator, key->node, key->model, key->instance);
        mismatch_remove(model, key);
        node->news = true;
    }
}

static void *on_decode(void *context, const char *body, size_t length, struct error *error)
{
    const struct node *node = context;
    return memo_decode(node->memo, body, length, error);
}

static void on_release(void *decoded)
{
    evidence_release(decoded);
}

static const char *on_name(const void *decoded, size_t index)
{
    return evidence_name(decoded, index);
}

static void on_hear(void *context, const struct gossip_record *record, double now)
{
    (void)now;
    struct source source = {.node = record->node,
                            .model = record->model,
                            .instance = record->instance,
                            .evidence = record->decoded,
                            .age = record->age,
                            .degree = record->degree};
    offer(context, &source, NULL);
    borrowed_hear(context, record);
}

static void on_forget(void *context, const char *origin, const char *model, const char *instance)
{
    retract(context, &(struct source){.node = origin, .model = model, .instance = instance}, NULL);
}

static void on_expire(void *context, const struct gossip_record *record)
{
    struct node *node = context;
    struct source key = {
        .node = record->node, .model = record->model, .instance = record->instance};
    for (size_t i = 0; i < node->model_count; i++)
        mismatch_remove(&node->models[i], &key);
    borrowed_keep(node, record);
}

/* Records out. */

/* The node's other models get the very body that peers get. NULL withdraws it. */
static void tell_siblings(const struct publication *publication, const char *body, size_t length)
{
    struct node *node = publication->model->node;
    if (!node->siblings)
        return;
    struct error unused;
    struct source source = {.node = node->name,
                            .model = publication->model->spec->name,
                            .instance = publication->unit->value,
                            .evidence = body ? evidence_decode(body, length, &unused) : NULL};
    if (source.evidence) {
        offer(node, &source, publication->model);
        evidence_release(source.evidence);
    } else {
        retract(node, &source, publication->model);
    }
}

static bool on_compose(void *context, void *owner, struct buffer *body)
{
    (void)context;
    struct publication *publication = owner;
    size_t start = body->length;
    bool any = instance_publish(publication->unit->instance, body);
    tell_siblings(publication, any ? body->data + start : NULL, body->length - start);
    return any;
}

static const struct gossip_kind evidence_kind = {.decode = on_decode,
                                                 .release = on_release,
                                                 .name = on_name,
                                                 .compose = on_compose,
                                                 .hear = on_hear,
                                                 .forget = on_forget,
                                                 .expire = on_expire};

static const struct gossip_kind *const kinds[] = {&evidence_kind, &fleet_kind, &signal_kind, NULL};

static void on_send(void *context, const void *message, size_t length)
{
    struct node *node = context;
    if (node->networked && node->outputs.send)
        node->outputs.send(node->outputs.context, message, length);
}

static void on_notice(void *context, enum gossip_event kind, const char *peer, const char *text)
{
    if (kind == GOSSIP_PEER_CAME)
        borrowed_expect(context, peer, INFINITY);
    if (kind == GOSSIP_PEER_CAME || kind == GOSSIP_PEER_WENT)
        fleet_wake(context, GOSSIP_LARGE);
    if (kind == GOSSIP_PEER_CAME)
        event_send(context, (struct node_event){NODE_PEER_UP, .peer = peer}, NOTICE_INFO, "%s",
                   text);
    else if (kind == GOSSIP_PEER_WENT)
        event_send(context, (struct node_event){NODE_PEER_DOWN, .peer = peer}, NOTICE_WARNING, "%s",
                   text);
    else if (kind == GOSSIP_NAME_CLASH)
        event_send(context, (struct node_event){.kind = NODE_NAME_CLASH}, NOTICE_WARNING, "%s",
                   text);
    else
        event_notice(context, NOTICE_WARNING, "%s", text);
}

static bool on_retired(void *context, const char *origin)
{
    const struct node *node = context;
    return census_is_retired(node->fleet.census, origin);
}

static void publication_add(struct configured *model, struct publication *publication)
{
    publication->model = model;
    publication->fresh = true;
    model->publications = memory_resize(model->publications, model->publication_count + 1,
                                        sizeof(struct publication *));
    model->publications[model->publication_count++] = publication;
}

static void publication_withdraw(struct publication *publication)
{
    struct node *node = publication->model->node;
    gossip_source_withdraw(node->gossip, publication->source, node->now);
    free(publication);
}

/* Searches from `hint`, since publications mostly lie in their units' order. Returns the count
 * if the unit has none. */
static size_t publication_find(const struct configured *model, const struct unit *unit, size_t hint)
{
    size_t count = model->publication_count;
    for (size_t i = 0; i < count; i++)
        if (model->publications[(hint + i) % count]->unit == unit)
            return (hint + i) % count;
    return count;
}

void publication_open(struct configured *model, const char *name, const struct unit *unit)
{
    struct publication *publication = memory_new(1, sizeof *publication);
    publication->unit = unit;
    publication->source =
        gossip_source_new(model->node->gossip, name, unit ? unit->value : "",
                          rule_blends(model->spec) ? GOSSIP_ONE_HOP : GOSSIP_RELAYED, publication);
    publication_add(model, publication);
}

static enum gossip_change publication_change(struct publication *publication)
{
    static const enum gossip_change changes[] = {[CHANGE_NONE] = GOSSIP_UNCHANGED,
                                                 [CHANGE_SMALL] = GOSSIP_SMALL,
                                                 [CHANGE_LARGE] = GOSSIP_LARGE};
    bool fresh = publication->fresh;
    publication->fresh = false;
    return fresh ? GOSSIP_LARGE : changes[instance_change(publication->unit->instance)];
}

static void publication_close(struct configured *model, size_t at)
{
    tell_siblings(model->publications[at], NULL, 0);
    publication_withdraw(model->publications[at]);
    memmove(&model->publications[at], &model->publications[at + 1],
            (--model->publication_count - at) * sizeof(struct publication *));
}

/* Peers keep only the records that rank first, within their horizon. So a large model publishes
 * those, and puts last the units that a radio may have made up. */
static uint64_t unit_rank(const struct configured *model, const struct unit *unit)
{
    uint64_t id = record_id(model->node->name, model->spec->name, unit->value, false);
    return record_rank(id, !unit->established + (instance_rows(unit->instance) < SIGHTINGS_PROVEN));
}

static int by_rank(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static uint64_t last_published_rank(const struct configured *model)
{
    uint64_t *ranks = memory_resize(NULL, LIMIT_INSTANCES, sizeof *ranks);
    size_t count = 0;
    for (const struct unit *unit; (unit = units_at(model->units, count));)
        ranks[count++] = unit_rank(model, unit);
    qsort(ranks, count, sizeof *ranks, by_rank);
    uint64_t last = ranks[LIMIT_PUBLISHED - 1];
    free(ranks);
    return last;
}

void sharing_update(struct configured *model, double now)
{
    struct gossip *gossip = model->node->gossip;
    if (!gossip || model->signal || model->spec->rule == RULE_NONE)
        return;
    bool many = units_at(model->units, LIMIT_PUBLISHED);
    uint64_t last = many ? last_published_rank(model) : 0;
    for (size_t i = model->publication_count; many && i-- > 0;)
        if (unit_rank(model, model->publications[i]->unit) > last)
            publication_close(model, i);
    const struct unit *unit;
    for (size_t i = 0, at = 0; (unit = units_at(model->units, i)); i++) {
        if (!unit->established || (many && unit_rank(model, unit) > last))
            continue;
        at = publication_find(model, unit, at);
        if (at == model->publication_count)
            publication_open(model, model->spec->name, unit);
        struct publication *publication = model->publications[at];
        gossip_source_update(gossip, publication->source, publication_change(publication),
                             instance_rows(unit->instance), now);
    }
}

void sharing_retire(void *context, const struct unit *unit)
{
    struct configured *model = context;
    size_t at = publication_find(model, unit, 0);
    model->node->news = true;
    if (model->watch)
        watch_forget(model->watch, unit->value, model->node->now);
    if (model->signal)
        signal_drop(model->signal, unit->value);
    if (at < model->publication_count)
        publication_close(model, at);
}

void sharing_hand_over(struct configured *from, struct configured *to)
{
    mismatches_clear(from->node);
    bool same_rule = to && to->spec->rule == from->spec->rule && !to->signal == !from->signal;
    for (size_t i = 0; i < from->publication_count; i++) {
        struct publication *publication = from->publications[i];
        if (same_rule && !to->signal)
            publication->unit = units_find(to->units, publication->unit->value);
        if (same_rule && (to->signal || (publication->unit && publication->unit->established)))
            publication_add(to, publication);
        else
            publication_withdraw(publication);
    }
    free(from->publications);
    from->publications = NULL;
    from->publication_count = 0;
}

/* Gossip itself. */

/* Default names hold their model's own, so two models can meet only through a given one. */
static bool has_siblings(const struct config *config)
{
    for (size_t i = 0; config->model_count > 1 && i < config->model_count; i++)
        for (size_t j = 0; j < config->models[i].parameter_count; j++)
            if (config->models[i].parameters[j].name)
                return true;
    return false;
}

static struct gossip_settings settings_for(const struct node *node, const struct keys *keys)
{
    const struct gossip_config *config = &node->config->gossip;
    return (struct gossip_settings){.node = node->name,
                                    .keys = keys ? *keys : (struct keys){0},
                                    .interval = node->config->interval,
                                    .heartbeat = config->heartbeat,
                                    .horizon = config->horizon,
                                    .trust = (const char *const *)config->trust.items,
                                    .trust_count = config->trust.count,
                                    .one_way = node->one_way};
}

void sharing_configure(struct node *node, const struct keys *keys, double now)
{
    struct gossip_settings settings = settings_for(node, keys);
    bool networked = keys != NULL;
    node->siblings = has_siblings(node->config);
    if (networked != node->networked || (!networked && !node->siblings))
        sharing_stop(node);
    node->networked = networked;
    if (networked || node->book.standing.count)
        fleet_wake(node, GOSSIP_UNCHANGED);
    if (node->gossip) {
        gossip_configure(node->gossip, &settings, now);
    } else if (networked || node->siblings) {
        struct gossip_handlers handlers = {kinds, on_send, on_notice, on_retired, node};
        settings.seed = node->seeded ? random_bits(&node->random) | 1 : 0;
        node->gossip = gossip_new(&settings, &handlers, now);
    }
    borrowed_offer(node);
}

void sharing_stop(struct node *node)
{
    borrowed_free(&node->borrowed);
    mismatches_clear(node);
    for (size_t i = 0; i < node->model_count; i++) {
        struct configured *model = &node->models[i];
        while (model->publication_count)
            free(model->publications[--model->publication_count]);
        free(model->publications);
        model->publications = NULL;
    }
    gossip_free(node->gossip);
    node->gossip = NULL;
    node->fleet.source = NULL;
}
