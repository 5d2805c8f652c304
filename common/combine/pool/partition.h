/* Who is in which group: a local search for the division with the highest total score. */
#ifndef COMBINE_POOL_PARTITION_H
#define COMBINE_POOL_PARTITION_H

#include "combine/pool/group.h"

struct chance {
    float member;
    float alike; /* and not merely by making the group wide; see assessment_alike() */
};

struct partition {
    const struct population *population;
    size_t *labels; /* each source's group */
    struct group *groups;
    size_t group_count;
    /* Per source, its chance of being in each group with the others as they are. For a source that
     * is a group by itself, that group stands for being alone. */
    struct chance *chances;
    size_t chance_stride;
    bool *strays;           /* kept out of a group by a single element */
    struct group halves[2]; /* of a split under trial */
};

/* Starts afresh, so that the result depends only on the sources and their order. */
void partition_search(struct partition *partition, const struct population *population);
/* Takes the groups and chances of another partition of the same sources, or with NULL makes one
 * certain group. */
void partition_adopt(struct partition *partition, const struct population *population,
                     const struct partition *other);
void partition_free(struct partition *partition);

static inline struct chance *partition_chance(const struct partition *partition, size_t source,
                                              size_t group)
{
    return &partition->chances[source * partition->chance_stride + group];
}

/* The chance that two sources are in one group. */
double partition_together(const struct partition *partition, size_t a, size_t b);

/* Assesses a group with the source in it. */
void partition_joined(const struct partition *partition, size_t source, size_t group,
                      struct assessment *with);
/* What the group's other members say of the source's own value. */
void partition_message(const struct partition *partition, size_t source, size_t group,
                       size_t hypothesis, double *h);

#endif
