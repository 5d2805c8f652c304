/* A node's life and its clock. */
#include "node/models.h"

#include "base/calendar.h"
#include "base/memory.h"
#include "base/work.h"
#include "model/model.h"

#include <math.h>
#include <stdlib.h>

/* The part of an interval by which a caller's rounding may make it early. */
static const double slack = 1e-6;

void node_set_clock(struct node *node, double now)
{
    node->now = router_tally(node->router)->now = now;
    router_set_clock(node->router, (struct row_clock){now, node_arrival(node, now)});
}

struct node *node_new(const struct node_setup *setup, double now)
{
    struct node *node = memory_new(1, sizeof *node);
    node->name = memory_text(setup->name ? setup->name : setup->config->node);
    node->config = setup->config;
    node->outputs = setup->outputs;
    node->router = router_new();
    node->one_way = setup->one_way;
    node->memo = setup->memo;
    node->seeded = setup->seed != 0;
    node->random.state = setup->seed;
    node->started = node->aged = node->next_step = now;
    node->due = node->troubled = INFINITY;
    node->book = (struct book){.listener = alerts_announce, .context = node};
    node->fleet = (struct fleet_link){.enabled = setup->summarise,
                                      .census = census_new(&node->book, node->name, now),
                                      .due = INFINITY};
    node->replayed = setup->replayed;
    node->epoch = setup->calendar - now;
    struct error unused;
    node_rebuild(node, now, &unused);
    sharing_configure(node, setup->keys, now);
    node_set_calendar(node, setup->calendar, now);
    /* An empty node has nothing to iterate, and its first rows should not miss this interval. */
    node->news = false;
    return node;
}

void node_free(struct node *node)
{
    if (!node)
        return;
    sharing_stop(node);
    router_free(node->router);
    models_stop(node->models, node->model_count);
    shelf_free(&node->shelf);
    fleet_stop(node);
    book_free(&node->book);
    formers_free(&node->formers);
    free(node->name);
    free(node);
}

const char *node_name(const struct node *node)
{
    return node->name;
}

struct router *node_router(struct node *node)
{
    return node->router;
}

static uint64_t accepted_lines(const struct node *node)
{
    return router_tally(node->router)->lines.accepted;
}

void node_set_calendar(struct node *node, double calendar, double now)
{
    bool stepped = fabs(calendar - now - node->epoch) > CALENDAR_SLACK;
    node->epoch = calendar - now;
    if (node->networked)
        gossip_set_calendar(node->gossip, calendar, now);
    if (stepped && node->replayed) {
        node->skipping = accepted_lines(node);
    } else if (stepped) {
        models_tell_calendar(node);
        node->news = true;
        node->revision++;
    }
    node_set_clock(node, now);
}

double node_arrival(const struct node *node, double now)
{
    return node->epoch + now - (node->networked ? gossip_skew(node->gossip) : 0);
}

void node_advance(struct node *node, double now)
{
    node_set_clock(node, now);
    if (now - node->aged < node->grain * (1 - slack))
        return;
    /* A replay plays only a part of a long silence, and the next stamps tell what it was worth. */
    bool skipping = node->skipping && node->skipping == accepted_lines(node);
    for (size_t i = 0; !skipping && i < node->model_count; i++)
        units_age(node->models[i].units, now - node->aged);
    node->aged = now;
}

void node_observe(struct node *node, size_t model, const struct row *rows, size_t count, double now)
{
    node_advance(node, now);
    if (units_observe(node->models[model].units, rows, count)) {
        node->news = true;
        node->revision++;
    }
}

const char *node_receive(struct node *node, const void *packet, size_t length, double now)
{
    node->now = now;
    return node->networked ? gossip_receive(node->gossip, packet, length, now) : NULL;
}

void node_greet(struct node *node, double now)
{
    if (node->networked)
        gossip_greet(node->gossip, now);
}

void node_flush(struct node *node, double now)
{
    if (node->gossip)
        gossip_flush(node->gossip, now);
}

static void on_group_event(void *context, const struct group_event *change)
{
    struct configured *model = context;
    char *name = query_name(model->spec, change->instance);
    struct node_event event = {change->joined ? NODE_JOINED : NODE_LEFT, .model = name,
                               .parameter = change->parameter, .others = change->others};
    event_send(model->node, event, change->joined ? NOTICE_INFO : NOTICE_WARNING,
               "%s: %s %s a group of %zu other%s", name, change->parameter,
               change->joined ? "joined" : "left", change->others, change->others == 1 ? "" : "s");
    free(name);
}

static void begin_step(struct node *node, double now, bool last)
{
    double interval = node->config->interval;
    node_advance(node, now);
    node->stepping =
        (struct stepping){.open = true,
                          .heard = node->news,
                          .read = router_activity(node->router) != node->stepped,
                          .start = {.now = now,
                                    .interval = interval,
                                    .degree = node->gossip ? gossip_degree(node->gossip) : 0,
                                    .last = last,
                                    .on_event = on_group_event}};
    node->stepping.step = node->stepping.start;
    node->news = false;
    node->stepped = router_activity(node->router);
    node->due = INFINITY;
    node->iterating = false;
    node->next_step =
        node->started + (floor((now - node->started) / interval + slack) + 1) * interval;
}

/* This and the next return false if they have stopped for work_yields(). */
static bool step_models(struct node *node)
{
    struct stepping *stepping = &node->stepping;
    while (stepping->estimated < node->model_count) {
        struct configured *model = &node->models[stepping->estimated];
        stepping->step.context = model;
        double due = estimator_step(model->estimator, &stepping->step);
        if (isnan(due))
            return false;
        sharing_update(model, node->now);
        correction_step(model->correction);
        if (model->signal)
            due = fmin(due, signals_step(model, stepping->start.last));
        node->due = fmin(node->due, due);
        node->iterating = node->due <= stepping->start.now + stepping->start.interval * (1 + slack);
        stepping->step = stepping->start;
        stepping->estimated++;
        if (work_yields())
            return false;
    }
    return true;
}

static bool continue_step(struct node *node)
{
    struct stepping *stepping = &node->stepping;
    if (!step_models(node))
        return false;
    while (stepping->watched < node->model_count) {
        struct configured *model = &node->models[stepping->watched];
        /* Timers fire a little late; waiting a whole interval from each would skip some intervals.
         */
        if (!stepping->watched++ && node->iterating)
            node->due = node->next_step;
        node->due = fmin(node->due,
                         alerts_step(model, stepping->heard, stepping->read, stepping->start.last));
        /* Queries do not let time pass, so evidence that fades needs steps even in silence. */
        if (model->spec->half_life_seconds > 0)
            node->due = fmin(node->due, stepping->start.now +
                                            model->spec->half_life_seconds * MODEL_FADE_STEP);
        if (work_yields())
            return false;
    }
    fleet_review(node);
    stepping->open = false;
    return true;
}

static bool has_news(const struct node *node)
{
    return node->news || router_activity(node->router) != node->stepped;
}

static double step_deadline(const struct node *node)
{
    if (node->stepping.open)
        return node->stepping.start.now;
    return has_news(node) ? node->next_step : fmax(node->next_step, node->due);
}

void node_tick(struct node *node, double now)
{
    node_set_clock(node, now);
    router_tick(node->router);
    borrowed_review(node);
    if (!node->stepping.open && now >= step_deadline(node) - node->config->interval * slack)
        begin_step(node, now, false);
    /* Gossip waits for the end of a step, but not so long that peers would miss the node. */
    if (node->stepping.open && !continue_step(node) && now < node->next_step)
        return;
    if (now >= node->fleet.due)
        fleet_tick(node);
    if (node->gossip)
        gossip_step(node->gossip, now);
}

void node_conclude(struct node *node, double now)
{
    begin_step(node, now, true);
    while (!continue_step(node))
        continue;
}

double node_deadline(const struct node *node)
{
    return fmin(fmin(fmin(step_deadline(node), node->fleet.due), router_deadline(node->router)),
                node->gossip ? gossip_deadline(node->gossip) : INFINITY);
}

bool node_settled(const struct node *node)
{
    return !has_news(node) && !node->stepping.open && !node->iterating &&
           (!node->gossip || gossip_settled(node->gossip));
}

double node_heartbeat(const struct node *node)
{
    return node->gossip ? gossip_heartbeat(node->gossip) : INFINITY;
}

uint64_t node_revision(const struct node *node)
{
    return node->revision + router_activity(node->router) +
           router_tally(node->router)->lines.rejected;
}

bool node_wants_save(struct node *node)
{
    bool wish = node->wants_save;
    node->wants_save = false;
    return wish;
}
