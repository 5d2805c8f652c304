/* A node's units at a glance, and their past, for a page. */
#ifndef NODE_OVERVIEW_H
#define NODE_OVERVIEW_H

#include "node/node.h"
#include "trace/traces.h"

/* Its pointers last until the node's next event. */
struct unit_overview {
    const struct model_spec *spec;
    const char *value;         /* of `by`, or "" */
    bool judged;               /* else it is still learning */
    const struct alert *alert; /* the worst that stands, or NULL */
};

/* Every unit, by model, at a cost that is linear in their number. The caller frees the list. */
struct unit_overview *node_overview(const struct node *node, size_t *count);

/* From now on, readings and what was expected of them go into the caller's traces. NULL ends it. */
void node_set_traces(struct node *node, struct traces *traces);
/* Drops the traces of units that have gone. */
void node_prune_traces(struct node *node);

#endif
