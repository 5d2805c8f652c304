#include "node/overview.h"

#include "base/memory.h"
#include "base/work.h"
#include "node/internal.h"

#include <string.h>

static struct unit_overview overview_of(const struct configured *model, const char *value)
{
    struct unit_overview unit = {model->spec, value, .judged = watch_judges(model->watch, value)};
    work_pause(NULL);
    struct subject subject = {model->node->name, model->spec->name, value};
    for (enum alert_kind kind = 0; kind < ALERT_KINDS && !unit.alert; kind++)
        unit.alert = book_find(&model->node->book, subject, kind);
    return unit;
}

struct unit_overview *node_overview(const struct node *node, size_t *count)
{
    struct unit_overview *list = NULL;
    size_t capacity = 0;
    *count = 0;
    for (size_t m = 0; m < node->model_count; m++) {
        const struct configured *model = &node->models[m];
        const struct unit *unit;
        for (size_t i = 0; (unit = units_at(model->units, i)); i++) {
            list = memory_grow(list, *count, &capacity, sizeof *list);
            list[(*count)++] = overview_of(model, unit->value);
        }
        /* Only the watch knows a unit whose first period is still open. */
        const char *value;
        for (size_t i = 0; (value = watch_unit_name(model->watch, i)); i++) {
            if (units_find(model->units, value))
                continue;
            list = memory_grow(list, *count, &capacity, sizeof *list);
            list[(*count)++] = overview_of(model, value);
        }
    }
    return list;
}

void node_set_traces(struct node *node, struct traces *traces)
{
    node->traces = traces;
    for (size_t i = 0; i < node->model_count; i++)
        node->models[i].traces = traces ? traces_open(traces, node->models[i].spec) : NULL;
}

static bool has_unit(const void *node, const char *name, const char *value)
{
    const struct configured *model = node_model(node, name);
    return model && (units_find(model->units, value) || watch_knows(model->watch, value));
}

void node_prune_traces(struct node *node)
{
    traces_keep(node->traces, has_unit, node);
}
