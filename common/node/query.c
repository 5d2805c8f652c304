#include "node/query.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "node/internal.h"
#include "report/json.h"

#include <stdlib.h>
#include <string.h>

char *query_name(const struct model_spec *spec, const char *value)
{
    return spec->by ? memory_format("%s/%s", spec->name, value) : memory_text(spec->name);
}

static bool unknown_model(const struct node *node, const char *name, struct error *error)
{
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

struct instance_result *query_next(struct query *query)
{
    for (; query->model < query->node->model_count; query->model++, query->place = 0) {
        const struct configured *model = &query->node->models[query->model];
        for (const struct unit *unit; (unit = units_at(model->units, query->place++));) {
            if (query->unit && unit != query->unit)
                continue;
            bool abridged = query->explain && !query->other && !query->unit &&
                            units_at(model->units, LIMIT_EXPLAINED);
            struct instance_result *result =
                instance_result(unit->instance, query->explain && !abridged ? query->other : "",
                                query->fleet, query->now);
            result->name = arena_keep(&result->arena, query_name(model->spec, unit->value));
            result->abridged = abridged;
            if (model->signal)
                signals_describe(model, unit->value, result);
            return result;
        }
        /* A preview is as large as its model, so those of all large models must not add up. */
        if (!query->unit && units_at(model->units, LIMIT_EXPLAINED))
            estimator_drop_preview(model->estimator);
        if (query->narrowed)
            query->model = query->node->model_count - 1;
    }
    return NULL;
}

static bool explains_any(const struct instance_result *result)
{
    for (size_t p = 0; p < result->count; p++)
        for (size_t i = 0; i < result->parameters[p].compared; i++)
            if (result->parameters[p].others[i].explained)
                return true;
    return false;
}

bool query_has_room(struct buffer *out, struct error *error)
{
    if (out->length > LIMIT_REPLY)
        return error_set(
            error, "the reply would pass the limit of %d MiB; ask for one model or one instance",
            LIMIT_REPLY >> 20);
    return buffer_try_reserve(out, out->length / 4) ||
           error_set(
               error,
               "there is not the memory for so long a reply; ask for one model or one instance");
}

bool query_write(struct query query, const char *name, struct buffer *out, struct error *error)
{
    if (!query_narrow(&query, name, error))
        return false;
    if (query.explain && query.narrowed && query.node->models[query.model].signal)
        return error_set(error,
                         "%s is a signal, which pools no parameter; `alerts` says which units are "
                         "off, and `get` whom each follows",
                         name);
    bool found = !query.other;
    json_open(out, NULL, '{');
    json_put_text(out, "node", query.node->name);
    json_open(out, "models", '{');
    for (struct instance_result *result; (result = query_next(&query));) {
        (query.explain ? report_why : report_estimates)(out, result->name, result);
        found = found || explains_any(result);
        result_free(result);
        if (!query_has_room(out, error))
            return false;
    }
    buffer_text(out, "}}");
    return found ||
           error_set(error,
                     "no evidence from \"%s\" to compare with; `peers` lists the known nodes",
                     query.other);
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
