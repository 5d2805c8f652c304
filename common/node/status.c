/* Queries about the node itself: `status` and `peers`. */
#include "node/internal.h"

#include "base/json.h"
#include "base/memory.h"
#include "node/control.h"

#include <math.h>

static const char *const rule_names[] = {
    [RULE_POOL] = "pool", [RULE_DIFFUSION] = "diffusion", [RULE_NONE] = "none"};

static void add_count(cJSON *object, const char *key, uint64_t count)
{
    json_add_number(object, key, (double)count);
}

static void add_lines(cJSON *status, const struct tally *tally)
{
    cJSON *lines = cJSON_AddObjectToObject(status, "lines");
    add_count(lines, "accepted", tally->lines.accepted);
    add_count(lines, "rejected", tally->lines.rejected);
    cJSON *partly = cJSON_AddObjectToObject(lines, "partly_used");
    add_count(partly, "count", tally->partly.count);
    cJSON_AddStringToObject(partly, "cause", tally->partly.cause);
    cJSON_AddStringToObject(partly, "last", tally->partly.line);
    cJSON *reasons = cJSON_AddObjectToObject(lines, "reasons");
    cJSON *examples = cJSON_AddObjectToObject(lines, "last_rejected");
    cJSON *causes = cJSON_AddObjectToObject(lines, "causes");
    for (enum rejection kind = 0; kind < REJECTION_KINDS; kind++) {
        const struct rejected *rejected = &tally->kinds[kind];
        if (!rejected->count)
            continue;
        add_count(reasons, rejection_name(kind), rejected->count);
        cJSON_AddStringToObject(examples, rejection_name(kind), rejected->line);
        cJSON_AddStringToObject(causes, rejection_name(kind), rejected->cause);
    }
}

static void add_fields(cJSON *summary, const struct model_spec *spec)
{
    cJSON *fields = cJSON_AddArrayToObject(summary, "fields");
    for (size_t i = 0; i < model_row_width(spec); i++)
        cJSON_AddItemToArray(fields, cJSON_CreateString(model_row_field(spec, i)));
    if (spec->by) {
        cJSON_AddItemToArray(fields, cJSON_CreateString(spec->by));
        cJSON_AddStringToObject(summary, "by", spec->by);
    }
    cJSON *filters = cJSON_AddArrayToObject(summary, "where_fields");
    for (size_t i = 0; i < spec->where_count; i++)
        cJSON_AddItemToArray(filters, cJSON_CreateString(spec->where[i].field));
}

static void add_wild_row(cJSON *summary, const struct model_spec *spec, const struct unit *unit)
{
    const double *row = NULL;
    instance_set_aside(unit->instance, &row);
    cJSON *values = cJSON_AddObjectToObject(summary, "last_set_aside");
    if (spec->by)
        cJSON_AddStringToObject(values, spec->by, unit->value);
    for (size_t i = 0; row && i < model_row_width(spec); i++)
        json_add_number(values, model_row_field(spec, i), row[i]);
}

/* Another model may take the lines that this one refuses, so they need not count as rejected. */
static void add_refusal(cJSON *summary, const struct configured *model)
{
    const struct node *node = model->node;
    const struct refusal *refusal = router_refusal(node->router, (size_t)(model - node->models));
    if (!refusal)
        return;
    char text[TALLY_TEXT];
    refusal_show(text, refusal);
    cJSON_AddStringToObject(summary, "last_refusal", text);
}

static void add_model(cJSON *models, const struct configured *model)
{
    uint64_t rows = 0, set_aside = 0, most = 0;
    const struct unit *unit, *wildest = NULL;
    size_t count = 0;
    for (; (unit = units_at(model->units, count)); count++) {
        uint64_t wild = instance_set_aside(unit->instance, NULL);
        rows += instance_rows(unit->instance);
        set_aside += wild;
        if (wild > most) {
            most = wild;
            wildest = unit;
        }
    }
    cJSON *summary = cJSON_AddObjectToObject(models, model->spec->name);
    cJSON_AddStringToObject(summary, "type", model_type_name(model->spec->type));
    cJSON_AddStringToObject(summary, "combine", rule_names[model->spec->rule]);
    add_fields(summary, model->spec);
    add_count(summary, "instances", count);
    add_count(summary, "observations", rows - set_aside);
    add_count(summary, "set_aside", set_aside);
    if (wildest)
        add_wild_row(summary, model->spec, wildest);
    add_refusal(summary, model);
}

static void add_mismatches(cJSON *status, const struct node *node)
{
    cJSON *list = cJSON_AddArrayToObject(status, "mismatches");
    for (size_t i = 0; i < node->mismatch_count; i++) {
        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "model", node->mismatches[i].model->spec->name);
        cJSON_AddStringToObject(item, "node", node->mismatches[i].node);
        cJSON_AddStringToObject(item, "reason", node->mismatches[i].reason);
        cJSON_AddItemToArray(list, item);
    }
}

static cJSON *silent_gossip(void)
{
    static const char *const counters[] = {"peers", "nodes", "bytes_sent", "bytes_received",
                                           "rejected"};
    cJSON *gossip = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        add_count(gossip, counters[i], 0);
    cJSON_AddObjectToObject(gossip, "rejected_by_reason");
    return gossip;
}

static void add_gossip(cJSON *status, const struct node *node, double now)
{
    cJSON *gossip = node->networked ? gossip_status(node->gossip, now) : silent_gossip();
    cJSON_AddBoolToObject(gossip, "enabled", node->networked);
    JSON_EACH (problem, json_get(gossip, "problems"))
        control_add_problem(status, problem->valuestring);
    cJSON_DeleteItemFromObjectCaseSensitive(gossip, "problems");
    cJSON_AddItemToObject(status, "gossip", gossip);
}

cJSON *node_status(struct node *node, double now)
{
    cJSON *status = cJSON_CreateObject();
    cJSON_AddStringToObject(status, "node", node->name);
    cJSON_AddStringToObject(status, "version", PACKAGE_VERSION);
    json_add_number(status, "uptime", round((now - node->started) * 1000) / 1000);
    cJSON_AddTrueToObject(status, "healthy");
    cJSON_AddArrayToObject(status, "problems");
    add_lines(status, router_tally(node->router));
    cJSON *models = cJSON_AddObjectToObject(status, "models");
    for (size_t i = 0; i < node->model_count; i++)
        add_model(models, &node->models[i]);
    cJSON *shelved = cJSON_AddArrayToObject(status, "shelved");
    for (size_t i = 0; i < node->shelf.count; i++)
        cJSON_AddItemToArray(shelved, cJSON_CreateString(node->shelf.items[i].model));
    add_mismatches(status, node);
    add_gossip(status, node, now);
    return status;
}

cJSON *node_peers(struct node *node, double now)
{
    cJSON *peers = cJSON_CreateObject();
    cJSON_AddStringToObject(peers, "node", node->name);
    cJSON_AddItemToObject(peers, "nodes",
                          node->networked ? gossip_peers(node->gossip, now) : cJSON_CreateArray());
    return peers;
}
