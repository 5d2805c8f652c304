#include "signal/parties.h"

#include "base/memory.h"
#include "base/work.h"
#include "math/vector.h"
#include "signal/running.h"

#include <stdlib.h>

/* Two parties are of one kind if their means correlate by more than this. Much more would part
 * the units of one town by the weather of a few days. */
static const double ALIKE = 0.5;

static void find_shape(double *shape, const double *trail)
{
    double mean = mean_of_known(trail, TRAIL);
    for (size_t k = 0; k < TRAIL; k++)
        shape[k] = isnan(trail[k]) ? 0 : trail[k] - mean;
    double length = sqrt(vector_dot(shape, shape, TRAIL));
    vector_scale(shape, length > 0 ? 1 / length : 0, TRAIL);
}

void parties_init(struct parties *parties, struct seated_unit *const *units, size_t unit_count,
                  size_t count)
{
    *parties = (struct parties){unit_count, count, memory_new(unit_count * TRAIL, sizeof(double)),
                                memory_new(unit_count, sizeof(size_t)),
                                memory_new(count, sizeof(struct party))};
    for (size_t i = 0; i < unit_count; i++) {
        find_shape(parties->shapes + i * TRAIL, units[i]->trail);
        parties->labels[i] = count;
    }
}

void parties_free(struct parties *parties)
{
    free(parties->shapes);
    free(parties->labels);
    free(parties->items);
}

static void grow(struct party *party, const double *sum, size_t size)
{
    vector_add(party->sum, sum, 1, TRAIL);
    party->length = fmax(sqrt(vector_dot(party->sum, party->sum, TRAIL)), 1e-9);
    party->size += size;
}

void parties_add(struct parties *parties, size_t unit, size_t label)
{
    parties->labels[unit] = label;
    grow(&parties->items[label], parties->shapes + unit * TRAIL, 1);
}

/* Of the parties that one may merge with, the most alike; or else itself. A small one takes any
 * company, but does not intrude on a panel. So strays gather in one place, where the first of a new
 * kind is found by the next. */
VECTORISED static size_t find_nearest(const struct parties *parties, size_t label, size_t fewest,
                                      double *most)
{
    const struct party *party = &parties->items[label];
    size_t best = label;
    *most = -INFINITY;
    for (size_t i = 0; i < parties->count; i++) {
        const struct party *other = &parties->items[i];
        if (i == label || !other->size || party->size + other->size > MOST_HOMES ||
            (party->home && other->home))
            continue;
        double likeness =
            vector_dot(party->sum, other->sum, TRAIL) / (party->length * other->length);
        if (likeness > *most && (likeness > ALIKE || (party->size < fewest && !other->home) ||
                                 (other->size < fewest && !party->home))) {
            *most = likeness;
            best = i;
        }
    }
    return best;
}

/* Walks from a party to ever nearer ones, and merges the two that are nearest to each other.
 * Returns false if it has none to merge with. */
static bool merge_near(struct parties *parties, size_t label, size_t fewest)
{
    double likeness, next;
    size_t other = find_nearest(parties, label, fewest, &likeness);
    if (other == label)
        return false;
    for (size_t third; third = find_nearest(parties, other, fewest, &next), next > likeness;)
        label = other, other = third, likeness = next;
    struct party *into = &parties->items[label], *from = &parties->items[other];
    grow(into, from->sum, from->size);
    into->home = into->home ? into->home : from->home;
    from->size = 0;
    for (size_t i = 0; i < parties->unit_count; i++)
        parties->labels[i] = parties->labels[i] == other ? label : parties->labels[i];
    return true;
}

void parties_merge(struct parties *parties, size_t fewest)
{
    for (size_t *label = parties->labels; label < parties->labels + parties->unit_count; label++)
        while (*label < parties->count && !parties->items[*label].home &&
               merge_near(parties, *label, fewest))
            work_pause(NULL);
}
