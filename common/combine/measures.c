#include "combine/measures.h"

#include "base/memory.h"
#include "base/work.h"
#include "combine/match.h"

#include <math.h>

size_t moments_count(const struct evidence *shape)
{
    size_t count = 0;
    for (size_t b = 0; b < shape->block_count; b++)
        count += shape->blocks[b].dimension;
    return count;
}

enum trait_scale measure_scale(const struct family *family)
{
    return family->location ? TRAIT_PLAIN : family->noise ? TRAIT_VARIANCE : TRAIT_ROOT;
}

static void read_block(struct label_moments *out, const struct estimator *estimator,
                       const struct block *block, const struct evidence *evidence,
                       const struct match *match)
{
    const struct factor *factor = match->block->factor;
    double h[FAMILY_SIZE], marginal[FAMILY_SIZE], mean[MATRIX_CELLS], variance[MATRIX_CELLS];
    size_t d = block->dimension;
    estimator->rule->read_factor(h, evidence, factor);
    block_marginal(marginal, match->block, h, match->order);
    bool known = factor->family->moments(marginal, d, false, mean, variance);
    /* Each mixture numbers its components in its own way. */
    const char *parameter = evidence->components && match->block->parameter
                                ? match->block->parameter
                                : block->parameter;
    for (size_t k = 0; k < d; k++) {
        size_t at = factor->family->noise ? k * d + k : k;
        /* A probability has two labels, and one element. */
        known &= at < factor->family->elements(d);
        out[k] = (struct label_moments){parameter, factor->count, factor->inflation.long_run,
                                        known ? mean[at] : NAN, known ? variance[at] : NAN};
    }
}

void moments_read(struct label_moments *out, const struct estimator *estimator,
                  const struct evidence *shape, const struct evidence *evidence)
{
    struct match matches[LIMIT_FACTORS];
    if (evidence)
        match_evidence(shape, evidence, matches, NULL);
    for (size_t b = 0; b < shape->block_count; out += shape->blocks[b++].dimension) {
        for (size_t k = 0; k < shape->blocks[b].dimension; k++)
            out[k] = (struct label_moments){.inflation = 1, .mean = NAN, .variance = NAN};
        if (evidence && matches[b].block)
            read_block(out, estimator, &shape->blocks[b], evidence, &matches[b]);
    }
}

const struct label_moments *moments_of(struct instance *instance)
{
    const struct model *model = &instance->model;
    const struct estimator *estimator = instance->estimator;
    if (!model->taken || model->state || estimator->rule->blends)
        return NULL;
    if (instance->moments && instance->moments_revision == model->revision)
        return instance->moments;
    if (!instance->moments)
        instance->moments = memory_new(moments_count(estimator->shape), sizeof *instance->moments);
    work_pause(model->spec);
    struct evidence *fresh = model_shape(model->spec, 0);
    model->spec->type->summarise(model, fresh);
    moments_read(instance->moments, estimator, estimator->shape, fresh);
    evidence_release(fresh);
    instance->moments_revision = model->revision;
    return instance->moments;
}

struct measure measure_of(const struct label_moments *moments, enum trait_scale scale,
                          double most_inflation)
{
    double value = moments->mean;
    double error = sqrt(moments->variance * fmin(most_inflation / moments->inflation, 1));
    if (scale == TRAIT_VARIANCE)
        return (struct measure){log(value) / 2, error / value / 2};
    if (scale == TRAIT_ROOT)
        return (struct measure){sqrt(value), sqrt(value + error) - sqrt(value)};
    return (struct measure){value, error};
}

bool measure_is_known(struct measure measure)
{
    return isfinite(measure.value) && isfinite(measure.error);
}
