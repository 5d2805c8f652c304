/* Verdicts across a reload, so that it neither repeats events nor forgets since when. */
#include "base/memory.h"
#include "combine/instance.h"

#include <stdlib.h>
#include <string.h>

/* The number of the old member with the same key; past the last if there is none. */
static size_t find_twin(const struct estimator *old, const struct member *member)
{
    for (size_t m = 0; member->name && m < old->member_count; m++) {
        const struct member *twin = &old->members[m];
        if (twin->name && !strcmp(twin->value, member->value) &&
            !strcmp(twin->node, member->node) && !strcmp(twin->model, member->model))
            return m;
    }
    return old->member_count;
}

static void inherit_relations(struct instance *instance, struct instance *old, const size_t *twins)
{
    if (!instance->model.rows || instance->model.rows != old->model.rows)
        return;
    /* A mixture learns here how many components it has. */
    instance->estimator->rule->prepare(instance);
    if (instance->own->block_count != old->own->block_count)
        return;
    for (size_t m = 0; m < instance->estimator->member_count; m++)
        for (size_t b = 0; twins[m] < old->relation_members && b < old->own->block_count; b++)
            *instance_relation(instance, m, b) = *instance_relation(old, twins[m], b);
}

void estimator_inherit(struct estimator *estimator, struct estimator *old)
{
    if (estimator->spec->type != old->spec->type || estimator->spec->rule != old->spec->rule)
        return;
    size_t *twins = memory_new(estimator->member_count, sizeof *twins);
    for (size_t m = 0; m < estimator->member_count; m++)
        twins[m] = find_twin(old, &estimator->members[m]);
    for (size_t m = 0; m < estimator->member_count; m++)
        if (estimator->members[m].instance && twins[m] < old->member_count &&
            old->members[twins[m]].instance)
            inherit_relations(estimator->members[m].instance, old->members[twins[m]].instance,
                              twins);
    free(twins);
}
