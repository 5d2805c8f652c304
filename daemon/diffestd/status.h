/* The daemon's part of `status` and `peers`. */
#ifndef DIFFESTD_STATUS_H
#define DIFFESTD_STATUS_H

#include "daemon.h"
#include "input/tally.h"

/* Each adds to the node's reply. */
void status_complete(struct daemon *daemon, cJSON *status);
void status_add_links(struct daemon *daemon, cJSON *peers);

/* Adds text made printable, or null if it is NULL or empty. */
void status_add_text(cJSON *object, const char *key, const char *text);
/* Makes the status unhealthy, unless the text is NULL or empty. */
void status_add_problem(cJSON *status, const char *text);
/* Appends and returns an entry of "inputs". A `problem` makes the status unhealthy. */
cJSON *status_add_input(cJSON *inputs, const char *kind, const char *path,
                        struct line_counts counts, const char *problem);

#endif
