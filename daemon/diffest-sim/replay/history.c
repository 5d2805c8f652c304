#include "history.h"

#include "base/limits.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void history_note(struct replay_history *history, double seconds, const char *node,
                  const char *message)
{
    struct note *note = &history->notes[history->noted++ % HISTORY_NOTES];
    free(note->message);
    *note = (struct note){seconds, node, memory_text(message)};
}

/* order[k] becomes the index of the component with the k-th least mean. Returns their number. */
static size_t order_components(const struct instance_result *result, size_t *order)
{
    double firsts[LIMIT_COMPONENTS];
    size_t count = 0;
    for (const struct parameter_result *mean;
         count < LIMIT_COMPONENTS && (mean = result_component(result, "mean", count + 1));
         count++) {
        firsts[count] = isnan(*mean->pooled.estimate) ? INFINITY : *mean->pooled.estimate;
        size_t place = count;
        for (; place && firsts[order[place - 1]] > firsts[count]; place--)
            order[place] = order[place - 1];
        order[place] = count;
    }
    return count;
}

static void reorder(const struct marginals *weights, const size_t *order, size_t count)
{
    double *lists[] = {weights->estimate, weights->sd, weights->low, weights->high};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        double old[LIMIT_COMPONENTS];
        memcpy(old, lists[i], count * sizeof *old);
        for (size_t k = 0; k < count; k++)
            lists[i][k] = old[order[k]];
    }
}

static void renumber(struct instance_result *result, const size_t *order, size_t count)
{
    static const char *const kinds[] = {"mean", "covariance"};
    struct parameter_result *sorted = arena_new(&result->arena, result->count, sizeof *sorted),
                            *next = sorted;
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            const struct parameter_result *found = result_component(result, kinds[i], order[k] + 1);
            if (!found)
                continue;
            *next = *found;
            next++->name = arena_keep(&result->arena, memory_format("%s.%zu", kinds[i], k + 1));
        }
    const struct parameter_result *weights = result_parameter(result, "weights");
    if (weights && weights->count == count) {
        reorder(&weights->pooled, order, count);
        reorder(&weights->alone, order, count);
    }
    if (weights)
        *next++ = *weights;
    result->parameters = sorted;
    result->count = (size_t)(next - sorted);
}

void history_align(struct replay_history *history)
{
    for (size_t node = 0; node < history->count; node++)
        for (size_t m = 0; m < history->nodes[node].count; m++) {
            struct instance_result *result = history->nodes[node].items[m];
            size_t order[LIMIT_COMPONENTS], count = order_components(result, order);
            if (count > 0)
                renumber(result, order, count);
        }
}

void history_free(struct replay_history *history)
{
    for (size_t i = 0; i < HISTORY_NOTES; i++)
        free(history->notes[i].message);
    for (size_t i = 0; i < history->count; i++)
        result_list_free(&history->nodes[i]);
    free(history->nodes);
}
