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
    double timeout;
};

bool connection_open(struct daemon_link *connection, const char *path, double timeout);
/* Opens the control socket, sends the request and deletes it. */
bool connection_send(struct daemon_link *connection, const struct client *client, cJSON *request);
/* The same, and then returns as connection_result(). */
cJSON *connection_ask(struct daemon_link *connection, const struct client *client, cJSON *request,
                      bool json);
void connection_close(struct daemon_link *connection);
/* Bounds each later wait. 0 waits for ever. */
void connection_patience(struct daemon_link *connection, double timeout);

/* Says why, from an errno or 0 for a hang-up, and returns false. */
bool connection_fail(const struct daemon_link *connection, int cause);
/* NULL unless it is an object. */
cJSON *connection_parse(const struct daemon_link *connection, const char *text);
/* The next reply, which the caller deletes; NULL on failure, or if the reply is an error. If `json`
 * is set, any reply is also printed as it is. */
cJSON *connection_result(struct daemon_link *connection, bool json);

/* Takes a reply, whose text is in `line`. Returns whether more are to come. */
typedef bool reply_taker(void *context, struct daemon_link *connection, const cJSON *reply);
/* Sends a file as its bytes arrive, or standard input for "-", and meanwhile passes on each reply,
 * until the taker wants no more. */
bool connection_converse(struct daemon_link *connection, const char *path, reply_taker *take,
                         void *context);

#endif
