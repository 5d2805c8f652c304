#include "base/memory.h"
#include "config/config.h"
#include "connection.h"
#include "report/figure.h"
#include "report/reply.h"
#include "source.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The caller frees the path. NULL after a message. */
static char *find_ingest(const struct client *client)
{
    if (client->to)
        return memory_text(client->to);
    /* The right to feed does not need the right to query. */
    if (!client->socket_given && access(client->socket, W_OK) != 0)
        return memory_text(CONFIG_DEFAULT_INGEST);
    cJSON *status = client_status(client);
    const cJSON *input;
    char *path = NULL;
    cJSON_ArrayForEach (input, reply_item(status, "inputs"))
        if (!path && strcmp(reply_text(input, "kind"), "socket") == 0)
            path = memory_text(reply_text(input, "path"));
    if (status && !path)
        client_say("the daemon has no ingest socket; add \"- socket: PATH\" to its inputs");
    cJSON_Delete(status);
    return path;
}

static bool forward(void *connection, const char *bytes, size_t length)
{
    return connection_write(connection, bytes, length);
}

static int report(const struct client *client, struct daemon_link *connection)
{
    connection_finish(connection);
    cJSON *counts = connection_result(connection, client->output == OUTPUT_JSON);
    if (!counts)
        return EXIT_FAILED;
    if (client->output != OUTPUT_JSON) {
        double rejected = reply_number(counts, "rejected");
        struct buffer out = {0};
        buffer_format(&out, "%s accepted, %s rejected\n",
                      figure_count(reply_number(counts, "accepted")).text,
                      figure_count(rejected).text);
        client_print(&out);
        buffer_free(&out);
        if (rejected > 0)
            client_say("`diffestctl status` shows why lines were rejected");
    }
    cJSON_Delete(counts);
    return EXIT_DONE;
}

int command_send(const struct client *client)
{
    const char *file = client->argument_count ? client->arguments[0] : "-";
    int source = source_open(file);
    char *path = source >= 0 ? find_ingest(client) : NULL;
    if (!path)
        return EXIT_FAILED;
    struct daemon_link connection;
    bool sent = connection_open(&connection, path, client->timeout) &&
                source_read(source, file, forward, &connection);
    int status = sent ? report(client, &connection) : EXIT_FAILED;
    connection_close(&connection);
    free(path);
    return status;
}
