/* The inside of an estimator, as its rule sees it. */
#ifndef COMBINE_INSTANCE_H
#define COMBINE_INSTANCE_H

#include "combine/estimator.h"
#include "combine/verdict.h"
#include "model/model.h"

/* A source of evidence: a record, or one of the estimator's own instances. A free place has no
 * name. */
struct member {
    char *name; /* as users see it */
    char *node, *model, *value;
    struct evidence *evidence; /* NULL until an own instance has something to show */
    struct instance *instance; /* NULL for a record */
    double published, heard_at_rows;
    uint64_t arrival;
    unsigned degree;
};

struct instance {
    struct estimator *estimator;
    size_t member;
    struct model model;
    struct evidence *own; /* own evidence under `pool`, the posterior under `diffusion` */
    struct evidence *prior;
    struct estimate *alone, *pooled;

    /* For each member, one per block. The instance's own entries are about belonging to a group. */
    struct relation *relations;
    size_t relation_members;
    double verdicts_due;

    enum change change;
    struct estimate *mark; /* what change is measured from */
    double mark_weight;
    uint64_t mark_taken, published_taken;

    /* For `pool`. */
    uint64_t summarised_revision, summarised_taken;
    double summarised_at;
    bool adopted;   /* the window is yet to be seen from the newest pooled estimates */
    bool borrowing; /* from others, when it was last seen */
    bool stale;     /* the pooled estimates lag the evidence */
    double stir;    /* how much has changed since they were made; 1 is worth a regrouping */
    double grouped_at;
    uint64_t echoes; /* refinements since the last new row */

    struct diffusion *diffusion;
};

struct combiner {
    void (*open)(struct instance *instance);
    void (*close)(struct instance *instance);
    void (*archive)(struct instance *instance, struct archive *archive);
    /* Told that a member came, changed or went. */
    void (*disturb)(struct estimator *estimator);
    double (*step)(struct estimator *estimator);
    void (*prepare)(struct instance *instance); /* makes `own` fit to publish */
    void (*update)(struct instance *instance);  /* makes the estimates current */
};

extern const struct combiner combiner_pool, combiner_diffusion;

struct estimator {
    const struct model_spec *spec;
    const struct combiner *rule;
    char *node;
    struct evidence *shape; /* with every component that an instance may have */
    struct member *members;
    size_t member_count, living, instances;
    size_t turn; /* the member last offered a regrouping */
    uint64_t arrivals;
    double rows; /* given to the average instance: the clock of a half-life in rows */
    double now, interval;
    unsigned degree;
};

/* Gives the instance empty factors and estimates for this many components. */
void instance_reshape(struct instance *instance, size_t components);
struct relation *instance_relation(struct instance *instance, size_t member, size_t block);
void instance_forget_member(struct instance *instance, size_t member);

void estimates_copy(struct estimate *to, const struct estimate *from, const struct evidence *shape);
/* The largest difference in any element, in standard errors of `now`. */
double estimates_distance(const struct estimate *now, const struct estimate *then,
                          const struct evidence *shape);
/* The degrees of freedom behind a location's variance, given the estimates of its evidence. */
double estimates_dof(const struct estimate *estimates, const struct evidence *evidence,
                     const struct factor *factor);

/* A factor's values, with its noise as its own evidence estimates it. */
void factor_alone(double *out, const struct evidence *evidence, const struct factor *factor);

#endif
