/* The control protocol of docs/control.md: one JSON request in, one JSON reply out. */
#ifndef NODE_CONTROL_H
#define NODE_CONTROL_H

#include "node/node.h"

/* What the caller must still do before it sends the reply. */
enum control_action {
    CONTROL_REPLY,  /* nothing */
    CONTROL_STATUS, /* add "inputs", "state" and its own problems */
    CONTROL_PEERS,  /* add "links" */
    CONTROL_WATCH,  /* from now on, pass the node's events to this client */
    CONTROL_SAVE,   /* save, and on failure send control_error() instead; follows `reset` too */
    CONTROL_RELOAD, /* likewise, reload */
};

/* Answers one line, which need not end in a NUL. `privileged` says that the client is root or the
 * daemon's own user. The reply is never NULL, and the caller deletes it. */
cJSON *control_answer(struct node *node, const char *line, size_t length, bool privileged,
                      double now, enum control_action *action);

/* {"error": text} */
cJSON *control_error(const char *text);
/* Adds to the "problems" of a status, and makes it unhealthy. */
void control_add_problem(cJSON *status, const char *text);

#endif
