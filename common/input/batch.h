/* A JSON array of objects, each of which is a reading. All zeros has none left. */
#ifndef INPUT_BATCH_H
#define INPUT_BATCH_H

#include "base/number.h"
#include "input/observation.h"

struct batch {
    struct span rest;
    /* SenML (RFC 8428): the base fields that the records so far have set. */
    struct buffer name, unit;
    double time, value;
    bool based;
    struct buffer scratch;
    char sums[2][NUMBER_TEXT];
};

/* Returns NULL, or else what is malformed; then no element is given. The text is borrowed. */
const char *batch_start(struct batch *batch, struct span array);
/* Reads the next element, which becomes the observation's line. Returns false if none is left. */
bool batch_next(struct batch *batch, struct buffer *scratch, struct observation *observation);
void batch_free(struct batch *batch);

#endif
