/* The rule `diffusion`: the paper's Algorithm 1 without rounds. Rows wait for the next interval, so
 * that each step begins by averaging with the neighbours' newest posteriors, as a round would. */
#include "base/memory.h"
#include "base/work.h"
#include "combine/diffusion/average.h"
#include "math/vector.h"
#include "model/order.h"
#include "model/prior.h"

#include <math.h>
#include <stdlib.h>

enum { DEFAULT_WINDOW = 50, DEFAULT_PASSES = 3, MOST_WAITING = 512 };
/* Averaging that moves no estimate by this many sd has converged, and is not sent on. */
static const double SMALL_MOVE = 1e-3;

struct diffusion {
    struct window rows; /* the last window, then those waiting */
    size_t waiting;
    double steps;
    struct evidence *before; /* scratch: the prior of the step in hand */
    struct estimate *sent;   /* the estimates when averaging was last worth sending on */
    uint64_t arrivals;       /* those up to here are used */
    bool stepped, averaged;  /* since the last interval */
};

static struct diffusion *state_of(const struct instance *instance)
{
    return instance->state;
}

static size_t window_length(const struct model_spec *spec)
{
    return spec->window ? spec->window : DEFAULT_WINDOW;
}

/* A noise with no prior must be learned from the first window, however short later ones are. */
static size_t first_length(const struct instance *instance)
{
    size_t length = window_length(instance->model.spec), needed = 0;
    for (size_t i = 0; i < instance->own->factor_count; i++) {
        const struct factor *factor = &instance->own->factors[i];
        if (factor->noise && !factor->noise->blocks->settings.prior)
            needed += factor->dimension + 8;
    }
    return length > needed ? length : needed;
}

static void local_step(struct instance *instance, size_t end)
{
    struct diffusion *diffusion = instance->state;
    const struct model_spec *spec = instance->model.spec;
    size_t length = diffusion->steps > 0 ? window_length(spec) : first_length(instance);
    if (end < length)
        return;
    struct window window = window_part(&diffusion->rows, end - length, length);
    work_pause(spec);
    evidence_copy(diffusion->before, instance->own);
    if (diffusion->steps == 0 && spec->type->start)
        spec->type->start(&instance->model, &window, diffusion->before, instance->own);
    spec->type->iterate(&instance->model, &window, diffusion->before, instance->own,
                        spec->iterations ? spec->iterations : DEFAULT_PASSES);
    diffusion->steps++;
    diffusion->stepped = true;
}

/* Averages with what has arrived, and then takes in the rows that wait. */
static void catch_up(struct instance *instance)
{
    struct diffusion *diffusion = instance->state;
    if (diffusion->steps > 0 && diffusion->arrivals != instance->estimator->arrivals) {
        diffusion_average(instance, diffusion->arrivals);
        diffusion->arrivals = instance->estimator->arrivals;
        diffusion->averaged = true;
    }
    for (; diffusion->waiting; diffusion->waiting--)
        local_step(instance, diffusion->rows.count - diffusion->waiting + 1);
    if (diffusion->steps > 0)
        instance->own->observations = (double)instance->model.taken;
}

static void advance(struct instance *instance)
{
    struct diffusion *diffusion = instance->state;
    size_t length = window_length(instance->model.spec);
    catch_up(instance);
    if (diffusion->steps > 0 && diffusion->rows.count >= 2 * length)
        window_drop(&diffusion->rows, diffusion->rows.count - length);
}

static void observe(void *context, const double *rows, size_t count)
{
    struct instance *instance = context;
    struct diffusion *diffusion = instance->state;
    while (count) {
        size_t part =
            count < MOST_WAITING - diffusion->waiting ? count : MOST_WAITING - diffusion->waiting;
        window_add(&diffusion->rows, rows, part);
        rows += part * diffusion->rows.width;
        count -= part;
        if ((diffusion->waiting += part) == MOST_WAITING)
            advance(instance);
    }
}

/* Toward the prior, but not so far that a factor ceases to be a distribution. */
static void fade(void *context, double factor)
{
    struct instance *instance = context;
    advance(instance);
    for (size_t i = 0; i < instance->own->factor_count; i++) {
        struct factor *own = &instance->own->factors[i];
        double kept = fmin(fmax(factor, ((double)own->dimension + 4) / own->count), 1);
        family_scale(own->family, own->values, kept, own->dimension);
        prior_add(own->values, own, &instance->prior->factors[i], 1 - kept);
        own->count *= kept;
    }
}

static void restart(void *context)
{
    struct instance *instance = context;
    state_of(instance)->rows.count = state_of(instance)->waiting = 0;
    state_of(instance)->steps = 0;
    evidence_copy(instance->own, instance->prior);
}

static void archive(void *context, struct archive *archive)
{
    struct instance *instance = context;
    struct diffusion *diffusion = instance->state;
    window_archive(&diffusion->rows, archive, 2 * (size_t)LIMIT_WINDOW + MOST_WAITING);
    archive_size(archive, &diffusion->waiting,
                 diffusion->rows.count < MOST_WAITING ? diffusion->rows.count : MOST_WAITING - 1);
    archive_numbers(archive, &diffusion->steps, 1);
    for (size_t i = 0; i < instance->own->factor_count; i++) {
        struct factor *factor = &instance->own->factors[i];
        archive_numbers(archive, &factor->count, 1);
        archive_numbers(archive, factor->values, factor->family->size(factor->dimension));
        archive_numbers(archive, factor->anchor, factor->anchor ? factor->dimension : 0);
    }
    if (archive_loading(archive) && diffusion->steps == 0)
        evidence_copy(instance->own, instance->prior);
    diffusion->stepped |= archive_loading(archive) && diffusion->steps > 0;
}

static void reorder(void *context, const size_t *from)
{
    struct instance *instance = context;
    const struct model_spec *spec = instance->model.spec;
    struct diffusion *diffusion = instance->state;
    size_t elements[MATRIX_SIDE];
    order_elements(spec, from, elements);
    if (!spec->categories.count)
        window_reorder(&diffusion->rows, from);
    for (size_t i = 0; spec->categories.count && i < diffusion->rows.count; i++) {
        double *label = window_column(&diffusion->rows, 0) + i;
        if (!model_row_check(spec, label))
            *label = (double)order_place(from, (size_t)*label);
    }
    /* All but a mixture's weights and a response's noise have an element for each field. */
    size_t count = instance->own->components ? 2 * instance->own->components
                   : spec->response          ? 1
                                             : instance->own->factor_count;
    for (size_t i = 0; diffusion->steps > 0 && i < count; i++) {
        struct factor *factor = &instance->own->factors[i];
        double old[FAMILY_SIZE];
        vector_copy(old, factor->values, factor->family->size(factor->dimension));
        factor->family->reorder(factor->values, old, elements, factor->dimension);
        if (factor->anchor)
            order_rows(factor->anchor, 1, factor->dimension, elements);
    }
}

static void open_instance(struct instance *instance)
{
    const struct model_spec *spec = instance->estimator->spec;
    model_init(&instance->model, spec,
               &(struct model_listener){observe, fade, restart, archive, reorder, instance});
    struct diffusion diffusion = {.rows = {.width = model_row_width(spec), .subject = spec},
                                  .before = model_shape(spec, instance->own->components),
                                  .sent = estimates_new(instance->own)};
    instance->state = memory_copy(&diffusion, 1, sizeof diffusion);
    restart(instance);
}

static void close_instance(struct instance *instance)
{
    model_free(&instance->model);
    window_free(&state_of(instance)->rows);
    evidence_release(state_of(instance)->before);
    evidence_release(instance->estimator->members[instance->member].evidence);
    free(state_of(instance)->sent);
    free(instance->state);
}

/* The floating window counts each row up to `window` times. This is the mean of those counts,
 * weighted by themselves: the factor by which the posterior overstates its evidence. */
static double recounts(const struct instance *instance)
{
    double length = (double)window_length(instance->model.spec), steps = state_of(instance)->steps;
    /* Averaging hands a young node the posterior of older ones, and with it their recounting. */
    const struct evidence *own = instance->own;
    steps = fmax(steps, own->factors[2 * own->components].count / length);
    double least = fmin(length, steps);
    return least * (1 - (least - 1 / least) / (3 * fmax(length, steps)));
}

/* Counts and durations have no noise factor to learn that they vary more than the model allows. */
static double dispersion(struct instance *instance)
{
    struct evidence *scratch = state_of(instance)->before;
    if (!scratch->factors->family->discrete)
        return 1;
    instance->model.spec->type->summarise(&instance->model, scratch);
    return scratch->factors->inflation.long_run;
}

static void estimate(struct instance *instance)
{
    const struct evidence *own = instance->own;
    work_pause(instance->model.spec);
    for (size_t i = own->factor_count; i-- > 0;) {
        const struct factor *factor = &own->factors[i];
        struct estimate *estimate = &instance->pooled[i];
        size_t d = factor->dimension;
        estimate->known = false;
        if (state_of(instance)->steps == 0)
            continue;
        factor_estimate(factor, factor->values, true, estimate);
        vector_scale(estimate->variance, recounts(instance) * dispersion(instance),
                     factor->family->elements(d));
        if (estimate->covariance)
            vector_scale(estimate->covariance, recounts(instance), d * d);
        estimate->dof = estimates_dof(instance->pooled, own, factor);
    }
}

/* Gives the instance's siblings what it gives other nodes. */
static void tell_siblings(struct instance *instance)
{
    struct estimator *estimator = instance->estimator;
    struct member *member = &estimator->members[instance->member];
    if (!estimator->spec->by || !evidence_name(instance->own, 0))
        return;
    if (!member->evidence)
        member->evidence = model_shape(estimator->spec, instance->own->components);
    evidence_copy(member->evidence, instance->own);
    member->arrival = ++estimator->arrivals;
    member->degree = (unsigned)(estimator->instances > LIMIT_ALL_PAIRS
                                    ? estimator->living - estimator->instances + LIMIT_COMPANY
                                    : estimator->living - 1);
}

static bool worth_sending(struct instance *instance)
{
    struct diffusion *diffusion = instance->state;
    bool worth = diffusion->stepped;
    if (worth) {
        diffusion->sent->known = false;
    } else if (diffusion->averaged) {
        estimate(instance);
        worth = estimates_distance(instance->pooled, diffusion->sent, instance->own) > SMALL_MOVE;
        if (worth)
            estimates_copy(diffusion->sent, instance->pooled, instance->own);
    }
    diffusion->stepped = diffusion->averaged = false;
    return worth;
}

static double step(struct estimator *estimator, struct step *step)
{
    while (step->updated < estimator->member_count) {
        struct instance *instance = estimator->members[step->updated++].instance;
        if (instance)
            advance(instance);
        if (work_yields())
            return NAN;
    }
    while (step->visited < estimator->member_count) {
        struct instance *instance = estimator->members[step->visited++].instance;
        if (!instance || !worth_sending(instance))
            continue;
        instance->change = CHANGE_LARGE;
        tell_siblings(instance);
        step->unused |= state_of(instance)->arrivals != estimator->arrivals;
        if (work_yields())
            return NAN;
    }
    return step->unused ? estimator->now + estimator->interval : INFINITY;
}

static void preview(const struct instance *instance)
{
    struct instance *copy = instance_preview(instance);
    struct diffusion diffusion = *state_of(instance); /* its rows are only read */
    copy->state = &diffusion;
    catch_up(copy);
    estimate(copy);
    copy->state = NULL;
}

/* A posterior has counted its rows many times over. */
static double read_factor(double *out, const struct evidence *evidence, const struct factor *factor)
{
    vector_copy(out, factor->values, factor->family->size(factor->dimension));
    return fmax(factor->count / evidence->observations, 1);
}

static double effective_observations(const struct instance *instance)
{
    return instance->model.sample.weight * series_gain(&instance->model.sample.series);
}

const struct combiner combiner_diffusion = {
    .blends = true,
    .open = open_instance,
    .close = close_instance,
    .step = step,
    .preview = preview,
    .read_factor = read_factor,
    .effective_observations = effective_observations,
};
