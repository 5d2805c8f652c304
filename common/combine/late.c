#include "combine/late.h"

#include <math.h>

/* A lighter row is only counted. Its values would be lost in rounding, and might pass for a step.
 */
static const double lightest = 1e-6;

static void scale(struct model *model, double factor)
{
    sample_fade(&model->sample, factor);
    if (model->state)
        model->spec->type->memory->fade(model->state, factor);
}

static void count_only(struct model *model, size_t count)
{
    model->rows += count;
    model->taken += count;
    model->revision++;
}

/* A posterior holds its prior and its neighbours' too, and cannot be scaled. It takes that share of
 * the rows instead. */
static void thin(struct model *model, const double *rows, size_t count, double weight)
{
    size_t width = model_row_width(model->spec);
    for (size_t i = 0; i < count; i++) {
        /* Multiples of the golden ratio spread evenly, whatever rhythm the rows have. */
        uint64_t lot = (model->rows + 1) * UINT64_C(0x9e3779b97f4a7c15);
        if ((double)lot < weight * 0x1p64)
            model_observe(model, rows + i * width, 1);
        else
            count_only(model, 1);
    }
}

void model_observe_late(struct model *model, const double *rows, size_t count, double seconds)
{
    double weight = exp2(-seconds / model->spec->half_life_seconds);
    if (weight < lightest) {
        count_only(model, count);
    } else if (model->listener.observe) {
        thin(model, rows, count, weight);
    } else {
        scale(model, 1 / weight);
        model_observe(model, rows, count);
        scale(model, weight);
    }
}
