#include "alert/census.h"

#include "base/memory.h"
#include "base/text.h"
#include "input/lookup.h"
#include "report/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In heartbeats: how long a link takes to be found dead, how long a node may then take to come back
 * or be found by another path, and how long one that runs on can remain forgotten. */
static const double DEAD_LINK = 3, HOLD = 2, FORGET_LAPSES = 10;
/* Seconds after a start in which neighbours may still be dialling. */
static const double DIALLING = 10;
/* More nodes than this, lost together, are one outage and one alert. */
enum { SEPARATE = 3, SELF = 0 };
enum { MOST_NODES = 8192 }; /* twice as many as gossip has room for, since some have retired */

struct known {
    char *name;
    bool summarised; /* an older release sends no summary, and is known by its neighbours' */
    struct unit_counts units;
    size_t unlisted, neighbour_count;
    size_t *neighbours;
    uint64_t sequence, order; /* the last of each that was heard */

    bool reached, forgotten, retired;
    double lost, forgot; /* when, on the node's clock; `lost` is INFINITY while it is reached */
    size_t outage;       /* if it is down: the first of the nodes that went down with it */
    double since;        /* and the Unix time when it was last heard */
};

struct census {
    struct book *book;
    struct lookup names;
    struct known *nodes; /* as many as `names`, and this node first */
    size_t capacity;
    double started;
};

/* LOOKUP_NONE if there is no room. */
static size_t enrol(struct census *census, const char *name)
{
    size_t index = lookup_find(&census->names, span_of(name)), count = census->names.count;
    if (index != LOOKUP_NONE || count == MOST_NODES)
        return index;
    census->nodes = memory_grow(census->nodes, count, &census->capacity, sizeof *census->nodes);
    census->nodes[count] = (struct known){.name = memory_text(name), .lost = INFINITY};
    return lookup_add(&census->names, span_of(census->nodes[count].name));
}

static const struct known *find(const struct census *census, const char *name)
{
    size_t index = lookup_find(&census->names, span_of(name));
    return index == LOOKUP_NONE ? NULL : &census->nodes[index];
}

struct census *census_new(struct book *book, const char *self, double now)
{
    struct census *census = memory_new(1, sizeof *census);
    *census = (struct census){.book = book, .started = now};
    census->nodes = memory_grow(NULL, 0, &census->capacity, sizeof *census->nodes);
    census->nodes[SELF] = (struct known){memory_text(self), .summarised = true, .reached = true};
    lookup_add(&census->names, span_of(census->nodes[SELF].name));
    return census;
}

void census_free(struct census *census)
{
    if (!census)
        return;
    for (size_t i = 0; i < census->names.count; i++) {
        free(census->nodes[i].name);
        free(census->nodes[i].neighbours);
    }
    lookup_free(&census->names);
    free(census->nodes);
    free(census);
}

/* Summaries. */

static void set_neighbours(struct census *census, size_t index, const char *const *names,
                           size_t count)
{
    size_t *neighbours = memory_new(count, sizeof *neighbours), found = 0;
    for (size_t i = 0; i < count; i++)
        if ((neighbours[found] = enrol(census, names[i])) != LOOKUP_NONE)
            found++;
    free(census->nodes[index].neighbours);
    census->nodes[index].neighbours = neighbours;
    census->nodes[index].neighbour_count = found;
}

void census_set_neighbours(struct census *census, const char *const *names, size_t count)
{
    set_neighbours(census, SELF, names, count);
}

static bool lists(const struct summary *summary, const struct alert *alert)
{
    for (size_t i = 0; summary && i < summary->alert_count; i++) {
        struct alert other = summary->alerts[i];
        other.subject.node = alert->subject.node;
        if (isnan(other.cleared) && other.kind == alert->kind && other.raised == alert->raised &&
            !subject_compare(&other.subject, &alert->subject))
            return true;
    }
    return false;
}

/* Clears those that the node raised itself and the summary, which may be NULL, does not list. */
static void clear_unlisted(struct book *book, const char *node, const struct summary *summary,
                           double calendar)
{
    for (size_t i = book_seek(book, (struct subject){.node = node}); i < book->standing.count;) {
        const struct alert *alert = book->standing.items[i];
        if (strcmp(alert->subject.node, node) != 0)
            return;
        if (alert->kind == ALERT_DOWN || lists(summary, alert))
            i++;
        else
            book_clear(book, alert->subject, alert->kind, calendar);
    }
}

static void copy_alerts(struct book *book, struct known *node, const struct summary *summary,
                        double calendar)
{
    size_t listed = 0;
    for (size_t i = 0; i < summary->alert_count; i++) {
        struct alert alert = summary->alerts[i];
        alert.subject.node = node->name;
        listed += isnan(alert.cleared) != 0;
        if (isnan(alert.cleared) || !node->summarised || alert.cleared_sequence <= node->sequence)
            continue;
        book_raise(book, &alert);
        book_clear(book, alert.subject, alert.kind, alert.cleared);
    }
    /* One that is missing from a full summary may only have been crowded out. */
    node->unlisted = summary->standing > listed ? summary->standing - listed : 0;
    if (listed < SUMMARY_STANDING || !node->unlisted)
        clear_unlisted(book, node->name, summary, calendar);
    for (size_t i = 0; i < summary->alert_count; i++) {
        struct alert alert = summary->alerts[i];
        alert.subject.node = node->name;
        if (isnan(alert.cleared))
            book_raise(book, &alert);
    }
}

size_t census_hear(struct census *census, const char *node, const struct summary *summary,
                   double calendar)
{
    size_t index = enrol(census, node), first = 0;
    if (index == LOOKUP_NONE || index == SELF)
        return summary->order_count;
    set_neighbours(census, index, summary->neighbours, summary->neighbour_count);
    struct known *known = &census->nodes[index];
    if (!known->retired)
        copy_alerts(census->book, known, summary, calendar);
    known->summarised = true;
    known->units = summary->units;
    known->sequence = summary->sequence;
    while (first < summary->order_count && summary->orders[first].number <= known->order)
        first++;
    if (first < summary->order_count)
        known->order = summary->orders[summary->order_count - 1].number;
    return first;
}

/* Who can be reached. */

static void spread(const struct census *census, size_t from, bool *reached, size_t *queue)
{
    reached[from] = true;
    queue[0] = from;
    for (size_t waiting = 1; waiting;) {
        const struct known *node = &census->nodes[queue[--waiting]];
        for (size_t i = 0; i < node->neighbour_count; i++) {
            if (!reached[node->neighbours[i]])
                queue[waiting++] = node->neighbours[i];
            reached[node->neighbours[i]] = true;
        }
    }
}

/* An older release does not say whom it hears. So a node that last said it hears one is believed,
 * unless a neighbour that does say has lost it. */
static bool is_behind_older_release(const struct census *census, const struct known *node,
                                    const bool *reached)
{
    bool behind = false;
    for (size_t i = 0; i < node->neighbour_count; i++) {
        if (reached[node->neighbours[i]] && census->nodes[node->neighbours[i]].summarised)
            return false;
        behind |= reached[node->neighbours[i]];
    }
    return behind;
}

static bool *survey(const struct census *census)
{
    size_t count = census->names.count, *queue = memory_new(count, sizeof *queue);
    bool *reached = memory_new(count, sizeof *reached);
    spread(census, SELF, reached, queue);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < count; i++) {
            if (!reached[i] && is_behind_older_release(census, &census->nodes[i], reached)) {
                spread(census, i, reached, queue);
                grew = true;
            }
        }
    }
    free(queue);
    return reached;
}

static void raise_down(struct census *census, const struct known *node, size_t count,
                       double calendar)
{
    struct figure since = figure_date(node->since);
    char *message = count > SEPARATE
                        ? memory_format("%s and %zu other nodes have been out of reach since %s; "
                                        "look at the link or the power that they share",
                                        node->name, count - 1, since.text)
                        : memory_format("%s has not been heard since %s", node->name, since.text);
    book_raise(census->book, &(struct alert){.subject.node = node->name,
                                             .kind = ALERT_DOWN,
                                             .size = count > SEPARATE ? (double)count : NAN,
                                             .raised = round(calendar),
                                             .message = message});
    free(message);
}

/* A large outage is listed under the first of its nodes that is still down. */
static void list_outages(struct census *census, double calendar)
{
    size_t count = census->names.count, *sizes = memory_new(2 * count, sizeof *sizes);
    size_t *heirs = sizes + count;
    for (size_t i = 1; i < count; i++) {
        struct known *node = &census->nodes[i];
        if (node->outage && !heirs[node->outage])
            heirs[node->outage] = i;
        node->outage = heirs[node->outage];
        sizes[node->outage]++;
    }
    for (size_t i = 1; i < count; i++) {
        const struct known *node = &census->nodes[i];
        if (node->outage && (node->outage == i || sizes[node->outage] <= SEPARATE))
            raise_down(census, node, sizes[node->outage], calendar);
        else
            book_clear(census->book, (struct subject){.node = node->name}, ALERT_DOWN,
                       round(calendar));
    }
    free(sizes);
}

/* Returns when it next needs a look, if it is only forgotten in error. */
static double note_reach(struct census *census, struct known *node, bool reached,
                         struct census_time time)
{
    double lapse = node->forgot + FORGET_LAPSES * time.heartbeat;
    if (reached && (!node->reached || time.now >= lapse))
        node->forgotten = false;
    if (!reached && node->forgotten && !node->retired)
        clear_unlisted(census->book, node->name, NULL, round(time.calendar));
    node->reached = reached;
    node->retired = node->forgotten && !reached;
    node->outage = reached || node->retired ? 0 : node->outage;
    node->lost = reached ? INFINITY : fmin(node->lost, time.now);
    return reached && node->forgotten ? lapse : INFINITY;
}

static bool is_missing(const struct known *node)
{
    return !node->reached && !node->retired && !node->outage;
}

double census_step(struct census *census, struct census_time time, bool *retirements)
{
    bool *reached = survey(census);
    double due = INFINITY, first_lost = INFINITY;
    for (size_t i = 1; i < census->names.count; i++) {
        struct known *node = &census->nodes[i];
        bool retired = node->retired;
        due = fmin(due, note_reach(census, node, reached[i], time));
        *retirements |= node->retired != retired;
        first_lost = is_missing(node) ? fmin(first_lost, node->lost) : first_lost;
    }
    free(reached);
    double verdict = fmax(first_lost + HOLD * time.heartbeat,
                          census->started + fmax(DIALLING, (DEAD_LINK + HOLD) * time.heartbeat));
    /* Links that were cut together are found dead up to a heartbeat apart. */
    for (size_t i = 1, outage = 0; time.now >= verdict && i < census->names.count; i++) {
        struct known *node = &census->nodes[i];
        if (!is_missing(node))
            continue;
        if (node->lost > time.now - time.heartbeat / 2) {
            due = fmin(due, node->lost + HOLD * time.heartbeat);
            continue;
        }
        node->outage = outage = outage ? outage : i;
        node->since = time.calendar - (time.now - node->lost) - DEAD_LINK * time.heartbeat;
    }
    list_outages(census, time.calendar);
    return time.now < verdict ? fmin(due, verdict) : due;
}

/* Questions and orders. */

bool census_knows(const struct census *census, const char *node)
{
    return find(census, node);
}

bool census_is_retired(const struct census *census, const char *node)
{
    const struct known *known = find(census, node);
    return known && known->retired;
}

void census_forget(struct census *census, const char *node, double now)
{
    size_t index = enrol(census, node);
    if (index == LOOKUP_NONE || index == SELF)
        return;
    census->nodes[index].forgotten = true;
    census->nodes[index].forgot = now;
}

void census_leave(struct census *census, double calendar)
{
    for (size_t i = 1; i < census->names.count; i++) {
        struct known *node = &census->nodes[i];
        clear_unlisted(census->book, node->name, NULL, calendar);
        node->forgotten = node->retired = true;
        node->reached = false;
        node->outage = 0;
    }
    list_outages(census, calendar);
}

void census_count(const struct census *census, struct alert_list *list)
{
    for (size_t i = 1; i < census->names.count; i++) {
        const struct known *node = &census->nodes[i];
        if (node->retired || node->outage)
            continue;
        list->units.watched += node->units.watched;
        list->units.learning += node->units.learning;
        list->unlisted += node->unlisted;
    }
}

/* Saved state. */

static void archive_node(struct known *node, size_t count, struct archive *archive)
{
    size_t *sizes[] = {&node->units.watched, &node->units.learning, &node->unlisted};
    bool *flags[] = {&node->summarised, &node->forgotten, &node->retired};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        archive_size(archive, sizes[i], INT32_MAX);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        archive_flag(archive, flags[i]);
    archive_integer(archive, &node->sequence);
    archive_integer(archive, &node->order);
    archive_size(archive, &node->outage, count - 1);
    archive_numbers(archive, &node->since, 1);
}

/* Links are not saved: the summaries come again, and until then nobody is reached. */
void census_archive(struct census *census, struct archive *archive, double now)
{
    size_t count = census->names.count;
    archive_size(archive, &count, MOST_NODES);
    for (size_t i = 1; i < count && !archive->failed; i++) {
        char *name = archive_loading(archive) ? NULL : memory_text(census->nodes[i].name);
        archive_text(archive, &name);
        archive->failed |= !*name || !text_is_printable(name) || enrol(census, name) != i;
        if (!archive->failed)
            archive_node(&census->nodes[i], count, archive);
        free(name);
    }
    for (size_t i = 1; archive->failed && i < census->names.count; i++)
        census->nodes[i].outage = 0;
    if (archive_loading(archive))
        census->started = now;
}
