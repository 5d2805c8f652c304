/* A blocking connection to one of the daemon's sockets. Whatever fails says why on standard error.
 */
#ifndef DIFFESTCTL_CONNECTION_H
#define DIFFESTCTL_CONNECTION_H

#include "client.h"

#include <stdio.h>

struct daemon_link {
    const char *path;
    FILE *replies;
    char *line; /* the last reply as it came, with its newline */
    size_t capacity;
};

bool connection_open(struct daemon_link *connection, const char *path, double timeout);
void connection_close(struct daemon_link *connection);
/* Bounds each later wait. 0 waits for ever. */
void connection_patience(struct daemon_link *connection, double timeout);

bool connection_write(struct daemon_link *connection, const char *bytes, size_t length);
/* Sends the request and deletes it. */
bool connection_request(struct daemon_link *connection, cJSON *request);
/* Tells the daemon that nothing more will come. */
void connection_finish(struct daemon_link *connection);

/* The next reply, which the caller deletes; NULL on failure. */
cJSON *connection_read(struct daemon_link *connection);
/* The same, but a reply that is an error is a failure too. If `json` is set, any reply is also
 * printed as it is. */
cJSON *connection_result(struct daemon_link *connection, bool json);

/* Takes a reply, whose text is in `line`. Returns whether more are to come. */
typedef bool reply_taker(void *context, struct daemon_link *connection, const cJSON *reply);
/* Sends all that can be read from a descriptor, and meanwhile passes on each reply as it comes,
 * until the taker wants no more. Returns false after a message. */
bool connection_converse(struct daemon_link *connection, int source, const char *path,
                         double timeout, reply_taker *take, void *context);

#endif
