#include "node/query.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "base/work.h"
#include "node/internal.h"

#include <stdlib.h>
#include <string.h>

char *query_name(const struct model_spec *spec, const char *value)
{
    return spec->by ? memory_format("%s/%s", spec->name, value) : memory_text(spec->name);
}

static bool unknown_model(const struct node *node, const char *name, struct error *error)
{
    /* Alerts and `accept` have the node's name before the model's. */
    if (!strcmp(name, node->name))
        return error_set(error, "unknown model \"%s\"; leave out this node's name", name);
    if (census_knows(node->fleet.census, name))
        return error_set(error, "%s is another node; ask there, as MODEL or MODEL/VALUE", name);
    if (!node->model_count)
        return error_set(error, "this node has no models");
    const char **names = memory_new(node->model_count, sizeof *names);
    for (size_t i = 0; i < node->model_count; i++)
        names[i] = node->models[i].spec->name;
    suggest_unknown(error, "model", name, names, node->model_count);
    free(names);
    return false;
}

bool query_unit(struct selection *selection, const char *value, struct error *error)
{
    const struct configured *model = selection->model;
    if (!model->spec->by)
        return error_set(error, "model %s has no `by`, so it has no instance \"%s\"",
                         model->spec->name, value);
    selection->unit = units_find(model->units, value);
    if (selection->unit)
        return true;
    const char *values[LIMIT_INSTANCES];
    size_t count = 0;
    for (const struct unit *unit; (unit = units_at(model->units, count));)
        values[count++] = unit->value;
    if (!count)
        return error_set(error, "model %s has had no readings yet", model->spec->name);
    return suggest_unknown(error, model->spec->by, value, values, count);
}

bool query_select(const struct node *node, const char *name, struct selection *selection,
                  struct error *error)
{
    const char *slash = strchrnul(name, '/');
    char *model = memory_format("%.*s", (int)(slash - name), name);
    *selection = (struct selection){.model = node_model(node, model)};
    if (!selection->model)
        unknown_model(node, model, error);
    free(model);
    return selection->model && (!*slash || query_unit(selection, slash + 1, error));
}

bool query_narrow(struct query *query, const char *name, struct error *error)
{
    struct selection selection;
    if (!name || !query_select(query->node, name, &selection, error))
        return !name;
    query->model = (size_t)(selection.model - query->node->models);
    query->unit = selection.unit;
    return query->narrowed = true;
}

bool query_waits(const struct node *node, const char *name)
{
    struct selection selection = {0};
    struct error unused;
    if (work_holds(node))
        return true;
    if (name && work_paused())
        query_select(node, name, &selection, &unused);
    return selection.model && work_holds(selection.model->spec);
}

struct instance_result *query_result(const struct query *query, const struct configured *model,
                                     const struct unit *unit, bool named)
{
    bool abridged =
        query->explain && !query->other && !named && units_at(model->units, LIMIT_EXPLAINED);
    struct instance_result *result = instance_result(
        unit->instance, query->explain && !abridged ? query->other : "", query->fleet, query->now);
    result->name = arena_keep(&result->arena, query_name(model->spec, unit->value));
    result->abridged = abridged;
    if (model->signal)
        signals_describe(model, unit->value, result);
    work_pause(NULL);
    return result;
}

void query_leave(const struct configured *model)
{
    if (units_at(model->units, LIMIT_EXPLAINED))
        estimator_drop_preview(model->estimator);
}

struct instance_result *query_next(struct query *query)
{
    for (; query->model < query->node->model_count; query->model++, query->place = 0) {
        const struct configured *model = &query->node->models[query->model];
        for (const struct unit *unit; (unit = units_at(model->units, query->place++));)
            if (!query->unit || unit == query->unit)
                return query_result(query, model, unit, query->unit);
        if (!query->unit)
            query_leave(model);
        if (query->narrowed)
            query->model = query->node->model_count - 1;
    }
    return NULL;
}

bool node_predict(const struct node *node, const char *name, const double *row,
                  struct prediction *prediction, struct error *error)
{
    struct selection selection;
    if (!query_select(node, name, &selection, error))
        return false;
    const struct unit *unit = selection.unit ? selection.unit : units_at(selection.model->units, 0);
    return instance_predict(unit->instance, row, prediction, error);
}
