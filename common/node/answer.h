/* A reply about many instances or alerts, written in pieces, so that it is never held whole.
 *
 * Anything may happen to the node between pieces. Each instance appears at most once, as it is when
 * its turn comes; one that has gone by then is left out. */
#ifndef NODE_ANSWER_H
#define NODE_ANSWER_H

#include "node/query.h"

/* To `get`, or with `explain` to `why`. `name` is MODEL, MODEL/VALUE or NULL. NULL on error. */
struct answer *answer_estimates(struct query query, const char *name, struct error *error);
/* To `alerts`. Unlike the others it is of one moment, so its counts fit its list. */
struct answer *answer_alerts(const struct node *node, bool history);
/* To /metrics. */
struct answer *answer_metrics(const struct node *node, const struct node_status *status);
/* Of no text: each piece shows some more of the instances to `visit`. */
struct answer *answer_visit(const struct node *node,
                            void (*visit)(void *context, const struct instance_result *result),
                            void *context);
void answer_free(struct answer *answer);

enum answer_state {
    ANSWER_MORE,
    ANSWER_WAITING, /* for a model that paused work holds; see base/work.h */
    ANSWER_DONE,
};

/* Appends the next piece, which may be empty. */
enum answer_state answer_continue(struct answer *answer, double now, struct buffer *out);
/* Bytes of memory that depend on the number of instances. */
size_t answer_held(const struct answer *answer);

#endif
