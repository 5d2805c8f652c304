#include "trial.h"

#include "../console.h"
#include "base/memory.h"
#include "central.h"
#include "combine/estimator.h"
#include "judge.h"
#include "node/query.h"
#include "row/row.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROGRESS_ROUNDS = 64 };

/* What has become of an episode in this trial. */
struct episode_state {
    struct buffer snapshot;
    int64_t noticed; /* the round in which a changed node left its group, or NEVER */
    bool outside;    /* and it has not joined one since */
};

struct trial {
    const struct plan *plan;
    const struct scenario *scenario;
    size_t job;
    struct outcome *outcome;
    struct network *network; /* NULL for the central estimator */
    struct node_estimates *views;
    struct episode_state *states; /* per episode */
    size_t from, to;              /* the readings of the round being played */
};

static bool feed(void *context, size_t index, struct node *node, double now)
{
    const struct trial *trial = context;
    if (trial->to == trial->from)
        return false;
    struct row rows = {.time = NAN, .numbers = plan_row(trial->plan, index, trial->from)};
    node_observe(node, 0, &rows, trial->to - trial->from, now);
    return true;
}

/* A node numbers its components as it likes, so only the kind of parameter is compared. */
static bool is_shifted(const struct layout *layout, const double *shift, const char *name)
{
    for (size_t p = 0; p < layout->count; p++) {
        const struct parameter *parameter = &layout->parameters[p];
        const char *kind = layout->kinds.items[parameter->kind];
        if (parameter->component ? strncmp(name, kind, strlen(kind)) : strcmp(name, kind))
            continue;
        for (size_t i = 0; i < parameter->size; i++)
            if (shift[parameter->offset + i] != 0)
                return true;
    }
    return false;
}

static void on_event(void *context, size_t index, const struct node_event *event)
{
    struct trial *trial = context;
    bool left = event->kind == NODE_LEFT, changed = false;
    if (!left && event->kind != NODE_JOINED)
        return;
    int64_t round = network_round(trial->network);
    for (size_t i = 0; i < trial->plan->episode_count; i++) {
        const struct episode *episode = &trial->plan->episodes[i];
        struct episode_state *state = &trial->states[i];
        if (episode->node != index || episode->event->type != EVENT_CHANGE || round < episode->from)
            continue;
        changed = true;
        if (!is_shifted(&trial->scenario->layout, episode->event->shift, event->parameter))
            continue;
        state->outside = left;
        if (left && state->noticed == NEVER)
            state->noticed = round;
    }
    trial->outcome->left += left;
    trial->outcome->joined += !left;
    trial->outcome->false_left += left && !changed;
}

static void apply_outage(struct trial *trial, const struct episode *episode,
                         struct buffer *snapshot, int64_t round)
{
    if (round == episode->saved)
        node_save(network_node(trial->network, episode->node), NULL, snapshot);
    if (round == episode->from) {
        network_stop(trial->network, episode->node);
        trial->views[episode->node].known = 0;
    }
    if (round == episode->to)
        network_start(trial->network, episode->node, snapshot->length ? snapshot : NULL);
}

/* Does what the plan has for the start of a round, and returns when it next has anything. */
static int64_t apply_episodes(struct trial *trial, int64_t round)
{
    int64_t next = NEVER;
    for (size_t i = 0; i < trial->plan->episode_count; i++) {
        const struct episode *episode = &trial->plan->episodes[i];
        enum event_type type = episode->event->type;
        if (type == EVENT_RESTART || type == EVENT_JOIN)
            apply_outage(trial, episode, &trial->states[i].snapshot, round);
        if (type == EVENT_PARTITION && (round == episode->from) != (round == episode->to))
            network_cut(trial->network, episode->node,
                        (unsigned)(episode->event - trial->scenario->events));
        if (type == EVENT_CLOCK_JUMP && round == episode->from)
            network_jump_clock(trial->network, episode->node, episode->seconds);
        const int64_t times[] = {episode->saved, episode->from, episode->to};
        for (size_t k = 0; k < COUNT_OF(times); k++)
            if (times[k] > round && times[k] < next)
                next = times[k];
    }
    return next;
}

static void look_at_node(struct trial *trial, size_t index, int64_t round)
{
    const struct layout *layout = &trial->scenario->layout;
    struct node *node = network_node(trial->network, index);
    struct node_estimates *view = &trial->views[index];
    struct query query = {.node = node, .now = network_clock(trial->network, index)};
    view_read(view, layout, node ? query_next(&query) : NULL,
              plan_truth(trial->plan, index, round));
    size_t known = 0;
    for (size_t i = 0; i < layout->width; i++)
        known += !isnan(view->estimate[i] + view->sd[i] + view->low[i] + view->high[i]);
    trial->outcome->relapses += known < view->known;
    trial->outcome->miscounted += node && !judge_count(trial->plan, round, index, view);
    view->known = known;
}

static void show_central(struct trial *trial, const double *estimates)
{
    size_t width = trial->scenario->layout.width;
    for (size_t i = 0; i < trial->scenario->nodes.count; i++) {
        memcpy(trial->views[i].estimate, estimates + i * width, width * sizeof *estimates);
        trial->views[i].running = true;
    }
}

static void record_checkpoint(struct trial *trial, size_t checkpoint, int64_t round)
{
    size_t kinds = trial->scenario->layout.kinds.count;
    struct error_sums scores[MOST_KINDS];
    judge_estimates(trial->plan, round, trial->views, scores);
    for (size_t kind = 0; kind < kinds; kind++)
        trial->outcome->moments[checkpoint * kinds + kind] =
            (struct moment){sqrt(mean_value(scores[kind].squared_error)), scores[kind].narrowest,
                            mean_value(scores[kind].pull), scores[kind].covered};
}

static void play_central(struct trial *trial)
{
    const struct scenario *scenario = trial->scenario;
    double *estimates = memory_new(scenario->nodes.count, scenario->layout.width * sizeof(double));
    for (size_t checkpoint = 0; checkpoint < scenario->checkpoints; checkpoint++) {
        int64_t round = scenario_checkpoint(scenario, checkpoint);
        central_estimate(trial->plan, round, estimates);
        show_central(trial, estimates);
        record_checkpoint(trial, checkpoint, round);
    }
    show_central(trial, trial->plan->central);
    free(estimates);
}

static void show_progress(const struct trial *trial)
{
    const struct scenario *scenario = trial->scenario;
    double jobs = (double)trial->job + (double)trial->to / (double)scenario->readings;
    console_progress(jobs / (double)(scenario->runs * scenario->contender_count));
}

static void play_rounds(struct trial *trial)
{
    const struct scenario *scenario = trial->scenario;
    size_t checkpoint = 0, played = 0;
    for (int64_t round = 0, episode_round = 0; round <= trial->plan->last_round;) {
        network_wait(trial->network, round);
        if (round == episode_round)
            episode_round = apply_episodes(trial, round);
        trial->from = trial->to;
        trial->to = scenario_due(scenario, round);
        network_play(trial->network, round);
        for (; checkpoint < scenario->checkpoints &&
               scenario_checkpoint(scenario, checkpoint) == round;
             checkpoint++) {
            for (size_t i = 0; i < scenario->nodes.count; i++)
                look_at_node(trial, i, round);
            record_checkpoint(trial, checkpoint, round);
        }
        if (++played % PROGRESS_ROUNDS == 0)
            show_progress(trial);
        round = trial->to < scenario->readings ? scenario_round(scenario, trial->to) : NEVER;
        if (episode_round < round)
            round = episode_round;
    }
}

static void start_nodes(struct trial *trial)
{
    const struct plan *plan = trial->plan;
    for (size_t node = 0, i = 0; node < trial->scenario->nodes.count; node++) {
        bool late = false;
        for (; i < plan->episode_count && plan->episodes[i].node == node; i++) {
            late |= plan->episodes[i].event->type == EVENT_JOIN;
            trial->states[i].noticed = NEVER;
        }
        if (!late)
            network_start(trial->network, node, NULL);
    }
}

static void record_changes(struct trial *trial)
{
    struct outcome *outcome = trial->outcome;
    for (size_t i = 0; i < trial->plan->episode_count; i++) {
        const struct episode *episode = &trial->plan->episodes[i];
        const struct episode_state *state = &trial->states[i];
        if (episode->event->type != EVENT_CHANGE)
            continue;
        bool noticed = state->noticed != NEVER;
        double rounds = noticed ? (double)(state->noticed - episode->from + 1) : INFINITY;
        outcome->delay = fmax(outcome->delay, rounds * trial->scenario->interval);
        mean_add(&outcome->noticed, noticed);
        if (noticed && episode->to <= trial->plan->last_round)
            mean_add(&outcome->rejoined, !state->outside);
    }
}

static void play_ending(struct trial *trial, const struct model_spec *spec)
{
    double quiet = scenario_quiet(trial->scenario, spec);
    if (isnan(quiet))
        return;
    network_wait(trial->network,
                 trial->plan->last_round + 1 + (int64_t)(quiet / trial->scenario->interval));
    if (!rule_blends(spec))
        trial->outcome->unsettled = !network_settle(trial->network);
}

static void play_network(struct trial *trial, const struct contender *contender)
{
    const struct scenario *scenario = trial->scenario;
    const struct plan *plan = trial->plan;
    const struct config **configs = memory_new(scenario->nodes.count, sizeof(struct config *));
    for (size_t i = 0; i < scenario->nodes.count; i++)
        configs[i] = contender->config;
    trial->network = network_new(&(struct network_setup){.topology = plan->topology,
                                                         .names = &scenario->nodes,
                                                         .configs = configs,
                                                         .interval = scenario->interval,
                                                         .silent = contender->silent,
                                                         .faults = scenario->faults,
                                                         .seed = plan->network_seed,
                                                         .feed = feed,
                                                         .event = on_event,
                                                         .context = trial});
    start_nodes(trial);
    play_rounds(trial);
    play_ending(trial, &contender->config->models[0]);
    trial->outcome->traffic = network_traffic(trial->network);
    record_changes(trial);
    for (size_t i = 0; i < scenario->nodes.count; i++) {
        look_at_node(trial, i, plan->last_round);
        judge_predictions(plan, i, network_node(trial->network, i), &trial->outcome->predicted);
    }
    network_free(trial->network);
    free(configs);
}

struct node_estimates *trial_play(const struct plan *plan, size_t job, struct outcome *outcome)
{
    const struct scenario *scenario = plan->scenario;
    const struct contender *contender = &scenario->contenders[job % scenario->contender_count];
    struct trial trial = {.plan = plan,
                          .job = job,
                          .scenario = scenario,
                          .outcome = outcome,
                          .views = views_new(&scenario->layout, scenario->nodes.count),
                          .states =
                              memory_new(plan->episode_count + 1, sizeof(struct episode_state))};
    show_progress(&trial);
    if (contender->config)
        play_network(&trial, contender);
    else
        play_central(&trial);
    judge_estimates(plan, plan->last_round, trial.views, outcome->scores);
    judge_ending(plan, trial.views, outcome->scores);
    for (size_t i = 0; i < plan->episode_count; i++)
        buffer_free(&trial.states[i].snapshot);
    free(trial.states);
    return trial.views;
}
