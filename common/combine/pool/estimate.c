/* A target's estimate: the average over being alone or in each group, under each hypothesis. */
#include "combine/pool/regroup.h"

#include "base/memory.h"
#include "family/normal.h"
#include "math/special.h"
#include "math/vector.h"
#include "model/prior.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SCENARIOS = 48 };
static const double NEGLIGIBLE = 1e-4;
/* A chance of being alone well below this fades out. A newcomer's own variance is so much larger
 * than its group's that one percent of it would double an interval, to cover what 95% need not. */
static const double SLIM_CHANCE = 0.2;
/* A conflict per element, in log likelihood, that puts a source outside the fleet's range. */
static const double OUT_OF_RANGE = 3;

/* One way in which one parameter may stand to the others'. */
struct choice {
    uint16_t group; /* from 1; 0 is alone */
    uint16_t hypothesis;
};

/* A choice for each block of the factor. */
struct assignment {
    double probability;
    struct choice choices[MATRIX_SIDE];
};

/* What all members together say of the groups' centres under a scenario. Targets share these. */
struct total {
    struct total *next;
    struct choice choices[MATRIX_SIDE];
    double h[];
};

struct work {
    struct grouping *grouping;
    const struct factor *factor;
    size_t index;
    struct slot *slots;
    double *projected; /* with several blocks: each member's evidence in the factor's layout */
    struct total *totals;
    struct estimate *one;    /* under one scenario */
    struct estimate *remote; /* under those that are nowhere near the likeliest */
};

static int likelier(const void *a, const void *b)
{
    double x = ((const struct assignment *)a)->probability,
           y = ((const struct assignment *)b)->probability;
    return (x < y) - (x > y);
}

struct beam {
    size_t count;
    struct assignment scenarios[2 * MOST_SCENARIOS];
};

static void trim(struct beam *beam)
{
    qsort(beam->scenarios, beam->count, sizeof *beam->scenarios, likelier);
    beam->count = beam->count < MOST_SCENARIOS ? beam->count : MOST_SCENARIOS;
}

static void extend(struct beam *next, const struct beam *beam, size_t block, struct choice choice,
                   double probability)
{
    for (size_t i = 0; i < beam->count; i++) {
        if (!(beam->scenarios[i].probability * probability >
              NEGLIGIBLE * beam->scenarios->probability))
            break;
        if (next->count == COUNT_OF(next->scenarios))
            trim(next);
        struct assignment *scenario = &next->scenarios[next->count++];
        *scenario = beam->scenarios[i];
        scenario->probability *= probability;
        scenario->choices[block] = choice;
    }
}

/* Extends the likeliest scenarios by each choice for one more block. Returns the mean spread. */
static double choose(struct beam *beam, struct slot *slot, size_t block, size_t member)
{
    struct beam next = {0};
    size_t source = slot->sources[member];
    double joined = 0, spread = 0;
    for (size_t g = 0; source != SOURCE_NONE && g < slot->partition.group_count; g++) {
        double chance = partition_chance(&slot->partition, source, g)->member;
        struct assessment with;
        if (chance < NEGLIGIBLE ||
            slot->partition.groups[g].members == (slot->partition.labels[source] == g))
            continue;
        partition_joined(&slot->partition, source, g, &with);
        joined += chance;
        for (size_t h = 0; h < GROUP_HYPOTHESES; h++) {
            extend(&next, beam, block, (struct choice){(uint16_t)(g + 1), (uint16_t)h},
                   chance * with.hypotheses[h]);
            spread += chance * with.hypotheses[h] * group_spread(&slot->population, h);
        }
    }
    double alone = fmax(1 - joined, 0), fourth = pow(alone / SLIM_CHANCE, 4);
    extend(&next, beam, block, (struct choice){0, 0},
           next.count ? alone * fourth / (1 + fourth) : 1);
    trim(&next);
    *beam = next;
    return joined > 0 ? spread / joined : 0;
}

/* Lets a block move by its spread, or freely if that is infinite. Changing a slope while the
 * intercept stays changes the response at the anchor. */
static void loosen(const struct work *work, double *h, size_t b, double spread)
{
    const struct block *block = &work->factor->blocks[b];
    size_t d = work->factor->dimension, count = block->dimension;
    double directions[MATRIX_CELLS], precision[MATRIX_CELLS];
    if (spread == 0)
        return;
    vector_clear(directions, count * d);
    for (size_t k = 0; k < count; k++) {
        if (work->factor->anchor)
            directions[k * d] = work->grouping->anchor[block->index[k]];
        directions[k * d + block->index[k]] = 1;
    }
    for (size_t i = 0; isfinite(spread) && i < count * count; i++)
        precision[i] = NORMAL_PRECISION(work->slots[b].population.unit, count)[i] / spread;
    normal_loosen(h, d, directions, count, isfinite(spread) ? precision : NULL);
}

/* Adds what a member says of the chosen groups' centres, through the blocks it has in them. */
static void add_member(const struct work *work, double *total, size_t member,
                       const struct choice *choices, double sign)
{
    size_t d = work->factor->dimension, size = family_normal.size(d),
           blocks = work->factor->block_count;
    double h[FAMILY_SIZE], spreads[MATRIX_SIDE];
    bool any = false;
    for (size_t b = 0; b < blocks; b++) {
        const struct slot *slot = &work->slots[b];
        size_t source = slot->sources[member];
        bool inside =
            source != SOURCE_NONE && slot->partition.labels[source] + 1 == choices[b].group;
        spreads[b] = inside ? group_spread(&slot->population, choices[b].hypothesis)
                     : source == SOURCE_NONE ? 0
                                             : INFINITY;
        any |= inside;
    }
    if (!any)
        return;
    vector_copy(h, work->projected + member * size, size);
    for (size_t b = 0; b < blocks; b++)
        loosen(work, h, b, spreads[b]);
    family_normal.add(total, h, sign, d);
}

static void project_members(struct work *work)
{
    const struct grouping *grouping = work->grouping;
    const struct factor *factor = work->factor;
    size_t size = family_normal.size(factor->dimension);
    work->projected = memory_new(grouping->estimator->member_count * size, sizeof(double));
    for (size_t m = 0; m < grouping->estimator->member_count; m++) {
        const struct match *matches = matches_of(grouping, m) + factor->blocks->number;
        /* Each of their factors once, under the weight of its last block: an intercept's evidence
         * varies with the distance to zero. */
        for (size_t b = 0; b < factor->block_count; b++) {
            bool last = work->slots[b].sources[m] != SOURCE_NONE;
            for (size_t later = b + 1; last && later < factor->block_count; later++)
                last = !matches[later].block ||
                       matches[later].block->factor != matches[b].block->factor;
            if (!last)
                continue;
            double theirs[FAMILY_SIZE], ours[FAMILY_SIZE];
            size_t source = work->slots[b].sources[m];
            slot_evidence(grouping, &work->slots[b], source, theirs);
            match_project(ours, factor, factor->anchor ? grouping->anchor : NULL,
                          matches_of(grouping, m), matches[b].block->factor, theirs);
            family_normal.add(work->projected + m * size, ours,
                              work->slots[b].population.restraints[source], factor->dimension);
        }
    }
}

/* With several blocks the members' evidence is summed jointly: pooling each block's marginal would
 * lose what the intercept and the slopes say of each other. */
static void joint_message(struct work *work, const struct instance *target,
                          const struct choice *choices, double *h)
{
    size_t d = work->factor->dimension, size = family_normal.size(d),
           blocks = work->factor->block_count;
    struct total *total = work->totals;
    while (total && memcmp(total->choices, choices, blocks * sizeof *choices) != 0)
        total = total->next;
    if (!total) {
        total = memory_new(1, sizeof *total + size * sizeof(double));
        memcpy(total->choices, choices, blocks * sizeof *choices);
        for (size_t m = 0; m < work->grouping->estimator->member_count; m++)
            add_member(work, total->h, m, choices, 1);
        total->next = work->totals;
        work->totals = total;
    }
    vector_copy(h, total->h, size);
    add_member(work, h, target->member, choices, -1);
    for (size_t b = 0; b < blocks; b++)
        if (choices[b].group)
            loosen(work, h, b, group_spread(&work->slots[b].population, choices[b].hypothesis));
    if (work->factor->anchor)
        normal_move_anchor(h, d, work->grouping->anchor, target->own->factors[work->index].anchor);
}

static void message(struct work *work, const struct instance *target, const struct choice *choices,
                    double *h)
{
    struct slot *slot = work->slots;
    if (work->factor->block_count > 1) {
        joint_message(work, target, choices, h);
    } else if (choices->group) {
        double own[FAMILY_SIZE];
        partition_message(&slot->partition, slot->sources[target->member], choices->group - 1U,
                          choices->hypothesis, own);
        match_embed(h, slot->block, NULL, NULL, own);
    } else {
        vector_clear(h, work->factor->family->size(work->factor->dimension));
    }
}

/* Noise in common does not average out, so the group is worth less than its sum by this factor. */
static double repeats(const struct slot *slot, size_t member, struct choice choice)
{
    double common = choice.group ? group_common(choice.hypothesis) : 0, sum = 0, largest = 0;
    for (size_t i = 0; common > 0 && i < slot->count; i++) {
        if (slot->partition.labels[i] + 1 == choice.group || slot->members[i] == member) {
            sum += slot->population.amounts[i];
            largest = fmax(largest, slot->population.amounts[i]);
        }
    }
    return largest > 0 ? 1 - common + common * sum / largest : 1;
}

/* A location that is alone still lies within the fleet's range, unless its own rows say otherwise.
 * So does one with a direction that even its group has not seen. */
static void bound_by_fleet(const struct work *work, const struct factor *own,
                           const struct choice *choices, double *h)
{
    double root[MATRIX_CELLS], placed[FAMILY_SIZE];
    size_t d = own->dimension, rank = matrix_root(root, NORMAL_PRECISION(h, d), d);
    for (size_t b = own->anchor ? 1 : 0; rank && b < own->block_count; b++) {
        if (work->slots[b].count < 2 || (choices[b].group && rank == d))
            continue;
        match_embed(placed, &own->blocks[b], NULL, own->anchor, work->slots[b].population.unit);
        double conflict =
            family_conflict(&family_normal, h, placed, d) / (double)own->blocks[b].dimension;
        /* It must end at nothing: any weight at all would outdo a vague source far away. */
        if (conflict < OUT_OF_RANGE)
            family_normal.add(h, placed, pow(1 - conflict / OUT_OF_RANGE, 2), d);
    }
}

static bool estimate_scenario(struct work *work, const struct instance *target, const double *own,
                              const struct choice *choices)
{
    const struct factor *factor = &target->own->factors[work->index];
    size_t d = factor->dimension;
    double h[FAMILY_SIZE], others[FAMILY_SIZE], wider[MATRIX_SIDE] = {0};
    vector_copy(h, own, factor->family->size(d));
    message(work, target, choices, others);
    factor->family->add(h, others, 1, d);
    if (factor->family->location && factor->count > 0)
        bound_by_fleet(work, factor, choices, h);
    factor_estimate(factor, h, false, work->one);
    if (!work->one->anchored) {
        vector_scale(work->one->variance, repeats(work->slots, target->member, *choices),
                     factor->family->elements(d));
        return work->one->known;
    }
    for (size_t b = 0; b < factor->block_count; b++) {
        double scale = sqrt(repeats(&work->slots[b], target->member, choices[b]));
        for (size_t k = 0; k < factor->blocks[b].dimension; k++)
            wider[factor->blocks[b].index[k]] = scale;
    }
    for (size_t i = 0; i < d * d; i++)
        work->one->covariance[i] *= wider[i / d] * wider[i % d];
    return work->one->known;
}

/* Makes `sum` the mixture of itself and `one`, which has this part of the probability. */
static void blend(struct estimate *sum, const struct estimate *one, double part,
                  const struct factor *factor)
{
    size_t d = factor->dimension;
    for (size_t k = 0; !sum->anchored && k < factor->family->elements(d); k++) {
        double gap = part < 1 ? one->mean[k] - sum->mean[k] : 0;
        sum->variance[k] =
            (1 - part) * (sum->variance[k] + part * gap * gap) + part * one->variance[k];
        sum->mean[k] = one->mean[k] - (1 - part) * gap;
    }
    double gap[MATRIX_SIDE];
    for (size_t k = 0; sum->anchored && k < d; k++) {
        gap[k] = part < 1 ? one->anchored[k] - sum->anchored[k] : 0;
        sum->anchored[k] = one->anchored[k] - (1 - part) * gap[k];
    }
    for (size_t i = 0; sum->anchored && i < d * d; i++)
        sum->covariance[i] = (1 - part) * (sum->covariance[i] + part * gap[i / d] * gap[i % d]) +
                             part * one->covariance[i];
}

/* Whether no value lies near both: far more than their errors and a reading's sd, or a factor
 * of 20. */
static bool remote(const struct work *work, const struct estimate *a, const struct estimate *b)
{
    const struct factor *factor = work->factor;
    size_t d = factor->dimension, elements = factor->family->elements(d);
    for (size_t k = 0; !a->anchored && k<elements; k += elements> d ? d + 1 : 1)
        if (a->mean[k] > 20 * b->mean[k] || b->mean[k] > 20 * a->mean[k])
            return true;
    for (size_t i = factor->anchor ? 1 : 0; a->anchored && i < factor->block_count; i++) {
        const struct block *block = &factor->blocks[i];
        for (size_t k = 0; work->slots[i].count && k < block->dimension; k++) {
            size_t at = block->index[k], size = block->dimension;
            double variance =
                a->covariance[at * (d + 1)] + b->covariance[at * (d + 1)] +
                1 / NORMAL_PRECISION(work->slots[i].population.unit, size)[k * (size + 1)];
            if (pow(a->anchored[at] - b->anchored[at], 2) > 36 * variance)
                return true;
        }
    }
    return false;
}

/* A node that knows little may belong with the fleet or with a broken unit, and halfway is neither.
 * So remote scenarios do not move the estimate. They widen it, if they matter to a 95% interval. */
static void average_scenarios(struct work *work, const struct instance *target, const double *own,
                              const struct beam *beam, struct estimate *estimate)
{
    const struct factor *factor = work->factor;
    struct estimate *sums[] = {estimate, work->remote};
    double totals[2] = {0, 0};
    for (size_t i = 0; i < beam->count; i++) {
        if (!estimate_scenario(work, target, own, beam->scenarios[i].choices))
            continue;
        bool far = totals[0] > 0 && remote(work, estimate, work->one);
        totals[far] += beam->scenarios[i].probability;
        blend(sums[far], work->one, beam->scenarios[i].probability / totals[far], factor);
    }
    estimate->known = totals[0] > 0;
    double part = totals[1] / (totals[0] + totals[1]), kept[MATRIX_CELLS];
    if (!(part > TAIL_LOW))
        return;
    double *mean = estimate->anchored ? estimate->anchored : estimate->mean;
    size_t elements = factor->family->elements(factor->dimension);
    vector_copy(kept, mean, elements);
    blend(estimate, work->remote, part, factor);
    vector_copy(mean, kept, elements);
}

/* The sd between members, from the variance of an estimate that is worth the spread's unit. */
static void set_spread(struct estimate *estimate, const struct slot *slot, size_t member,
                       double spread)
{
    const struct block *block = slot->block;
    const struct family *family = block->factor->family;
    double mean[MATRIX_CELLS], variance[MATRIX_CELLS];
    const struct population *population = &slot->population;
    bool known = spread > 0;
    if (known && family->location) {
        known = family->moments(population->unit, block->dimension, false, mean, variance);
    } else if (known) {
        /* These variances depend on the value, so take it from the target's own group. */
        const double *h =
            slot->partition.groups[slot->partition.labels[slot->sources[member]]].tally;
        known = family->moments(h, block->dimension, false, mean, variance);
        spread *= family->amount(h, population->unit, block->dimension);
    }
    for (size_t k = 0; k < family->elements(block->dimension); k++)
        estimate->spread[block_element(block, k)] = known ? sqrt(spread * variance[k]) : 0;
}

/* Own evidence, scaled by the pooled noise, with the prior. */
static void own_evidence(const struct work *work, const struct instance *target, double *h)
{
    const struct factor *factor = &target->own->factors[work->index];
    const struct estimate *noise =
        factor->noise ? &target->pooled[factor->noise - target->own->factors] : NULL;
    size_t b = factor->block_count - 1;
    while (b && work->slots[b].sources[target->member] == SOURCE_NONE)
        b--;
    size_t source = work->slots[b].sources[target->member];
    factor_rescale(h, factor, noise && noise->known ? noise->mean : NULL);
    /* Where sharing is decreed, a node weighs itself as its peers do, so that all agree. */
    if (source != SOURCE_NONE && factor->blocks[b].settings.share == SHARE_ALWAYS)
        slot_evidence(work->grouping, &work->slots[b], source, h);
    else if (source != SOURCE_NONE)
        family_scale(factor->family, h, work->slots[b].weights[source], factor->dimension);
    prior_add(h, factor, &target->prior->factors[work->index], 1);
}

static void estimate_target(struct work *work, struct instance *target)
{
    struct factor *factor = &target->own->factors[work->index];
    struct estimate *estimate = &target->pooled[work->index];
    struct beam beam = {.count = 1, .scenarios = {{.probability = 1}}};
    double own[FAMILY_SIZE], spreads[MATRIX_SIDE];
    bool decreed = true;
    for (size_t b = 0; b < factor->block_count; b++) {
        spreads[b] = choose(&beam, &work->slots[b], b, target->member);
        decreed &= factor->blocks[b].settings.share == SHARE_ALWAYS;
    }
    /* A node whose rows cannot be weighed, or that has none, cannot know its group unless told. A
     * noise needs a row more than its location, and until then is taken from the group. */
    const struct factor *located = factor->family->noise ? factor - 1 : factor;
    bool noise_unknown = factor->noise && !target->pooled[work->index + 1].known;
    bool mute = (located->count == 0 || noise_unknown) && !decreed;
    if (mute)
        beam = (struct beam){.count = 1, .scenarios = {{.probability = 1}}};
    if (!target->model.taken && factor->anchor)
        vector_copy(factor->anchor, work->grouping->anchor, factor->dimension);
    own_evidence(work, target, own);
    average_scenarios(work, target, own, &beam, estimate);
    if (estimate->anchored)
        factor_unanchor(factor, estimate);
    estimate->dof = estimates_dof(target->pooled, target->own, factor);
    for (size_t b = 0; b < factor->block_count; b++)
        set_spread(estimate, &work->slots[b], target->member, spreads[b]);
}

void estimate_factor(struct grouping *grouping, size_t factor)
{
    struct work work = {
        .grouping = grouping, .factor = &grouping->shape->factors[factor], .index = factor};
    struct estimate *estimates = estimates_new(grouping->shape),
                    *remote = estimates_new(grouping->shape);
    work.remote = &remote[factor];
    work.slots = &grouping->slots[work.factor->blocks->number];
    work.one = &estimates[factor];
    if (work.factor->block_count > 1)
        project_members(&work);
    for (size_t v = 0; v < grouping->target_count; v++)
        estimate_target(&work, grouping->targets[v]);
    for (struct total *next; work.totals; work.totals = next) {
        next = work.totals->next;
        free(work.totals);
    }
    free(work.projected);
    free(estimates);
    free(remote);
}
