#include "view.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct node_estimates *views_new(const struct layout *layout, size_t count)
{
    struct node_estimates *views = memory_new(count, sizeof *views);
    for (size_t i = 0; i < count; i++) {
        double *numbers = memory_new(4 * layout->width, sizeof *numbers);
        for (size_t k = 0; k < 4 * layout->width; k++)
            numbers[k] = NAN;
        views[i] = (struct node_estimates){.estimate = numbers,
                                           .sd = numbers + layout->width,
                                           .low = numbers + 2 * layout->width,
                                           .high = numbers + 3 * layout->width,
                                           .parameters = memory_new(layout->count, sizeof(void *))};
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

/* numbers[k] becomes the node's number for true component k, or 0. Nearest pairs go first. */
static void match_components(const struct layout *layout, const struct instance_result *result,
                             const double *truth, size_t *numbers)
{
    double distances[LIMIT_COMPONENTS][LIMIT_COMPONENTS] = {0};
    size_t found = 0;
    for (const struct parameter_result *item;
         found < LIMIT_COMPONENTS && (item = result_component(result, "mean", found + 1));
         found++) {
        for (size_t k = 0; k < layout->components; k++)
            for (size_t i = 0; i < layout->row_width; i++)
                distances[found][k] +=
                    pow(item->pooled.estimate[i] - truth[layout->parameters[2 * k].offset + i], 2);
    }
    bool taken[LIMIT_COMPONENTS] = {0};
    for (size_t pair = 0; pair < layout->components; pair++) {
        size_t best_found = 0, best_true = 0;
        double least = INFINITY;
        for (size_t f = 0; f < found; f++)
            for (size_t k = 0; k < layout->components; k++)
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

void view_read(struct node_estimates *view, const struct layout *layout,
               struct instance_result *result, const double *truth)
{
    result_free(view->result);
    view->result = result;
    view->running = result;
    size_t numbers[LIMIT_COMPONENTS] = {0};
    if (layout->parameters[0].component)
        match_components(layout, result, truth, numbers);
    for (size_t p = 0; p < layout->count; p++) {
        const struct parameter *parameter = &layout->parameters[p];
        view->parameters[p] = parameter->component
                                  ? result_component(result, layout->kinds.items[parameter->kind],
                                                     numbers[parameter->component - 1])
                                  : result_parameter(result, parameter->name);
        read_parameter(view, parameter, view->parameters[p], numbers);
    }
}
