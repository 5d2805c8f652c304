/* What a node says unasked, for `watch`. docs/control.md lists the kinds. */
#ifndef RESULT_EVENT_H
#define RESULT_EVENT_H

#include "result/alert.h"

enum node_event_kind {
    NODE_JOINED,
    NODE_LEFT,
    NODE_MISMATCH,
    NODE_RESET,
    NODE_PEER_UP,
    NODE_PEER_DOWN,
    NODE_NAME_CLASH,
    NODE_RAISED,
    NODE_CLEARED,
};

struct node_event {
    enum node_event_kind kind;
    const char *model, *peer, *parameter; /* NULL where they do not apply */
    size_t others;                        /* in the parameter's group */
    const struct alert *alert;            /* that was raised or cleared */
    const char *node, *message;
};

#endif
