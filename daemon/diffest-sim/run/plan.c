#include "plan.h"

#include "base/memory.h"
#include "central.h"
#include "truth.h"
#include "world.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct random branch(struct random *random)
{
    return (struct random){random_bits(random)};
}

static double draw_span(struct step_range span, struct random *random)
{
    double part = random_uniform(random);
    return span.least == span.most ? span.least : span.least + part * (span.most - span.least);
}

static int64_t rounds_in(const struct scenario *scenario, double seconds)
{
    return isinf(seconds) ? NEVER : (int64_t)round(seconds / scenario->interval);
}

/* The event's own nodes, or the start of a shuffle. The caller frees the list. */
static size_t *draw_subjects(const struct event *event, size_t count, struct random *random)
{
    if (event->nodes)
        return memory_copy(event->nodes, event->node_count, sizeof(size_t));
    size_t *nodes = memory_new(count, sizeof *nodes);
    for (size_t i = 0; i < count; i++) {
        size_t j = random_below(random, i + 1);
        nodes[i] = nodes[j];
        nodes[j] = i;
    }
    return nodes;
}

static void add_episodes(struct plan *plan, const struct event *event, struct random random)
{
    const struct scenario *scenario = plan->scenario;
    double at = draw_span(event->at, &random), seconds = draw_span(event->length, &random);
    struct episode episode = {.event = event,
                              .from = rounds_in(scenario, at),
                              .to = rounds_in(scenario, at + seconds),
                              .seconds = seconds};
    if (event->type == EVENT_CLOCK_JUMP)
        episode.to = episode.from;
    if (event->type == EVENT_JOIN) {
        episode.to = episode.from;
        episode.from = -1;
    }
    size_t *nodes = draw_subjects(event, scenario->nodes.count, &random);
    for (size_t i = 0; i < event->node_count; i++) {
        size_t state = event->state == STATE_ANY ? random_below(&random, STATE_ANY) : event->state;
        episode.node = nodes[i];
        episode.saved = state == STATE_KEPT ? episode.from : episode.from / 2;
        if (state == STATE_LOST || event->type != EVENT_RESTART)
            episode.saved = -1;
        plan->episodes =
            arena_grow(&plan->arena, plan->episodes, plan->episode_count, sizeof episode);
        plan->episodes[plan->episode_count++] = episode;
    }
    free(nodes);
}

static int compare_episodes(const void *left, const void *right)
{
    const struct episode *a = left, *b = right;
    if (a->node != b->node)
        return a->node < b->node ? -1 : 1;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return COMPARE(a->event, b->event);
}

/* A node that is down cannot go down again, nor save. */
static void separate_outages(struct plan *plan)
{
    size_t kept = 0, node = SIZE_MAX;
    int64_t started = 0;
    for (size_t i = 0; i < plan->episode_count; i++) {
        struct episode episode = plan->episodes[i];
        if (episode.node != node)
            started = -2;
        node = episode.node;
        if (episode.event->type == EVENT_RESTART || episode.event->type == EVENT_JOIN) {
            if (episode.from <= started)
                continue;
            if (episode.saved >= 0 && episode.saved <= started)
                episode.saved = started + 1;
            started = episode.to;
        }
        plan->episodes[kept++] = episode;
    }
    plan->episode_count = kept;
}

/* Also sets the last round. */
static void draw_episodes(struct plan *plan, struct random random)
{
    const struct scenario *scenario = plan->scenario;
    for (size_t i = 0; i < scenario->event_count; i++)
        add_episodes(plan, &scenario->events[i], branch(&random));
    if (plan->episode_count)
        qsort(plan->episodes, plan->episode_count, sizeof *plan->episodes, compare_episodes);
    separate_outages(plan);
    plan->last_round = scenario_round(scenario, scenario->readings - 1);
    for (size_t i = 0; i < plan->episode_count; i++) {
        const struct episode *episode = &plan->episodes[i];
        int64_t end = episode->to == NEVER ? episode->from : episode->to;
        if (episode->event->type != EVENT_CHANGE && end > plan->last_round)
            plan->last_round = end;
    }
}

static double *draw_truths(const struct scenario *scenario, struct random random)
{
    const struct layout *layout = &scenario->layout;
    double *truths = memory_new(scenario->nodes.count, layout->width * sizeof *truths);
    uint64_t sets = random_bits(&random);
    for (size_t p = 0; p < layout->count; p++)
        truth_draw(scenario->truths[p], &layout->parameters[p],
                   branch(&(struct random){sets + scenario->sets[p]}), branch(&random), truths,
                   scenario->nodes.count, layout->width);
    return truths;
}

/* How many readings come before a round. */
static size_t readings_before(const struct scenario *scenario, int64_t round)
{
    return round == NEVER ? scenario->readings : scenario_due(scenario, round - 1);
}

static void apply_shift(const struct layout *layout, const double *shift, double *truth)
{
    for (size_t p = 0; p < layout->count; p++) {
        const struct parameter *parameter = &layout->parameters[p];
        bool moved = false;
        for (size_t i = parameter->offset; i < parameter->offset + parameter->size; i++) {
            truth[i] += shift[i];
            moved |= shift[i] != 0;
        }
        if (moved)
            truth_confine(parameter, truth + parameter->offset);
    }
}

/* Adds the node's stretch that starts at a reading, and returns where it ends. */
static size_t add_stretch(struct plan *plan, size_t node, size_t from, const double *base)
{
    const struct scenario *scenario = plan->scenario;
    size_t width = scenario->layout.width, to = scenario->readings;
    double *truth = memcpy(plan->truths + plan->stretch_count * width, base, width * sizeof *base);
    for (size_t i = 0; i < plan->episode_count; i++) {
        const struct episode *episode = &plan->episodes[i];
        if (episode->node != node || episode->event->type != EVENT_CHANGE)
            continue;
        size_t start = readings_before(scenario, episode->from);
        size_t end = readings_before(scenario, episode->to), next = start > from ? start : end;
        if (start <= from && from < end)
            apply_shift(&scenario->layout, episode->event->shift, truth);
        if (next > from && next < to)
            to = next;
    }
    plan->stretches[plan->stretch_count++] = (struct stretch){node, from, to};
    return to;
}

static void find_owners(struct plan *plan)
{
    const struct layout *layout = &plan->scenario->layout;
    plan->owners =
        arena_new(&plan->arena, plan->stretch_count, layout->count * sizeof *plan->owners);
    for (size_t s = 0; s < plan->stretch_count; s++)
        for (size_t p = 0; p < layout->count; p++) {
            size_t owner = 0;
            while (!parameter_equal(&layout->parameters[p], plan->truths + owner * layout->width,
                                    plan->truths + s * layout->width) &&
                   owner < s)
                owner++;
            plan->owners[s * layout->count + p] = owner;
        }
}

static void draw_stretches(struct plan *plan, struct random random)
{
    const struct scenario *scenario = plan->scenario;
    size_t nodes = scenario->nodes.count, most = nodes + 2 * plan->episode_count;
    double *bases = draw_truths(scenario, random);
    plan->stretches = arena_new(&plan->arena, most, sizeof *plan->stretches);
    plan->truths = arena_new(&plan->arena, most, scenario->layout.width * sizeof *plan->truths);
    plan->first_stretch = arena_new(&plan->arena, nodes, sizeof *plan->first_stretch);
    for (size_t node = 0; node < nodes; node++) {
        plan->first_stretch[node] = plan->stretch_count;
        for (size_t from = 0; from < scenario->readings;)
            from = add_stretch(plan, node, from, bases + node * scenario->layout.width);
    }
    free(bases);
    find_owners(plan);
}

static void draw_rows(struct plan *plan, struct random random)
{
    const struct scenario *scenario = plan->scenario;
    const struct layout *layout = &scenario->layout;
    double *row = plan->rows = arena_new(&plan->arena, scenario->nodes.count * scenario->readings,
                                         layout->row_width * sizeof *row);
    struct random weather = branch(&random);
    struct sampler sampler = {0};
    for (size_t s = 0; s < plan->stretch_count; s++) {
        const struct stretch *stretch = &plan->stretches[s];
        if (stretch->from == 0)
            sampler = (struct sampler){.layout = layout,
                                       .data = &scenario->data,
                                       .node = stretch->node,
                                       .own = branch(&random),
                                       .weather = weather};
        for (size_t r = stretch->from; r < stretch->to; r++, row += layout->row_width) {
            scenario->world->draw(&sampler, plan->truths + s * layout->width, row);
            sampler_finish(&sampler);
        }
    }
}

/* A node takes nothing while it is down, and loses what came after its snapshot. */
static void mark_forgotten(struct plan *plan, const struct episode *outage)
{
    const struct scenario *scenario = plan->scenario;
    if (!plan->forgotten) {
        size_t count = scenario->nodes.count * scenario->readings;
        plan->forgotten = arena_new(&plan->arena, count, sizeof *plan->forgotten);
        for (size_t i = 0; i < count; i++)
            plan->forgotten[i] = NEVER;
    }
    int64_t *forgotten = plan->forgotten + outage->node * scenario->readings;
    size_t end = readings_before(scenario, outage->to);
    for (size_t r = readings_before(scenario, outage->saved); r < end; r++)
        if (forgotten[r] == NEVER)
            forgotten[r] = outage->from;
}

struct plan *plan_new(const struct scenario *scenario, size_t run)
{
    struct plan *plan = memory_new(1, sizeof *plan);
    struct random random = branch(&(struct random){scenario->seed << 32 | run});
    plan->scenario = scenario;
    plan->run = run;
    plan->network_seed = random_bits(&random);
    plan->probe_seed = random_bits(&random);
    struct random places = branch(&random);
    plan->topology =
        scenario->links ? scenario->links : topology_new(&plan->arena, scenario->nodes.count);
    if (!scenario->links)
        topology_shape(plan->topology, scenario->shape, scenario->shape_size, &places);
    draw_episodes(plan, branch(&random));
    draw_stretches(plan, branch(&random));
    draw_rows(plan, branch(&random));
    for (size_t i = 0; i < plan->episode_count; i++)
        if (plan->episodes[i].event->type == EVENT_RESTART ||
            plan->episodes[i].event->type == EVENT_JOIN)
            mark_forgotten(plan, &plan->episodes[i]);
    plan->central =
        arena_new(&plan->arena, scenario->nodes.count, scenario->layout.width * sizeof(double));
    central_estimate(plan, plan->last_round, plan->central);
    return plan;
}

void plan_free(struct plan *plan)
{
    if (plan)
        arena_free(&plan->arena);
    free(plan);
}

const double *plan_row(const struct plan *plan, size_t node, size_t reading)
{
    const struct scenario *scenario = plan->scenario;
    return plan->rows + (node * scenario->readings + reading) * scenario->layout.row_width;
}

bool plan_holds(const struct plan *plan, size_t node, size_t reading, int64_t round)
{
    return !plan->forgotten || round < plan->forgotten[node * plan->scenario->readings + reading];
}

size_t plan_stretch(const struct plan *plan, size_t node, int64_t round)
{
    size_t due = scenario_due(plan->scenario, round), stretch = plan->first_stretch[node];
    while (plan->stretches[stretch].to < due)
        stretch++;
    return stretch;
}

const double *plan_truth(const struct plan *plan, size_t node, int64_t round)
{
    return plan->truths + plan_stretch(plan, node, round) * plan->scenario->layout.width;
}
