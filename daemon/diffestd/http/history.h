/* The recent past of the estimates, for the status page, in bounded memory. Samples start a second
 * apart; each time the table fills, every other one goes, until they span about a day. */
#ifndef DIFFESTD_HTTP_HISTORY_H
#define DIFFESTD_HTTP_HISTORY_H

#include "base/buffer.h"
#include "result/instance.h"

struct history;

struct history *history_new(void);
void history_free(struct history *history);

/* A sample is one history_add() for each instance, then history_finish(), which returns the seconds
 * until the next is wanted. */
void history_add(struct history *history, const struct instance_result *result);
double history_finish(struct history *history, double now);

/* Appends {"ages": [seconds], "parameters": {PARAMETER: {LABEL: [[estimate, low, high, alone],
 * ...]}}} for one instance, oldest first, with null where there was no estimate. */
void history_write(struct buffer *out, const char *key, const struct history *history,
                   const struct instance_result *result, double now);

#endif
