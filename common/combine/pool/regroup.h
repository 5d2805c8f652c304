/* One regrouping under `pool`. The targets are the instances whose estimates it makes: all of a
 * circle, or those of a mixture's that number their components alike. */
#ifndef COMBINE_POOL_REGROUP_H
#define COMBINE_POOL_REGROUP_H

#include "combine/instance.h"
#include "combine/match.h"
#include "combine/pool/partition.h"

#define SOURCE_NONE SIZE_MAX

/* One of the targets' parameters, and every member that has it. */
struct slot {
    const struct block *block;
    size_t count;
    size_t *members, *sources; /* the member of each source, and the source of each member */
    double *weights;           /* for age, the fleet's inflation, and noise in common */
    double *common;            /* the part of each one's error that the others have too */
    double *covariances;       /* of a noise: each source's, pooled, in its own order, or 0 */
    struct population population;
    struct partition partition;
};

struct grouping {
    struct estimator *estimator;
    struct instance **targets;
    size_t target_count;
    const struct evidence *shape;
    size_t count;
    size_t *order;         /* the members by name, so that no answer depends on who came first */
    struct match *matches; /* for each member, one per block */
    struct slot *slots;    /* one per block */
    double anchor[MATRIX_SIDE];
    struct arena arena, scratch; /* the second lasts for one factor, since tallies are large */
};

/* Regroups, and sets the targets' pooled estimates and relations. Their evidence is current. */
void regroup_targets(struct instance **targets, size_t count);

static inline const struct match *matches_of(const struct grouping *grouping, size_t member)
{
    return grouping->matches + member * grouping->shape->block_count;
}

static inline const struct match *match_of(const struct grouping *grouping, const struct slot *slot,
                                           size_t source)
{
    return &matches_of(grouping, slot->members[source])[slot->block->number];
}

static inline const struct factor *factor_of(const struct grouping *grouping,
                                             const struct slot *slot, size_t source)
{
    return match_of(grouping, slot, source)->block->factor;
}

static inline bool is_intercept(const struct block *block)
{
    return block->factor->anchor && !block->index[0];
}

/* weigh.c: lists the slot's sources, and sets their weights and their noise in common. */
void slot_weigh(struct grouping *grouping, struct slot *slot);
/* The independent rows that a source is worth. */
double slot_rows(const struct grouping *grouping, const struct slot *slot, size_t source);

/* gather.c: the sources' evidence, and their groups. A noise's slot must be grouped before
 * those it scales, and slopes before their intercept. */
void slot_group(struct grouping *grouping, struct slot *slot);
/* A factor's values, with its noise as its own evidence estimates it. */
void factor_alone(double *out, const struct factor *factor);
/* A source's whole factor, weighted, and scaled by its pooled noise. */
void slot_evidence(const struct grouping *grouping, const struct slot *slot, size_t source,
                   double *h);

/* estimate.c: every target's estimate of a factor whose slots are grouped. */
void estimate_factor(struct grouping *grouping, size_t factor);

#endif
