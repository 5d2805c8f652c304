/* Joins each model to its watch, and the book of alerts to the node's events and saved state. */
#include "node/internal.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/work.h"
#include "combine/traits.h"
#include "node/query.h"
#include "report/alerts.h"
#include "trace/traces.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Between comparisons that no reading's stamp calls for. Evidence takes as long to spread. */
static const double COMPARISON_INTERVALS = 8;

void alerts_announce(void *context, const struct alert *alert)
{
    struct node *node = context;
    bool cleared = alert->cleared_sequence;
    node->revision++;
    if (!strcmp(alert->subject.node, node->name))
        fleet_wake(node, GOSSIP_LARGE);
    event_send(node, (struct node_event){cleared ? NODE_CLEARED : NODE_RAISED, .alert = alert},
               cleared ? NOTICE_INFO : NOTICE_WARNING, "%s %s: %s", cleared ? "cleared" : "raised",
               alert_kind_names[alert->kind], alert->message);
}

/* Comparing units. */

static void on_traits(void *context, const char *value, const struct trait *traits, size_t count)
{
    struct configured *model = context;
    bool stamped;
    double latest = watch_latest(model->watch, &stamped);
    watch_take_acceptance(model->watch, value);
    if (!traits->provisional)
        watch_set_judged(model->watch, value, true);
    watch_compare(model->watch, value, traits, count,
                  stamped ? latest : node_arrival(model->node, model->node->now));
}

static __attribute__((noinline)) void compare_now(struct configured *model)
{
    if (!traits_comparable(model->estimator))
        return;
    struct row_sink sink = units_sink(model->units);
    sink.flush(sink.context);
    traits_visit(model->estimator, on_traits, model);
}

/* Invented ids would take the room for plots, so in a large model a unit must first be established.
 */
static bool is_traced(const struct configured *model, struct span value)
{
    if (!model->traces || !units_at(model->units, LIMIT_PUBLISHED))
        return model->traces;
    const struct unit *unit = units_named(model->units, value);
    return unit && unit->established;
}

static void on_reading(void *context, const struct row *row)
{
    struct configured *model = context;
    const struct node *node = model->node;
    bool stamped = !isnan(row->time);
    double time = stamped ? row->time : node_arrival(node, node->now);
    if (is_traced(model, row->unit)) {
        traces_read(model->traces, row->unit, row->numbers, time, node->epoch + node->now);
        correction_trace(model, row);
    }
    if (watch_read(model->watch, row->unit, row->numbers, time, stamped, node->now))
        compare_now(model);
}

/* Returns when it is next due. */
static double compare(struct configured *model, bool heard, bool read, bool last)
{
    const struct node *node = model->node;
    bool stamped;
    if (isnan(watch_latest(model->watch, &stamped)) || !traits_comparable(model->estimator))
        return INFINITY;
    /* Stamped readings call for their own comparisons, unless the model is fitted only in steps. */
    model->uncompared |= heard || (read && (!stamped || model->spec->type->memory));
    double due = model->compared + COMPARISON_INTERVALS * node->config->interval;
    if (!model->uncompared || (node->now < due && !last))
        return model->uncompared ? due : INFINITY;
    model->uncompared = false;
    model->compared = node->now;
    traits_visit(model->estimator, on_traits, model);
    return INFINITY;
}

double alerts_step(struct configured *model, bool heard, bool read, bool last)
{
    double due = watch_step(model->watch, model->node->now);
    return fmin(due, compare(model, heard, read, last));
}

void node_end_readings(struct node *node, double time)
{
    for (size_t i = 0; i < node->model_count; i++)
        watch_finish(node->models[i].watch, time);
}

/* Starting and saving. */

/* Counts, waits and outcomes may rightly repeat. */
static size_t measurements_of(const struct model_spec *spec)
{
    if (spec->type->over_time)
        return 1;
    return spec->type->screening == SCREEN_NOTHING || spec->type == &model_logistic
               ? 0
               : model_row_width(spec);
}

static bool has_place(const void *context, struct span unit)
{
    const struct configured *model = context;
    return units_named(model->units, unit);
}

void alerts_watch(struct configured *model, struct row_sink *sink)
{
    struct node *node = model->node;
    const char *fields[LIMIT_FIELDS + 1];
    size_t count = measurements_of(model->spec);
    for (size_t i = 0; i < count; i++)
        fields[i] = model_row_field(model->spec, i);
    model->compared = node->now;
    if (model->watch)
        watch_set_context(model->watch, model);
    else
        model->watch = watch_new(&(struct watch_setup){&node->book, node->name, model->spec->name,
                                                       fields, count, model->spec->response,
                                                       model->signal, has_place, model});
    model->traces = node->traces ? traces_open(node->traces, model->spec) : NULL;
    sink->glimpse = on_reading;
    sink->onlooker = model;
}

/* A watch's saved state fits a model with the same text. */
static char *watch_key(const struct model_spec *spec)
{
    struct buffer key = {0};
    buffer_format(&key, "%s\n", spec->name);
    model_spec_fingerprint(spec, &key);
    for (size_t i = 0; i < measurements_of(spec); i++)
        buffer_format(&key, "\n%s", model_row_field(spec, i));
    return key.data;
}

static void save_watch(const void *context, struct archive *archive)
{
    const struct configured *model = context;
    watch_archive(model->watch, archive, model->node->now);
}

void alerts_save_watches(const struct node *node, struct archive *archive)
{
    for (size_t i = 0; i < node->model_count; i++) {
        if (!node->models[i].watch) /* it has moved on, in a reload */
            continue;
        char *key = watch_key(node->models[i].spec);
        archive_text(archive, &key);
        archive_save_part(archive, save_watch, &node->models[i]);
        free(key);
    }
    for (size_t i = 0; i < node->shelf.count; i++)
        archive_bytes(archive, node->shelf.items[i].watch.data, node->shelf.items[i].watch.length);
}

/* A watch waits beside its model's shelved evidence. Otherwise a slip in the configuration would
 * hide a silent unit for good. */
static void shelve_watch(struct node *node, const char *key, const struct archive *entry)
{
    for (size_t i = 0; i < node->shelf.count; i++) {
        struct shelved *item = &node->shelf.items[i];
        char *start = memory_format("%s\n%.*s", item->model, (int)item->fingerprint.length,
                                    item->fingerprint.data);
        size_t length = strlen(start);
        if (!strcmp(item->owner, node->name) && !strncmp(key, start, length) &&
            (!key[length] || key[length] == '\n')) {
            buffer_clear(&item->watch);
            struct archive copy = *entry;
            archive_take_rest(&copy, &item->watch);
        }
        free(start);
    }
}

static bool is_watched(const struct node *node, const struct alert *alert)
{
    const struct configured *model = node_model(node, alert->subject.model);
    return model &&
           (alert->kind == ALERT_STARVED ||
            watch_knows(model->watch, alert->subject.instance ? alert->subject.instance : ""));
}

void alerts_load_watches(struct node *node, struct archive *archive)
{
    char *key = NULL;
    while (archive->left && !archive->failed) {
        struct archive entry = *archive;
        archive_text(archive, &key);
        struct archive saved = archive_load_part(archive);
        entry.left -= archive->left;
        if (!archive->failed)
            shelve_watch(node, key, &entry);
        for (size_t i = 0; !archive->failed && i < node->model_count; i++) {
            char *own = watch_key(node->models[i].spec);
            struct archive part = saved;
            if (!strcmp(own, key) && !watch_unit_name(node->models[i].watch, 0))
                watch_archive(node->models[i].watch, &part, node->now);
            if (part.failed)
                watch_forget(node->models[i].watch, NULL, node->now);
            free(own);
        }
    }
    free(key);
    /* Nothing would ever clear the alerts of a model that has gone or starts afresh. */
    for (size_t i = node->book.standing.count; i-- > 0;) {
        const struct alert *alert = node->book.standing.items[i];
        if (alert->subject.model && !strcmp(alert->subject.node, node->name) &&
            !is_watched(node, alert))
            book_clear(&node->book, alert->subject, alert->kind, node_arrival(node, node->now));
    }
}

void alerts_save(const void *node, struct archive *archive)
{
    struct node *saved = (struct node *)node; /* saving changes nothing */
    book_archive(&saved->book, archive);
    fleet_archive(saved, archive);
    alerts_save_watches(saved, archive);
}

void alerts_restore(struct node *node, struct archive *archive)
{
    if (!archive->left)
        return;
    book_archive(&node->book, archive);
    fleet_archive(node, archive);
    fleet_wake(node, GOSSIP_UNCHANGED);
    if (archive->failed)
        event_notice(node, NOTICE_WARNING, "the saved alerts are unreadable, so they start afresh");
    alerts_load_watches(node, archive);
}

/* Requests. */

struct unit_counts alerts_count(const struct node *node)
{
    struct unit_counts counts = {0};
    for (size_t i = 0; i < node->model_count; i++) {
        watch_count(node->models[i].watch, &counts);
        /* A model that has had no reading is not looking at anything. */
        counts.learning += !watch_unit_name(node->models[i].watch, 0);
    }
    return counts;
}

struct alert_list node_alerts(const struct node *node, bool history)
{
    struct alert_list list = {.node = node->name, .units = alerts_count(node)};
    book_list(&node->book, history, &list);
    census_count(node->fleet.census, &list);
    return list;
}

void node_write_alerts(const struct node *node, bool history, struct buffer *out)
{
    struct alert_list list = node_alerts(node, history);
    json_open(out, NULL, '{');
    json_put_text(out, "node", node->name);
    report_alerts(out, &list);
    buffer_text(out, "}");
    free(list.items);
}

bool node_alert_change(const struct node *node, uint64_t after, struct alert *change)
{
    return book_change_after(&node->book, after, change);
}

/* Returns whether the unit is still there. */
static bool accept_unit(struct configured *model, const char *value)
{
    struct node *node = model->node;
    char *name = query_name(model->spec, value);
    struct error unused;
    bool gone = watch_accept(model->watch, value, node->now) == ACCEPTED_GONE;
    if (gone)
        node_reset(node, name, node->now, &unused);
    free(name);
    return !gone;
}

static bool has_alert(const struct configured *model, const char *value)
{
    for (enum alert_kind kind = ALERT_SILENT; kind < ALERT_KINDS; kind++)
        if (watch_stands(model->watch, value, kind))
            return true;
    return false;
}

bool alerts_accept(struct node *node, const char *name, struct error *error)
{
    struct selection selection;
    if (!query_select(node, name, &selection, error))
        return false;
    const char *only = strchr(name, '/'), *value;
    size_t accepted = 0, staying = 0;
    for (size_t i = LIMIT_INSTANCES; i-- > 0;) {
        value = watch_unit_name(selection.model->watch, i);
        if (!value || (only ? strcmp(value, only + 1) != 0 : !has_alert(selection.model, value)))
            continue;
        char *copy = memory_text(value);
        staying += accept_unit(selection.model, copy);
        free(copy);
        accepted++;
        work_pause(NULL);
    }
    if (staying && traits_comparable(selection.model->estimator))
        traits_visit(selection.model->estimator, on_traits, selection.model);
    node->revision++;
    node->wants_save = node->news = true;
    return accepted || error_set(error, "%s has no alert to accept", name);
}
