/* A way in which a node is not doing its job. It stands while its cause does. */
#ifndef RESULT_FINDING_H
#define RESULT_FINDING_H

#include "input/tally.h"

struct finding {
    enum finding_kind {
        FINDING_REJECTING, /* an input, most of its recent lines */
        FINDING_STARVED,   /* a model gets nothing usable from the lines meant for it */
        FINDING_FULL,      /* a model has no room for another unit */
    } kind;
    const char *subject; /* the input's path, or the model's name */
    enum rejection reason;
    const char *message; /* one of the status's problems */
};

#endif
