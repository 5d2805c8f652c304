#include "view.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct node_estimates *views_new(const struct anatomy *anatomy, size_t count)
{
    struct node_estimates *views = memory_new(count, sizeof *views);
    for (size_t i = 0; i < count; i++) {
        double *numbers = memory_new(4 * anatomy->width, sizeof *numbers);
        for (size_t k = 0; k < 4 * anatomy->width; k++)
            numbers[k] = NAN;
        views[i] =
            (struct node_estimates){.estimate = numbers,
                                    .sd = numbers + anatomy->width,
                                    .low = numbers + 2 * anatomy->width,
                                    .high = numbers + 3 * anatomy->width,
                                    .parameters = memory_new(anatomy->count, sizeof(void *))};
    }
    return views;
}

void views_free(struct node_estimates *views, size_t count)
{
    for (size_t i = 0; views && i < count; i++) {
        free(views[i].estimate);
        free(views[i].parameters);
        result_free(views[i].result);
    }
    free(views);
}

static const struct parameter_result *component_item(const struct instance_result *result,
                                                     const char *kind, size_t number)
{
    char name[32];
    snprintf(name, sizeof name, "%s.%zu", kind, number);
    return result_parameter(result, name);
}

/* numbers[k] becomes the node's number for true component k, or 0. Nearest pairs go first. */
static void match_components(const struct anatomy *anatomy, const struct instance_result *result,
                             const double *truth, size_t *numbers)
{
    double distances[LIMIT_COMPONENTS][LIMIT_COMPONENTS] = {0};
    size_t found = 0;
    for (const struct parameter_result *item;
         found < LIMIT_COMPONENTS && (item = component_item(result, "mean", found + 1)); found++) {
        for (size_t k = 0; k < anatomy->components; k++)
            for (size_t i = 0; i < anatomy->row_width; i++)
                distances[found][k] +=
                    pow(item->pooled.estimate[i] - truth[anatomy->parameters[2 * k].offset + i], 2);
    }
    bool taken[LIMIT_COMPONENTS] = {0};
    for (size_t pair = 0; pair < anatomy->components; pair++) {
        size_t best_found = 0, best_true = 0;
        double least = INFINITY;
        for (size_t f = 0; f < found; f++)
            for (size_t k = 0; k < anatomy->components; k++)
                if (!taken[f] && !numbers[k] && distances[f][k] < least) {
                    least = distances[f][k];
                    best_found = f;
                    best_true = k;
                }
        if (isinf(least))
            return;
        taken[best_found] = true;
        numbers[best_true] = best_found + 1;
    }
}

static void read_parameter(struct node_estimates *view, const struct parameter *parameter,
                           const struct parameter_result *found, const size_t *numbers)
{
    for (size_t k = 0; k < parameter->size; k++) {
        size_t from = parameter->by_component ? numbers[k] - 1 : k, to = parameter->offset + k;
        bool given = found && from < found->count;
        view->estimate[to] = given ? found->pooled.estimate[from] : NAN;
        view->sd[to] = given ? found->pooled.sd[from] : NAN;
        view->low[to] = given ? found->pooled.low[from] : NAN;
        view->high[to] = given ? found->pooled.high[from] : NAN;
    }
}

void view_read(struct node_estimates *view, const struct anatomy *anatomy,
               struct instance_result *result, const double *truth)
{
    result_free(view->result);
    view->result = result;
    view->running = result;
    size_t numbers[LIMIT_COMPONENTS] = {0};
    if (anatomy->parameters[0].component)
        match_components(anatomy, result, truth, numbers);
    for (size_t p = 0; p < anatomy->count; p++) {
        const struct parameter *parameter = &anatomy->parameters[p];
        view->parameters[p] = parameter->component
                                  ? component_item(result, anatomy->kinds.items[parameter->kind],
                                                   numbers[parameter->component - 1])
                                  : result_parameter(result, parameter->name);
        read_parameter(view, parameter, view->parameters[p], numbers);
    }
}
