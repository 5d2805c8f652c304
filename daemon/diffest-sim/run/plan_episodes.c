#include "plan.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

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
    plan->episodes =
        memory_resize(plan->episodes, plan->episode_count + event->node_count, sizeof episode);
    for (size_t i = 0; i < event->node_count; i++) {
        size_t state = event->state == STATE_ANY ? random_below(&random, STATE_ANY) : event->state;
        episode.node = nodes[i];
        episode.saved = state == STATE_KEPT ? episode.from : episode.from / 2;
        if (state == STATE_LOST || event->type != EVENT_RESTART)
            episode.saved = -1;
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

void plan_draw_episodes(struct plan *plan, struct random random)
{
    const struct scenario *scenario = plan->scenario;
    for (size_t i = 0; i < scenario->event_count; i++)
        add_episodes(plan, &scenario->events[i], (struct random){random_bits(&random)});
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
