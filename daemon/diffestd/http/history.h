/* The recent past of the estimates, for the status page, in bounded memory. Samples start a second
 * apart; each time the table fills, every other one goes, until they span about a day. */
#ifndef DIFFESTD_HTTP_HISTORY_H
#define DIFFESTD_HTTP_HISTORY_H

#include <cjson/cJSON.h>

struct history;

struct history *history_new(void);
void history_free(struct history *history);

/* Notes a reply to `get`, and returns the seconds until the next is wanted. */
double history_add(struct history *history, const cJSON *get, double now);

/* {"ages": [seconds], "parameters": {PARAMETER: {LABEL: [[estimate, low, high, alone], ...]}}}
 * for one entry of `get`, oldest first, with null where there was no estimate. The caller deletes
 * it. */
cJSON *history_report(const struct history *history, const char *model, double now);

#endif
