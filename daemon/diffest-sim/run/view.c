#include "view.h"

#include "base/memory.h"
#include "report/reply.h"
#include "scenario.h"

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
                                    .parameters = memory_new(anatomy->count, sizeof(cJSON *))};
    }
    return views;
}

void views_free(struct node_estimates *views, size_t count)
{
    for (size_t i = 0; views && i < count; i++) {
        free(views[i].estimate);
        free(views[i].parameters);
        cJSON_Delete(views[i].reply);
    }
    free(views);
}

const cJSON *view_model(const struct node_estimates *view)
{
    return reply_item(reply_item(view->reply, "models"), MODEL_NAME);
}

static const cJSON *component_item(const cJSON *parameters, const char *kind, size_t number)
{
    char name[32];
    snprintf(name, sizeof name, "%s.%zu", kind, number);
    return reply_item(parameters, name);
}

static void read_numbers(const cJSON *object, const char *key, double *values, size_t count)
{
    const cJSON *list = reply_item(object, key), *item = list ? list->child : NULL;
    for (size_t i = 0; i < count; i++, item = item ? item->next : NULL)
        values[i] = item ? item->valuedouble : NAN;
}

/* numbers[k] becomes the node's number for true component k, or 0. Nearest pairs go first. */
static void match_components(const struct anatomy *anatomy, const cJSON *parameters,
                             const double *truth, size_t *numbers)
{
    double distances[LIMIT_COMPONENTS][LIMIT_COMPONENTS] = {0}, mean[LIMIT_FIELDS];
    size_t found = 0;
    for (const cJSON *item;
         found < LIMIT_COMPONENTS && (item = component_item(parameters, "mean", found + 1));
         found++) {
        read_numbers(item, "estimate", mean, anatomy->row_width);
        for (size_t k = 0; k < anatomy->components; k++)
            for (size_t i = 0; i < anatomy->row_width; i++)
                distances[found][k] +=
                    pow(mean[i] - truth[anatomy->parameters[2 * k].offset + i], 2);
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
                           const cJSON *object, const size_t *numbers)
{
    static const char *const keys[] = {"estimate", "sd", "low", "high"};
    double *vectors[] = {view->estimate, view->sd, view->low, view->high};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        double *values = vectors[i] + parameter->offset, own[LIMIT_COMPONENTS + 1] = {NAN};
        if (!parameter->by_component) {
            read_numbers(object, keys[i], values, parameter->size);
            continue;
        }
        read_numbers(object, keys[i], own + 1, LIMIT_COMPONENTS);
        for (size_t k = 0; k < parameter->size; k++)
            values[k] = own[numbers[k]];
    }
}

void view_read(struct node_estimates *view, const struct anatomy *anatomy, cJSON *reply,
               const double *truth)
{
    cJSON_Delete(view->reply);
    view->reply = reply;
    view->running = reply;
    const cJSON *parameters = reply_item(view_model(view), "parameters");
    size_t numbers[LIMIT_COMPONENTS] = {0};
    if (anatomy->parameters[0].component)
        match_components(anatomy, parameters, truth, numbers);
    for (size_t p = 0; p < anatomy->count; p++) {
        const struct parameter *parameter = &anatomy->parameters[p];
        view->parameters[p] =
            parameter->component ? component_item(parameters, anatomy->kinds.items[parameter->kind],
                                                  numbers[parameter->component - 1])
                                 : reply_item(parameters, parameter->name);
        read_parameter(view, parameter, view->parameters[p], numbers);
    }
}
