#include "result/alert.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const alert_kind_names[] = {
    [ALERT_DOWN] = "down",       [ALERT_STARVED] = "starved",
    [ALERT_SILENT] = "silent",   [ALERT_STUCK] = "stuck",
    [ALERT_OFF] = "off",         [ALERT_ODD] = "odd",
    [ALERT_NOISY] = "noisy",     [ALERT_UNHEALTHY] = "unhealthy",
    [ALERT_CHANGED] = "changed", [ALERT_KINDS] = NULL};

struct alert *alert_copy(const struct alert *alert)
{
    struct alert own = *alert;
    const char **texts[] = {&own.subject.node, &own.subject.model, &own.subject.instance,
                            &own.parameter, &own.message};
    size_t size = sizeof own;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    struct alert *copy = memory_new(1, size);
    char *next = (char *)(copy + 1);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text = *texts[i];
        *texts[i] = text && *text ? next : NULL;
        if (*texts[i])
            next = stpcpy(next, text) + 1;
    }
    *copy = own;
    return copy;
}

static int text_compare(const char *left, const char *right)
{
    return strcmp(left ? left : "", right ? right : "");
}

int subject_compare(const struct subject *left, const struct subject *right)
{
    int order = text_compare(left->node, right->node);
    order = order ? order : text_compare(left->model, right->model);
    return order ? order : text_compare(left->instance, right->instance);
}

/* The figure that the message gives. The value at which a unit is stuck is no measure of harm. */
static double extent(const struct alert *alert)
{
    if (alert->share > 0)
        return alert->kind == ALERT_NOISY ? alert->share : 100 * alert->share;
    return alert->kind == ALERT_STUCK || isnan(alert->size) ? 0 : fabs(alert->size);
}

static int by_urgency(const void *first, const void *second)
{
    const struct alert *left = *(const struct alert *const *)first;
    const struct alert *right = *(const struct alert *const *)second;
    int order = COMPARE(!isnan(left->cleared), !isnan(right->cleared));
    order = order ? order : COMPARE(right->cleared, left->cleared);
    order = order ? order : COMPARE(left->kind, right->kind);
    order = order ? order : COMPARE(extent(right), extent(left));
    order = order ? order : COMPARE(left->raised, right->raised);
    return order ? order : subject_compare(&left->subject, &right->subject);
}

void alert_list_sort(struct alert_list *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(struct alert *), by_urgency);
}

static int compare_visits(const struct alert *left, const struct alert *right)
{
    int order = COMPARE(left->kind, right->kind);
    order = order ? order : text_compare(left->subject.node, right->subject.node);
    return order ? order : text_compare(left->subject.instance, right->subject.instance);
}

/* For pointers to places in a list, which keep their order within a visit. */
static int by_visit(const void *first, const void *second)
{
    const struct alert **left = *(const struct alert **const *)first;
    const struct alert **right = *(const struct alert **const *)second;
    int order = compare_visits(*left, *right);
    return order ? order : COMPARE(left, right);
}

struct alert_list alert_list_fold(const struct alert_list *list, struct arena *arena)
{
    struct alert_list folded = *list;
    const struct alert **items = arena_new(arena, list->count, sizeof(struct alert *));
    const struct alert ***idle = arena_new(arena, list->count, sizeof(struct alert **));
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct alert *alert = items[i] = list->items[i];
        if (isnan(alert->cleared) && (alert->kind == ALERT_SILENT || alert->kind == ALERT_STUCK))
            idle[count++] = &items[i];
    }
    qsort(idle, count, sizeof(struct alert **), by_visit);
    for (size_t first = 0, i = 1; i < count; i++) {
        if (compare_visits(*idle[first], *idle[i]) != 0) {
            first = i;
            continue;
        }
        struct alert *joined = arena_keep(arena, alert_copy(*idle[first]));
        const char *model = (*idle[i])->subject.model;
        joined->message = arena_keep(arena, memory_format("%s%s %s", joined->message,
                                                          i == first + 1 ? "; also in" : ",",
                                                          model ? model : ""));
        *idle[first] = joined;
        *idle[i] = NULL;
    }
    folded.items = items;
    folded.count = folded.eclipsed = 0;
    for (size_t i = 0; i < list->count; i++)
        if (items[i])
            items[folded.count++] = items[i];
    return folded;
}
