#include "combine/pool/partition.h"

#include "base/memory.h"
#include "math/special.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define GROUP_NONE SIZE_MAX

/* A search that has not settled after this many rounds is going in circles. */
enum { ROUNDS = 6 };
/* Fewer other members cannot show that a spread is their nature, and not a fault of one. */
enum { WITNESSES = 3 };
/* Beforehand, one group in this many has a stray. */
static const double STRAY_RARITY = 20;

static void rebuild(struct partition *partition, size_t label)
{
    const struct population *population = partition->population;
    struct group *group = &partition->groups[label];
    group->members = 0;
    for (size_t i = 0; i < population->count; i++)
        if (partition->labels[i] == label)
            group_add(population, group, i);
    if (group->members)
        group->assessment = group_assess(population, group, group, 0);
}

/* Numbers the groups from 0 with no gaps, and sums them afresh from this population. */
static void renumber(struct partition *partition, const struct population *population)
{
    size_t before = partition->group_count, *numbers = memory_new(before, sizeof *numbers);
    partition->population = population;
    partition->group_count = 0;
    for (size_t i = 0; i < population->count; i++) {
        size_t *number = &numbers[partition->labels[i]];
        *number = *number ? *number : ++partition->group_count;
        partition->labels[i] = *number - 1;
    }
    free(numbers);
    for (size_t label = 0; label < before; label++)
        rebuild(partition, label);
}

struct assessment partition_joined(const struct partition *partition, size_t source, size_t group)
{
    struct group own = population_source(partition->population, source);
    return partition->labels[source] == group
               ? partition->groups[group].assessment
               : group_assess(partition->population, &partition->groups[group], &own, 1);
}

/* A test of all elements at once dilutes one that is far off. These are the log odds that the
 * source is like the group in all elements but one, against being like it in all. */
static double stray_odds(const struct partition *partition, size_t source, size_t group,
                         size_t hypothesis)
{
    const struct population *population = partition->population;
    const struct family *family = population->family;
    size_t d = population->dimension, elements = family->elements(d);
    const double *own = population_evidence(population, source, hypothesis);
    double rest[FAMILY_SIZE], means[2][MATRIX_CELLS], variances[2][MATRIX_CELLS];
    if (family->freedom(d) < 2)
        return -INFINITY;
    group_others(population, &partition->groups[group], partition->labels[source] == group, source,
                 hypothesis, rest);
    if (!family->moments(own, d, false, means[0], variances[0]) ||
        !family->moments(rest, d, false, means[1], variances[1]))
        return -INFINITY;
    double amount = family->amount(own, population->unit, d),
           ratio = family->amount(rest, population->unit, d) / amount;
    for (size_t k = 0; k < elements; k++) {
        double variance = fmax(variances[0][k], variances[1][k] * ratio) + variances[1][k];
        means[0][k] = 0.5 * pow(means[0][k] - means[1][k], 2) / variance;
    }
    double rarity = STRAY_RARITY * (double)(elements * partition->groups[group].members);
    return special_normalise(means[0], elements) - log(rarity * sqrt(1 + amount));
}

/* Any sources fit one group if its spread is wide enough, and that must not pass for sharing. This
 * is the chance, given that a source is in a group, that the spread is slight or is one that enough
 * others show without it: in full if that, or the next below, is as likely as not. */
static double alike(const struct population *population, const struct assessment *with,
                    const struct assessment *without, size_t others)
{
    double chance = 1, shown = without->hypotheses[GROUP_SPREADS - 1];
    for (size_t s = GROUP_SPREADS - 1; population->hypotheses[s].spread > population->slight; s--) {
        shown += without->hypotheses[s - 1];
        chance -= with->hypotheses[s] * (others < WITNESSES ? 1 : 1 - fmin(2 * shown, 1));
    }
    return fmax(chance, 0);
}

/* Fills the source's chance of being in each group, then in a new one. Returns the likeliest. */
static size_t weigh(const struct partition *partition, size_t source, double *chances,
                    double *alikes)
{
    const struct population *population = partition->population;
    size_t count = partition->group_count, home = partition->labels[source];
    size_t alone = home != GROUP_NONE && partition->groups[home].members == 1 ? home : count;
    size_t best = alone, hypothesis = 0;
    struct group own = population_source(population, source);
    for (size_t g = 0; g <= count; g++)
        chances[g] = -INFINITY, alikes[g] = 1;
    for (size_t g = 0; g < count; g++) {
        const struct group *group = &partition->groups[g];
        if (group->members == (g == home))
            continue;
        struct assessment with = partition_joined(partition, source, g);
        struct assessment without =
            g == home ? group_assess(population, group, &own, -1) : group->assessment;
        alikes[g] = alike(population, &with, &without, group->members - (g == home));
        if (isfinite(with.score - without.score))
            chances[g] = with.score - without.score;
        if (chances[g] > chances[best])
            best = g, hypothesis = assessment_likeliest(&with);
    }
    double apart[] = {group_assess(population, &own, &own, 0).score, -INFINITY};
    if (best != alone)
        apart[1] = chances[best] + stray_odds(partition, source, best, hypothesis);
    chances[alone] = special_normalise(apart, 2);
    best = chances[best] > chances[alone] ? best : alone;
    special_normalise(chances, count + 1);
    return best;
}

static void move(struct partition *partition, size_t source, size_t label)
{
    size_t home = partition->labels[source];
    struct group *group = &partition->groups[label];
    partition->labels[source] = label;
    partition->group_count += label == partition->group_count;
    if (home != GROUP_NONE)
        rebuild(partition, home);
    group_add(partition->population, group, source);
    group->assessment = group_assess(partition->population, group, group, 0);
}

/* Offers each source every group. The chances are whole only if none moved. */
static bool sweep(struct partition *partition, bool may_move)
{
    size_t count = partition->population->count, room = count + partition->group_count + 1;
    double *chances = memory_new(2 * room, sizeof *chances), *alikes = chances + room;
    bool moved = false;
    free(partition->chances);
    partition->chances = memory_new(count * partition->group_count, sizeof(struct chance));
    for (size_t i = 0; i < count; i++) {
        size_t best = weigh(partition, i, chances, alikes);
        if (may_move && best != partition->labels[i]) {
            move(partition, i, best);
            moved = true;
        }
        for (size_t g = 0; !moved && g < partition->group_count; g++)
            *partition_chance(partition, i, g) =
                (struct chance){(float)chances[g], (float)(chances[g] * alikes[g])};
    }
    free(chances);
    return moved;
}

/* Merges each group with the earlier one that gains most by it. Sweeps see to single sources. */
static bool merge(struct partition *partition)
{
    const struct group *groups = partition->groups;
    bool merged = false;
    for (size_t from = 1; from < partition->group_count; from++) {
        size_t into = from;
        double most = groups[from].assessment.score;
        for (size_t g = 0; groups[from].members > 1 && g < from; g++) {
            if (groups[g].members < 2)
                continue;
            double gain = group_assess(partition->population, &groups[g], &groups[from], 1).score -
                          groups[g].assessment.score;
            into = gain > most ? g : into;
            most = fmax(most, gain);
        }
        if (into == from)
            continue;
        for (size_t i = 0; i < partition->population->count; i++)
            partition->labels[i] = partition->labels[i] == from ? into : partition->labels[i];
        rebuild(partition, from);
        rebuild(partition, into);
        merged = true;
    }
    return merged;
}

void partition_search(struct partition *partition, const struct population *population,
                      const struct population *judged)
{
    size_t count = population->count;
    /* A wide group never comes apart by single moves, so the search starts from equal ones. */
    struct population tight = *judged;
    tight.spreads = 1;
    *partition =
        (struct partition){.population = &tight,
                           .labels = arena_new(population->arena, count, sizeof(size_t)),
                           .groups = arena_new(population->arena, 2 * count, sizeof(struct group))};
    if (judged->spreads == 1) {
        partition->group_count = 1;
        partition->chances = arena_new(population->arena, count, sizeof(struct chance));
        for (size_t i = 0; i < count; i++)
            partition->chances[i] = (struct chance){1, 1};
        renumber(partition, population);
        return;
    }
    for (size_t i = 0; i < count; i++)
        partition->labels[i] = GROUP_NONE;
    bool changed = sweep(partition, true);
    for (int round = 0; changed; round++) {
        renumber(partition, round ? judged : &tight);
        changed = !round || (round < ROUNDS && merge(partition));
        changed |= sweep(partition, round < ROUNDS);
    }
    arena_keep(population->arena, partition->chances);
    if (judged != population)
        renumber(partition, population);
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
    double spread = population->hypotheses[hypothesis].spread;
    group_others(population, &partition->groups[group], partition->labels[source] == group, source,
                 hypothesis, h);
    if (spread > 0)
        population->family->widen(population->family, h, population->unit, spread,
                                  population->dimension);
}
