#include "central.h"

#include "base/memory.h"
#include "world.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void central_divide(const struct central *central, size_t parameter, const double *sums,
                    double least)
{
    const struct parameter *place = &central->layout->parameters[parameter];
    for (size_t b = 0; b < central->count; b++) {
        const double *sum = sums + central->batches[b].owners[parameter] * (place->size + 1);
        for (size_t i = 0; sum[place->size] > least && i < place->size; i++)
            central->batches[b].values[place->offset + i] = sum[i] / sum[place->size];
    }
}

/* What a reading keeps of its weight with each later one: the centre forgets as the model does. */
static double retention(const struct scenario *scenario)
{
    const struct model_spec *spec = scenario->layout.spec;
    if (spec->half_life_observations > 0)
        return exp2(-1 / spec->half_life_observations);
    return spec->half_life_seconds > 0 ? exp2(-scenario->period / spec->half_life_seconds) : 1;
}

static double *weigh(const struct plan *plan, int64_t round, size_t due)
{
    const struct scenario *scenario = plan->scenario;
    double *weights = memory_new(scenario->nodes.count * due + 1, sizeof *weights);
    double kept = retention(scenario);
    for (size_t node = 0; node < scenario->nodes.count; node++) {
        double weight = 1;
        for (size_t reading = due; reading-- > 0; weight *= kept)
            weights[node * due + reading] = plan_holds(plan, node, reading, round) ? weight : 0;
    }
    return weights;
}

/* A fit leaves the truth in place where it has no reading, and that must not pass for skill. */
static void blank_unseen(const struct central *central)
{
    const struct layout *layout = central->layout;
    bool *seen = memory_new(central->count * layout->count, sizeof *seen);
    for (size_t b = 0; b < central->count; b++) {
        const struct central_batch *batch = &central->batches[b];
        size_t first = 0;
        while (first < batch->count && batch->weights[first] == 0)
            first++;
        for (size_t p = 0; first < batch->count && p < layout->count; p++)
            seen[batch->owners[p] * layout->count + p] = true;
    }
    for (size_t b = 0; b < central->count; b++)
        for (size_t p = 0; p < layout->count; p++)
            if (!seen[central->batches[b].owners[p] * layout->count + p])
                for (size_t i = 0; i < layout->parameters[p].size; i++)
                    central->batches[b].values[layout->parameters[p].offset + i] = NAN;
    free(seen);
}

void central_estimate(const struct plan *plan, int64_t round, double *estimates)
{
    const struct scenario *scenario = plan->scenario;
    const struct layout *layout = &scenario->layout;
    size_t due = scenario_due(scenario, round), width = layout->width;
    double *weights = weigh(plan, round, due);
    double *values = memory_copy(plan->truths, plan->stretch_count * width, sizeof *values);
    struct central central = {scenario->world, layout,
                              memory_new(plan->stretch_count, sizeof(struct central_batch)),
                              plan->stretch_count};
    for (size_t b = 0; b < central.count; b++) {
        const struct stretch *stretch = &plan->stretches[b];
        size_t from = stretch->from < due ? stretch->from : due;
        central.batches[b] =
            (struct central_batch){.rows = plan_row(plan, stretch->node, from),
                                   .weights = weights + stretch->node * due + from,
                                   .count = (stretch->to < due ? stretch->to : due) - from,
                                   .values = values + b * width,
                                   .owners = plan->owners + b * layout->count};
    }
    scenario->world->fit(&central);
    blank_unseen(&central);
    for (size_t node = 0; node < scenario->nodes.count; node++)
        memcpy(estimates + node * width, values + plan_stretch(plan, node, round) * width,
               width * sizeof *values);
    free(central.batches);
    free(values);
    free(weights);
}
