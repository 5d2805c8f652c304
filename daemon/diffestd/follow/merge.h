/* Which file to read next. The files of inputs that have a `time` are merged by it, so that a
 * backlog reaches the models as it would have live. A log's own files keep their order. */
#ifndef DIFFESTD_FOLLOW_MERGE_H
#define DIFFESTD_FOLLOW_MERGE_H

#include "follow/tail.h"

/* All zeros has no backlog. */
struct merge {
    struct stream *front; /* stands at the earliest unread row, and so keeps later periods open */
    uint64_t turn;
};

struct portion {
    size_t index; /* of the tail; their count if none has anything to give */
    size_t bytes; /* at most */
    bool backlog; /* other files are in line too */
};

/* For the input's job, which may be given another input's file. */
struct portion merge_choose(struct merge *merge, struct tails *tails,
                            const struct pattern *pattern);
/* Keeps every period open until an input with a `time` has had its turn. */
void merge_hold(struct merge *merge, struct tails *tails);
void merge_free(struct merge *merge);

#endif
