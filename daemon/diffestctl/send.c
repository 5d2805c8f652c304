#include "base/memory.h"
#include "config/config.h"
#include "connection.h"
#include "report/figure.h"
#include "report/reply.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The caller frees the path. NULL after a message. */
static char *find_ingest(const struct client *client)
{
    if (client->to)
        return memory_text(client->to);
    /* The right to feed does not need the right to query. */
    if (!client->socket_given && access(client->socket, W_OK) != 0)
        return memory_text(CONFIG_DEFAULT_INGEST);
    cJSON *status = client_exchange(client, client_request(&(struct client){0}, "status"), false);
    char *path = NULL;
    JSON_EACH (input, json_get(status, "inputs"))
        if (!path && strcmp(reply_text(input, "kind"), "socket") == 0)
            path = memory_text(reply_text(input, "path"));
    if (status && !path)
        client_say("the daemon has no ingest socket; add \"- socket: PATH\" to its inputs");
    cJSON_Delete(status);
    return path;
}

struct receipt {
    bool json, done;
};

static bool report(void *context, struct daemon_link *connection, const cJSON *counts)
{
    struct receipt *receipt = context;
    if (receipt->json)
        client_format("%s", connection->line);
    if (json_get(counts, "error"))
        return client_say("%s", reply_text(counts, "error"));
    double rejected = reply_number(counts, "rejected");
    if (!receipt->json)
        client_format("%s accepted, %s rejected\n",
                      figure_count(reply_number(counts, "accepted")).text,
                      figure_count(rejected).text);
    if (!receipt->json && rejected > 0)
        client_say("`diffestctl status` shows why lines were rejected");
    if (json_get(counts, "unsaved"))
        return client_say("the models have the lines, but a restart would lose them: %s",
                          reply_text(counts, "unsaved"));
    receipt->done = true;
    return false;
}

/* If this fails, the reply tells why. */
static void name_model(const struct daemon_link *connection, const char *model)
{
    char *line = memory_format(CONFIG_MODEL_LINE "%s\n", model);
    send(fileno(connection->replies), line, strlen(line), MSG_NOSIGNAL);
    free(line);
}

int command_send(const struct client *client)
{
    const char *file = client->argument_count ? client->arguments[0] : "-";
    char *path = find_ingest(client);
    struct daemon_link connection = {0};
    struct receipt receipt = {.json = client->output == OUTPUT_JSON};
    if (path && connection_open(&connection, path, client->timeout)) {
        if (client->model)
            name_model(&connection, client->model);
        connection_converse(&connection, file, report, &receipt);
    }
    connection_close(&connection);
    free(path);
    return receipt.done ? EXIT_DONE : EXIT_FAILED;
}
