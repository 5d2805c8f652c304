/* What the commands share. Each returns the program's exit status. */
#ifndef DIFFESTCTL_CLIENT_H
#define DIFFESTCTL_CLIENT_H

#include "base/buffer.h"

#include <cjson/cJSON.h>
#include <stdbool.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };
enum output { OUTPUT_TABLE, OUTPUT_JSON, OUTPUT_CSV, OUTPUT_INFLUX };

struct client {
    const char *socket;
    bool socket_given;
    const char *to;    /* NULL: ask the daemon */
    const char *model; /* the only one that `send` feeds, or NULL */
    enum output output;
    bool history;
    double timeout; /* seconds that the daemon may stay silent */
    const char *command;
    char *const *arguments; /* those after the command */
    size_t argument_count;
};

/* Writes a line to standard error, made printable, and returns false. */
bool client_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Queues the text for standard output, and frees the buffer. */
void client_write(struct buffer *out);
/* Ends the program if the text cannot be written. */
void client_flush(void);
/* Does both. */
void client_print(struct buffer *out);
void client_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns false, and passes the message on, if the reply is an error. */
bool client_accept(const cJSON *reply);

typedef void renderer(struct buffer *out, const cJSON *reply);
renderer render_rebuild;
renderer render_status, render_peers, render_manage; /* the last for what changes the node */

/* {"command": command}, and the first argument, if any, as "model". */
cJSON *client_request(const struct client *client, const char *command);
/* Sends the request and deletes it. Prints the reply through `render`, or as it is under --json.
 * A reply with "healthy": false counts as a failure. */
int client_ask(const struct client *client, cJSON *request, renderer *render);
/* The same for the command, with the FIELD=VALUE arguments as "values". */
int client_ask_values(const struct client *client, renderer *render);
/* Sends the request and deletes it. The caller deletes the reply, which is NULL after a message. */
cJSON *client_exchange(const struct client *client, cJSON *request, bool json);

int command_get(const struct client *client);
int command_alerts(const struct client *client);
int command_accept(const struct client *client);
int command_forget(const struct client *client);
int command_why(const struct client *client);
int command_send(const struct client *client);
int command_predict(const struct client *client);
int command_score(const struct client *client);
int command_watch(const struct client *client);
int command_keygen(const struct client *client);

#endif
