#include "combine/aside.h"

#include "base/memory.h"
#include "combine/instance.h"

#include <math.h>
#include <stdlib.h>

struct own_fit {
    struct evidence *evidence;
    struct estimate *estimates;
};

/* It changes the model's memory. */
static struct own_fit fit_own(struct model *model, const struct instance *instance)
{
    const struct model_type *type = model->spec->type;
    struct evidence *own = model_shape(model->spec, model->state ? type->memory->fit(model) : 0);
    struct estimate *estimates = estimates_new(own);
    type->summarise(model, own);
    estimates_from_own(estimates, own,
                       own->components == instance->own->components ? instance->prior : NULL);
    return (struct own_fit){own, estimates};
}

static void own_fit_free(struct own_fit fit)
{
    free(fit.estimates);
    evidence_release(fit.evidence);
}

static const struct estimate *estimate_of(struct own_fit fit, const struct block *block)
{
    return &fit.estimates[block->factor - fit.evidence->factors];
}

static size_t element_count(const struct block *block)
{
    return block->factor->family->elements(block->dimension);
}

/* A factor's values, in the order in which the block is reported. */
static double *elements_of(struct instance_result *result, const struct block *block,
                           const double *values)
{
    double elements[MATRIX_CELLS];
    for (size_t k = 0; k < element_count(block); k++)
        elements[k] = values[block_element(block, k)];
    return result_numbers(result, elements, element_count(block));
}

void aside_add(struct instance_result *result, const struct instance *instance)
{
    struct model whole;
    if (!model_with_set_aside(&instance->model, &whole))
        return;
    struct own_fit fit = fit_own(&whole, instance);
    for (size_t b = 0; b < fit.evidence->block_count; b++) {
        const struct block *block = &fit.evidence->blocks[b];
        struct parameter_result *parameter = result_parameter(result, block->parameter);
        if (estimate_of(fit, block)->known && parameter && parameter->count == element_count(block))
            parameter->with_set_aside = elements_of(result, block, estimate_of(fit, block)->mean);
    }
    own_fit_free(fit);
    model_free(&whole);
}

/* As much of each parameter as result_set_aside_effect() reads. */
static void add_alone(struct instance_result *result, struct own_fit fit)
{
    result->parameters =
        arena_new(&result->arena, fit.evidence->block_count, sizeof *result->parameters);
    for (size_t b = 0; b < fit.evidence->block_count; b++) {
        const struct block *block = &fit.evidence->blocks[b];
        const struct estimate *estimate = estimate_of(fit, block);
        if (!estimate->known || block->factor->family->noise)
            continue;
        struct marginals alone = {.estimate = elements_of(result, block, estimate->mean),
                                  .sd = elements_of(result, block, estimate->variance)};
        for (size_t k = 0; k < element_count(block); k++)
            alone.sd[k] = sqrt(alone.sd[k] * block->factor->variance_scale);
        result->parameters[result->count++] =
            (struct parameter_result){.name = block->parameter,
                                      .labels = (const char **)block->labels,
                                      .count = element_count(block),
                                      .pooled = alone,
                                      .alone = alone};
    }
}

struct set_aside_effect aside_effect(const struct instance *instance, struct arena *arena)
{
    struct model model = instance->model;
    const struct model_memory *memory = model.spec->type->memory;
    if (!model.taken || (memory && !model.state))
        return (struct set_aside_effect){0};
    model.state = memory ? memory->copy(model.state) : NULL;
    struct own_fit fit = fit_own(&model, instance);
    struct instance_result *result = memory_new(1, sizeof *result);
    add_alone(result, fit);
    aside_add(result, instance);
    struct set_aside_effect effect = result_set_aside_effect(result);
    if (effect.parameter) {
        effect.parameter = arena_text(arena, effect.parameter);
        effect.label = arena_text(arena, effect.label);
    }
    result_free(result);
    own_fit_free(fit);
    if (memory)
        memory->destroy(model.state);
    return effect;
}

double aside_effect_work(const struct instance *instance)
{
    /* Passes over the window: wild rows usually make a mixture search for its components anew. */
    enum { SEARCH_PASSES = 400, FIT_PASSES = 30, USUAL_WINDOW = 2048, SUMMING_ROWS = 20000 };
    const struct model *model = &instance->model;
    const struct model_spec *spec = model->spec;
    double rows = fmin((double)model->rows, spec->window ? (double)spec->window : USUAL_WINDOW);
    double components = fmax((double)instance->own->components, (double)spec->components);
    double passes = !model->state ? 0 : components > 0 ? components * SEARCH_PASSES : FIT_PASSES;
    return (SUMMING_ROWS + rows * passes) * pow((double)spec->fields.count + 4, 2);
}
