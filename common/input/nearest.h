/* Of the names that an input has, those most like one that it lacks. */
#ifndef INPUT_NEAREST_H
#define INPUT_NEAREST_H

#include "base/buffer.h"
#include "input/span.h"

enum { NEAREST_COUNT = 3, NEAREST_SHOWN = 64 };

/* Starts as {wanted}. */
struct nearest {
    const char *wanted;
    size_t count;
    struct near_name {
        size_t distance;
        char text[NEAREST_SHOWN];
    } names[NEAREST_COUNT];
};

void nearest_offer(struct nearest *nearest, struct span name);
/* Appends `; nearest: "a", "b"`, or nothing if no name was offered. */
void nearest_show(const struct nearest *nearest, struct buffer *out);

#endif
