#include "combine/pool/partition.h"

#include "base/memory.h"
#include "math/special.h"
#include "math/vector.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define GROUP_NONE SIZE_MAX

enum { ROUNDS = 6, SWEEPS = 4, SPLIT_ROUNDS = 3 };
/* A change must gain more than rounding could. */
static const double LEAST_GAIN = 0.01;
/* Beforehand, the odds against a group having a stray, for each element. Few elements count as
 * more, since the joint test serves there. */
static const double STRAY_RARITY = 3, FEW_ELEMENTS = 16;
/* Work is spared on a stray from a group this far behind being alone, in log odds, and on splitting
 * a group with less chance of a spread than this. */
static const double HOPELESS = 5, WORTH_SPLITTING = 0.3;

static void rebuild(struct partition *partition, size_t label)
{
    const struct population *population = partition->population;
    struct group *group = &partition->groups[label];
    if (!group->tally)
        group_init(population, group);
    group_clear(population, group);
    for (size_t i = 0; i < population->count; i++) {
        struct group source = population_source(population, i);
        if (partition->labels[i] == label)
            group_add(population, group, &source);
    }
    group_score(population, group);
}

/* Numbers the groups from 0 with no gaps, and sums them afresh. */
static void renumber(struct partition *partition)
{
    size_t count = partition->population->count, *old = memory_new(count, sizeof *old), groups = 0;
    for (size_t i = 0; i < count; i++) {
        size_t label = 0;
        while (label < groups && old[label] != partition->labels[i])
            label++;
        old[label] = partition->labels[i];
        groups += label == groups;
        partition->labels[i] = label;
    }
    free(old);
    partition->group_count = groups;
    for (size_t label = 0; label < groups; label++)
        rebuild(partition, label);
}

static void start(struct partition *partition, const struct population *population)
{
    size_t count = population->count;
    *partition = (struct partition){.population = population};
    partition->labels = memory_new(count, sizeof *partition->labels);
    partition->groups = memory_new(count + 1, sizeof *partition->groups);
    partition->strays = memory_new(count, sizeof *partition->strays);
    group_init(population, &partition->halves[0]);
    group_init(population, &partition->halves[1]);
}

void partition_free(struct partition *partition)
{
    for (size_t i = 0; partition->groups && i <= partition->population->count; i++)
        group_free(&partition->groups[i]);
    group_free(&partition->halves[0]);
    group_free(&partition->halves[1]);
    free(partition->groups);
    free(partition->labels);
    free(partition->chances);
    free(partition->strays);
}

void partition_joined(const struct partition *partition, size_t source, size_t group,
                      struct assessment *with)
{
    struct group own = population_source(partition->population, source);
    if (partition->labels[source] == group)
        *with = partition->groups[group].assessment;
    else
        group_assess(partition->population, with, &partition->groups[group], &own, 1);
}

/* The evidence of a group's members other than the source. */
static void others_evidence(const struct partition *partition, size_t source, size_t group,
                            size_t hypothesis, double *h)
{
    const struct population *population = partition->population;
    struct group own = population_source(population, source);
    bool inside = partition->labels[source] == group;
    vector_copy(h, group_evidence(population, &partition->groups[group], hypothesis),
                population->size);
    if (inside && partition->groups[group].members == 1)
        vector_clear(h, population->size);
    else if (inside)
        population->family->add(h, group_evidence(population, &own, hypothesis), -1,
                                population->dimension);
}

/* A test of all elements at once dilutes one that is far off. These are the log odds that the
 * source is like the group in all elements but one, against being like it in all. */
static double stray_odds(const struct partition *partition, size_t source, size_t group,
                         size_t hypothesis)
{
    const struct population *population = partition->population;
    const struct family *family = population->family;
    size_t d = population->dimension, elements = family->elements(d);
    struct group alone = population_source(population, source);
    const double *own = group_evidence(population, &alone, hypothesis);
    double rest[FAMILY_SIZE], means[2][MATRIX_CELLS], variances[2][MATRIX_CELLS];
    if (family->freedom(d) < 2)
        return -INFINITY;
    others_evidence(partition, source, group, hypothesis, rest);
    if (!family->moments(own, d, false, means[0], variances[0]) ||
        !family->moments(rest, d, false, means[1], variances[1]))
        return -INFINITY;
    double amount = family->amount(own, population->unit, d),
           ratio = family->amount(rest, population->unit, d) / amount;
    for (size_t k = 0; k < elements; k++) {
        double variance = fmax(variances[0][k], variances[1][k] * ratio) + variances[1][k];
        means[0][k] = 0.5 * pow(means[0][k] - means[1][k], 2) / variance;
    }
    double rarity = STRAY_RARITY * fmax((double)elements, FEW_ELEMENTS) *
                    (double)partition->groups[group].members;
    return special_normalise(means[0], elements) - log(rarity * sqrt(1 + amount));
}

/* Fills the source's chance of being in each group, then of being alone. Returns the likeliest. */
static size_t weigh(struct partition *partition, size_t source, double *chances, double *alike)
{
    const struct population *population = partition->population;
    size_t count = partition->group_count, home = partition->labels[source], best = count;
    struct group own = population_source(population, source);
    group_score(population, &own);
    double stray = -INFINITY;
    chances[count] = own.assessment.score;
    for (size_t g = 0; g < count; g++) {
        const struct group *group = &partition->groups[g];
        struct assessment with, without = group->assessment;
        chances[g] = -INFINITY;
        alike[g] = 1;
        if (group->members == (g == home))
            continue;
        partition_joined(partition, source, g, &with);
        if (g == home)
            group_assess(population, &without, group, &own, -1);
        alike[g] = assessment_alike(population, &with, &without, group->members - (g == home));
        if (isfinite(with.score - without.score))
            chances[g] = with.score - without.score;
        if (chances[g] > own.assessment.score - HOPELESS)
            stray = fmax(stray, chances[g] +
                                    stray_odds(partition, source, g, assessment_likeliest(&with)));
    }
    chances[count] = special_normalise((double[]){own.assessment.score, stray}, 2);
    bool lone = home != GROUP_NONE && partition->groups[home].members == 1;
    size_t stay = lone || home == GROUP_NONE ? count : home;
    for (size_t g = 0; g <= count; g++)
        if (chances[g] + (g == stay) * LEAST_GAIN > chances[best] + (best == stay) * LEAST_GAIN)
            best = g;
    partition->strays[source] = best == count && stray > own.assessment.score;
    special_normalise(chances, count + 1);
    if (lone)
        chances[home] = chances[count];
    return lone && best == count ? home : best;
}

static size_t empty_group(struct partition *partition)
{
    size_t label = 0;
    while (label < partition->group_count && partition->groups[label].members)
        label++;
    partition->group_count += label == partition->group_count;
    return label;
}

static void move(struct partition *partition, size_t source, size_t label)
{
    size_t home = partition->labels[source];
    partition->labels[source] = label;
    if (home != GROUP_NONE)
        rebuild(partition, home);
    struct group *group = &partition->groups[label],
                 own = population_source(partition->population, source);
    if (!group->members) {
        rebuild(partition, label);
        return;
    }
    group_add(partition->population, group, &own);
    group_score(partition->population, group);
}

static void reserve_chances(struct partition *partition)
{
    free(partition->chances);
    partition->chance_stride = partition->group_count;
    partition->chances =
        memory_new(partition->population->count * partition->group_count, sizeof(struct chance));
}

/* Offers each source every group. The chances are whole only if none moved. */
static bool sweep(struct partition *partition, bool may_move)
{
    size_t count = partition->population->count;
    double *chances = memory_new(2 * count + 1, sizeof *chances), *alike = chances + count + 1;
    bool moved = false;
    reserve_chances(partition);
    for (size_t i = 0; i < count; i++) {
        size_t best = weigh(partition, i, chances, alike);
        if (may_move && best != partition->labels[i]) {
            move(partition, i, best < partition->group_count ? best : empty_group(partition));
            moved = true;
        }
        for (size_t g = 0; !moved && g < partition->group_count; g++)
            *partition_chance(partition, i, g) =
                (struct chance){(float)chances[g], (float)(chances[g] * alike[g])};
    }
    free(chances);
    if (moved)
        renumber(partition);
    return moved;
}

static void settle(struct partition *partition)
{
    for (int i = 0; sweep(partition, i < SWEEPS); i++)
        continue;
}

static double merge_gain(struct partition *partition, size_t a, size_t b)
{
    const struct group *groups = partition->groups;
    struct assessment both;
    group_assess(partition->population, &both, &groups[a], &groups[b], 1);
    double gain = both.score - groups[a].assessment.score - groups[b].assessment.score;
    return isfinite(gain) ? gain : -INFINITY;
}

/* Merges each group with the earlier one that gains most by it. */
static bool merge(struct partition *partition)
{
    const struct population *population = partition->population;
    struct group *groups = partition->groups;
    bool *closed = memory_new(partition->group_count, sizeof *closed), merged = false;
    for (size_t i = 0; i < population->count; i++)
        closed[partition->labels[i]] |= partition->strays[i];
    for (size_t from = 1; from < partition->group_count; from++) {
        size_t into = from;
        double most = LEAST_GAIN;
        for (size_t g = 0; !closed[from] && g < from; g++) {
            double gain = closed[g] ? 0 : merge_gain(partition, from, g);
            into = gain > most ? g : into;
            most = fmax(most, gain);
        }
        if (into == from)
            continue;
        for (size_t i = 0; i < population->count; i++)
            partition->labels[i] = partition->labels[i] == from ? into : partition->labels[i];
        group_add(population, &groups[into], &groups[from]);
        group_score(population, &groups[into]);
        merged = closed[from] = true;
    }
    free(closed);
    if (merged)
        renumber(partition);
    return merged;
}

static double conflict(const struct population *population, size_t source, const double *other)
{
    return family_conflict(population->family, population_source(population, source).tally, other,
                           population->dimension);
}

static size_t furthest(const struct partition *partition, size_t label, const double *from)
{
    size_t found = 0;
    double most = -INFINITY;
    for (size_t i = 0; i < partition->population->count; i++) {
        double away =
            partition->labels[i] == label ? conflict(partition->population, i, from) : NAN;
        if (away > most) {
            most = away;
            found = i;
        }
    }
    return found;
}

/* A group with a spread may be two without one. Two-means, from its two most unlike members. */
static bool split(struct partition *partition, size_t label)
{
    const struct population *population = partition->population;
    struct group *group = &partition->groups[label], *halves = partition->halves;
    if (group->members < 4 ||
        vector_sum(group->assessment.hypotheses + 1, GROUP_SPREADS - 1) < WORTH_SPLITTING)
        return false;
    double centres[2][FAMILY_SIZE];
    bool *second = memory_new(population->count, sizeof *second);
    for (size_t side = 0; side < 2; side++)
        vector_copy(centres[side],
                    population_source(population,
                                      furthest(partition, label, side ? centres[0] : group->tally))
                        .tally,
                    population->size);
    for (int round = 0; round < SPLIT_ROUNDS; round++) {
        group_clear(population, &halves[0]);
        group_clear(population, &halves[1]);
        for (size_t i = 0; i < population->count; i++) {
            struct group source = population_source(population, i);
            if (partition->labels[i] != label)
                continue;
            second[i] = conflict(population, i, centres[1]) < conflict(population, i, centres[0]);
            group_add(population, &halves[second[i]], &source);
        }
        for (size_t side = 0; side < 2; side++)
            vector_copy(centres[side], halves[side].tally, population->size);
    }
    group_score(population, &halves[0]);
    group_score(population, &halves[1]);
    bool better = halves[0].members && halves[1].members &&
                  halves[0].assessment.score + halves[1].assessment.score >
                      group->assessment.score + LEAST_GAIN;
    if (better) {
        size_t other = empty_group(partition);
        for (size_t i = 0; i < population->count; i++)
            partition->labels[i] = second[i] ? other : partition->labels[i];
        rebuild(partition, label);
        rebuild(partition, other);
    }
    free(second);
    return better;
}

void partition_search(struct partition *partition, const struct population *population)
{
    start(partition, population);
    for (size_t i = 0; i < population->count; i++)
        partition->labels[i] = GROUP_NONE;
    settle(partition);
    for (int round = 0; round < ROUNDS; round++) {
        bool changed = merge(partition);
        for (size_t g = 0; g < partition->group_count; g++)
            changed |= split(partition, g);
        if (!changed)
            break;
        renumber(partition);
        settle(partition);
    }
}

void partition_adopt(struct partition *partition, const struct population *population,
                     const struct partition *other)
{
    start(partition, population);
    if (other)
        memcpy(partition->labels, other->labels, population->count * sizeof *other->labels);
    renumber(partition);
    reserve_chances(partition);
    for (size_t i = 0; i < partition->population->count; i++) {
        for (size_t g = 0; other && g < partition->group_count; g++)
            *partition_chance(partition, i, g) = *partition_chance(other, i, g);
        if (!other)
            *partition_chance(partition, i, partition->labels[i]) = (struct chance){1, 1};
    }
}

double partition_together(const struct partition *partition, size_t a, size_t b)
{
    double most = 0;
    for (size_t g = 0; g < partition->group_count; g++)
        most = fmax(most, fminf(partition_chance(partition, a, g)->alike,
                                partition_chance(partition, b, g)->alike));
    return most;
}

void partition_message(const struct partition *partition, size_t source, size_t group,
                       size_t hypothesis, double *h)
{
    const struct population *population = partition->population;
    double spread = group_spread(population, hypothesis);
    others_evidence(partition, source, group, hypothesis, h);
    if (spread > 0)
        population->family->widen(population->family, h, population->unit, spread,
                                  population->dimension);
}
