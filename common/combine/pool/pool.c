/* The rule `pool`: when to sum up own rows, when that is worth publishing, and when to regroup. */
#include "base/memory.h"
#include "base/work.h"
#include "combine/circles.h"
#include "combine/pool/regroup.h"
#include "math/vector.h"
#include "model/prior.h"

#include <math.h>
#include <stdlib.h>

/* Changes of own evidence, in its standard errors or as a part of its rows. */
static const double LARGE_MOVE = 2, LARGE_GROWTH = 0.5, SMALL_MOVE = 0.01;
/* Own rows are summed up when they have grown by a part, or else after a wait in intervals. A
 * regrouping waits its own divided by the square of the urgency. The longest wait bounds that, and
 * is the wait for a summary that takes a fit. */
static const double SUMMARY_GROWTH = 0.05, SUMMARY_WAIT = 16, REGROUP_WAIT = 8, LONGEST_WAIT = 64;

/* In one step, so that many instances of a mixture do not deafen the daemon. */
enum { MOST_REGROUPINGS = 16 };

/* Refinements of own evidence that may follow the last new row. */
enum { MOST_REFINEMENTS = 32 };

struct pool {
    uint64_t summarised_revision, summarised_taken;
    double summarised_at, grouped_at;
    struct estimate *baseline; /* the means that change is measured from */
    double baseline_weight;
    uint64_t baseline_taken;
    bool adopted;   /* the window is yet to be seen from the newest pooled estimates */
    bool borrowing; /* from others, when it was last seen */
    /* The estimator's, when the pooled estimates were made. An urgency of 1 more is worth a
     * regrouping. */
    uint64_t changes;
    double urgency;
    uint64_t refinements; /* since the last new row */
};

static struct pool *state_of(const struct instance *instance)
{
    return instance->state;
}

static void open_instance(struct instance *instance)
{
    model_init(&instance->model, instance->estimator->spec, NULL);
    struct pool pool = {.summarised_revision = UINT64_MAX,
                        .summarised_at = -INFINITY,
                        .grouped_at = -INFINITY,
                        .baseline = estimates_copy_means(instance->alone, instance->own),
                        .changes = instance->estimator->changes,
                        .urgency = instance->estimator->urgency};
    instance->state = memory_copy(&pool, 1, sizeof pool);
    instance->estimator->members[instance->member].evidence = instance->own;
}

static void close_instance(struct instance *instance)
{
    model_free(&instance->model);
    free(state_of(instance)->baseline);
    free(instance->state);
}

static void make_stale(struct estimator *estimator, double urgency)
{
    estimator->changes++;
    estimator->urgency += urgency;
}

/* Whether the pooled estimates lag the evidence. */
static bool is_stale(const struct instance *instance)
{
    return state_of(instance)->changes != instance->estimator->changes;
}

static void members_changed(struct estimator *estimator)
{
    make_stale(estimator, 1 / fmax((double)estimator->living, 1));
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
    estimates_from_own(instance->alone, own, instance->prior);
    scale_variances(instance->alone, own);
}

static void set_baseline(struct instance *instance)
{
    struct pool *pool = instance->state;
    free(pool->baseline);
    pool->baseline = estimates_copy_means(instance->alone, instance->own);
    pool->baseline_weight = instance->model.sample.weight;
    pool->baseline_taken = instance->model.taken;
}

static bool unsummarised(const struct instance *instance)
{
    return instance->model.revision != state_of(instance)->summarised_revision ||
           state_of(instance)->adopted;
}

/* Returns whether the number of components changed. */
static bool refit(struct instance *instance)
{
    struct model *model = &instance->model;
    size_t components = model->state ? model->spec->type->memory->fit(model) : 0;
    if (components == instance->own->components)
        return false;
    instance_reshape(instance, components);
    return true;
}

static void sum_rows(struct instance *instance)
{
    work_pause(instance->model.spec);
    if (instance->model.taken)
        instance->model.spec->type->summarise(&instance->model, instance->own);
    instance->own->observations = (double)instance->model.taken;
}

static void summarise(struct instance *instance)
{
    struct pool *pool = instance->state;
    const struct model *model = &instance->model;
    if (!unsummarised(instance))
        return;
    if (refit(instance)) {
        free(pool->baseline);
        pool->baseline = estimates_copy_means(instance->alone, instance->own);
        instance->estimator->members[instance->member].evidence = instance->own;
    }
    struct estimate *before = estimates_copy_means(instance->alone, instance->own);
    sum_rows(instance);
    estimate_alone(instance);
    bool refined = estimates_distance(instance->alone, before, instance->own) > SMALL_MOVE;
    free(before);
    /* Overlapping components can chase the pooled estimates round a cycle for ever. */
    pool->refinements = model->taken == pool->summarised_taken ? pool->refinements + refined : 0;
    refined &= pool->refinements <= MOST_REFINEMENTS;
    /* Under a half-life the weight is steady, but new rows replace those that peers hold. */
    double fresh = (double)model->taken - (double)pool->baseline_taken;
    bool large = model->taken &&
                 (fresh > LARGE_GROWTH * fmin(pool->baseline_weight, model->sample.weight) ||
                  estimates_distance(instance->alone, pool->baseline, instance->own) > LARGE_MOVE);
    if (large) {
        instance->change = CHANGE_LARGE;
        set_baseline(instance);
        pool->urgency -= 1;
        members_changed(instance->estimator);
    } else if (refined || model->revision != pool->summarised_revision) {
        make_stale(instance->estimator, 0);
    }
    if (refined && instance->change == CHANGE_NONE)
        instance->change = CHANGE_SMALL;
    pool->summarised_revision = model->revision;
    pool->summarised_taken = model->taken;
    pool->summarised_at = instance->estimator->now;
    pool->adopted = false;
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
            left += fmin((1 - pooled->margin) * pooled->variance[k] / alone->variance[k], 1) /
                    (double)elements;
        borrowed[i] = left > 0 && left < 0.999 ? 1 - left : 0;
        any |= borrowed[i] > 0;
    }
    instance->model.spec->type->memory->adopt(instance->model.state,
                                              (struct belief){own, instance->pooled}, borrowed);
    state_of(instance)->adopted |= any || state_of(instance)->borrowing;
    state_of(instance)->borrowing = any;
}

/* Makes the pooled estimates of `instances[0]`, and of those others that one grouping will do for,
 * which it moves to the front. Returns how many. */
static size_t estimate_pooled(struct instance **instances, size_t count)
{
    const struct evidence *first = instances[0]->own;
    if (!has_company(instances[0]->estimator)) {
        estimates_copy(instances[0]->pooled, instances[0]->alone, first);
        return 1;
    }
    size_t served = 1;
    for (size_t i = 1; i < count; i++) {
        struct instance *other = instances[i];
        if (!first->components || match_aligned(first, other->own)) {
            instances[i] = instances[served];
            instances[served++] = other;
        }
    }
    regroup_targets(instances, served);
    for (size_t i = 0; i < served; i++)
        scale_variances(instances[i]->pooled, instances[i]->own);
    return served;
}

/* A mixture's instance takes along those of its circle that are stale, and any other all of them.
 */
static void regroup(struct instance *instance)
{
    struct estimator *estimator = instance->estimator;
    struct member_list circle = circle_of(instance), witnesses = circles_of(estimator)->witnesses;
    struct instance **targets = memory_new(circle.count, sizeof(struct instance *));
    bool mixture = estimator->shape->components;
    size_t count = 0;
    summarise(instance);
    for (size_t i = 0; i < witnesses.count; i++)
        summarise(estimator->members[witnesses.items[i]].instance);
    if (mixture)
        targets[count++] = instance;
    for (size_t i = 0; i < circle.count; i++) {
        struct instance *other = estimator->members[circle.items[i]].instance;
        if (mixture && (other == instance || !is_stale(other)))
            continue;
        summarise(other);
        targets[count++] = other;
    }
    count = estimate_pooled(targets, count);
    for (size_t i = 0; i < count; i++) {
        struct pool *pool = targets[i]->state;
        if (targets[i]->model.state)
            adopt(targets[i]);
        pool->changes = estimator->changes;
        pool->urgency = estimator->urgency;
        pool->grouped_at = targets[i]->verdicts_due = estimator->now;
    }
    free(targets);
}

static double summary_due(const struct instance *instance)
{
    const struct pool *pool = instance->state;
    const struct model *model = &instance->model;
    const struct estimator *estimator = instance->estimator;
    double fresh = fabs((double)model->taken - (double)pool->summarised_taken);
    if (pool->adopted || fresh >= SUMMARY_GROWTH * model->sample.weight)
        return unsummarised(instance) ? estimator->now : INFINITY;
    /* Fading alone is no news: peers fade their copies themselves. */
    return fresh > 0 ? pool->summarised_at +
                           (model->state ? LONGEST_WAIT : SUMMARY_WAIT) * estimator->interval
                     : INFINITY;
}

/* However slight the change, the verdicts must come to follow it. */
static double regroup_due(const struct instance *instance)
{
    const struct pool *pool = instance->state;
    if (!is_stale(instance) || !(has_company(instance->estimator) || pool->borrowing))
        return INFINITY;
    double urgency = instance->estimator->urgency - pool->urgency;
    double wait = fmin(REGROUP_WAIT / fmin(urgency * urgency, 1), LONGEST_WAIT);
    return pool->grouped_at + wait * instance->estimator->interval;
}

/* One that came between two slices waits for the next step, or each would cost a regrouping. */
static struct instance *due_in(const struct step *step, const struct member *member)
{
    return member->admission <= step->admissions ? member->instance : NULL;
}

static double step(struct estimator *estimator, struct step *step)
{
    double due = INFINITY;
    if (!step->updated)
        step->admissions = estimator->admissions;
    while (step->updated < estimator->member_count) {
        struct instance *instance = due_in(step, &estimator->members[step->updated++]);
        bool summing = instance && summary_due(instance) <= estimator->now;
        if (summing)
            summarise(instance);
        if (instance && instance->change == CHANGE_NONE &&
            instance->model.taken != state_of(instance)->baseline_taken)
            instance->change = CHANGE_SMALL;
        if (summing && work_yields())
            return NAN;
    }
    /* The turn goes round, so that none waits for ever behind busier ones. */
    while (step->visited < estimator->member_count && step->regrouped < MOST_REGROUPINGS) {
        step->visited++;
        estimator->turn = (estimator->turn + 1) % estimator->member_count;
        struct instance *instance = due_in(step, &estimator->members[estimator->turn]);
        if (instance && regroup_due(instance) <= estimator->now) {
            regroup(instance);
            step->regrouped += estimator->shape->components > 0;
            if (work_yields())
                return NAN;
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
        members_changed(instance->estimator);
    set_baseline(instance);
}

static bool lags(const struct instance *instance)
{
    const struct pool *pool = instance->state;
    double half_life = instance->model.spec->half_life_seconds;
    return is_stale(instance) || instance->model.revision != pool->summarised_revision ||
           (half_life > 0 &&
            instance->estimator->now - pool->grouped_at > half_life * MODEL_FADE_STEP);
}

static struct instance *preview_alone(const struct instance *instance)
{
    const struct model_memory *memory = instance->model.spec->type->memory;
    const struct estimator *preview = instance->estimator->preview;
    if (preview && preview->members[instance->member].instance != instance)
        return preview->members[instance->member].instance;
    struct instance *copy = instance_preview(instance);
    copy->unfinished = true;
    if (unsummarised(instance)) {
        copy->model.state = memory ? memory->copy(instance->model.state) : NULL;
        refit(copy);
        sum_rows(copy);
        if (memory)
            memory->destroy(copy->model.state);
        copy->model.state = NULL;
    }
    estimate_alone(copy);
    copy->estimator->members[copy->member].evidence = copy->own;
    return copy;
}

/* Any instance that lags may change the circles of all. */
static bool must_preview(const struct instance *instance)
{
    struct estimator *estimator = instance->estimator;
    if (!has_company(estimator))
        return lags(instance);
    for (size_t m = 0; estimator->lag == LAG_UNKNOWN && m < estimator->member_count; m++)
        if (estimator->members[m].instance && lags(estimator->members[m].instance))
            estimator->lag = LAG_SOME;
    if (estimator->lag == LAG_UNKNOWN)
        estimator->lag = LAG_NONE;
    return estimator->lag == LAG_SOME;
}

/* A whole circle at once, so that it makes no difference which instance is asked for first. */
static void preview(const struct instance *instance)
{
    if (!must_preview(instance))
        return;
    const struct member *members = instance->estimator->members;
    struct member_list circle = circle_of(instance),
                       witnesses = circles_of(instance->estimator)->witnesses;
    for (size_t i = 0; i < witnesses.count; i++)
        preview_alone(members[witnesses.items[i]].instance);
    struct instance **copies = memory_new(circle.count, sizeof(struct instance *));
    for (size_t i = 0; i < circle.count; i++) {
        copies[i] = preview_alone(members[circle.items[i]].instance);
        copies[i]->unfinished = false;
    }
    for (size_t done = 0; done < circle.count;)
        done += estimate_pooled(copies + done, circle.count - done);
    free(copies);
}

static const struct evidence *current_evidence(const struct instance *instance)
{
    return must_preview(instance) ? preview_alone(instance)->own : instance->own;
}

static double read_factor(double *out, const struct evidence *evidence, const struct factor *factor)
{
    (void)evidence;
    factor_alone(out, factor);
    return 1;
}

static double effective_observations(const struct instance *instance)
{
    const struct evidence *own = instance->own;
    double sum = 0;
    for (size_t c = 0; c < (own->components ? own->components : 1); c++)
        sum += own->factors[2 * c].count / own->factors[2 * c].inflation.long_run;
    return fmin(round(sum * 1e6) / 1e6, (double)instance->model.taken);
}

const struct combiner combiner_pool = {
    .open = open_instance,
    .close = close_instance,
    .members_changed = members_changed,
    .step = step,
    .prepare = prepare,
    .preview = preview,
    .evidence = current_evidence,
    .read_factor = read_factor,
    .effective_observations = effective_observations,
};
