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
/* Whether a reply may take another instance: it is within LIMIT_REPLY, and has memory to grow. */
bool query_has_room(struct buffer *out, struct error *error);
/* Appends the reply to `get`, or with `explain` to `why`. On error, discard the text. */
bool query_write(struct query query, const char *name, struct buffer *out, struct error *error);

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
/* Nearest first. The caller frees them. */
struct peer_status *node_peers(const struct node *node, double now, size_t *count);

#endif
