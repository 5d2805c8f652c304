/* Brings the members' evidence about one parameter to a common footing, and groups it. */
#include "combine/pool/regroup.h"

#include "base/memory.h"
#include "family/normal.h"
#include "family/wishart.h"
#include "math/special.h"
#include "math/vector.h"

#include <math.h>
#include <stdlib.h>

/* Slopes from n rows may be up to 1 + SHORT_RECORD / n times as variable as they seem. */
static const double SHORT_RECORD = 60, MOST_DOUBT = 5;

static const struct match *match_of(const struct grouping *grouping, const struct slot *slot,
                                    size_t source)
{
    return &matches_of(grouping, slot->members[source])[slot->block->number];
}

static const struct factor *factor_of(const struct grouping *grouping, const struct slot *slot,
                                      size_t source)
{
    return match_of(grouping, slot, source)->block->factor;
}

static bool is_intercept(const struct block *block)
{
    return block->factor->anchor && !block->index[0];
}

/* A record was faded by its origin until it was sent, and is faded here since. */
static double freshness(const struct estimator *estimator, const struct member *member)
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

static void list_sources(struct grouping *grouping, struct slot *slot)
{
    const struct estimator *estimator = grouping->estimator;
    size_t members = estimator->member_count;
    slot->members = memory_new(2 * members, sizeof *slot->members);
    slot->sources = slot->members + members;
    slot->weights = memory_new(members, sizeof *slot->weights);
    for (size_t m = 0; m < members; m++) {
        double weight = freshness(estimator, &estimator->members[m]);
        bool present = matches_of(grouping, m)[slot->block->number].block && weight > 1e-9;
        slot->sources[m] = present ? slot->count : SOURCE_NONE;
        if (present) {
            slot->weights[slot->count] = weight;
            slot->members[slot->count++] = m;
        }
    }
}

/* One node's estimate of its inflation is noisy, and a failing unit's drift looks like slow
 * correlation. So an inflation near the fleet's median is taken as that, and none may exceed its
 * lag-one value by going beyond twice the median. */
static void temper_inflation(const struct grouping *grouping, struct slot *slot)
{
    double *values = memory_new(slot->count, sizeof *values), longest = 0;
    size_t found = 0;
    for (size_t i = 0; i < slot->count; i++)
        longest = fmax(longest, factor_of(grouping, slot, i)->count);
    /* A newcomer's few rows cannot show any. */
    for (size_t i = 0; i < slot->count; i++)
        if (factor_of(grouping, slot, i)->count >= fmin(longest / 4, 50))
            values[found++] = factor_of(grouping, slot, i)->inflation.long_run;
    double median = found > 1 ? special_median(values, found) : INFINITY;
    for (size_t i = 0; i < slot->count; i++) {
        const struct factor *factor = factor_of(grouping, slot, i);
        struct inflation own = factor->inflation;
        double tempered = fmin(own.long_run, fmax(own.lag_one, 2 * median));
        if (found > 2 && tempered != median) {
            double gap = log(tempered / median), doubt = 4 * own.lag_one / fmax(factor->count, 1);
            doubt += own.long_run > own.lag_one || own.long_run < median ? 0.2 : 0;
            double shrunk = gap / (1 + pow(gap * gap / (12 * doubt), 2));
            tempered *= exp(-fmin(fmax(shrunk, -M_LN2), M_LN2));
        }
        slot->weights[i] *= own.long_run / tempered;
    }
    free(values);
}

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
    const struct factor *factor = factor_of(grouping, slot, source);
    const double *covariance = NULL;
    for (size_t b = 0; factor->noise && b < grouping->shape->block_count; b++) {
        const struct slot *noise = &grouping->slots[b];
        if (matches_of(grouping, m)[b].block == factor->noise->blocks && noise->covariances &&
            noise->sources[m] != SOURCE_NONE && noise->covariance_known[noise->sources[m]])
            covariance = noise->covariances +
                         noise->sources[m] * noise->block->dimension * noise->block->dimension;
    }
    if (covariance)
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
 * So it is judged with the pooled slopes, less the part of their error that the group shares. */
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
        size_t at = slopes->sources[m], first = slopes->sources[grouping->targets[0]->member];
        if (at == SOURCE_NONE || match->block->factor != theirs)
            continue;
        size_t hypothesis = likeliest_message(slopes, at, message),
               label = slopes->partition.labels[at];
        match_embed(placed, match->block, match->order, theirs->anchor, message);
        family_normal.add(h, placed, 1, d);
        bool same = group_spread(&slopes->population, hypothesis) == 0 &&
                    slopes->partition.groups[label].members > 1 && first != SOURCE_NONE &&
                    slopes->partition.labels[first] == label;
        for (size_t k = 0; same && k < match->block->dimension; k++)
            lever[match->block->index[match->order[k]]] +=
                grouping->anchor[ours->blocks[b].index[k]];
    }
    vector_clear(out, family_normal.size(1));
    if (NORMAL_PRECISION(h, d)[0] > 0 && normal_solve(h, d, mean, covariance)) {
        NORMAL_CENTRE(out)[0] = vector_dot(origin, mean, d);
        NORMAL_PRECISION(out, 1)
        [0] = 1 / fmax(matrix_quadratic(covariance, lever, d), 1e-3 * covariance[0]);
    }
}

static void gather(struct grouping *grouping, const struct slot *slot, double *evidence,
                   double *counts)
{
    size_t size = slot->block->factor->family->size(slot->block->dimension);
    for (size_t i = 0; i < slot->count; i++) {
        const struct match *match = match_of(grouping, slot, i);
        const struct factor *factor = match->block->factor;
        double h[FAMILY_SIZE];
        slot_evidence(grouping, slot, i, h);
        counts[i] = factor->count * slot->weights[i] / factor->inflation.long_run;
        if (is_intercept(slot->block) && is_intercept(match->block))
            intercept_evidence(grouping, slot, i, h, evidence + i * size);
        else
            block_marginal(evidence + i * size, match->block, h, match->order);
    }
}

/* How many times more the members of groups disagree than their errors allow; 1 if that may be
 * chance. */
static double excess_scatter(const struct slot *slot, const double *evidence, const double *counts)
{
    enum { PARTNERS = 3, FEWEST = 4 };
    size_t d = slot->block->dimension, size = family_normal.size(d), pairs = 0, members = 0;
    double *conflicts = memory_new(PARTNERS * slot->count, sizeof *conflicts), excess = 1;
    for (size_t i = 0; i < slot->count; i++) {
        size_t first = pairs;
        for (size_t j = i + 1; counts[i] > (double)d && j < slot->count && pairs < first + PARTNERS;
             j++)
            if (slot->partition.labels[j] == slot->partition.labels[i] && counts[j] > (double)d)
                conflicts[pairs++] =
                    family_conflict(&family_normal, evidence + i * size, evidence + j * size, d);
        members += pairs > first;
    }
    if (members >= FEWEST)
        excess = special_median(conflicts, pairs) / gamma_quantile(0.5, 0.5 * (double)d, 1);
    free(conflicts);
    return excess > 1 + 4 / sqrt((double)(d * members)) ? excess : 1;
}

/* A line through a short record has seen a narrow range of conditions, so curvature and causes that
 * were left out make its slopes less sure than its residuals say. One node cannot see that, but a
 * group's excess scatter is put down to it, as far as a record of that length could hide it.
 * Returns whether that changed anything. */
static bool doubt_short_slopes(struct slot *slot, double *evidence, double *counts)
{
    size_t d = slot->block->dimension;
    double excess = fmin(excess_scatter(slot, evidence, counts), MOST_DOUBT);
    for (size_t i = 0; excess > 1 && i < slot->count; i++) {
        double doubt = fmin(excess, 1 + SHORT_RECORD / counts[i]);
        family_scale(&family_normal, evidence + i * family_normal.size(d), 1 / doubt, d);
        counts[i] /= doubt;
        slot->weights[i] /= doubt;
    }
    return excess > 1;
}

/* Groups as if no source knew its value to better than a third of the tolerance. */
static void group_tolerantly(struct slot *slot, const double *sharp, const double *counts,
                             const size_t *labels)
{
    const struct family *family = slot->population.family;
    size_t d = slot->population.dimension, elements = family->elements(d);
    double *evidence = memory_copy(sharp, slot->count * slot->population.size, sizeof *sharp);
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
    struct partition partition;
    population_init(&blurred, family, d, evidence, counts, slot->count, false);
    blurred.common_noise = false;
    blurred.slight /= 2;
    partition_init(&partition, &blurred, labels);
    partition_search(&partition);
    partition_init(&slot->partition, &slot->population, partition.labels);
    partition_adopt(&slot->partition, &partition);
    partition_free(&partition);
    population_free(&blurred);
    free(evidence);
}

static void pool_noise(const struct grouping *grouping, struct slot *slot)
{
    size_t d = slot->block->dimension;
    slot->covariances = memory_new(slot->count * d * d, sizeof *slot->covariances);
    slot->covariance_known = memory_new(slot->count, sizeof *slot->covariance_known);
    for (size_t i = 0; i < slot->count; i++) {
        double message[FAMILY_SIZE], placed[FAMILY_SIZE], h[FAMILY_SIZE];
        const struct match *match = match_of(grouping, slot, i);
        likeliest_message(slot, i, message);
        match_embed(placed, match->block, match->order, NULL, message);
        slot_evidence(grouping, slot, i, h);
        family_wishart.add(h, placed, 1, d);
        slot->covariance_known[i] =
            family_wishart.moments(h, d, false, slot->covariances + i * d * d, message);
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

static void find_groups(struct slot *slot, const double *evidence, const double *counts,
                        const size_t *labels)
{
    const struct block *block = slot->block;
    bool decreed = block->settings.share == SHARE_ALWAYS;
    population_init(&slot->population, block->factor->family, block->dimension, evidence, counts,
                    slot->count, decreed);
    if (!decreed && block->settings.tolerance > 0) {
        group_tolerantly(slot, evidence, counts, labels);
        return;
    }
    partition_init(&slot->partition, &slot->population, labels);
    if (decreed)
        partition_adopt(&slot->partition, NULL);
    else
        partition_search(&slot->partition);
}

void slot_group(struct grouping *grouping, struct slot *slot)
{
    const struct block *block = slot->block;
    const struct family *family = block->factor->family;
    bool decreed = block->settings.share == SHARE_ALWAYS;
    list_sources(grouping, slot);
    if (!slot->count)
        return;
    choose_anchor(grouping, slot);
    temper_inflation(grouping, slot);
    size_t size = family->size(block->dimension), *labels = memory_new(slot->count, sizeof *labels);
    double *evidence = memory_new(slot->count * (size + 1), sizeof *evidence),
           *counts = evidence + slot->count * size;
    gather(grouping, slot, evidence, counts);
    for (size_t i = 0; !decreed && i < slot->count; i++) {
        size_t last =
            instance_relation(grouping->targets[0], slot->members[i], block->number)->group;
        labels[i] = last ? last : GROUP_NONE;
    }
    find_groups(slot, evidence, counts, labels);
    bool slopes =
        grouping->estimator->spec->response && block->factor->noise && !is_intercept(block);
    if (slopes && !decreed && doubt_short_slopes(slot, evidence, counts)) {
        memcpy(labels, slot->partition.labels, slot->count * sizeof *labels);
        partition_free(&slot->partition);
        population_free(&slot->population);
        find_groups(slot, evidence, counts, labels);
    }
    if (family->noise)
        pool_noise(grouping, slot);
    free(evidence);
    free(labels);
}

void slot_free(struct slot *slot)
{
    free(slot->members);
    free(slot->weights);
    free(slot->covariances);
    free(slot->covariance_known);
}
