/* Between the book of alerts and gossip: this node's summary going out, and the others' coming in.
 * Gossip's handlers must not call back into it, so they leave their work to fleet_tick(). */
#include "node/internal.h"

#include "base/memory.h"
#include "node/query.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A summary goes to every node, so repeating it each hour would cost more than all the alerts. */
static const double SUMMARY_LIFE = 30 * 86400;

void fleet_wake(struct node *node, enum gossip_change change)
{
    struct fleet_link *fleet = &node->fleet;
    fleet->change = change > fleet->change ? change : fleet->change;
    if (fleet->enabled)
        fleet->due = fmin(fleet->due, node->now + fmin(node->config->interval, 1));
}

/* Orders. */

static void orders_add(struct orders *orders, struct order order)
{
    if (orders->count == SUMMARY_ORDERS) {
        free((void *)orders->items->node);
        free((void *)orders->items->unit);
        memmove(orders->items, orders->items + 1, --orders->count * sizeof order);
    }
    orders->items = memory_resize(orders->items, orders->count + 1, sizeof order);
    orders->items[orders->count++] = (struct order){order.number, memory_text(order.node),
                                                    order.unit ? memory_text(order.unit) : NULL};
}

static void orders_free(struct orders *orders)
{
    for (size_t i = 0; i < orders->count; i++) {
        free((void *)orders->items[i].node);
        free((void *)orders->items[i].unit);
    }
    free(orders->items);
    *orders = (struct orders){0};
}

static void orders_archive(struct orders *orders, struct archive *archive)
{
    size_t count = orders->count;
    archive_size(archive, &count, SUMMARY_ORDERS);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        struct order order = archive_loading(archive) ? (struct order){0} : orders->items[i];
        char *node = memory_text(order.node ? order.node : "");
        char *unit = memory_text(order.unit ? order.unit : "");
        archive_integer(archive, &order.number);
        archive_text(archive, &node);
        archive_text(archive, &unit);
        if (archive_loading(archive))
            orders_add(orders, (struct order){order.number, node, *unit ? unit : NULL});
        free(node);
        free(unit);
    }
}

static void obey(struct node *node, struct order order)
{
    if (!order.unit)
        census_forget(node->fleet.census, order.node, node->now);
    else if (!strcmp(order.node, node->name))
        orders_add(&node->fleet.received, order);
    node->revision++;
    fleet_wake(node, GOSSIP_UNCHANGED);
}

/* Numbers start from the calendar, so that they still rise after the saved state is lost. */
static void give(struct node *node, const char *target, const char *unit)
{
    struct orders *given = &node->fleet.given;
    struct order order = {(uint64_t)fmin(fmax(node_arrival(node, node->now), 1), 1e12), target,
                          unit};
    if (given->count && order.number <= given->items[given->count - 1].number)
        order.number = given->items[given->count - 1].number + 1;
    orders_add(given, order);
    obey(node, order);
    fleet_wake(node, GOSSIP_LARGE);
}

/* People name a unit as `get` or the status page does, with no node or no model before it. Returns
 * whether some unit in alert has a name that ends so, and then says how to name it. */
static bool hint_at_unit(const struct node *node, const char *name, struct error *error)
{
    bool found = false;
    for (size_t i = 0; !found && i < node->book.standing.count; i++) {
        const struct subject *subject = &node->book.standing.items[i]->subject;
        if (!subject->model)
            continue;
        char *whole =
            memory_format("/%s/%s%s%s", subject->node, subject->model, subject->instance ? "/" : "",
                          subject->instance ? subject->instance : "");
        size_t before = strlen(whole) > strlen(name) ? strlen(whole) - strlen(name) : 0;
        found = before && whole[before - 1] == '/' && !strcmp(whole + before, name);
        if (found)
            error_set(error, "\"%s\" is a unit; to answer its alert, use `accept %s`", name,
                      whole + 1);
        free(whole);
    }
    return found;
}

static bool unknown_node(const char *name, struct error *error)
{
    return error_set(error, "no node \"%s\" is known here", name);
}

/* `unit` is MODEL or MODEL/VALUE. */
static bool has_alert(const struct node *node, const char *target, const char *unit)
{
    for (size_t i = 0; i < node->book.standing.count; i++) {
        const struct subject *subject = &node->book.standing.items[i]->subject;
        size_t length = subject->model ? strlen(subject->model) : 0;
        if (length && !strcmp(subject->node, target) && !strncmp(unit, subject->model, length) &&
            (!unit[length] || (unit[length] == '/' && subject->instance &&
                               !strcmp(unit + length + 1, subject->instance))))
            return true;
    }
    return false;
}

bool fleet_accept(struct node *node, const char *name, struct error *error)
{
    const char *slash = strchr(name, '/');
    if (!slash)
        return !hint_at_unit(node, name, error) &&
               error_set(error, "name the unit as NODE/MODEL or NODE/MODEL/VALUE; to retire a "
                                "node, use `forget`");
    char *target = memory_format("%.*s", (int)(slash - name), name);
    bool done = false;
    if (!strcmp(target, node->name))
        done = alerts_accept(node, slash + 1, error);
    else if (!census_knows(node->fleet.census, target))
        done = !hint_at_unit(node, name, error) && unknown_node(target, error);
    else if ((done = has_alert(node, target, slash + 1)))
        give(node, target, slash + 1);
    else
        error_set(error, "%s has no alert to accept", name);
    free(target);
    return done;
}

bool fleet_forget(struct node *node, const char *name, struct error *error)
{
    if (!strcmp(name, node->name))
        return error_set(error, "a node cannot forget itself; stop it, and ask another");
    if (!census_knows(node->fleet.census, name))
        return !hint_at_unit(node, name, error) && unknown_node(name, error);
    give(node, name, NULL);
    fleet_tick(node);
    return true;
}

/* Summaries. */

static void *on_decode(void *context, const char *body, size_t length, struct error *error)
{
    (void)context;
    return summary_decode(body, length, error);
}

static void on_release(void *decoded)
{
    summary_free(decoded);
}

/* With no name, it has no horizon. */
static const char *on_name(const void *decoded, size_t index)
{
    (void)decoded, (void)index;
    return NULL;
}

static size_t list_neighbours(const struct node *node, const char *names[SUMMARY_NEIGHBOURS])
{
    size_t count = 0;
    for (size_t cursor = 0; count < SUMMARY_NEIGHBOURS &&
                            (names[count] = gossip_next_neighbour(node->gossip, &cursor));)
        count++;
    return count;
}

static bool is_own(const struct node *node, const struct alert *alert)
{
    return !strcmp(alert->subject.node, node->name);
}

static void add_own_alerts(const struct node *node, struct summary *summary)
{
    const struct book_page *history = &node->book.history;
    size_t first = history->count;
    for (size_t found = 0; first && found < SUMMARY_CLEARED;)
        found += is_own(node, history->items[--first]);
    for (size_t i = first; i < history->count; i++)
        if (is_own(node, history->items[i]))
            summary->alerts[summary->alert_count++] = *history->items[i];
    struct alert_list list = {0};
    book_list(&node->book, false, &list);
    for (size_t i = 0; i < list.count + list.eclipsed; i++)
        if (is_own(node, list.items[i]) && summary->standing++ < SUMMARY_STANDING)
            summary->alerts[summary->alert_count++] = *list.items[i];
    free(list.items);
}

static bool on_compose(void *context, void *owner, struct buffer *body)
{
    (void)owner;
    struct node *node = context;
    const char *neighbours[SUMMARY_NEIGHBOURS];
    struct alert alerts[SUMMARY_STANDING + SUMMARY_CLEARED];
    struct summary summary = {.units = alerts_count(node),
                              .sequence = node->book.sequence,
                              .alerts = alerts,
                              .neighbours = neighbours,
                              .neighbour_count = list_neighbours(node, neighbours),
                              .orders = node->fleet.given.items,
                              .order_count = node->fleet.given.count};
    add_own_alerts(node, &summary);
    summary_encode(&summary, body);
    node->fleet.change = GOSSIP_UNCHANGED;
    return true;
}

static void on_hear(void *context, const struct gossip_record *record, double now)
{
    (void)now;
    struct node *node = context;
    const struct summary *summary = record->decoded;
    if (!node->fleet.enabled)
        return;
    node->revision += !census_knows(node->fleet.census, record->node);
    for (size_t i = census_hear(node->fleet.census, record->node, summary,
                                round(node_arrival(node, node->now)));
         i < summary->order_count; i++)
        obey(node, summary->orders[i]);
    fleet_wake(node, GOSSIP_UNCHANGED);
}

/* A node stays known until someone forgets it. */
static void on_forget(void *context, const char *origin, const char *model, const char *instance)
{
    (void)context, (void)origin, (void)model, (void)instance;
}

const struct gossip_kind fleet_kind = {.prefix = "alerts/",
                                       .life = SUMMARY_LIFE,
                                       .decode = on_decode,
                                       .release = on_release,
                                       .name = on_name,
                                       .compose = on_compose,
                                       .hear = on_hear,
                                       .forget = on_forget};

void fleet_review(struct node *node)
{
    struct fleet_link *fleet = &node->fleet;
    if (!fleet->source)
        return;
    struct unit_counts units = alerts_count(node);
    if (units.watched != fleet->units.watched || units.learning != fleet->units.learning)
        fleet_wake(node, GOSSIP_LARGE);
    fleet->units = units;
    /* Sizes are renewed all the time, and are worth sending when they have moved by about half. */
    const struct book_page *standing = &node->book.standing;
    double sizes = 0;
    for (size_t i = book_seek(&node->book, (struct subject){.node = node->name});
         i < standing->count && is_own(node, standing->items[i]); i++)
        if (isnormal(standing->items[i]->size))
            sizes += round(2 * log2(fabs(standing->items[i]->size)));
    if (sizes != fleet->sizes)
        fleet_wake(node, GOSSIP_SMALL);
    fleet->sizes = sizes;
}

void fleet_tick(struct node *node)
{
    struct fleet_link *fleet = &node->fleet;
    double calendar = node_arrival(node, node->now);
    struct error unused;
    for (size_t i = 0; i < fleet->received.count; i++)
        alerts_accept(node, fleet->received.items[i].unit, &unused);
    orders_free(&fleet->received);
    fleet->due = INFINITY;
    if (!node->networked) {
        census_leave(fleet->census, round(calendar));
        return;
    }
    const char *neighbours[SUMMARY_NEIGHBOURS];
    bool retirements = false;
    census_set_neighbours(fleet->census, neighbours, list_neighbours(node, neighbours));
    double due = census_step(
        fleet->census, (struct census_time){node->now, calendar, gossip_heartbeat(node->gossip)},
        &retirements);
    fleet->due = fmin(fleet->due, due);
    if (retirements) {
        node->revision++;
        gossip_hear_again(node->gossip, node->now);
    }
    if (!fleet->source)
        fleet->source = gossip_source_new(node->gossip, "alerts/", "", GOSSIP_RELAYED, node);
    gossip_source_update(node->gossip, fleet->source, fleet->change, 0, node->now);
}

void fleet_archive(struct node *node, struct archive *archive)
{
    census_archive(node->fleet.census, archive, node->now);
    orders_archive(&node->fleet.given, archive);
    orders_archive(&node->fleet.received, archive);
}

void fleet_stop(struct node *node)
{
    census_free(node->fleet.census);
    orders_free(&node->fleet.given);
    orders_free(&node->fleet.received);
}
