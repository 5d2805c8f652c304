#include "row/router_state.h"

#include "base/memory.h"

#include <stdlib.h>

struct router *router_new(void)
{
    return memory_new(1, sizeof(struct router));
}

static uint64_t count_lines(const struct router *router)
{
    return router->tally.lines.accepted + router->repeated.lines.accepted;
}

static void unbind(struct router *router)
{
    router->closed = router_activity(router) - count_lines(router);
    for (size_t i = 0; i < router->count; i++) {
        periods_free(router->targets[i]->periods);
        binding_free(&router->targets[i]->binding);
        free(router->targets[i]);
    }
    router->count = 0;
    router->period = 0;
    schema_free(&router->schema);
}

void router_free(struct router *router)
{
    if (!router)
        return;
    unbind(router);
    free(router->targets);
    free(router);
}

void router_restart(struct router *router, const struct field_settings *fields, size_t field_count)
{
    unbind(router);
    router->fields = fields;
    router->field_count = field_count;
    router->generation++;
}

void router_add(struct router *router, struct row_sink sink)
{
    router->targets = memory_resize(router->targets, router->count + 1, sizeof *router->targets);
    struct target *target = router->targets[router->count++] = memory_new(1, sizeof *target);
    target->sink = sink;
    binding_start(&target->binding, sink.spec, ROW_LEARN, &router->clock, &router->schema);
    schema_apply(&router->schema, router->fields, router->field_count);
    double period = sink.spec->period;
    if (period > 0) {
        target->periods = periods_new(&target->binding, &target->sink, &router->tally);
        router->period = router->period > 0 ? fmin(router->period, period) : period;
    }
    router->generation++;
}

void router_connect(struct router *router, size_t model, struct row_sink sink)
{
    router->targets[model]->sink = sink;
    if (sink.answer)
        binding_answer(&router->targets[model]->binding, &router->schema);
}

uint64_t router_generation(const struct router *router)
{
    return router->generation;
}

struct tally *router_tally(struct router *router)
{
    return &router->tally;
}

/* NULL for a model without a period. */
static struct periods *periods_of(const struct router *router, size_t model)
{
    return router->targets[model]->periods;
}

uint64_t router_activity(const struct router *router)
{
    uint64_t activity = count_lines(router) + router->closed;
    for (size_t i = 0; router->period > 0 && i < router->count; i++)
        if (periods_of(router, i))
            activity += periods_closed(periods_of(router, i));
    return activity;
}

const struct refusal *router_refusal(const struct router *router, size_t model)
{
    const struct refusal *refusal = &router->targets[model]->binding.refusal;
    return refusal->cause ? refusal : NULL;
}

enum line_origin router_origin(const struct router *router, size_t model)
{
    return router->targets[model]->binding.origin;
}

bool router_repeats(const struct router *router, size_t model, double time)
{
    return periods_of(router, model) ? periods_repeats(periods_of(router, model), time)
                                     : router_origin(router, model) == LINES_REPEATED;
}

const struct diet *router_diet(const struct router *router, size_t model)
{
    const struct target *target = router->targets[model];
    const struct diet *joined = target->periods ? periods_diet(target->periods) : NULL;
    bool starved = joined && intake_judge(&joined->recent, joined->taken, router->tally.now) ==
                                 INTAKE_ALL_REFUSED;
    return starved ? joined : &target->diet;
}

/* Time. */

void router_set_clock(struct router *router, struct row_clock clock)
{
    router->clock = clock;
}

const struct row_clock *router_clock(const struct router *router)
{
    return &router->clock;
}

double source_reached(const struct line_source *source)
{
    if (source->untimed)
        return INFINITY;
    return source->progress.started ? source->progress.reached : -INFINITY;
}

static struct horizon find_horizon(const struct router *router, const struct periods *periods,
                                   const struct line_source *except)
{
    struct horizon horizon = {INFINITY, INFINITY};
    for (const struct line_source *source = LIST_FIRST(&router->sources); source;
         source = LIST_NEXT(source, link)) {
        if (source == except)
            continue;
        double reached = source_reached(source);
        if (source->backlog && reached < horizon.backlog)
            horizon.backlog = reached;
        if (reached < horizon.live &&
            (source->backlog || (source->joins && periods_await(periods, &source->progress))))
            horizon.live = reached;
    }
    return horizon;
}

bool router_crowded(const struct router *router)
{
    for (size_t i = 0; i < router->count; i++)
        if (periods_of(router, i) && periods_crowded(periods_of(router, i)))
            return true;
    return false;
}

void router_survey(struct router *router, const struct line_source *except)
{
    for (size_t i = 0; router->period > 0 && i < router->count; i++)
        if (periods_of(router, i))
            router->targets[i]->horizon = find_horizon(router, periods_of(router, i), except);
}

void router_flush(struct router *router)
{
    router_survey(router, NULL);
    for (size_t i = 0; i < router->count; i++) {
        struct target *target = router->targets[i];
        if (target->periods)
            periods_settle(target->periods, &target->horizon);
        target->sink.flush(target->sink.context);
    }
}

double router_deadline(const struct router *router)
{
    double deadline = INFINITY;
    for (size_t i = 0; router->period > 0 && i < router->count; i++)
        if (periods_of(router, i))
            deadline = fmin(deadline, periods_deadline(periods_of(router, i)));
    return deadline;
}

void router_tick(struct router *router)
{
    if (router->clock.now >= router_deadline(router))
        router_flush(router);
}

void router_finish(struct router *router)
{
    for (size_t i = 0; i < router->count; i++)
        if (periods_of(router, i))
            periods_finish(periods_of(router, i));
    router_flush(router);
}

/* What it holds for a model. */

void router_forget(struct router *router, size_t model, const char *unit)
{
    terms_forget(&router->targets[model]->binding.terms, unit);
    if (periods_of(router, model))
        periods_forget(periods_of(router, model), unit);
}

bool router_holds(const struct router *router, size_t model)
{
    return !terms_empty(&router->targets[model]->binding.terms) ||
           (periods_of(router, model) && !periods_empty(periods_of(router, model)));
}

void router_archive(struct router *router, size_t model, struct archive *archive)
{
    struct target *target = router->targets[model];
    if (target->sink.spec->recipe)
        terms_archive(&target->binding.terms, archive, router->clock.now);
    if (target->periods)
        periods_archive(target->periods, archive);
}
