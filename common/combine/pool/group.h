/* How well the evidence of several sources about one parameter fits being one group.
 *
 * A group's members are exactly equal, or differ by a spread, or are equal and have noise in common
 * that their ripples did not show. A group's score is its marginal likelihood, summed over these
 * hypotheses, times a prior that favours large groups (the Chinese restaurant process).
 *
 * The hypotheses have two priors. Groups and estimates use one that expects equality, which makes
 * them sharp. Intervals use a cautious one, since a spread of a standard error or two often passes
 * for none. */
#ifndef COMBINE_POOL_GROUP_H
#define COMBINE_POOL_GROUP_H

#include "family/family.h"

/* Hypothesis 0 is equality, the next ones are growing spreads, and the rest common noise. */
enum { GROUP_SPREADS = 11, GROUP_HYPOTHESES = GROUP_SPREADS + 3 };

/* The sources, each with its evidence blurred by every spread. */
struct population {
    const struct family *family;
    size_t dimension, size, count;
    size_t spreads;    /* in use: only the first where sharing is decreed */
    bool common_noise; /* whether those hypotheses are in use */
    double *unit;      /* a typical observation: the width of the prior, and the unit of spread */
    double spread[GROUP_SPREADS];
    double slight; /* a spread up to this needs no witnesses */
    double log_priors[GROUP_HYPOTHESES];
    double cautions[GROUP_HYPOTHESES]; /* the cautious prior over the other, up to a factor */
    double unnarrowed;
    double total;                 /* of the amounts */
    double *amounts, *restraints; /* per source: its units, and the factor that capped them */
    double *tallies;
};

struct assessment {
    double score;
    double hypotheses[GROUP_HYPOTHESES]; /* their probabilities */
};

/* The sum of members' tallies. */
struct group {
    size_t members;
    double *tally;
    struct assessment assessment;
};

/* `evidence` has `count` vectors of the family, worth `counts` observations each. `common` is the
 * part of each one's error that was found to be in common, and has been taken out of it. */
void population_init(struct population *population, const struct family *family, size_t dimension,
                     const double *evidence, const double *counts, const double *common,
                     size_t count, bool decreed);
void population_free(struct population *population);
/* One source as a group, unscored. It borrows the population's memory. */
struct group population_source(const struct population *population, size_t source);

void group_init(const struct population *population, struct group *group);
void group_free(struct group *group);
void group_clear(const struct population *population, struct group *group);
/* Adds another's members, and leaves the assessment out of date. */
void group_add(const struct population *population, struct group *group, const struct group *other);
void group_score(const struct population *population, struct group *group);
/* Assesses `a` with the members of `b` added (sign 1) or removed (-1). */
void group_assess(const struct population *population, struct assessment *out,
                  const struct group *a, const struct group *b, int sign);
size_t assessment_likeliest(const struct assessment *assessment);

/* Any sources fit one group if its spread is wide enough, and that must not pass for sharing. This
 * is the chance, given that a source is in a group, that the spread is slight or is one that three
 * or more others show without it. */
double assessment_alike(const struct population *population, const struct assessment *with,
                        const struct assessment *without, size_t others);

/* The members' summed evidence about their centre. */
const double *group_evidence(const struct population *population, const struct group *group,
                             size_t hypothesis);
double group_spread(const struct population *population, size_t hypothesis);
/* Noise in common does not average out, so a source's variance is larger than it seems by this
 * factor. `group` is NULL if it is alone, and `inside` says whether that holds it. */
double group_repeats(const struct population *population, const struct group *group, bool inside,
                     size_t source, size_t hypothesis);

#endif
