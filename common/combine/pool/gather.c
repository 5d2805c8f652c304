/* Brings the members' evidence about one parameter to a common footing, and groups it. */
#include "combine/pool/regroup.h"

#include "base/work.h"
#include "family/normal.h"
#include "family/wishart.h"
#include "math/vector.h"

#include <math.h>

void factor_alone(double *out, const struct factor *factor)
{
    double covariance[MATRIX_CELLS], unused[MATRIX_CELLS];
    const struct factor *noise = factor->noise;
    if (!noise) {
        vector_copy(out, factor->values, factor->family->size(factor->dimension));
        return;
    }
    bool known = noise->family->moments(noise->values, noise->dimension, false, covariance, unused);
    factor_rescale(out, factor, known ? covariance : NULL);
}

void slot_evidence(const struct grouping *grouping, const struct slot *slot, size_t source,
                   double *h)
{
    size_t m = slot->members[source];
    const struct factor *factor = factor_of(grouping, slot, source), *ours = slot->block->factor;
    const struct slot *noise = ours->noise ? &grouping->slots[ours->noise->blocks->number] : NULL;
    const double *covariance = NULL;
    if (noise && noise->sources[m] != SOURCE_NONE &&
        factor_of(grouping, noise, noise->sources[m]) == factor->noise)
        covariance = noise->covariances +
                     noise->sources[m] * family_wishart.elements(noise->block->dimension);
    if (covariance && covariance[0] > 0)
        factor_rescale(h, factor, covariance);
    else
        factor_alone(h, factor);
    if (slot->weights[source] != 1)
        family_scale(factor->family, h, slot->weights[source], factor->dimension);
}

/* What the rest of its group most likely says of a source. Returns the hypothesis. */
static size_t likeliest_message(struct slot *slot, size_t source, double *h)
{
    struct partition *partition = &slot->partition;
    size_t label = partition->labels[source],
           hypothesis = assessment_likeliest(&partition->groups[label].assessment);
    partition_message(partition, source, label, hypothesis, h);
    return hypothesis;
}

/* An intercept far from the data is mostly the slopes' error, which would hide real differences.
 * So it is judged with the pooled slopes, less the part of their error that most of the fleet
 * shares. */
static void intercept_evidence(struct grouping *grouping, const struct slot *slot, size_t source,
                               double *h, double *out)
{
    const struct factor *ours = slot->block->factor, *theirs = factor_of(grouping, slot, source);
    size_t m = slot->members[source], d = theirs->dimension;
    double message[FAMILY_SIZE], placed[FAMILY_SIZE], mean[MATRIX_SIDE], covariance[MATRIX_CELLS];
    double origin[MATRIX_SIDE] = {1}, lever[MATRIX_SIDE] = {1};
    for (size_t k = 1; k < d; k++)
        origin[k] = lever[k] = -theirs->anchor[k];
    for (size_t b = 1; b < ours->block_count; b++) {
        struct slot *slopes = &grouping->slots[ours->blocks[b].number];
        const struct match *match = &matches_of(grouping, m)[ours->blocks[b].number];
        size_t at = slopes->sources[m];
        if (at == SOURCE_NONE || match->block->factor != theirs)
            continue;
        size_t hypothesis = likeliest_message(slopes, at, message),
               label = slopes->partition.labels[at];
        match_embed(placed, match->block, match->order, theirs->anchor, message);
        family_normal.add(h, placed, 1, d);
        bool same = slopes->population.hypotheses[hypothesis].spread == 0 &&
                    2 * slopes->partition.groups[label].members > slopes->count + 1;
        for (size_t k = 0; same && k < match->block->dimension; k++)
            lever[match->block->index[match->order[k]]] +=
                grouping->anchor[ours->blocks[b].index[k]];
    }
    vector_clear(out, family_normal.size(1));
    if (NORMAL_PRECISION(h, d)[0] > 0 && normal_solve(h, d, mean, covariance)) {
        NORMAL_CENTRE(out)[0] = vector_dot(origin, mean, d);
        NORMAL_PRECISION(out, 1)
        [0] = 1 / fmax(matrix_quadratic(covariance, lever, d), covariance[0]);
    }
}

/* Groups as if no source knew its value to better than a third of the tolerance. */
static void group_tolerantly(struct slot *slot, double *evidence, const double *counts)
{
    const struct family *family = slot->population.family;
    size_t d = slot->population.dimension, elements = family->elements(d);
    double least = pow(slot->block->settings.tolerance / 3, 2), mean[MATRIX_CELLS],
           variance[MATRIX_CELLS];
    for (size_t i = 0; i < slot->count; i++) {
        double *h = evidence + i * slot->population.size, sharpest = INFINITY;
        if (!family->moments(h, d, false, mean, variance))
            continue;
        for (size_t k = 0; k < elements; k++)
            sharpest = fmin(sharpest, variance[k]);
        family_scale(family, h, sharpest / (sharpest + least), d);
    }
    struct population blurred;
    population_init(&blurred, slot->population.arena, slot->population.subject, family, d, evidence,
                    counts, slot->common, slot->count, false);
    blurred.common_noise = false;
    partition_search(&slot->partition, &slot->population, &blurred);
}

static void pool_noise(struct grouping *grouping, struct slot *slot)
{
    size_t d = slot->block->dimension;
    slot->covariances = arena_new(&grouping->arena, slot->count * d * d, sizeof *slot->covariances);
    for (size_t i = 0; i < slot->count; i++) {
        double message[FAMILY_SIZE], placed[FAMILY_SIZE], h[FAMILY_SIZE];
        const struct match *match = match_of(grouping, slot, i);
        likeliest_message(slot, i, message);
        match_embed(placed, match->block, match->order, NULL, message);
        slot_evidence(grouping, slot, i, h);
        family_wishart.add(h, placed, 1, d);
        if (!family_wishart.moments(h, d, false, slot->covariances + i * d * d, message))
            slot->covariances[i * d * d] = 0;
    }
}

/* Sums of regressions are taken about the anchor of the first that has rows. */
static void choose_anchor(struct grouping *grouping, const struct slot *slot)
{
    const struct block *block = slot->block;
    for (size_t i = 0; block->factor->anchor && block->index[0] && i < slot->count; i++) {
        const struct match *match = match_of(grouping, slot, i);
        if (!match->block->factor->anchor || match->block->factor->count == 0)
            continue;
        for (size_t k = 0; k < block->dimension; k++)
            grouping->anchor[block->index[k]] =
                match->block->factor->anchor[match->block->index[match->order[k]]];
        return;
    }
}

void slot_group(struct grouping *grouping, struct slot *slot)
{
    const struct block *block = slot->block;
    const struct family *family = block->factor->family;
    slot_weigh(grouping, slot);
    if (!slot->count)
        return;
    choose_anchor(grouping, slot);
    size_t size = family->size(block->dimension);
    double *evidence = arena_new(&grouping->scratch, slot->count * (size + 1), sizeof *evidence),
           *counts = evidence + slot->count * size;
    for (size_t i = 0; i < slot->count; i++) {
        work_pause(grouping->estimator->spec);
        const struct match *match = match_of(grouping, slot, i);
        double h[FAMILY_SIZE];
        slot_evidence(grouping, slot, i, h);
        counts[i] = slot_rows(grouping, slot, i);
        if (is_intercept(block) && is_intercept(match->block))
            intercept_evidence(grouping, slot, i, h, evidence + i * size);
        else
            block_marginal(evidence + i * size, match->block, h, match->order);
    }
    bool decreed = block->settings.share == SHARE_ALWAYS;
    population_init(&slot->population, &grouping->scratch, grouping->estimator->spec, family,
                    block->dimension, evidence, counts, slot->common, slot->count, decreed);
    if (block->settings.tolerance > 0 && !decreed)
        group_tolerantly(slot, evidence, counts);
    else
        partition_search(&slot->partition, &slot->population, &slot->population);
    if (family->noise)
        pool_noise(grouping, slot);
}
