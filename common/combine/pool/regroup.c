#include "combine/pool/regroup.h"

#include "base/work.h"
#include "combine/circles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A source worth fewer rows than the first cannot be found alike. A target with fewer effective
 * rows than the second is in a group mostly by assumption. */
static const double FAINT_ROWS = 10, FEWEST_ROWS = 20;

static int by_name(const void *a, const void *b, void *members)
{
    const struct member *x = (struct member *)members + *(const size_t *)a,
                        *y = (struct member *)members + *(const size_t *)b;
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
    grouping->order[grouping->count++] = m;
}

static void match_members(struct grouping *grouping)
{
    const struct circles *circles = circles_of(grouping->estimator);
    struct member_list circle = circle_of(grouping->targets[0]);
    size_t count = grouping->estimator->member_count,
           first = circles->seats[grouping->targets[0]->member].first;
    grouping->matches = arena_new(&grouping->arena, count * grouping->shape->block_count,
                                  sizeof *grouping->matches);
    grouping->order = arena_new(&grouping->arena, count, sizeof *grouping->order);
    for (size_t i = 0; i < circle.count; i++)
        add_source(grouping, circle.items[i]);
    for (size_t i = 0; i < circles->witnesses.count; i++)
        if (circles->seats[circles->witnesses.items[i]].first != first)
            add_source(grouping, circles->witnesses.items[i]);
    for (size_t i = 0; i < circles->records.count; i++)
        add_source(grouping, circles->records.items[i]);
    qsort_r(grouping->order, grouping->count, sizeof(size_t), by_name,
            grouping->estimator->members);
}

static void relate(const struct grouping *grouping, const struct slot *slot,
                   struct instance *target)
{
    size_t own = slot->sources[target->member];
    const struct factor *ours = target->own->blocks[slot->block->number].factor;
    bool unsure = ours->count < FEWEST_ROWS * fmin(ours->inflation.long_run, FEWEST_ROWS);
    for (size_t i = 0; i < target->company_count; i++) {
        struct relation *relation = instance_relation(target, i, slot->block->number);
        size_t m = target->company[i], source = slot->sources[m];
        /* A unit with no readings is nothing to be compared with. */
        bool present =
            source != SOURCE_NONE && own != SOURCE_NONE &&
            (m == target->member || grouping->estimator->members[m].evidence->observations > 0);
        relation->group = present ? (uint16_t)(slot->partition.labels[source] + 1) : 0;
        relation->faint =
            present && (unsure || factor_of(grouping, slot, source)->count * slot->weights[source] *
                                          (1 - slot->common[source]) <
                                      FAINT_ROWS);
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
    arena_free(&grouping->scratch);
}

void regroup_targets(struct instance **targets, size_t count)
{
    struct grouping grouping = {.estimator = targets[0]->estimator,
                                .targets = targets,
                                .target_count = count,
                                .shape = targets[0]->own};
    grouping.slots =
        arena_new(&grouping.arena, grouping.shape->block_count, sizeof *grouping.slots);
    match_members(&grouping);
    for (size_t i = 0; i < count; i++)
        circles_introduce(targets[i]);
    for (int noise = 1; noise >= 0; noise--)
        for (size_t i = 0; i < grouping.shape->factor_count; i++)
            if (grouping.shape->factors[i].family->noise == noise)
                pool_factor(&grouping, i);
    arena_free(&grouping.arena);
}
