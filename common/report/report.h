/* A node's estimates as a table for people. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "base/buffer.h"
#include "result/instance.h"

/* One element of an estimate or a prediction. */
struct element {
    const char *label;
    double value, sd, low, high;
};

/* Appends a note that an answer is the fleet's, if it is. */
void report_basis(struct buffer *out, struct fleet_basis fleet);
/* Appends the table of `get`, with names made safe for a terminal. */
void report_table(struct buffer *out, const char *node, const struct result_list *list);

#endif
