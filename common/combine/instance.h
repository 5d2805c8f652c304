/* The inside of an estimator, as its rule sees it. */
#ifndef COMBINE_INSTANCE_H
#define COMBINE_INSTANCE_H

#include "combine/estimator.h"
#include "model/model.h"

/* A source of evidence: a record, or one of the estimator's own instances. A free place has no
 * name. */
struct member {
    char *name; /* as users see it */
    char *node, *model, *value;
    struct evidence
        *evidence; /* an own instance's is its rule's to set and free, and may be NULL */
    struct instance *instance; /* NULL for a record */
    double published, heard_at_rows;
    uint64_t lot; /* a hash of its value or name, where some must be chosen by chance */
    uint64_t arrival;
    uint64_t admission; /* the estimator's `admissions` when it took this place */
    unsigned degree;
    bool doubted; /* see estimator_doubt_records() */
};

/* How one of an instance's parameters stands to a member's. Zeroed, nothing is known. */
struct relation {
    double since;
    union {
        double leaning_since;
        struct {              /* on the instance's own entry */
            uint16_t parted;  /* how many others were in a group that it has left unannounced */
            float quiet_rows; /* it does not leave again until it has had this many rows */
        };
    };
    float probability; /* of being in one group */
    uint16_t group;    /* the member's, from 1; 0 if it has no such parameter */
    unsigned verdict : 2, leaning : 2;
    bool faint : 1;   /* either says too little, or too long ago, to be found alike */
    bool noticed : 1; /* `since` is set */
    bool parting : 1; /* it ceased to be shared in the last review */

    /* On the instance's own entry. */
    bool joined : 1, left : 1; /* events not yet announced */
    bool inside : 1;           /* `joined` was the last event */
};

struct instance {
    struct estimator *estimator;
    size_t member;
    struct model model;
    struct evidence *own; /* what it publishes */
    struct evidence *prior;
    struct estimate *pooled;
    struct estimate *alone; /* NULL if the rule blends */

    /* The members that it has relations to, itself among them, by their places in rising order. */
    uint32_t *company;
    size_t company_count;
    uint64_t admissions; /* the estimator's, when that was drawn up */
    /* For each of them, one per block. The instance's own are about belonging to a group. */
    struct relation *relations;
    double verdicts_due;

    struct label_moments *moments; /* a cache; see measures.h */
    uint64_t moments_revision;

    enum change change;
    bool unfinished; /* a preview that is yet to be pooled */
    void *state;     /* the rule's; NULL in a preview */
};

/* A rule. Those marked as optional may be NULL. */
struct combiner {
    bool blends; /* see rule_blends() */
    void (*open)(struct instance *instance);
    void (*close)(struct instance *instance);
    void (*members_changed)(struct estimator *estimator);           /* optional */
    double (*step)(struct estimator *estimator, struct step *step); /* see estimator_step() */
    void (*prepare)(struct instance *instance); /* optional: makes `own` fit to publish */
    /* Unless the instance's estimates are current, makes its preview with instance_preview(). */
    void (*preview)(const struct instance *instance);
    /* Unless the rule blends: `own` with every row so far. It lasts as a preview does. */
    const struct evidence *(*evidence)(const struct instance *instance);
    /* Gives the hyperparameters that a member's factor stands for by itself. Returns the number by
     * which their variances must be multiplied. */
    double (*read_factor)(double *out, const struct evidence *evidence,
                          const struct factor *factor);
    double (*effective_observations)(const struct instance *instance);
};

extern const struct combiner combiner_pool, combiner_diffusion;

struct estimator {
    const struct model_spec *spec;
    const struct combiner *rule;
    char *node;
    struct evidence *shape; /* with every component that an instance may have */
    struct evidence *prior; /* which instances of that shape share */
    struct member *members;
    size_t member_count, living, instances;
    size_t turn; /* for a rule that serves members in turn */
    uint64_t arrivals, admissions;
    /* For the rule: how often the evidence has changed, and by how much in all. */
    uint64_t changes;
    double urgency;
    double rows; /* given to the average instance: the clock of a half-life in rows */
    double now, interval;
    unsigned degree;
    /* A cache for queries, and a function of all the above: NULL, or a copy in which some instances
     * are previews. It borrows everything else, so any change must drop it first. */
    struct estimator *preview;
    size_t previews; /* how many */
    /* Likewise caches, and dropped with it. */
    struct fleet_lines *fleet;
    struct circles *circles;
    struct trait_survey *survey;                  /* only within a step */
    enum { LAG_UNKNOWN, LAG_NONE, LAG_SOME } lag; /* for the rule */
};

/* Whether there is anyone to pool with. */
bool has_company(const struct estimator *estimator);
/* The part of its weight that a record has kept under the half-life. */
double member_freshness(const struct estimator *estimator, const struct member *member);

/* For an instance that is current, in a model with a response. */

/* Whether its pooled line and noise are known. */
bool instance_has_line(const struct instance *instance);
/* With no rows of its own, a line needs each of its parameters from a peer or a prior. This is the
 * first that has neither, or NULL. */
const char *instance_unsupplied(const struct instance *instance);

/* The instance with its estimates up to date: itself, or a preview that lasts until the estimator
 * next changes. Its verdicts are those of the last step. */
const struct instance *instance_current(const struct instance *instance);
/* Copies an instance into its estimator's preview. The copy borrows the model. */
struct instance *instance_preview(const struct instance *instance);

/* As estimator_drop_preview(), for a change that gives no instance a row, so the circles stand. */
void estimator_drop_estimates(struct estimator *estimator);

/* Gives the instance empty factors and estimates for this many components. */
void instance_reshape(struct instance *instance, size_t components);
/* Takes over a new `company`. Relations to those that stay are kept. */
void instance_keep_company(struct instance *instance, uint32_t *company, size_t count);
/* Whether the member at this position of the company is still there. */
bool instance_has_companion(const struct instance *instance, size_t position);
/* To the member at a position of the company. */
static inline struct relation *instance_relation(const struct instance *instance, size_t position,
                                                 size_t block)
{
    return &instance->relations[position * instance->own->block_count + block];
}
/* To the member at a place of the estimator; NULL if that is not of the company. */
struct relation *instance_relation_to(const struct instance *instance, size_t member, size_t block);
/* Frees what an instance and its preview both own, and with the second the struct too. */
void instance_clear(struct instance *instance);
void instance_release(struct instance *instance);

void traits_free(struct trait_survey *survey);

/* Moves the instance's verdicts on, and sets when to do so next. */
void verdict_review(struct instance *instance);
void verdict_announce(struct instance *instance, const struct step *step);

/* From own evidence and a prior, which may be NULL. */
void estimates_from_own(struct estimate *estimates, const struct evidence *own,
                        const struct evidence *prior);
void estimates_copy(struct estimate *to, const struct estimate *from, const struct evidence *shape);
/* The largest difference in any element, in standard errors of `now`. `then` needs only means. */
double estimates_distance(const struct estimate *now, const struct estimate *then,
                          const struct evidence *shape);
/* The degrees of freedom behind a location's variance, given the estimates of its evidence. */
double estimates_dof(const struct estimate *estimates, const struct evidence *evidence,
                     const struct factor *factor);

#endif
