#include "result/instance.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *verdict_name(enum verdict verdict)
{
    static const char *const NAMES[VERDICTS] = {"undecided", "shared", "differs"};
    return NAMES[verdict];
}

void result_free(struct instance_result *result)
{
    if (result)
        arena_free(&result->arena);
    free(result);
}

double *result_numbers(struct instance_result *result, const double *values, size_t count)
{
    for (size_t i = 0; values && i < count; i++)
        if (!isfinite(values[i]))
            values = NULL;
    double *copy = arena_new(&result->arena, count, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = values ? values[i] : NAN;
    return copy;
}

struct parameter_result *result_parameter(const struct instance_result *result, const char *name)
{
    for (size_t i = 0; result && i < result->count; i++)
        if (strcmp(result->parameters[i].name, name) == 0)
            return &result->parameters[i];
    return NULL;
}

const struct parameter_result *result_component(const struct instance_result *result,
                                                const char *kind, size_t number)
{
    char name[32];
    snprintf(name, sizeof name, "%s.%zu", kind, number);
    return result_parameter(result, name);
}

const struct comparison *result_comparison(const struct parameter_result *parameter,
                                           const char *name)
{
    for (size_t i = 0; parameter && i < parameter->compared; i++)
        if (strcmp(parameter->others[i].name, name) == 0)
            return &parameter->others[i];
    return NULL;
}

struct comparison *result_compare(struct parameter_result *parameter, const char *name,
                                  double probability, enum verdict verdict)
{
    struct comparison *other = &parameter->others[parameter->compared++];
    *other = (struct comparison){.name = name, .probability = probability, .verdict = verdict};
    parameter->sharing += verdict == VERDICT_SHARED;
    return other;
}

void result_list_add(struct result_list *list, struct instance_result *result)
{
    list->items = memory_grow(list->items, list->count, &list->capacity, sizeof(void *));
    list->items[list->count++] = result;
}

void result_list_free(struct result_list *list)
{
    while (list->count)
        result_free(list->items[--list->count]);
    free(list->items);
}

struct set_aside_effect result_set_aside_effect(const struct instance_result *result)
{
    struct set_aside_effect effect = {0};
    double most = -1;
    for (size_t p = 0; p < result->count; p++) {
        const struct parameter_result *parameter = &result->parameters[p];
        if (!parameter->with_set_aside || !parameter->count || parameter->side)
            continue; /* a variance always moves most, and says least */
        const struct marginals *own =
            isnan(*parameter->alone.estimate) ? &parameter->pooled : &parameter->alone;
        for (size_t k = 0; k < parameter->count; k++) {
            double move = fabs(parameter->with_set_aside[k] - own->estimate[k]) / own->sd[k];
            if (!(move > most))
                continue;
            most = move;
            effect = (struct set_aside_effect){parameter->name, parameter->labels[k],
                                               own->estimate[k], parameter->with_set_aside[k]};
        }
    }
    return effect;
}
