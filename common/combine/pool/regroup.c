#include "combine/pool/regroup.h"

#include "base/memory.h"
#include "base/work.h"
#include "combine/circles.h"

#include <stdlib.h>
#include <string.h>

/* A source worth fewer rows than this cannot be found alike. */
static const double FAINT_ROWS = 10;

static int by_name(const void *a, const void *b)
{
    const struct member *x = *(const struct member *const *)a,
                        *y = *(const struct member *const *)b;
    int order = strcmp(x->node, y->node);
    order = order ? order : strcmp(x->model, y->model);
    return order ? order : strcmp(x->value, y->value);
}

static void add_source(struct grouping *grouping, size_t m)
{
    const struct member *member = &grouping->estimator->members[m];
    work_pause(grouping->estimator->spec);
    match_evidence(grouping->shape, member->evidence,
                   grouping->matches + m * grouping->shape->block_count, NULL);
    grouping->order[grouping->count++] = member;
}

static void match_members(struct grouping *grouping)
{
    const struct circles *circles = circles_of(grouping->estimator);
    struct member_list circle = circle_of(grouping->targets[0]);
    size_t count = grouping->estimator->member_count,
           first = circles->seats[grouping->targets[0]->member].first;
    grouping->matches = memory_new(count * grouping->shape->block_count, sizeof *grouping->matches);
    grouping->order = memory_new(count, sizeof(struct member *));
    for (size_t i = 0; i < circle.count; i++)
        add_source(grouping, circle.items[i]);
    for (size_t i = 0; i < circles->witnesses.count; i++)
        if (circles->seats[circles->witnesses.items[i]].first != first)
            add_source(grouping, circles->witnesses.items[i]);
    for (size_t i = 0; i < circles->records.count; i++)
        add_source(grouping, circles->records.items[i]);
    qsort(grouping->order, grouping->count, sizeof(struct member *), by_name);
}

static void relate(const struct grouping *grouping, const struct slot *slot,
                   struct instance *target)
{
    size_t own = slot->sources[target->member];
    for (size_t i = 0; i < target->company_count; i++) {
        struct relation *relation = instance_relation(target, i, slot->block->number);
        size_t m = target->company[i], source = slot->sources[m];
        /* A unit with no readings is nothing to be compared with. */
        bool present =
            source != SOURCE_NONE && own != SOURCE_NONE &&
            (m == target->member || grouping->estimator->members[m].evidence->observations > 0);
        relation->group = present ? (uint16_t)(slot->partition.labels[source] + 1) : 0;
        relation->faint = present && factor_of(grouping, slot, source)->count *
                                             slot->weights[source] * (1 - slot->common[source]) <
                                         FAINT_ROWS;
        relation->probability =
            present ? (float)partition_together(&slot->partition, own, source) : 0;
    }
}

static void pool_factor(struct grouping *grouping, size_t index)
{
    const struct factor *factor = &grouping->shape->factors[index];
    for (size_t b = factor->block_count; b-- > 0;) {
        struct slot *slot = &grouping->slots[factor->blocks[b].number];
        slot->block = &factor->blocks[b];
        work_pause(grouping->estimator->spec);
        slot_group(grouping, slot);
        for (size_t v = 0; v < grouping->target_count; v++)
            relate(grouping, slot, grouping->targets[v]);
    }
    estimate_factor(grouping, index);
    /* The tallies are large, and only the pooled noise is needed from here on. */
    for (size_t b = 0; b < factor->block_count; b++) {
        struct slot *slot = &grouping->slots[factor->blocks[b].number];
        partition_free(&slot->partition);
        population_free(&slot->population);
    }
}

bool suggest_component(struct instance *target)
{
    const struct estimator *estimator = target->estimator;
    const struct evidence *peer = NULL;
    for (size_t i = 0; i < estimator->member_count && (!peer || peer == target->own); i++)
        peer = estimator->members[(target->model.taken + i) % estimator->member_count].evidence;
    struct outlines ours, theirs;
    match_outlines(target->own, target->own, &ours);
    match_outlines(target->own, peer ? peer : target->own, &theirs);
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
    return oddest != COMPONENT_NONE &&
           estimator->spec->type->memory->suggest(&target->model, theirs.mean[oddest],
                                                  theirs.variance[oddest]);
}

void regroup_targets(struct instance **targets, size_t count)
{
    struct grouping grouping = {.estimator = targets[0]->estimator,
                                .targets = targets,
                                .target_count = count,
                                .shape = targets[0]->own};
    grouping.slots = memory_new(grouping.shape->block_count, sizeof *grouping.slots);
    match_members(&grouping);
    for (size_t i = 0; i < count; i++)
        circles_introduce(targets[i]);
    for (int noise = 1; noise >= 0; noise--)
        for (size_t i = 0; i < grouping.shape->factor_count; i++)
            if (grouping.shape->factors[i].family->noise == noise)
                pool_factor(&grouping, i);
    for (size_t b = 0; b < grouping.shape->block_count; b++)
        slot_free(&grouping.slots[b]);
    free(grouping.slots);
    free(grouping.matches);
    free(grouping.order);
}
