#include "combine/pool/regroup.h"

#include "base/memory.h"
#include "family/wishart.h"

#include <stdlib.h>

/* A source worth fewer rows than this cannot be found alike. */
static const double FAINT_ROWS = 10;
/* A mixture's instances are compared within equal circles of at most this many, so that the cost
 * of each stays the same however many there are. */
enum { CIRCLE = 65 };

struct circle {
    size_t first, last; /* members */
};

static struct circle circle_of(const struct instance *instance)
{
    const struct estimator *estimator = instance->estimator;
    size_t own[LIMIT_INSTANCES + 1], count = 0, place = 0;
    for (size_t m = 0; m < estimator->member_count && count < COUNT_OF(own); m++) {
        place = m == instance->member ? count : place;
        if (estimator->members[m].instance)
            own[count++] = m;
    }
    if (count <= CIRCLE || !estimator->shape->components)
        return (struct circle){0, estimator->member_count};
    size_t size = 1 + (count - 1) / (1 + (count - 1) / CIRCLE), first = place / size * size;
    return (struct circle){own[first], own[(first + size < count ? first + size : count) - 1]};
}

bool view_serves(const struct instance *instance, const struct instance *other)
{
    if (!instance->own->components)
        return true;
    struct circle circle = circle_of(instance);
    return other->member >= circle.first && other->member <= circle.last &&
           match_aligned(instance->own, other->own);
}

static void match_members(struct view *view)
{
    const struct estimator *estimator = view->estimator;
    size_t blocks = view->shape->block_count, count = estimator->member_count;
    struct circle circle = circle_of(view->viewers[0]);
    view->matches = memory_new(count * blocks, sizeof *view->matches);
    for (size_t m = 0; m < count; m++) {
        const struct member *member = &estimator->members[m];
        if (member->evidence && (!member->instance || (m >= circle.first && m <= circle.last)))
            match_evidence(view->shape, member->evidence, view->matches + m * blocks, NULL);
    }
}

static void relate(const struct view *view, const struct slot *slot, struct instance *viewer)
{
    size_t own = slot->sources[viewer->member];
    for (size_t m = 0; m < view->estimator->member_count; m++) {
        struct relation *relation = instance_relation(viewer, m, slot->block->number);
        size_t source = slot->sources[m];
        bool present = source != SOURCE_NONE && own != SOURCE_NONE;
        relation->group = present ? (uint16_t)(slot->partition.labels[source] + 1) : 0;
        relation->faint =
            present && view_matches(view, m)[slot->block->number].block->factor->count *
                               slot->weights[source] <
                           FAINT_ROWS;
        relation->probability =
            present ? (float)partition_together(&slot->partition, own, source) : 0;
    }
}

static void pool_factor(struct view *view, size_t index)
{
    const struct factor *factor = &view->shape->factors[index];
    for (size_t b = factor->block_count; b-- > 0;) {
        struct slot *slot = &view->slots[factor->blocks[b].number];
        slot->block = &factor->blocks[b];
        slot_group(view, slot);
        for (size_t v = 0; v < view->viewer_count; v++)
            relate(view, slot, view->viewers[v]);
    }
    view_estimate(view, index);
    /* The tallies are large, and only the pooled noise is needed from here on. */
    for (size_t b = 0; b < factor->block_count; b++) {
        struct slot *slot = &view->slots[factor->blocks[b].number];
        partition_free(&slot->partition);
        population_free(&slot->population);
    }
}

/* Offers a mixture the component of some peer that is least like any of its own. */
static void suggest(const struct view *view, struct instance *viewer)
{
    const struct estimator *estimator = view->estimator;
    const struct evidence *peer = NULL;
    for (size_t i = 0; i < estimator->member_count && (!peer || peer == viewer->own); i++)
        peer = estimator->members[(viewer->model.taken + i) % estimator->member_count].evidence;
    struct outlines ours, theirs;
    match_outlines(viewer->own, viewer->own, &ours);
    match_outlines(viewer->own, peer ? peer : viewer->own, &theirs);
    size_t oddest = COMPONENT_NONE;
    double most = 0.5;
    for (size_t their = 0; their < theirs.count; their++) {
        double nearest = 1e300;
        for (size_t our = 0; our < ours.count; our++) {
            double distance = components_distance(&ours, our, &theirs, their);
            nearest = distance < nearest ? distance : nearest;
        }
        if (nearest > most && nearest < 1e300) {
            most = nearest;
            oddest = their;
        }
    }
    if (oddest != COMPONENT_NONE)
        viewer->adopted |= estimator->spec->type->memory->suggest(
            &viewer->model, theirs.mean[oddest], theirs.variance[oddest]);
}

void view_regroup(struct estimator *estimator, struct instance **viewers, size_t count)
{
    struct view view = {.estimator = estimator,
                        .viewers = viewers,
                        .viewer_count = count,
                        .shape = viewers[0]->own};
    view.slots = memory_new(view.shape->block_count, sizeof *view.slots);
    match_members(&view);
    for (int noise = 1; noise >= 0; noise--)
        for (size_t i = 0; i < view.shape->factor_count; i++)
            if ((view.shape->factors[i].family == &family_wishart) == noise)
                pool_factor(&view, i);
    for (size_t v = 0; view.shape->components && v < count; v++)
        suggest(&view, viewers[v]);
    for (size_t b = 0; b < view.shape->block_count; b++)
        slot_free(&view.slots[b]);
    free(view.slots);
    free(view.matches);
}
