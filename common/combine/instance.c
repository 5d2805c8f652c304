#include "combine/instance.h"

#include "base/memory.h"
#include "family/normal.h"
#include "math/vector.h"
#include "model/prior.h"

#include <math.h>
#include <stdlib.h>

void instance_reshape(struct instance *instance, size_t components)
{
    const struct model_spec *spec = instance->estimator->spec;
    struct evidence *own = model_shape(spec, components);
    /* Components come and go at the end, and the others keep their standing. */
    struct relation *relations =
        memory_new(instance->relation_members * own->block_count, sizeof *relations);
    for (size_t m = 0; m < instance->relation_members; m++)
        for (size_t b = 0; b + 1 < own->block_count && b + 1 < instance->own->block_count; b++)
            relations[m * own->block_count + b] = *instance_relation(instance, m, b);
    free(instance->relations);
    instance->relations = relations;
    evidence_release(instance->own);
    evidence_release(instance->prior);
    instance->own = own;
    instance->prior = prior_new(spec, components);
    struct estimate **sets[] = {&instance->alone, &instance->pooled, &instance->mark};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        free(*sets[i]);
        *sets[i] = estimates_new(own);
    }
}

struct relation *instance_relation(struct instance *instance, size_t member, size_t block)
{
    size_t blocks = instance->own->block_count, had = instance->relation_members;
    if (member >= had) {
        size_t members = instance->relation_members = instance->estimator->member_count;
        instance->relations =
            memory_resize(instance->relations, members * blocks, sizeof(struct relation));
        memset(instance->relations + had * blocks, 0,
               (members - had) * blocks * sizeof(struct relation));
    }
    return &instance->relations[member * blocks + block];
}

void instance_forget_member(struct instance *instance, size_t member)
{
    for (size_t b = 0; member < instance->relation_members && b < instance->own->block_count; b++)
        *instance_relation(instance, member, b) = (struct relation){0};
}

void estimates_copy(struct estimate *to, const struct estimate *from, const struct evidence *shape)
{
    for (size_t i = 0; i < shape->factor_count; i++) {
        size_t d = shape->factors[i].dimension, elements = shape->factors[i].family->elements(d);
        to[i].known = from[i].known;
        to[i].dof = from[i].dof;
        vector_copy(to[i].mean, from[i].mean, 3 * elements + (from[i].anchored ? d + d * d : 0));
    }
}

double estimates_distance(const struct estimate *now, const struct estimate *then,
                          const struct evidence *shape)
{
    double most = 0;
    for (size_t i = 0; i < shape->factor_count; i++) {
        const struct factor *factor = &shape->factors[i];
        if (now[i].known != then[i].known)
            return INFINITY;
        for (size_t k = 0; now[i].known && k < factor->family->elements(factor->dimension); k++)
            most = fmax(most, pow(now[i].mean[k] - then[i].mean[k], 2) / now[i].variance[k]);
        /* A regression's level can move far while its intercept, far from the data, hides it. */
        if (!now[i].known || !factor->anchor)
            continue;
        double level = then[i].mean[0] +
                       vector_dot(factor->anchor + 1, then[i].mean + 1, factor->dimension - 1);
        most = fmax(most, pow(now[i].anchored[0] - level, 2) / now[i].covariance[0]);
    }
    return sqrt(most);
}

double estimates_dof(const struct estimate *estimates, const struct evidence *evidence,
                     const struct factor *factor)
{
    const struct estimate *noise =
        factor->noise ? &estimates[factor->noise - evidence->factors] : NULL;
    if (!noise || !noise->known)
        return INFINITY;
    double dof = 2 * noise->mean[0] * noise->mean[0] / noise->variance[0];
    double discount = fmin(factor->noise->inflation.long_run / factor->inflation.long_run, 1);
    return fmax(fmax(dof * discount, fmin(dof, 2)), 1);
}

void factor_alone(double *out, const struct evidence *evidence, const struct factor *factor)
{
    double covariance[MATRIX_CELLS], unused[MATRIX_CELLS];
    const struct factor *noise = factor->noise;
    if (!noise || evidence->posterior) {
        vector_copy(out, factor->values, factor->family->size(factor->dimension));
        return;
    }
    bool known = noise->family->moments(noise->values, noise->dimension, false, covariance, unused);
    factor_rescale(out, factor, known ? covariance : NULL);
}
