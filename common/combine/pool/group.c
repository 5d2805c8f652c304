#include "combine/pool/group.h"

#include "base/work.h"
#include "family/normal.h"
#include "math/special.h"
#include "math/vector.h"

#include <math.h>

/* A hypothesis this far below the best, in log odds, is not worth a look beyond it. */
static const double FALLEN = 7;
/* Beforehand; equality has the rest. Several elements show a spread sooner than one. */
static const double PRIOR_COMMON = 0.1, PRIOR_SPREAD_OF_ONE = 0.5, PRIOR_SPREAD_OF_SEVERAL = 0.25;
/* The cautious prior is flat in the variance between members while that is slight, and in the
 * logarithm of their sd beyond. Equality stands for all below the least spread, and common noise
 * counts as this much of that logarithm. */
static const double CAUTION_COMMON = 0.01;
/* Beforehand, being alone is as likely as joining a group of this many. */
static const double CONCENTRATION = 0.2;
/* A location's precision per observation counts up to this many times the median, lest a sensor
 * that has stopped moving rule the rest. */
static const double MOST_SHARPNESS = 4;

/* In standard errors of a well-informed source. */
static const double LEAST_SPREAD = 0.6, SLIGHT_SPREAD = 2;
/* A spread matters once it rivals the pooled error. So past this many sources the least spread
 * falls with that error, or a large fleet that differs slightly would be taken for equal. */
static const double FEW_SOURCES = 16;

/* A tally has, for each spread, the evidence and then these sums. The last three are of each
 * member's amount, alone and times its standard error and the sd of its noise in common. */
enum { PEAKS, BLUR, RANK, AMOUNT, ERROR, COMMON, EXTRA };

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
    double *values = arena_new(population->arena, population->count, sizeof *values);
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
}

/* The average shape of the sources' evidence, at the median amount per observation. */
static void find_unit(struct population *population, const double *evidence, const double *counts)
{
    const struct family *family = population->family;
    size_t d = population->dimension, found = 0;
    double rough[FAMILY_SIZE],
        *each = arena_new(population->arena, population->count, sizeof *each);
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
        amount = fmin(amount, most);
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
    double amount = fmax(family->amount(exact, population->unit, d), 0);
    size_t rank = family->location ? normal_settle(exact, d) : (amount > 0) * family->freedom(d);
    exact[size + RANK] = (double)rank;
    for (size_t s = 0; s < population->spreads; s++) {
        double *part = part_of(population, exact, s);
        if (s) {
            vector_copy(part, exact, size);
            part[size + BLUR] =
                family->widen(family, part, population->unit, population->hypotheses[s].spread, d);
        }
        part[size + PEAKS] = family->location ? 0 : family->peak(part, d);
        double blur = 1 + population->hypotheses[s].spread * amount;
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
    double least = LEAST_SPREAD / sqrt(fmax((double)population->count / FEW_SOURCES, 1));
    /* Between the sds, in logarithms. They end at that of one observation. */
    double step = log(sqrt(typical) / least) / (spreads - 1);
    population->slight = SLIGHT_SPREAD * SLIGHT_SPREAD / typical;
    for (size_t h = 0; h < GROUP_HYPOTHESES; h++) {
        double sharp = 1 - prior - PRIOR_COMMON, cautious = pow(least / SLIGHT_SPREAD, 2);
        double spread = 0, own = 1;
        if (h >= GROUP_SPREADS) {
            own = pow(3, spreads - (double)h);
            sharp = PRIOR_COMMON / commons;
            cautious = CAUTION_COMMON / commons;
        } else if (h) {
            spread = exp(2 * step * ((double)h - spreads));
            sharp = prior / spreads;
            cautious = step * fmin(spread / population->slight, 1);
        }
        population->hypotheses[h] = (struct hypothesis){spread, own, log(sharp), cautious / sharp};
    }
}

void population_init(struct population *population, struct arena *arena, const void *subject,
                     const struct family *family, size_t dimension, const double *evidence,
                     const double *counts, const double *common, size_t count, bool decreed)
{
    size_t size = family->size(dimension);
    *population = (struct population){.arena = arena,
                                      .subject = subject,
                                      .family = family,
                                      .dimension = dimension,
                                      .size = size,
                                      .count = count,
                                      .spreads = decreed ? 1 : GROUP_SPREADS,
                                      .common_noise = !decreed && !family->discrete};
    population->tally_size = population->spreads * (size + EXTRA);
    population->unit =
        arena_new(arena, size + count * (1 + population->tally_size), sizeof(double));
    population->restraints = population->unit + size;
    population->tallies = population->restraints + count;
    find_unit(population, evidence, counts);
    set_hypotheses(population, measure(population, evidence, counts, family->location && !decreed));
    population->unnarrowed =
        family->narrowing(family, (double[FAMILY_SIZE]){0}, population->unit, dimension);
    for (size_t i = 0; i < count; i++) {
        work_pause(subject);
        fill_tally(population, i, evidence + i * size, common[i]);
    }
}

struct group population_source(const struct population *population, size_t source)
{
    return (struct group){.members = 1,
                          .tally = population->tallies + source * population->tally_size};
}

const double *population_evidence(const struct population *population, size_t source,
                                  size_t hypothesis)
{
    return part_of(population, population_source(population, source).tally, hypothesis);
}

static void add_part(const struct population *population, double *part, const double *added,
                     int sign)
{
    size_t size = population->size;
    population->family->add(part, added, sign, population->dimension);
    vector_add(part + size, added + size, sign, EXTRA);
}

void group_add(const struct population *population, struct group *group, size_t source)
{
    if (!group->tally)
        group->tally = arena_new(population->arena, population->tally_size, sizeof(double));
    if (!group->members++)
        vector_clear(group->tally, population->tally_size);
    for (size_t s = 0; s < population->spreads; s++)
        add_part(population, part_of(population, group->tally, s),
                 population_evidence(population, source, s), 1);
}

/* The log marginal likelihood of a + sign * b under one spread. Sets what it loses by misfit. */
static double likelihood(const struct population *population, const struct group *a,
                         const struct group *b, int sign, size_t s, double *misfit)
{
    const struct family *family = population->family;
    size_t d = population->dimension, size = population->size;
    double sum[FAMILY_SIZE + EXTRA];
    vector_copy(sum, part_of(population, a->tally, s), size + EXTRA);
    if (sign)
        add_part(population, sum, part_of(population, b->tally, s), sign);
    *misfit = sum[size + PEAKS] - family->peak(sum, d);
    return sum[size + BLUR] + population->unnarrowed -
           family->narrowing(family, sum, population->unit, d) - *misfit;
}

struct assessment group_assess(const struct population *population, const struct group *a,
                               const struct group *b, int sign)
{
    work_pause(population->subject);
    size_t rank = population->size + RANK;
    double members = (double)a->members + sign * (double)b->members, misfit, unused;
    double freedom = fmax(a->tally[rank] + sign * b->tally[rank] -
                              (double)population->family->freedom(population->dimension),
                          0);
    double equal = likelihood(population, a, b, sign, 0, &misfit), best = -INFINITY;
    double prior = log(CONCENTRATION) + special_log_gamma(members);
    struct assessment out = {.score = prior + equal, .hypotheses = {1}};
    if (members < 2 || population->spreads == 1)
        return out;
    double *each = out.hypotheses;
    for (size_t h = 0; h < GROUP_HYPOTHESES; h++) {
        /* Common noise shows as members that agree better than their own errors allow. */
        double own = population->hypotheses[h].own_part;
        each[h] = !h || (own < 1 && population->common_noise)
                      ? equal + misfit - misfit / own - 0.5 * freedom * log(own)
                      : -INFINITY;
    }
    /* The likelihood has one peak along the spreads, so walk over it from the nearer end. */
    for (size_t i = 1; i < GROUP_SPREADS; i++) {
        size_t s = misfit > FALLEN + 2 * freedom ? GROUP_SPREADS - i : i;
        best = fmax(best, each[s] = likelihood(population, a, b, sign, s, &unused));
        if (each[s] < best - FALLEN)
            break;
    }
    for (size_t h = 0; h < GROUP_HYPOTHESES; h++)
        each[h] += population->hypotheses[h].log_prior;
    out.score = prior + special_normalise(each, GROUP_HYPOTHESES);
    return out;
}

size_t assessment_likeliest(const struct assessment *assessment)
{
    size_t best = 0;
    for (size_t h = 1; h < GROUP_HYPOTHESES; h++)
        best = assessment->hypotheses[h] > assessment->hypotheses[best] ? h : best;
    return best;
}

void group_others(const struct population *population, const struct group *group, bool inside,
                  size_t source, size_t hypothesis, double *h)
{
    vector_copy(h, part_of(population, group->tally, hypothesis), population->size);
    if (inside && group->members == 1)
        vector_clear(h, population->size);
    else if (inside)
        population->family->add(h, population_evidence(population, source, hypothesis), -1,
                                population->dimension);
}

double group_repeats(const struct population *population, const struct group *group, bool inside,
                     size_t source, size_t hypothesis)
{
    double *own = population_source(population, source).tally, sums[EXTRA] = {0};
    size_t size = population->size;
    if (group) {
        vector_add(sums, part_of(population, group->tally, hypothesis) + size, 1, EXTRA);
        vector_add(sums, part_of(population, own, hypothesis) + size, -inside, EXTRA);
        vector_scale(sums, 1 / (1 + population->hypotheses[hypothesis].spread * sums[AMOUNT]),
                     EXTRA);
    }
    vector_add(sums, own + size, 1, EXTRA);
    double part = population->hypotheses[hypothesis].own_part,
           shared = (1 - part) * sums[ERROR] * sums[ERROR] + sums[COMMON] * sums[COMMON];
    return sums[AMOUNT] > 0 ? part + shared / sums[AMOUNT] : 1;
}
