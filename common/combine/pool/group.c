#include "combine/pool/group.h"

#include "base/memory.h"
#include "family/normal.h"
#include "math/special.h"
#include "math/vector.h"

#include <math.h>
#include <stdlib.h>

/* A hypothesis this far below the best, in log odds, is not worth a look beyond it. */
static const double FALLEN = 7;
/* A misfit this far beyond chance suggests a stranger, so the search tries the widest spread next.
 */
static const double STRANGE = 30;
/* Beforehand; equality has the rest. Several elements show a spread sooner than one. */
static const double PRIOR_COMMON = 0.1, PRIOR_SPREAD_OF_ONE = 0.5, PRIOR_SPREAD_OF_SEVERAL = 0.25;
/* The cautious prior is flat in the variance between members while that is slight, and in the
 * logarithm of their sd beyond. Equality and common noise count as this much of that logarithm. */
static const double CAUTION_EQUAL = 0.09, CAUTION_COMMON = 0.01;
/* Beforehand, being alone is as likely as joining a group of this many. */
static const double CONCENTRATION = 0.2;
/* A location's precision per observation counts up to this many times the median, lest a sensor
 * that has stopped moving rule the rest. */
static const double MOST_SHARPNESS = 4;

/* In standard errors of a well-informed source. */
static const double LEAST_SPREAD = 0.6, SLIGHT_SPREAD = 2;

/* A tally has, for each spread, the evidence and then these sums. The last three are of each
 * member's amount, alone and times its standard error and the sd of its noise in common. */
enum { PEAKS, BLUR, AMOUNT, ERROR, COMMON, EXTRA };

/* Under the last hypotheses each member has a third, a ninth or a 27th of its noise to itself. */
static double log_own_part(size_t hypothesis)
{
    return hypothesis < GROUP_SPREADS ? 0 : -log(3) * (double)(hypothesis + 1 - GROUP_SPREADS);
}

static size_t tally_size(const struct population *population)
{
    return population->spreads * (population->size + EXTRA);
}

static double *part_of(const struct population *population, double *tally, size_t hypothesis)
{
    return tally + (hypothesis < GROUP_SPREADS ? hypothesis : 0) * (population->size + EXTRA);
}

/* Something to measure amounts against. For locations it is the median precision per observation,
 * element by element, since any one source may be singular. */
static void rough_unit(const struct population *population, const double *evidence,
                       const double *counts, double *rough)
{
    size_t d = population->dimension, size = population->size;
    double *values = memory_new(population->count, sizeof *values);
    bool located = population->family->location;
    vector_clear(rough, size);
    for (size_t k = 0; k < (located ? d : size); k++) {
        size_t cell = located ? (size_t)(NORMAL_PRECISION(rough, d) - rough) + k * d + k : k,
               found = 0;
        for (size_t i = 0; i < population->count; i++)
            if (counts[i] > 0 && evidence[i * size + cell] > 0)
                values[found++] = evidence[i * size + cell] / counts[i];
        rough[cell] = found ? special_median(values, found) : 1;
    }
    free(values);
}

/* The average shape of the sources' evidence, at the median amount per observation. */
static void find_unit(struct population *population, const double *evidence, const double *counts)
{
    const struct family *family = population->family;
    size_t d = population->dimension, found = 0;
    double rough[FAMILY_SIZE], *each = memory_new(population->count, sizeof *each);
    rough_unit(population, evidence, counts, rough);
    for (size_t i = 0; i < population->count; i++) {
        double amount = family->amount(evidence + i * population->size, rough, d);
        if (!(amount > 0 && counts[i] > 0))
            continue;
        family->add(population->unit, evidence + i * population->size, 1 / amount, d);
        each[found++] = amount / counts[i];
    }
    if (family->location) {
        normal_settle(population->unit, d);
        vector_copy(NORMAL_CENTRE(rough), NORMAL_CENTRE(population->unit), d);
    }
    family->add(population->unit, rough, found ? 1e-7 * (double)found : 1, d);
    if (found)
        family_scale(family, population->unit, special_median(each, found) / (double)found, d);
    free(each);
}

/* Measures each source, and returns a well-informed one's amount: the runner-up's, or one
 * observation if that is more. */
static double measure(struct population *population, const double *evidence, const double *counts,
                      bool restrain)
{
    double first = 0, second = 0;
    for (size_t i = 0; i < population->count; i++) {
        double amount = population->family->amount(evidence + i * population->size,
                                                   population->unit, population->dimension);
        double most = restrain ? MOST_SHARPNESS * counts[i] : INFINITY;
        population->restraints[i] = amount > most ? most / amount : 1;
        population->amounts[i] = amount = fmin(amount, most);
        population->total += amount;
        second = fmax(second, fmin(first, amount));
        first = fmax(first, amount);
    }
    return fmax(second > 0 ? second : first, 1);
}

static void fill_tally(struct population *population, size_t source, const double *h, double common)
{
    const struct family *family = population->family;
    size_t d = population->dimension, size = population->size;
    double *exact = population_source(population, source).tally;
    family->add(exact, h, population->restraints[source], d);
    if (family->location) {
        size_t rank = normal_settle(exact, d);
        population->common_noise &= rank == d;
    }
    population->common_noise &= population->amounts[source] > 0;
    for (size_t s = 0; s < population->spreads; s++) {
        double *part = part_of(population, exact, s);
        if (s) {
            vector_copy(part, exact, size);
            part[size + BLUR] =
                family->widen(family, part, population->unit, population->spread[s], d);
        }
        part[size + PEAKS] = family->location ? 0 : family->peak(part, d);
        double amount = population->amounts[source], blur = 1 + population->spread[s] * amount;
        part[size + AMOUNT] = amount / blur;
        part[size + ERROR] = sqrt(amount) / blur;
        part[size + COMMON] = sqrt(amount * common / (1 - common)) / blur;
    }
}

static void set_hypotheses(struct population *population, double typical)
{
    bool several = population->family->freedom(population->dimension) > 1;
    double spreads = GROUP_SPREADS - 1, commons = GROUP_HYPOTHESES - GROUP_SPREADS;
    double prior = several ? PRIOR_SPREAD_OF_SEVERAL : PRIOR_SPREAD_OF_ONE;
    /* Between the sds, in logarithms. They end at that of one observation. */
    double step = log(sqrt(typical) / LEAST_SPREAD) / (spreads - 1);
    population->slight = SLIGHT_SPREAD * SLIGHT_SPREAD / typical;
    for (size_t h = 0; h < GROUP_HYPOTHESES; h++) {
        double sharp = 1 - prior - PRIOR_COMMON, cautious = CAUTION_EQUAL;
        if (h >= GROUP_SPREADS) {
            sharp = PRIOR_COMMON / commons;
            cautious = CAUTION_COMMON / commons;
        } else if (h) {
            population->spread[h] = exp(2 * step * ((double)h - spreads));
            sharp = prior / spreads;
            cautious = step * fmin(population->spread[h] / population->slight, 1);
        }
        population->log_priors[h] = log(sharp);
        population->cautions[h] = cautious / sharp;
    }
}

void population_init(struct population *population, const struct family *family, size_t dimension,
                     const double *evidence, const double *counts, const double *common,
                     size_t count, bool decreed)
{
    size_t size = family->size(dimension);
    *population = (struct population){.family = family,
                                      .dimension = dimension,
                                      .size = size,
                                      .count = count,
                                      .spreads = decreed ? 1 : GROUP_SPREADS,
                                      .common_noise = !decreed && !family->discrete};
    population->unit = memory_new(size + count * (2 + tally_size(population)), sizeof(double));
    population->amounts = population->unit + size;
    population->restraints = population->amounts + count;
    population->tallies = population->restraints + count;
    find_unit(population, evidence, counts);
    set_hypotheses(population, measure(population, evidence, counts, family->location && !decreed));
    double nothing[FAMILY_SIZE];
    vector_clear(nothing, size);
    population->unnarrowed = family->narrowing(family, nothing, population->unit, dimension);
    for (size_t i = 0; i < count; i++)
        fill_tally(population, i, evidence + i * size, common[i]);
}

void population_free(struct population *population)
{
    free(population->unit);
}

struct group population_source(const struct population *population, size_t source)
{
    return (struct group){.members = 1,
                          .tally = population->tallies + source * tally_size(population)};
}

void group_init(const struct population *population, struct group *group)
{
    *group = (struct group){.tally = memory_new(tally_size(population), sizeof(double))};
}

void group_free(struct group *group)
{
    free(group->tally);
}

void group_clear(const struct population *population, struct group *group)
{
    group->members = 0;
    group->assessment = (struct assessment){0};
    vector_clear(group->tally, tally_size(population));
}

static void add_part(const struct population *population, double *part, const double *added,
                     int sign)
{
    size_t size = population->size;
    population->family->add(part, added, sign, population->dimension);
    vector_add(part + size, added + size, sign, EXTRA);
}

void group_add(const struct population *population, struct group *group, const struct group *other)
{
    group->members += other->members;
    for (size_t s = 0; s < population->spreads; s++)
        add_part(population, part_of(population, group->tally, s),
                 part_of(population, other->tally, s), 1);
}

/* The group a + sign * b, or a alone if b is NULL. */
struct union_of {
    const struct group *a, *b;
    int sign;
    double threshold; /* a misfit above this is far from the guess */
    double misfits[GROUP_SPREADS], occams[GROUP_SPREADS];
};

static double try_spread(const struct population *population, struct union_of *both, size_t s)
{
    const struct family *family = population->family;
    size_t d = population->dimension, size = population->size;
    const double *part = part_of(population, both->a->tally, s);
    double sum[FAMILY_SIZE + EXTRA];
    if (both->b) {
        vector_copy(sum, part, size + EXTRA);
        add_part(population, sum, part_of(population, both->b->tally, s), both->sign);
        part = sum;
    }
    both->misfits[s] = part[size + PEAKS] - family->peak(part, d);
    both->occams[s] = part[size + BLUR] + population->unnarrowed -
                      family->narrowing(family, part, population->unit, d);
    return population->log_priors[s] - both->misfits[s] + both->occams[s];
}

/* The likelihood has one peak along the spreads, so walk away from a guess until it has fallen. */
static void try_spreads(const struct population *population, struct union_of *both, size_t guess,
                        double *each)
{
    size_t widest = GROUP_SPREADS - 1;
    double best = each[guess] = try_spread(population, both, guess);
    if (guess < widest && both->misfits[guess] > both->threshold) {
        each[widest] = try_spread(population, both, widest);
        guess = each[widest] > best ? widest : guess;
        best = each[guess];
    }
    for (size_t s = guess; s > 0 && each[s] > best - FALLEN;) {
        s--;
        best = fmax(best, each[s] = try_spread(population, both, s));
    }
    for (size_t s = guess; s < widest && each[s] > best - FALLEN;) {
        s++;
        best = fmax(best, each[s] = try_spread(population, both, s));
    }
}

void group_assess(const struct population *population, struct assessment *out,
                  const struct group *a, const struct group *b, int sign)
{
    size_t members = !b ? a->members : sign > 0 ? a->members + b->members : a->members - b->members;
    double *each = out->hypotheses,
           freedom =
               (double)population->family->freedom(population->dimension) * ((double)members - 1);
    struct union_of both = {.a = a, .b = b, .sign = sign, .threshold = STRANGE + 2 * freedom};
    size_t guess = members > 1 ? assessment_likeliest(&a->assessment) : 0;
    if (members < 2 || population->spreads == 1) {
        *out = (struct assessment){.hypotheses = {1}};
        if (members && population->spreads > 1)
            out->score =
                try_spread(population, &both, 0) + log(CONCENTRATION) - population->log_priors[0];
        return;
    }
    for (size_t h = 0; h < GROUP_HYPOTHESES; h++)
        each[h] = -INFINITY;
    try_spreads(population, &both, guess < GROUP_SPREADS ? guess : 0, each);
    /* Common noise shows as members that agree better than their own errors allow. */
    for (size_t h = GROUP_SPREADS;
         population->common_noise && isfinite(each[0]) && h < GROUP_HYPOTHESES; h++)
        each[h] = population->log_priors[h] + both.occams[0] -
                  both.misfits[0] / exp(log_own_part(h)) - 0.5 * freedom * log_own_part(h);
    out->score = special_normalise(each, GROUP_HYPOTHESES) + log(CONCENTRATION) +
                 special_log_gamma((double)members);
}

void group_score(const struct population *population, struct group *group)
{
    group_assess(population, &group->assessment, group, NULL, 0);
}

size_t assessment_likeliest(const struct assessment *assessment)
{
    size_t best = 0;
    for (size_t h = 1; h < GROUP_HYPOTHESES; h++)
        best = assessment->hypotheses[h] > assessment->hypotheses[best] ? h : best;
    return best;
}

double assessment_alike(const struct population *population, const struct assessment *with,
                        const struct assessment *without, size_t others)
{
    double alike = 1, shown = others >= 3 ? without->hypotheses[GROUP_SPREADS - 1] : 0;
    for (size_t s = GROUP_SPREADS - 1; s > 0 && population->spread[s] > population->slight; s--) {
        shown += others >= 3 ? without->hypotheses[s - 1] : 0;
        alike -= with->hypotheses[s] * (1 - fmin(2 * shown, 1));
    }
    return fmax(alike, 0);
}

const double *group_evidence(const struct population *population, const struct group *group,
                             size_t hypothesis)
{
    return part_of(population, group->tally, hypothesis);
}

double group_spread(const struct population *population, size_t hypothesis)
{
    return hypothesis < GROUP_SPREADS ? population->spread[hypothesis] : 0;
}

double group_repeats(const struct population *population, const struct group *group, bool inside,
                     size_t source, size_t hypothesis)
{
    double *own = population_source(population, source).tally, sums[EXTRA] = {0};
    size_t size = population->size;
    if (group) {
        vector_add(sums, part_of(population, group->tally, hypothesis) + size, 1, EXTRA);
        vector_add(sums, part_of(population, own, hypothesis) + size, -inside, EXTRA);
        vector_scale(sums, 1 / (1 + group_spread(population, hypothesis) * sums[AMOUNT]), EXTRA);
    }
    vector_add(sums, own + size, 1, EXTRA);
    double part = exp(log_own_part(hypothesis)),
           shared = (1 - part) * sums[ERROR] * sums[ERROR] + sums[COMMON] * sums[COMMON];
    return sums[AMOUNT] > 0 ? part + shared / sums[AMOUNT] : 1;
}
