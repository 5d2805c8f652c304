/* Who is in which group: a local search for the division with the highest total score. */
#ifndef COMBINE_POOL_PARTITION_H
#define COMBINE_POOL_PARTITION_H

#include "combine/pool/group.h"

struct chance {
    float member;
    float alike; /* and not merely by making the group wide; see alike() */
};

struct partition {
    const struct population *population;
    size_t *labels; /* each source's group */
    struct group *groups;
    size_t group_count;
    /* Per source, its chance of being in each group with the others as they are. For a source that
     * is a group by itself, that group stands for being alone. */
    struct chance *chances;
};

/* Starts afresh, so that the result depends only on the sources and their order. The groups and
 * chances are those of `judged`, which has the same sources. If it knows no spreads, sharing is
 * decreed, and there is one certain group. */
void partition_search(struct partition *partition, const struct population *population,
                      const struct population *judged);

static inline struct chance *partition_chance(const struct partition *partition, size_t source,
                                              size_t group)
{
    return &partition->chances[source * partition->group_count + group];
}

/* The chance that two sources are in one group. */
double partition_together(const struct partition *partition, size_t a, size_t b);

/* Assesses a group with the source in it. */
struct assessment partition_joined(const struct partition *partition, size_t source, size_t group);
/* What the group's other members say of the source's own value. */
void partition_message(const struct partition *partition, size_t source, size_t group,
                       size_t hypothesis, double *h);

#endif
