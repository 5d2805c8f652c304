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

#include "base/arena.h"
#include "family/family.h"

/* Hypothesis 0 is equality, the next ones are growing spreads, and the rest common noise. */
enum { GROUP_SPREADS = 11, GROUP_HYPOTHESES = GROUP_SPREADS + 3 };

struct hypothesis {
    double spread;   /* the variance between members, in that of one observation */
    double own_part; /* of a member's noise; the rest is in common */
    double log_prior;
    double caution; /* the cautious prior over the other, up to a factor */
};

/* The sources, each with its evidence blurred by every spread. */
struct population {
    struct arena *arena; /* owns its memory, and that of its groups */
    const void *subject; /* for work_pause() */
    const struct family *family;
    size_t dimension, size, count, tally_size;
    struct hypothesis hypotheses[GROUP_HYPOTHESES];
    size_t spreads;    /* in use: all, or only equality */
    bool common_noise; /* whether those hypotheses are in use */
    double *unit;      /* a typical observation: the width of the prior, and the unit of spread */
    double slight;     /* a spread up to this needs no witnesses */
    double unnarrowed;
    double total;       /* of the sources' amounts, in units */
    double *restraints; /* per source: the factor that capped its amount */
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
void population_init(struct population *population, struct arena *arena, const void *subject,
                     const struct family *family, size_t dimension, const double *evidence,
                     const double *counts, const double *common, size_t count, bool decreed);
/* One source as a group, unscored. It borrows the population's memory. */
struct group population_source(const struct population *population, size_t source);

/* Adds a source, and leaves the assessment out of date. */
void group_add(const struct population *population, struct group *group, size_t source);
/* Assesses `a` with the members of `b` added (sign 1), removed (-1) or ignored (0). */
struct assessment group_assess(const struct population *population, const struct group *a,
                               const struct group *b, int sign);
size_t assessment_likeliest(const struct assessment *assessment);

/* A source's evidence, blurred by the hypothesis's spread. */
const double *population_evidence(const struct population *population, size_t source,
                                  size_t hypothesis);
/* What the members other than the source say of their centre. `inside` says whether it is one. */
void group_others(const struct population *population, const struct group *group, bool inside,
                  size_t source, size_t hypothesis, double *h);
/* Noise in common does not average out, so a source's variance is larger than it seems by this
 * factor. `group` is NULL if it is alone, and `inside` says whether that holds it. */
double group_repeats(const struct population *population, const struct group *group, bool inside,
                     size_t source, size_t hypothesis);

#endif
