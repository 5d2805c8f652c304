/* Reading the files again for one model. A second follower feeds that model from the start of each
 * file, while the first spares it. So each has every line once whatever befalls the files, and the
 * second is closed when both stand at the same place in every file. */
#ifndef DIFFESTD_FOLLOW_REBUILD_H
#define DIFFESTD_FOLLOW_REBUILD_H

#include "follow/follower.h"

struct rebuild {
    char *model;
    struct follower *elder, *follower;
    uint64_t forgotten; /* the observations that the model had */
};

/* Its follower is yet to be loaded or configured. */
struct rebuild *rebuild_new(struct follower *elder, const char *model);
/* Hands the model back to the elder follower. NULL is harmless. */
void rebuild_close(struct rebuild *rebuild);
/* Whether the model can be rebuilt. If so, sets the observations that it has. */
bool rebuild_check(const struct follower *elder, const char *model, uint64_t *observations,
                   struct error *error);
/* Whether the files have been read to their ends. */
bool rebuild_has_caught_up(const struct rebuild *rebuild);
/* Whether, moreover, the elder can take over. */
bool rebuild_is_level(struct rebuild *rebuild);
/* Appends the reply to the request. */
void rebuild_write(const struct rebuild *rebuild, struct buffer *out);

#endif
