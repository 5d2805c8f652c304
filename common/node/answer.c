#include "node/answer.h"

#include "base/memory.h"
#include "base/work.h"
#include "node/internal.h"
#include "report/alerts.h"
#include "report/json.h"
#include "report/metrics.h"

#include <stdlib.h>
#include <string.h>

/* A piece ends at either, or for work_yields() where a preview ends. Readings that come between
 * pieces spoil a preview, which smaller pieces would have to make again and again. */
enum { PIECE_BYTES = 256 << 10, PIECE_INSTANCES = 128 };

/* Texts, each with its NUL. Unlike places or pointers, names outlast a reload or an eviction. */
struct roll {
    struct buffer names;
    size_t next;
};

struct answer {
    struct query query;
    char *other, *value; /* the one source and the one instance that were named, or NULL */
    struct roll models, values;
    bool entered;   /* `values` are those of the next model */
    bool searching; /* for any evidence from `other`, without which the reply is an error */
    bool opened, listed;
    struct metrics *metrics;  /* or NULL */
    struct alert_list alerts; /* copies, each freed once it is written; with no `node` if unused */
    size_t written;
    void (*visit)(void *context, const struct instance_result *result); /* or NULL */
    void *context;
};

static void roll_add(struct roll *roll, const char *name)
{
    buffer_append(&roll->names, name, strlen(name) + 1);
}

/* NULL after the last. */
static const char *roll_peek(const struct roll *roll)
{
    return roll->next < roll->names.length ? roll->names.data + roll->next : NULL;
}

static void roll_pass(struct roll *roll)
{
    roll->next += strlen(roll_peek(roll)) + 1;
}

static struct answer *answer_new(struct query query)
{
    struct answer *answer = memory_new(1, sizeof *answer);
    for (size_t i = 0; i < query.node->model_count; i++)
        if (!query.narrowed || i == query.model)
            roll_add(&answer->models, query.node->models[i].spec->name);
    answer->value = query.unit ? memory_text(query.unit->value) : NULL;
    query.other = answer->other = query.other ? memory_text(query.other) : NULL;
    answer->searching = query.other;
    answer->query = query;
    return answer;
}

struct answer *answer_estimates(struct query query, const char *name, struct error *error)
{
    if (!query_narrow(&query, name, error))
        return NULL;
    if (!query.explain || !query.narrowed || !query.node->models[query.model].signal)
        return answer_new(query);
    error_set(error,
              "%s is a signal, which pools no parameter; `alerts` says which units are off, and "
              "`get` whom each follows",
              name);
    return NULL;
}

struct answer *answer_metrics(const struct node *node, const struct node_status *status)
{
    struct answer *answer = answer_new((struct query){.node = node});
    answer->metrics = memory_new(1, sizeof *answer->metrics);
    metrics_add_status(answer->metrics, status);
    struct alert_list alerts = node_alerts(node, false);
    metrics_add_alerts(answer->metrics, &alerts);
    free(alerts.items);
    return answer;
}

struct answer *answer_alerts(const struct node *node, bool history)
{
    struct answer *answer = memory_new(1, sizeof *answer);
    answer->alerts = node_alerts(node, history);
    for (size_t i = 0; i < answer->alerts.count; i++)
        answer->alerts.items[i] = alert_copy(answer->alerts.items[i]);
    return answer;
}

struct answer *answer_visit(const struct node *node,
                            void (*visit)(void *context, const struct instance_result *result),
                            void *context)
{
    struct answer *answer = answer_new((struct query){.node = node});
    answer->visit = visit;
    answer->context = context;
    return answer;
}

void answer_free(struct answer *answer)
{
    if (!answer)
        return;
    if (answer->metrics)
        metrics_free(answer->metrics);
    free(answer->metrics);
    while (answer->written < answer->alerts.count)
        free((void *)answer->alerts.items[answer->written++]);
    free(answer->alerts.items);
    buffer_free(&answer->models.names);
    buffer_free(&answer->values.names);
    free(answer->other);
    free(answer->value);
    free(answer);
}

size_t answer_held(const struct answer *answer)
{
    enum { USUAL_TEXTS = 128 };
    return (answer->alerts.count - answer->written) * (sizeof(struct alert) + USUAL_TEXTS) +
           answer->values.names.capacity + (answer->metrics ? metrics_held(answer->metrics) : 0);
}

static void list_values(struct roll *values, const struct units *units)
{
    size_t count, *order = units_in_turn(units, &count);
    for (size_t i = 0; i < count; i++)
        roll_add(values, units_at(units, order[i])->value);
    free(order);
}

static void enter(struct answer *answer, const struct configured *model)
{
    buffer_clear(&answer->values.names);
    answer->values.next = 0;
    answer->entered = true;
    if (answer->value)
        roll_add(&answer->values, answer->value);
    else
        list_values(&answer->values, model->units);
}

/* With ANSWER_MORE, it has found the next instance. */
static enum answer_state select_next(struct answer *answer, struct selection *next)
{
    if (work_holds(answer->query.node))
        return ANSWER_WAITING;
    for (const char *name; (name = roll_peek(&answer->models)); roll_pass(&answer->models)) {
        next->model = node_model(answer->query.node, name);
        if (next->model && work_holds(next->model->spec))
            return ANSWER_WAITING;
        if (next->model && !answer->entered)
            enter(answer, next->model);
        for (const char *value; next->model && (value = roll_peek(&answer->values));
             roll_pass(&answer->values)) {
            if ((next->unit = units_find(next->model->units, value)))
                return ANSWER_MORE;
        }
        if (next->model && !answer->value)
            query_leave(next->model);
        answer->entered = false;
    }
    return ANSWER_DONE;
}

static bool explains_any(const struct instance_result *result)
{
    for (size_t p = 0; p < result->count; p++)
        for (size_t i = 0; i < result->parameters[p].compared; i++)
            if (result->parameters[p].others[i].explained)
                return true;
    return false;
}

static void open_reply(struct answer *answer, struct buffer *out)
{
    if (answer->opened)
        return;
    answer->opened = true;
    json_open(out, NULL, '{');
    json_put_text(out, "node", answer->query.node->name);
    json_open(out, "models", '{');
}

static void take(struct answer *answer, const struct instance_result *result, struct buffer *out)
{
    if (answer->visit) {
        answer->visit(answer->context, result);
    } else if (answer->metrics) {
        metrics_add_instance(answer->metrics, result);
    } else if (!answer->searching) {
        open_reply(answer, out);
        buffer_text(out, answer->listed ? "," : "");
        answer->listed = true;
        (answer->query.explain ? report_why : report_estimates)(out, result->name, result);
    } else if (explains_any(result)) {
        answer->searching = answer->entered = false;
        answer->models.next = 0;
    }
}

static enum answer_state finish(struct answer *answer, struct buffer *out)
{
    if (answer->metrics)
        return metrics_write(answer->metrics, out, PIECE_BYTES) ? ANSWER_MORE : ANSWER_DONE;
    if (answer->searching) {
        struct error error;
        error_set(&error, "no evidence from \"%s\" to compare with; `peers` lists the known nodes",
                  answer->other);
        report_error(out, error.text);
    } else if (!answer->visit) {
        open_reply(answer, out);
        buffer_text(out, "}}");
    }
    return ANSWER_DONE;
}

static enum answer_state continue_alerts(struct answer *answer, struct buffer *out)
{
    const struct alert_list *list = &answer->alerts;
    if (!answer->written) {
        json_open(out, NULL, '{');
        json_put_text(out, "node", list->node);
        report_alerts_head(out, list);
    }
    while (answer->written < list->count) {
        buffer_text(out, answer->written ? ",{" : "{");
        report_alert(out, list->items[answer->written]);
        buffer_text(out, "}");
        free((void *)list->items[answer->written++]);
        if (out->length >= PIECE_BYTES)
            return ANSWER_MORE;
    }
    buffer_text(out, "]}");
    return ANSWER_DONE;
}

enum answer_state answer_continue(struct answer *answer, double now, struct buffer *out)
{
    if (answer->alerts.node)
        return continue_alerts(answer, out);
    answer->query.now = now;
    for (size_t count = 0; count < PIECE_INSTANCES && out->length < PIECE_BYTES; count++) {
        struct selection next;
        enum answer_state state = select_next(answer, &next);
        if (state != ANSWER_MORE)
            return state == ANSWER_DONE ? finish(answer, out) : state;
        if (count && !instance_is_previewed(next.unit->instance) && work_yields())
            break;
        roll_pass(&answer->values);
        /* Paused work may be going through another circle, and would have to begin it anew. */
        if (!answer->value || !work_paused())
            instance_turn_to(next.unit->instance);
        struct instance_result *result =
            query_result(&answer->query, next.model, next.unit, answer->value);
        take(answer, result, out);
        result_free(result);
    }
    return ANSWER_MORE;
}
