/* A target's estimate: the average over being alone or in each group, under each hypothesis. */
#include "combine/pool/regroup.h"

#include "base/work.h"
#include "family/normal.h"
#include "math/special.h"
#include "math/vector.h"
#include "model/prior.h"

#include <math.h>

enum { MOST_SCENARIOS = 48 };
static const double NEGLIGIBLE = 1e-4;
/* A scenario this many sds of one reading from the likeliest is another story, not a correction. */
static const double REMOTE = 6;

/* One way in which one parameter may stand to the others'. */
struct choice {
    uint16_t group; /* from 1; 0 is alone */
    uint16_t hypothesis;
};

/* A choice for each block of the factor. */
struct scenario {
    double probability; /* for the estimate */
    double caution;     /* for its interval; see group.h */
    struct choice choices[MATRIX_SIDE];
    double error; /* its mean squared error about the likeliest, in that one's variances */
};

/* The likeliest scenarios, in order. */
struct beam {
    size_t count;
    struct scenario scenarios[MOST_SCENARIOS + 1];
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
    struct estimate *outcomes[MOST_SCENARIOS]; /* under each scenario; made when first needed */
};

static double standing(const struct scenario *scenario)
{
    return scenario->probability + scenario->caution;
}

static void extend(struct beam *next, const struct beam *beam, size_t block, struct choice choice,
                   double probability, double caution)
{
    for (size_t i = 0; i < beam->count; i++) {
        struct scenario scenario = beam->scenarios[i];
        scenario.probability *= probability;
        scenario.caution *= caution;
        scenario.choices[block] = choice;
        if (!(standing(&scenario) > NEGLIGIBLE * standing(beam->scenarios)))
            continue;
        size_t at = next->count;
        for (; at && standing(&next->scenarios[at - 1]) < standing(&scenario); at--)
            next->scenarios[at] = next->scenarios[at - 1];
        next->scenarios[at] = scenario;
        next->count += next->count < MOST_SCENARIOS;
    }
}

/* Extends the likeliest scenarios by each choice for one more block. Returns the mean spread. */
static double choose(struct beam *beam, const struct slot *slot, size_t block, size_t member)
{
    const struct hypothesis *hypotheses = slot->population.hypotheses;
    struct beam next;
    next.count = 0;
    size_t source = slot->sources[member];
    double joined = 0, spread = 0;
    for (size_t g = 0; source != SOURCE_NONE && g < slot->partition.group_count; g++) {
        double chance = partition_chance(&slot->partition, source, g)->member, total = 0;
        if (chance < NEGLIGIBLE ||
            slot->partition.groups[g].members == (slot->partition.labels[source] == g))
            continue;
        struct assessment with = partition_joined(&slot->partition, source, g);
        joined += chance;
        for (size_t h = 0; h < GROUP_HYPOTHESES; h++)
            total += with.hypotheses[h] * hypotheses[h].caution;
        for (size_t h = 0; h < GROUP_HYPOTHESES; h++) {
            double probability = chance * with.hypotheses[h];
            extend(&next, beam, block, (struct choice){(uint16_t)(g + 1), (uint16_t)h}, probability,
                   probability * hypotheses[h].caution / total);
            spread += probability * hypotheses[h].spread;
        }
    }
    extend(&next, beam, block, (struct choice){0, 0}, 1 - joined, 1 - joined);
    memcpy(beam, &next, offsetof(struct beam, scenarios) + next.count * sizeof *next.scenarios);
    return joined > 0 ? spread / joined : 0;
}

/* The last block that a member has. Its weight serves for the whole factor, since an intercept's
 * evidence varies with the distance to zero. NULL if there is none. */
static const struct slot *last_slot(const struct work *work, size_t member)
{
    for (size_t b = work->factor->block_count; b-- > 0;)
        if (work->slots[b].sources[member] != SOURCE_NONE)
            return &work->slots[b];
    return NULL;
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
        spreads[b] = inside ? slot->population.hypotheses[choices[b].hypothesis].spread
                     : source == SOURCE_NONE ? 0
                                             : INFINITY;
        any |= inside;
    }
    if (!any)
        return;
    work_pause(work->grouping->estimator->spec);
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
    work->projected = arena_new(&work->grouping->scratch, grouping->estimator->member_count * size,
                                sizeof(double));
    for (size_t i = 0; i < grouping->count; i++) {
        size_t m = grouping->order[i];
        const struct slot *slot = last_slot(work, m);
        if (!slot)
            continue;
        double theirs[FAMILY_SIZE], *ours = work->projected + m * size;
        size_t source = slot->sources[m];
        slot_evidence(grouping, slot, source, theirs);
        match_project(ours, factor, factor->anchor ? grouping->anchor : NULL,
                      matches_of(grouping, m), factor_of(grouping, slot, source), theirs);
        family_scale(&family_normal, ours, slot->population.restraints[source], factor->dimension);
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
        total = arena_new(&work->grouping->scratch, 1, sizeof *total + size * sizeof(double));
        memcpy(total->choices, choices, blocks * sizeof *choices);
        for (size_t i = 0; i < work->grouping->count; i++)
            add_member(work, total->h, work->grouping->order[i], choices, 1);
        total->next = work->totals;
        work->totals = total;
    }
    vector_copy(h, total->h, size);
    add_member(work, h, target->member, choices, -1);
    for (size_t b = 0; b < blocks; b++)
        if (choices[b].group)
            loosen(work, h, b, work->slots[b].population.hypotheses[choices[b].hypothesis].spread);
    if (work->factor->anchor)
        normal_move_anchor(h, d, work->grouping->anchor, target->own->factors[work->index].anchor);
}

static double repeats(const struct slot *slot, size_t member, struct choice choice)
{
    size_t source = slot->sources[member];
    if (source == SOURCE_NONE)
        return 1;
    return group_repeats(
        &slot->population, choice.group ? &slot->partition.groups[choice.group - 1] : NULL,
        slot->partition.labels[source] + 1 == choice.group, source, choice.hypothesis);
}

static bool estimate_scenario(struct work *work, const struct instance *target, const double *own,
                              const struct choice *choices, struct estimate *one)
{
    const struct factor *factor = &target->own->factors[work->index];
    size_t d = factor->dimension;
    double h[FAMILY_SIZE], message[FAMILY_SIZE], others[FAMILY_SIZE], wider[MATRIX_SIDE] = {0};
    vector_copy(h, own, factor->family->size(d));
    if (factor->block_count > 1) {
        joint_message(work, target, choices, others);
        factor->family->add(h, others, 1, d);
    } else if (choices->group) {
        partition_message(&work->slots->partition, work->slots->sources[target->member],
                          choices->group - 1U, choices->hypothesis, message);
        match_embed(others, work->slots->block, NULL, NULL, message);
        factor->family->add(h, others, 1, d);
    }
    factor_estimate(factor, h, false, one);
    if (!one->anchored) {
        vector_scale(one->variance, repeats(work->slots, target->member, *choices),
                     factor->family->elements(d));
        return one->known;
    }
    for (size_t b = 0; b < factor->block_count; b++) {
        double scale = sqrt(repeats(&work->slots[b], target->member, choices[b]));
        for (size_t k = 0; k < factor->blocks[b].dimension; k++)
            wider[factor->blocks[b].index[k]] = scale;
    }
    for (size_t i = 0; i < d * d; i++)
        one->covariance[i] *= wider[i / d] * wider[i % d];
    return one->known;
}

/* A normal factor's estimate is taken at its anchor, with its whole covariance. */
static double *centre_of(const struct estimate *estimate)
{
    return estimate->anchored ? estimate->anchored : estimate->mean;
}

static double *scatter_of(const struct estimate *estimate)
{
    return estimate->anchored ? estimate->covariance : estimate->variance;
}

/* The mean of the scenarios. A node that knows little may belong with the fleet or with a broken
 * unit, and halfway is neither, so remote ones fade out. Sets their errors, and returns the mean.
 */
static double find_centre(const struct work *work, struct beam *beam, struct estimate *estimate)
{
    const struct factor *factor = work->factor;
    size_t n = factor->family->elements(factor->dimension),
           diagonal = estimate->anchored ? n + 1 : 1;
    double *centre = centre_of(estimate), total = 0, error = 0,
           readings = 1 + work->slots[factor->block_count - 1].population.total;
    const double *likeliest = centre_of(work->outcomes[0]),
                 *variances = scatter_of(work->outcomes[0]);
    vector_copy(centre, likeliest, n);
    for (size_t i = 0; i < beam->count; i++) {
        const double *one = centre_of(work->outcomes[i]), *scatter = scatter_of(work->outcomes[i]);
        double furthest = 0;
        for (size_t k = 0; k < n; k++) {
            double square = pow(one[k] - likeliest[k], 2), variance = variances[k * diagonal];
            furthest = fmax(furthest, variance > 0 ? square / variance : 0);
            beam->scenarios[i].error +=
                variance > 0 ? (square + scatter[k * diagonal]) / variance : 0;
        }
        double weight =
            beam->scenarios[i].probability / (1 + pow(furthest / (readings * REMOTE * REMOTE), 2));
        total += weight;
        for (size_t k = 0; k < n; k++)
            centre[k] += weight / total * (one[k] - centre[k]);
        error += weight * beam->scenarios[i].error;
    }
    return error / total;
}

/* The mean squared error about that centre under the cautious prior. A 95% interval need not reach
 * the furthest scenarios, which would swell a newcomer's many times, so 5% are left out. Returns
 * the mean error of the rest. */
static double find_scatter(const struct work *work, const struct beam *beam,
                           struct estimate *estimate)
{
    size_t n = work->factor->family->elements(work->factor->dimension),
           width = estimate->anchored ? n : 1;
    double *scatter = scatter_of(estimate), gap[MATRIX_CELLS], total = 0, error = 0;
    const struct scenario *all = beam->scenarios;
    vector_clear(scatter, n * width);
    for (size_t i = 0; i < beam->count; i++) {
        double weight = all[i].caution, inside = weight;
        for (size_t j = 0; j < beam->count; j++)
            inside += all[j].caution * ((all[j].error > all[i].error) - 2 * TAIL_LOW);
        weight = fmin(weight, inside);
        if (!(weight > 0))
            continue;
        total += weight;
        error += weight * all[i].error;
        vector_copy(gap, centre_of(work->outcomes[i]), n);
        vector_add(gap, centre_of(estimate), -1, n);
        vector_add(scatter, scatter_of(work->outcomes[i]), weight, n * width);
        for (size_t k = 0; k < n; k++)
            vector_add(scatter + k * width, estimate->anchored ? gap : gap + k, weight * gap[k],
                       width);
    }
    vector_scale(scatter, 1 / total, n * width);
    return error / total;
}

static void average_scenarios(struct work *work, const struct instance *target, const double *own,
                              struct beam *beam, struct estimate *estimate)
{
    size_t known = 0;
    for (size_t i = 0; i < beam->count; i++) {
        if (!work->outcomes[known])
            work->outcomes[known] =
                arena_keep(&work->grouping->scratch, estimates_for(work->factor, 1));
        beam->scenarios[known] = beam->scenarios[i];
        known +=
            estimate_scenario(work, target, own, beam->scenarios[i].choices, work->outcomes[known]);
    }
    beam->count = known;
    estimate->known = known > 0;
    if (!known)
        return;
    double likely = find_centre(work, beam, estimate),
           cautious = find_scatter(work, beam, estimate);
    estimate->margin = cautious > likely ? 1 - likely / cautious : 0;
}

/* The sd between members, from the variance of an estimate that is worth the spread's unit. */
static void set_spread(struct estimate *estimate, const struct slot *slot, size_t member,
                       double spread)
{
    const struct block *block = slot->block;
    const struct family *family = block->factor->family;
    double mean[MATRIX_CELLS], variance[MATRIX_CELLS];
    /* Other families' variances depend on the value, so take that from the target's own group. */
    const double *unit = slot->population.unit,
                 *h = family->location || !(spread > 0)
                          ? unit
                          : slot->partition.groups[slot->partition.labels[slot->sources[member]]]
                                .tally;
    bool known = spread > 0 && family->moments(h, block->dimension, false, mean, variance);
    spread *= known ? family->amount(h, unit, block->dimension) : 0;
    for (size_t k = 0; k < family->elements(block->dimension); k++)
        estimate->spread[block_element(block, k)] = known ? sqrt(spread * variance[k]) : 0;
}

/* Own evidence, weighed as its peers weigh it, with the prior. */
static void own_evidence(const struct work *work, const struct instance *target, double *h)
{
    const struct factor *factor = &target->own->factors[work->index];
    const struct slot *slot = last_slot(work, target->member);
    const struct estimate *noise = factor->noise ? &target->pooled[work->index + 1] : NULL;
    factor_rescale(h, factor, noise && noise->known ? noise->mean : NULL);
    /* Where sharing is decreed, it takes their view of its noise too, so that all agree. */
    if (slot && slot->block->settings.share == SHARE_ALWAYS)
        slot_evidence(work->grouping, slot, slot->sources[target->member], h);
    else if (slot)
        family_scale(factor->family, h, slot->weights[slot->sources[target->member]],
                     factor->dimension);
    prior_add(h, factor, &target->prior->factors[work->index], 1);
}

static void estimate_target(struct work *work, struct instance *target)
{
    struct factor *factor = &target->own->factors[work->index];
    struct estimate *estimate = &target->pooled[work->index];
    const struct scenario alone = {.probability = 1, .caution = 1};
    struct beam beam; /* too large to clear */
    beam.count = 1, *beam.scenarios = alone;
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
    if ((located->count == 0 || noise_unknown) && !decreed)
        beam.count = 1, *beam.scenarios = alone;
    if (!target->model.taken && factor->anchor)
        vector_copy(factor->anchor, work->grouping->anchor, factor->dimension);
    work_pause(target->model.spec);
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
    work.slots = &grouping->slots[work.factor->blocks->number];
    if (work.factor->block_count > 1)
        project_members(&work);
    for (size_t v = 0; v < grouping->target_count; v++)
        estimate_target(&work, grouping->targets[v]);
}
