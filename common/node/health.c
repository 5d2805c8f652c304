/* `starved` and `unhealthy`, from what `status` says. */
#include "node/internal.h"

#include "base/memory.h"
#include "base/text.h"
#include "node/query.h"
#include "report/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A broker that restarts, or a disk that is full for a moment, needs no visit. */
static const double HOLD_INTERVALS = 30, LONGEST_HOLD = 60;

static void raise_problem(struct node *node, const char *model, enum alert_kind kind,
                          const char *problem, size_t more)
{
    struct alert alert = {.subject = {node->name, model},
                          .kind = kind,
                          .size = NAN,
                          .raised = round(node_arrival(node, node->now))};
    const struct alert *standing = book_find(&node->book, alert.subject, kind);
    char *rest = more ? memory_format("; `status` there shows %zu more", more) : memory_text("");
    char *message =
        memory_format("%s has had a problem since %s: %.1000s%s", node->name,
                      figure_date(standing ? standing->raised : alert.raised).text, problem, rest);
    text_make_printable(message);
    alert.message = message;
    book_raise(&node->book, &alert);
    free(message);
    free(rest);
}

/* The model's name, or NULL if it is about an input. A model that starves for the reason that an
 * input is rejected for needs no second visit. One that has its own alert keeps it, since the
 * commonest reason among mixed garbage comes and goes. */
static const char *model_of(const struct node *node, const struct node_status *status,
                            const struct finding *finding)
{
    if (finding->kind != FINDING_REJECTING &&
        book_find(&node->book, (struct subject){node->name, finding->subject, NULL}, ALERT_STARVED))
        return finding->subject;
    for (size_t i = 0; i < status->finding_count; i++)
        if (status->findings[i].kind == FINDING_REJECTING &&
            status->findings[i].reason == finding->reason)
            return NULL;
    return finding->subject;
}

/* For a model, or with NULL for the inputs. */
static void review_starved(struct node *node, const struct node_status *status, const char *model,
                           bool may_clear)
{
    const struct finding *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < status->finding_count; i++) {
        const struct finding *finding = &status->findings[i];
        const char *name = model_of(node, status, finding);
        if (name && model ? strcmp(name, model) != 0 : name != model)
            continue;
        count++;
        if (!first && (model || finding->kind == FINDING_REJECTING))
            first = finding;
    }
    if (first)
        raise_problem(node, model, ALERT_STARVED, first->message, count - 1);
    else if (may_clear)
        book_clear(&node->book, (struct subject){node->name, model, NULL}, ALERT_STARVED,
                   round(node_arrival(node, node->now)));
}

static bool is_finding(const struct node_status *status, const char *problem)
{
    for (size_t i = 0; i < status->finding_count; i++)
        if (!strcmp(status->findings[i].message, problem))
            return true;
    return false;
}

bool node_review_health(struct node *node, const struct node_status *status, double now)
{
    double hold = fmin(HOLD_INTERVALS * node->config->interval, LONGEST_HOLD);
    /* After a restart, a problem takes a while to show again. */
    bool may_clear = now >= node->started + hold;
    node->now = now;
    review_starved(node, status, NULL, may_clear);
    for (size_t i = 0; i < node->model_count; i++)
        review_starved(node, status, node->models[i].spec->name, may_clear);

    const char *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < status->problem_count; i++)
        if (!is_finding(status, status->problems[i]) && !count++)
            first = status->problems[i];
    struct subject self = {.node = node->name};
    node->troubled = first ? fmin(node->troubled, now) : INFINITY;
    if (now >= node->troubled + hold)
        raise_problem(node, NULL, ALERT_UNHEALTHY, first, count - 1);
    else if (!first && may_clear)
        book_clear(&node->book, self, ALERT_UNHEALTHY, round(node_arrival(node, now)));
    size_t own = book_seek(&node->book, self);
    bool any = own < node->book.standing.count &&
               !strcmp(node->book.standing.items[own]->subject.node, node->name);
    return status->problem_count || (any && !may_clear);
}
