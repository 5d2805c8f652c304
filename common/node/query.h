/* A node's results, one instance at a time. Nothing else may happen to the node meanwhile. */
#ifndef NODE_QUERY_H
#define NODE_QUERY_H

#include "node/node.h"
#include "result/instance.h"
#include "result/status.h"

/* With only its node and time set, it covers every instance. */
struct query {
    const struct node *node;
    double now;
    bool explain;      /* by how much other sources differ, as for `why` */
    const char *other; /* only this NODE or NODE/VALUE, if not NULL */
    bool fleet;        /* and their own estimates, for report_fleet() */

    size_t model, place; /* of the next instance */
    bool narrowed;       /* to that model */
    const struct unit *unit;
};

/* To MODEL or MODEL/VALUE, before the first result. NULL leaves it as it is. */
bool query_narrow(struct query *query, const char *name, struct error *error);
/* NULL after the last. The caller frees each with result_free(). */
struct instance_result *query_next(struct query *query);
/* Whether paused work holds the node, or the model of MODEL or MODEL/VALUE; see base/work.h. `name`
 * may be NULL. */
bool query_waits(const struct node *node, const char *name);

struct configured;
/* For whoever walks the instances itself. `named` says that this one was asked for by name. */
struct instance_result *query_result(const struct query *query, const struct configured *model,
                                     const struct unit *unit, bool named);
/* Ends a model's turn. A preview is as large as its model, so those of large ones must not add up.
 */
void query_leave(const struct configured *model);

struct prediction;
/* `name` is one instance: MODEL, or under `by` MODEL/VALUE. The row has NAN where no value is
 * given. */
bool node_predict(const struct node *node, const char *name, const double *row,
                  struct prediction *prediction, struct error *error);

/* The standing alerts, and with `history` the cleared ones too. */
struct alert_list node_alerts(const struct node *node, bool history);
/* Appends the reply to `alerts`. */
void node_write_alerts(const struct node *node, bool history, struct buffer *out);
/* For whoever must pass on every change, across restarts: see book_change_after(). */
bool node_alert_change(const struct node *node, uint64_t after, struct alert *change);

/* The caller adds its own part, and calls status_free(). */
struct node_status node_status(const struct node *node, double now);
/* Adds each model's `effect`, where that is quick to find. */
void node_add_effects(const struct node *node, struct node_status *status);
/* Nearest first. The caller frees them. */
struct peer_status *node_peers(const struct node *node, double now, size_t *count);

#endif
