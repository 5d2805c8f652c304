#include "combine/instance.h"

#include "base/memory.h"
#include "combine/circles.h"
#include "combine/newcomer/newcomer.h"
#include "family/normal.h"
#include "math/vector.h"
#include "model/prior.h"

#include <math.h>
#include <stdlib.h>

bool has_company(const struct estimator *estimator)
{
    return estimator->living > 1 && evidence_name(estimator->shape, 0);
}

double member_freshness(const struct estimator *estimator, const struct member *member)
{
    const struct model_spec *spec = estimator->spec;
    if (member->instance)
        return 1;
    if (spec->half_life_seconds > 0)
        return exp2(-fmax(estimator->now - member->published, 0) / spec->half_life_seconds);
    if (spec->half_life_observations > 0)
        return exp2(-(estimator->rows - member->heard_at_rows) / spec->half_life_observations);
    return 1;
}

void instance_reshape(struct instance *instance, size_t components)
{
    const struct model_spec *spec = instance->estimator->spec;
    bool usual = components == instance->estimator->prior->components;
    struct evidence *prior = usual ? instance->estimator->prior : prior_new(spec, components);
    prior->references += usual;
    struct evidence *own = model_shape_as(spec, prior);
    /* Components come and go at the end, and the others keep their standing. */
    struct relation *relations =
        memory_new(instance->company_count * own->block_count, sizeof *relations);
    for (size_t m = 0; instance->own && m < instance->company_count; m++)
        for (size_t b = 0; b + 1 < own->block_count && b + 1 < instance->own->block_count; b++)
            relations[m * own->block_count + b] = *instance_relation(instance, m, b);
    free(instance->relations);
    instance->relations = relations;
    evidence_release(instance->own);
    evidence_release(instance->prior);
    instance->own = own;
    instance->prior = prior;
    free(instance->pooled);
    free(instance->alone);
    instance->pooled = estimates_new(own);
    instance->alone = instance->estimator->rule->blends ? NULL : estimates_new(own);
}

void instance_clear(struct instance *instance)
{
    evidence_release(instance->own);
    evidence_release(instance->prior);
    free(instance->alone);
    free(instance->pooled);
    free(instance->relations);
    free(instance->company);
    free(instance->moments);
}

void instance_release(struct instance *instance)
{
    instance_clear(instance);
    free(instance);
}

struct instance *instance_preview(const struct instance *instance)
{
    struct estimator *estimator = instance->estimator;
    if (!estimator->preview) {
        circles_of(estimator);
        estimator->preview = memory_copy(estimator, 1, sizeof *estimator);
        estimator->preview->members =
            memory_copy(estimator->members, estimator->member_count, sizeof(struct member));
    }
    struct instance *copy = memory_copy(instance, 1, sizeof *instance);
    copy->estimator = estimator->preview;
    copy->estimator->members[copy->member].instance = copy;
    estimator->previews++;
    copy->state = NULL;
    copy->moments = NULL;
    copy->company = memory_copy(instance->company, instance->company_count, sizeof *copy->company);
    copy->own = model_shape_as(estimator->spec, instance->own);
    evidence_copy(copy->own, instance->own);
    copy->prior->references++;
    copy->pooled = estimates_new(copy->own);
    copy->alone = instance->alone ? estimates_new(copy->own) : NULL;
    copy->relations =
        memory_copy(instance->relations, instance->company_count * copy->own->block_count,
                    sizeof *copy->relations);
    return copy;
}

static const struct instance *finished_preview(const struct instance *instance)
{
    const struct estimator *preview = instance->estimator->preview;
    const struct instance *copy = preview ? preview->members[instance->member].instance : instance;
    return copy == instance || copy->unfinished ? NULL : copy;
}

bool instance_is_previewed(const struct instance *instance)
{
    return finished_preview(instance);
}

const struct instance *instance_current(const struct instance *instance)
{
    if (!finished_preview(instance))
        instance->estimator->rule->preview(instance);
    const struct instance *copy = finished_preview(instance);
    return copy ? copy : instance;
}

static void free_preview(struct estimator *estimator)
{
    struct estimator *preview = estimator->preview;
    if (!preview)
        return;
    for (size_t m = 0; m < preview->member_count; m++)
        if (preview->members[m].instance != estimator->members[m].instance)
            instance_release(preview->members[m].instance);
    free(preview->members);
    free(preview);
    estimator->preview = NULL;
    estimator->previews = 0;
}

void instance_turn_to(const struct instance *instance)
{
    struct estimator *estimator = instance->estimator;
    if (estimator->previews > LIMIT_ALL_PAIRS && !finished_preview(instance))
        free_preview(estimator);
}

void estimator_drop_estimates(struct estimator *estimator)
{
    free_preview(estimator);
    fleet_lines_free(estimator->fleet);
    estimator->fleet = NULL;
    estimator->lag = LAG_UNKNOWN;
}

void estimator_drop_preview(struct estimator *estimator)
{
    estimator_drop_estimates(estimator);
    if (estimator->circles && estimator->circles->by_evidence)
        circles_drop(estimator);
}

bool instance_has_companion(const struct instance *instance, size_t position)
{
    const struct member *member = &instance->estimator->members[instance->company[position]];
    return member->name && member->admission <= instance->admissions;
}

struct relation *instance_relation_to(const struct instance *instance, size_t member, size_t block)
{
    size_t low = 0, high = instance->company_count;
    while (high - low > 1)
        *(instance->company[(low + high) / 2] <= member ? &low : &high) = (low + high) / 2;
    return instance->company[low] == member && instance_has_companion(instance, low)
               ? instance_relation(instance, low, block)
               : NULL;
}

void instance_keep_company(struct instance *instance, uint32_t *company, size_t count)
{
    size_t blocks = instance->own->block_count;
    struct relation *relations = memory_new(count * blocks, sizeof *relations);
    for (size_t i = 0, old = 0; i < count; i++) {
        while (old + 1 < instance->company_count && instance->company[old] < company[i])
            old++;
        if (instance->company[old] == company[i] && instance_has_companion(instance, old))
            memcpy(relations + i * blocks, instance_relation(instance, old, 0),
                   blocks * sizeof *relations);
    }
    free(instance->relations);
    free(instance->company);
    instance->relations = relations;
    instance->company = company;
    instance->company_count = count;
    instance->admissions = instance->estimator->admissions;
}

void estimates_from_own(struct estimate *estimates, const struct evidence *own,
                        const struct evidence *prior)
{
    /* Backwards, since a noise follows the factor that it scales. */
    for (size_t i = own->factor_count; i-- > 0;) {
        const struct factor *factor = &own->factors[i];
        const struct estimate *noise = estimates + i + 1;
        double h[FAMILY_SIZE];
        factor_rescale(h, factor, factor->noise && noise->known ? noise->mean : NULL);
        if (prior)
            prior_add(h, factor, &prior->factors[i], 1);
        factor_estimate(factor, h, false, &estimates[i]);
        estimates[i].dof = estimates_dof(estimates, own, factor);
    }
}

void estimates_copy(struct estimate *to, const struct estimate *from, const struct evidence *shape)
{
    for (size_t i = 0; i < shape->factor_count; i++) {
        to[i].known = from[i].known;
        to[i].dof = from[i].dof;
        to[i].margin = from[i].margin;
        vector_copy(to[i].mean, from[i].mean, estimate_size(&shape->factors[i]));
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
