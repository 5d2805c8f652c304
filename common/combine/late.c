#include "combine/late.h"

#include <math.h>

/* A fit that revisits its rows takes their weights for counts, so it gets a part of the rows at
 * full weight. Multiples of the golden ratio choose them evenly, and in step with no cycle. */
static void observe_some(struct model *model, const double *rows, size_t count, double part)
{
    for (size_t i = 0; i < count; i++) {
        if ((double)(model->rows * UINT64_C(0x9e3779b97f4a7c15)) < part * 0x1p64)
            model_observe(model, rows + i * model->resolution.width, 1);
        else
            model_count(model, 1);
    }
}

void model_observe_late(struct model *model, const double *rows, size_t count, double seconds)
{
    double half_life = model->spec->half_life_seconds;
    double weight = half_life > 0 && seconds > 0 ? exp2(-seconds / half_life) : 1;
    if (weight == 1 || model->sample.weight == 0) {
        model_observe(model, rows, count);
        model_age(model, seconds);
    } else if (weight < MODEL_NEGLIGIBLE) {
        model_count(model, count);
        model->revision++;
    } else if (model->state || model->listener.observe) {
        observe_some(model, rows, count, weight);
    } else {
        model_scale(model, 1 / weight);
        model_observe(model, rows, count);
        model_scale(model, weight);
    }
}
