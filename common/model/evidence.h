/* A model's factors: one instance's own evidence, its prior or its posterior, or a peer's. */
#ifndef MODEL_EVIDENCE_H
#define MODEL_EVIDENCE_H

#include "family/family.h"
#include "model/serial/serial.h"
#include "model/spec.h"

#include <stdint.h>

enum { LIMIT_FACTORS = 2 * LIMIT_COMPONENTS + 1 };

/* The spec's entries for a parameter, merged. */
struct block_settings {
    const char *parameter; /* the most specific entry, or NULL */
    enum share share;
    double tolerance;
    const char *name;
    const struct prior_spec *prior;
};

/* A parameter: the part of a factor that is shared and reported as one. Only a regression's
 * coefficients have several to a factor. */
struct block {
    struct factor *factor;
    size_t number; /* among all the evidence's blocks */
    size_t dimension;
    size_t *index; /* which of the factor's elements */
    const char **labels;
    const char *name; /* what it is shared under; NULL if it is not */
    bool positional;  /* the user gave the name, so labels need not match */

    /* Known only for this node's own models. */
    const char *parameter;
    struct block_settings settings;
};

struct factor {
    const struct family *family;
    size_t dimension;
    size_t component; /* from 1, in a mixture; 0 for its weights and in other models */
    /* In own evidence, a normal factor with a noise holds its precision as if that covariance were
     * the identity, so that whoever knows the noise better can rescale it. */
    struct factor *noise;
    double *anchor; /* see normal_move_anchor(); NULL without an intercept */
    struct block *blocks;
    size_t block_count;

    double *values;
    double count;               /* independent observations that these would be worth */
    struct inflation inflation; /* the values are already divided by its long_run */
    struct ripple *ripples;     /* one per dimension */
    /* Reported variances grow by this: for a mixture's unsure assignments, or for a step in level,
     * which the values leave out so that it cannot hide a failing unit. */
    double variance_scale;
};

struct evidence {
    size_t references;
    bool posterior; /* under `diffusion` */
    double observations;
    size_t components;
    /* Of a line or a rate, whose labels do not say what it is of: the model's type, and its
     * response or exposure, which is "" if it has none. Each is NULL if it is not known. */
    const char *type, *of;
    struct factor *factors;
    size_t factor_count, factor_room;
    struct block *blocks;
    size_t block_count, block_room;
    struct evidence_block *arena;
};

/* What is reported of a factor. Elements are those of its family; intercepts are at zero. */
struct estimate {
    bool known;
    double *mean, *variance, *spread;
    double dof;
    double margin; /* the part of a pooled variance that is caution, and not the likely error */
    /* Of a normal factor, at its anchor. */
    double *anchored, *covariance;
};

/* Has room for this many factors and blocks, and one reference. */
struct evidence *evidence_new(size_t factors, size_t blocks);
/* The same, with just the memory that the other has used. */
struct evidence *evidence_sized_as(const struct evidence *other);
void evidence_release(struct evidence *evidence);
/* The distinct names that the evidence is shared under; NULL past the last. */
const char *evidence_name(const struct evidence *evidence, size_t index);

/* Zeroed memory that lasts as long as the evidence. */
void *evidence_memory(struct evidence *evidence, size_t count, size_t size);
const char *evidence_text(struct evidence *evidence, const char *text);

struct factor *evidence_add_factor(struct evidence *evidence, const struct family *family,
                                   size_t dimension);
/* Adds a block to the last factor. Its index starts as 0, 1, ...; its labels are yet to be set. */
struct block *evidence_add_block(struct evidence *evidence, size_t dimension);
/* The same for an own parameter, which gets its name and settings from the spec. */
struct block *evidence_add_parameter(struct evidence *evidence, const struct model_spec *spec,
                                     const char *parameter, char *const *labels, size_t dimension);
/* Copies the numbers between two of the same shape. */
void evidence_copy(struct evidence *to, const struct evidence *from);

/* The numbers in its estimate, which lie together from `mean` on. */
size_t estimate_size(const struct factor *factor);
/* One estimate per factor, in a single allocation. */
struct estimate *estimates_for(const struct factor *factors, size_t count);
struct estimate *estimates_new(const struct evidence *evidence);
/* Likewise, but with only `known` and `mean`. */
struct estimate *estimates_copy_means(const struct estimate *from, const struct evidence *shape);

/* Sets a factor's values from counts that stand for `count` observations. */
void factor_set_counts(struct factor *factor, const double *counts, double count, double gain,
                       struct inflation inflation);
/* Bayes' rule: the prior plus the sums of `count` observations. */
void factor_update(struct factor *posterior, const struct factor *prior, const double *sums,
                   double count);
/* The factor's values with its noise, if it has one, taken as this covariance. */
void factor_rescale(double *out, const struct factor *factor, const double *covariance);

/* Carries hyperparameters `h`, laid out as `from`, to a vector of another dimension and anchor.
 * Element i goes to place[i], or is integrated out if that is FACTOR_NOWHERE. */
#define FACTOR_NOWHERE SIZE_MAX
void factor_project(double *out, size_t dimension, const double *anchor, const struct factor *from,
                    const double *h, const size_t *place);
/* Where element k of a block's estimate is in its factor's. Only a whole factor has more than d. */
static inline size_t block_element(const struct block *block, size_t k)
{
    return k < block->dimension ? block->index[k] : k;
}
/* The marginal of one block: out's element k is the block's element order[k], or k if NULL. */
void block_marginal(double *out, const struct block *block, const double *h, const uint8_t *order);

/* Fills all of an estimate but its spread and dof from hyperparameters laid out as the factor. */
void factor_estimate(const struct factor *factor, const double *h, bool posterior,
                     struct estimate *estimate);
/* Derives a normal estimate's mean and variance from its anchored ones. */
void factor_unanchor(const struct factor *factor, struct estimate *estimate);

#endif
