/* Joins each `signal` model to its periods, to gossip, to its watch and to the outputs. */
#include "node/internal.h"

#include "base/memory.h"
#include "math/special.h"

#include <stdlib.h>
#include <string.h>

#define KIND "signal/"

/* Judgements out. */

static bool on_accepted(void *context, const char *instance)
{
    const struct configured *model = context;
    return watch_take_acceptance(model->watch, instance);
}

/* NODE or NODE/VALUE. The caller frees it. */
static char *name_of(const struct configured *model, const struct signal_leader *unit)
{
    return memory_format("%s%s%s", unit->node ? unit->node : model->node->name,
                         *unit->instance ? "/" : "", unit->instance);
}

static void report(const struct configured *model, const struct signal_verdict *verdict,
                   enum alert_kind kind, const struct signal_fault *fault)
{
    double end = verdict->time + model->spec->period;
    if (!fault->stands) {
        watch_withdraw(model->watch, verdict->instance, kind, end);
        return;
    }
    char *partner = verdict->partner.instance ? name_of(model, &verdict->partner) : NULL;
    watch_report(model->watch, verdict->instance,
                 &(struct deviation){kind, fault->size, fault->share, fault->onset, end, partner});
    free(partner);
}

static void emit(const struct configured *model, const char *instance, double time, double value,
                 struct expectation expectation)
{
    event_row(model, (struct output_row){.time = time,
                                         .instance = model->spec->by ? instance : NULL,
                                         .field = model->spec->fields.items[0],
                                         .value = value,
                                         .expected = expectation.expected,
                                         .low = expectation.low,
                                         .high = expectation.high});
}

static void on_judged(void *context, const struct signal_verdict *verdict)
{
    const struct configured *model = context;
    watch_set_judged(model->watch, verdict->instance, verdict->judged);
    report(model, verdict, ALERT_OFF, &verdict->off);
    report(model, verdict, ALERT_CHANGED, &verdict->changed);
    report(model, verdict, ALERT_NOISY, &verdict->noisy);
    emit(model, verdict->instance, verdict->time, verdict->value, verdict->expectation);
}

static void on_compare(void *context, const struct signal_levels *all, double time)
{
    const struct configured *model = context;
    const struct parameter_spec *settings =
        model->spec->parameter_count ? model->spec->parameters : NULL;
    if (settings && settings->share == SHARE_NEVER)
        return;
    struct trait trait = {.parameter = "level",
                          .scale = all->proportional ? TRAIT_ROOT : TRAIT_PLAIN,
                          .tolerance = settings ? settings->tolerance : 0,
                          .provisional = true};
    struct measure *measures = memory_new(all->count, sizeof *measures);
    const char **instances = memory_new(all->count, sizeof *instances);
    size_t count = 0;
    for (const struct unit_level *unit = all->units; unit < all->units + all->count; unit++) {
        double root = sqrt(fmax(unit->level, 0));
        instances[count] = unit->instance;
        measures[count] = all->proportional
                              ? (struct measure){root, sqrt(root * root + unit->error) - root}
                              : (struct measure){unit->level, unit->error};
        count += unit->judged;
    }
    trait.majority = majority_find(measures, count);
    for (size_t i = 0; trait.majority.count && i < count; i++) {
        trait.own = measures[i];
        if (instances[i])
            watch_compare(model->watch, instances[i], &trait, 1, time);
    }
    free(measures);
    free(instances);
}

/* Periods in. */

static double step(struct configured *model, bool last)
{
    struct node *node = model->node;
    uint64_t before = signal_judgings(model->signal);
    double due = signal_step(model->signal, node->now, node_arrival(node, node->now), last);
    node->revision += signal_judgings(model->signal) - before;
    return due;
}

static void on_close(void *context, double start, const struct row *rows, size_t count)
{
    struct configured *model = context;
    struct node *node = model->node;
    for (size_t i = 0; i < count; i++) {
        char name[LIMIT_NAME + 1];
        *(char *)mempcpy(name, rows[i].unit.at, rows[i].unit.length) = '\0';
        /* A name that a radio has made up once must not take a seat. */
        if (units_find(model->units, name)->established)
            signal_take(model->signal, name, start, rows[i].numbers[0]);
        else
            emit(model, name, start, rows[i].numbers[0], (struct expectation){NAN, NAN, NAN});
    }
    signal_close(model->signal, start, node->now, node_arrival(node, node->now));
    step(model, false);
    node->news = true;
}

static struct signal_setup setup_of(struct configured *model)
{
    return (struct signal_setup){model->spec->period, model->spec->grace, on_accepted,
                                 on_judged,           on_compare,         model};
}

void signals_start(struct configured *model)
{
    struct signal_setup setup = setup_of(model);
    signal_free(model->signal);
    model->published = UINT64_MAX;
    model->signal = signal_new(&setup, model->node->now);
}

void signals_resume(struct configured *model)
{
    struct signal_setup setup = setup_of(model);
    model->published = UINT64_MAX;
    signal_set_up(model->signal, &setup);
}

void signals_connect(struct row_sink *sink)
{
    sink->close = on_close;
}

/* Gossip. */

static bool shares(const struct configured *model)
{
    return model && model->signal && model->spec->rule != RULE_NONE;
}

static void *on_decode(void *context, const char *body, size_t length, struct error *error)
{
    (void)context;
    return period_record_decode(body, length, error);
}

static void on_release(void *decoded)
{
    period_record_free(decoded);
}

static const char *on_name(const void *decoded, size_t index)
{
    const struct period_record *record = decoded;
    return index ? NULL : record->name;
}

static bool on_compose(void *context, void *owner, struct buffer *body)
{
    (void)context;
    const struct configured *model = ((struct publication *)owner)->model;
    struct period_record *record = period_record_new();
    record->name = arena_keep(&record->arena, memory_format(KIND "%s", model->spec->name));
    record->field = model->spec->fields.items[0];
    bool any = signal_compose(model->signal, record);
    if (any)
        period_record_encode(record, body);
    period_record_free(record);
    return any;
}

static void on_hear(void *context, const struct gossip_record *heard, double now)
{
    (void)now;
    struct node *node = context;
    const struct period_record *record = heard->decoded;
    const struct configured *model = node_model(node, heard->model + strlen(KIND));
    struct source key = {.node = heard->node, .model = heard->model, .instance = ""};
    if (!shares(model))
        return;
    if (record->seconds != model->spec->period) {
        mismatch_add(model, &key, "it has another period");
    } else if (strcmp(record->field, model->spec->fields.items[0]) != 0) {
        mismatch_add(model, &key, "it has another field");
    } else {
        mismatch_remove(model, &key);
        signal_hear(model->signal, heard->node, record);
        node->news = true;
    }
}

/* What has been learned of the node's units stays, and they give up their seats in time. */
static void on_forget(void *context, const char *origin, const char *name, const char *instance)
{
    const struct configured *model = node_model(context, name + strlen(KIND));
    if (model)
        mismatch_remove(model, &(struct source){origin, name, .instance = instance});
}

const struct gossip_kind signal_kind = {.prefix = KIND,
                                        .decode = on_decode,
                                        .release = on_release,
                                        .name = on_name,
                                        .compose = on_compose,
                                        .hear = on_hear,
                                        .forget = on_forget};

double signals_step(struct configured *model, bool last)
{
    struct node *node = model->node;
    double due = step(model, last);
    uint64_t closings = signal_closings(model->signal);
    if (!node->networked || !shares(model) ||
        (model->publication_count && closings == model->published))
        return due;
    if (!model->publication_count) {
        char *name = memory_format(KIND "%s", model->spec->name);
        publication_open(model, name, NULL);
        free(name);
    }
    model->published = closings;
    gossip_source_update(node->gossip, model->publications[0]->source, GOSSIP_DUE, 0, node->now);
    return due;
}

/* Queries. */

void signals_describe(const struct configured *model, const char *instance,
                      struct instance_result *result)
{
    struct signal_view view;
    signal_view(model->signal, instance, &view);
    double reach = student_quantile(TAIL_HIGH, INFINITY) * view.level_error;
    double numbers[] = {view.level, view.level_error, view.level - reach, view.level + reach};
    struct parameter_result *level = result->parameters;
    level->pooled = level->alone = (struct marginals){
        result_numbers(result, numbers, 1), result_numbers(result, numbers + 1, 1),
        result_numbers(result, numbers + 2, 1), result_numbers(result, numbers + 3, 1)};

    const struct expectation *expectation = &view.verdict.expectation;
    struct latest_result *latest = result->latest = arena_new(&result->arena, 1, sizeof *latest);
    *latest = (struct latest_result){view.verdict.time, view.verdict.value, expectation->expected,
                                     expectation->low,  expectation->high,  .count = view.count};
    latest->follows = arena_new(&result->arena, view.count, sizeof *latest->follows);
    for (size_t i = 0; i < view.count; i++) {
        const struct signal_leader *leader = &view.follows[i];
        char *name = name_of(model, leader);
        latest->follows[i] = (struct followed_unit){arena_keep(&result->arena, name),
                                                    round(leader->share * 100) / 100};
    }
}
