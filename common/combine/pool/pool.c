/* The rule `pool`: when to sum up own rows, when that is worth publishing, and when to regroup. */
#include "base/memory.h"
#include "combine/pool/regroup.h"
#include "math/vector.h"
#include "model/prior.h"

#include <math.h>
#include <stdlib.h>

/* Changes of own evidence, in its standard errors or as a part of its rows. */
static const double LARGE_MOVE = 2, LARGE_GROWTH = 0.5, SMALL_MOVE = 0.01;
/* Own rows are summed up when they have grown by this part, or else after a wait in intervals. */
static const double SUMMARY_GROWTH = 0.05, SUMMARY_WAIT = 16, REFIT_WAIT = 64;
/* A regrouping waits this many intervals divided by the square of the stir. */
static const double REGROUP_WAIT = 8;

/* In one step, so that many instances of a mixture do not deafen the daemon. */
enum { MOST_REGROUPINGS = 16 };

/* Refinements of own evidence that may follow the last new row. */
enum { MOST_ECHOES = 32 };

static void show(struct instance *instance)
{
    struct member *member = &instance->estimator->members[instance->member];
    instance->own->references++;
    evidence_release(member->evidence);
    member->evidence = instance->own;
}

static void open_instance(struct instance *instance)
{
    model_init(&instance->model, instance->estimator->spec, NULL);
    instance->summarised_revision = UINT64_MAX;
    instance->summarised_at = instance->grouped_at = -INFINITY;
    show(instance);
}

static void close_instance(struct instance *instance)
{
    model_free(&instance->model);
}

/* All else follows from the model. */
static void archive(struct instance *instance, struct archive *archive)
{
    (void)instance, (void)archive;
}

static void stir(struct estimator *estimator, double amount)
{
    for (size_t m = 0; m < estimator->member_count; m++) {
        struct instance *instance = estimator->members[m].instance;
        if (instance) {
            instance->stale = true;
            instance->stir += amount;
        }
    }
}

static void disturb(struct estimator *estimator)
{
    stir(estimator, 1 / fmax((double)estimator->living, 1));
}

static void scale_variances(struct estimate *estimates, const struct evidence *own)
{
    for (size_t i = 0; i < own->factor_count; i++) {
        const struct factor *factor = &own->factors[i];
        vector_scale(estimates[i].variance, factor->variance_scale,
                     factor->family->elements(factor->dimension));
    }
}

static void estimate_alone(struct instance *instance)
{
    const struct evidence *own = instance->own;
    /* Backwards, since a noise follows the factor that it scales. */
    for (size_t i = own->factor_count; i-- > 0;) {
        const struct factor *factor = &own->factors[i];
        const struct estimate *noise = instance->alone + i + 1;
        double h[FAMILY_SIZE];
        factor_rescale(h, factor, factor->noise && noise->known ? noise->mean : NULL);
        prior_add(h, factor, &instance->prior->factors[i], 1);
        factor_estimate(factor, h, false, &instance->alone[i]);
        instance->alone[i].dof = estimates_dof(instance->alone, own, factor);
    }
    scale_variances(instance->alone, own);
}

static void set_mark(struct instance *instance)
{
    estimates_copy(instance->mark, instance->alone, instance->own);
    instance->mark_weight = instance->model.sample.weight;
    instance->mark_taken = instance->model.taken;
}

static bool unsummarised(const struct instance *instance)
{
    return instance->model.revision != instance->summarised_revision || instance->adopted;
}

static void summarise(struct instance *instance)
{
    struct model *model = &instance->model;
    const struct model_type *type = model->spec->type;
    if (!unsummarised(instance))
        return;
    size_t components = type->memory ? type->memory->fit(model) : 0;
    if (components != instance->own->components) {
        instance_reshape(instance, components);
        show(instance);
    }
    struct estimate *before = estimates_new(instance->own);
    estimates_copy(before, instance->alone, instance->own);
    if (model->taken)
        type->summarise(model, instance->own);
    instance->own->observations = (double)model->taken;
    estimate_alone(instance);
    bool refined = estimates_distance(instance->alone, before, instance->own) > SMALL_MOVE;
    free(before);
    /* Overlapping components can chase the pooled estimates round a cycle for ever. */
    instance->echoes = model->taken == instance->summarised_taken ? instance->echoes + refined : 0;
    refined &= instance->echoes <= MOST_ECHOES;
    /* Under a half-life the weight is steady, but new rows replace those that peers hold. */
    double fresh = (double)model->taken - (double)instance->mark_taken;
    bool large = model->taken &&
                 (fresh > LARGE_GROWTH * fmin(instance->mark_weight, model->sample.weight) ||
                  estimates_distance(instance->alone, instance->mark, instance->own) > LARGE_MOVE);
    if (large) {
        instance->change = CHANGE_LARGE;
        set_mark(instance);
        instance->stir += 1;
    } else if (refined && instance->change == CHANGE_NONE) {
        instance->change = CHANGE_SMALL;
    }
    /* With no new rows, a change is the peers' doing and has further to settle. */
    if (refined && model->revision == instance->summarised_revision)
        instance->stir += 0.5;
    if (large)
        disturb(instance->estimator);
    else if (refined || model->revision != instance->summarised_revision)
        stir(instance->estimator, 0);
    instance->summarised_revision = model->revision;
    instance->summarised_taken = model->taken;
    instance->summarised_at = instance->estimator->now;
    instance->adopted = false;
}

static void adopt(struct instance *instance)
{
    const struct evidence *own = instance->own;
    double borrowed[LIMIT_FACTORS] = {0};
    bool any = false;
    for (size_t i = 0; i < own->factor_count; i++) {
        const struct estimate *pooled = &instance->pooled[i], *alone = &instance->alone[i];
        size_t elements = own->factors[i].family->elements(own->factors[i].dimension);
        double left = 0;
        for (size_t k = 0; pooled->known && alone->known && k < elements; k++)
            left += fmin(pooled->variance[k] / alone->variance[k], 1) / (double)elements;
        borrowed[i] = left > 0 && left < 0.999 ? 1 - left : 0;
        any |= borrowed[i] > 0;
    }
    instance->model.spec->type->memory->adopt(instance->model.state,
                                              (struct belief){own, instance->pooled}, borrowed);
    instance->adopted |= any || instance->borrowing;
    instance->borrowing = any;
}

static bool has_company(const struct estimator *estimator)
{
    return estimator->living > 1 && evidence_name(estimator->shape, 0);
}

static void regroup(struct instance *instance)
{
    struct estimator *estimator = instance->estimator;
    struct instance **viewers = memory_new(estimator->member_count, sizeof(struct instance *));
    size_t count = 0;
    bool company = has_company(estimator);
    bool mixture = estimator->shape->components;
    summarise(instance);
    if (mixture)
        viewers[count++] = instance;
    for (size_t m = 0; m < estimator->member_count; m++) {
        struct instance *other = estimator->members[m].instance;
        if (!other || (other == instance ? mixture : !company || (mixture && !other->stale)))
            continue;
        summarise(other);
        if (view_serves(instance, other))
            viewers[count++] = other;
    }
    if (company)
        view_regroup(estimator, viewers, count);
    for (size_t v = 0; v < count; v++) {
        struct instance *viewer = viewers[v];
        if (company)
            scale_variances(viewer->pooled, viewer->own);
        else
            estimates_copy(viewer->pooled, viewer->alone, viewer->own);
        if (viewer->model.state)
            adopt(viewer);
        viewer->stale = false;
        viewer->stir = 0;
        viewer->grouped_at = viewer->verdicts_due = estimator->now;
    }
    free(viewers);
}

static double summary_due(const struct instance *instance)
{
    const struct model *model = &instance->model;
    const struct estimator *estimator = instance->estimator;
    double fresh = fabs((double)model->taken - (double)instance->summarised_taken);
    if (instance->adopted || fresh >= SUMMARY_GROWTH * model->sample.weight)
        return unsummarised(instance) ? estimator->now : INFINITY;
    /* Fading alone can wait for a query: peers fade their copies themselves. */
    return fresh > 0 ? instance->summarised_at +
                           (model->state ? REFIT_WAIT : SUMMARY_WAIT) * estimator->interval
                     : INFINITY;
}

static double regroup_due(const struct instance *instance)
{
    if (!(instance->stir > 0) || !(has_company(instance->estimator) || instance->borrowing))
        return INFINITY;
    return instance->grouped_at +
           REGROUP_WAIT * instance->estimator->interval / fmin(instance->stir * instance->stir, 1);
}

static double step(struct estimator *estimator)
{
    double due = INFINITY;
    for (size_t m = 0; m < estimator->member_count; m++) {
        struct instance *instance = estimator->members[m].instance;
        if (instance && summary_due(instance) <= estimator->now)
            summarise(instance);
        if (instance && instance->change == CHANGE_NONE &&
            instance->model.taken != instance->published_taken)
            instance->change = CHANGE_SMALL;
    }
    /* The turn goes round, so that none waits for ever behind busier ones. */
    for (size_t i = 0, regrouped = 0; i < estimator->member_count && regrouped < MOST_REGROUPINGS;
         i++) {
        estimator->turn = (estimator->turn + 1) % estimator->member_count;
        struct instance *instance = estimator->members[estimator->turn].instance;
        if (instance && regroup_due(instance) <= estimator->now) {
            regroup(instance);
            regrouped++;
        }
    }
    for (size_t m = 0; m < estimator->member_count; m++) {
        const struct instance *instance = estimator->members[m].instance;
        if (instance)
            due = fmin(due, fmin(summary_due(instance), regroup_due(instance)));
    }
    return due;
}

static void prepare(struct instance *instance)
{
    summarise(instance);
    if (instance->change == CHANGE_SMALL)
        disturb(instance->estimator);
    set_mark(instance);
}

static void update(struct instance *instance)
{
    struct estimator *estimator = instance->estimator;
    for (size_t m = 0; m < estimator->member_count; m++)
        if (estimator->members[m].instance && (m == instance->member || has_company(estimator)) &&
            estimator->members[m].instance->model.revision !=
                estimator->members[m].instance->summarised_revision)
            summarise(estimator->members[m].instance);
    double half_life = estimator->spec->half_life_seconds;
    if (instance->stale ||
        (half_life > 0 && estimator->now - instance->grouped_at > half_life / 32))
        regroup(instance);
}

const struct combiner combiner_pool = {open_instance, close_instance, archive, disturb,
                                       step,          prepare,        update};
