/* One regrouping under `pool`. The viewers are the instances whose estimates it makes: all of the
 * estimator's, or those of a mixture's that number their components alike. */
#ifndef COMBINE_POOL_REGROUP_H
#define COMBINE_POOL_REGROUP_H

#include "combine/instance.h"
#include "combine/match.h"
#include "combine/pool/partition.h"

#define SOURCE_NONE SIZE_MAX

/* One of the viewers' parameters, and every member that has it. */
struct slot {
    const struct block *block;
    size_t count;
    size_t *members, *sources; /* the member of each source, and the source of each member */
    double *weights;           /* for age and the fleet's inflation */
    double *covariances;       /* of a noise: each source's, pooled, in its own order */
    bool *covariance_known;
    struct population population;
    struct partition partition;
};

struct view {
    struct estimator *estimator;
    struct instance **viewers;
    size_t viewer_count;
    const struct evidence *shape;
    struct match *matches; /* for each member, one per block */
    struct slot *slots;    /* one per block */
    double anchor[MATRIX_SIDE];
};

/* Regroups, and sets the viewers' pooled estimates and relations. Their evidence is current. */
void view_regroup(struct estimator *estimator, struct instance **viewers, size_t count);

static inline const struct match *view_matches(const struct view *view, size_t member)
{
    return view->matches + member * view->shape->block_count;
}

/* gather.c: the sources' evidence, and their groups. A noise's slot must be grouped before
 * those it scales, and slopes before their intercept. */
void slot_group(struct view *view, struct slot *slot);
void slot_free(struct slot *slot);
/* A source's whole factor, weighted, and scaled by its pooled noise. */
void slot_evidence(const struct view *view, const struct slot *slot, size_t source, double *h);

/* estimate.c: every viewer's estimate of a factor whose slots are grouped. */
void view_estimate(struct view *view, size_t factor);

/* Whether the view of `instance` will do for its sibling too. */
bool view_serves(const struct instance *instance, const struct instance *other);

#endif
