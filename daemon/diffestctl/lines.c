/* What `score` and `predict` share for a file or a stream. The daemon reads the lines, so that they
 * mean what they would to its inputs. */
#include "lines.h"

#include "connection.h"
#include "report/reply.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct listing {
    const struct line_question *question;
    bool json, answered, failed;
};

static bool list_answer(void *context, struct daemon_link *connection, const cJSON *reply)
{
    struct listing *listing = context;
    const char *error = cJSON_GetStringValue(json_get(reply, "error"));
    const char *reading = strstr(connection->line, ",\"reading\":");
    if (!reading) {
        listing->failed = error && !client_say("%s", error);
        return false;
    }
    struct buffer out = {0};
    if (error)
        client_say("line %.0f: %s", reply_number(reply, "line"), error);
    if (listing->json) {
        buffer_format(&out, "%.*s}\n", (int)(reading - connection->line), connection->line);
    } else if (!error) {
        buffer_text(&out, listing->answered ? "" : listing->question->heading);
        listing->question->render(&out, reply);
    }
    listing->answered |= !error;
    client_write(&out);
    return true;
}

const char *lines_file(const struct client *client)
{
    const char *file = client->argument_count == 2 ? client->arguments[1] : "-";
    return client->argument_count <= 2 && (!strchr(file, '=') || access(file, F_OK) == 0) ? file
                                                                                          : NULL;
}

int lines_ask(const struct client *client, const struct line_question *question)
{
    struct daemon_link connection;
    struct listing listing = {question, .json = client->output == OUTPUT_JSON};
    cJSON *request = client_request(client, question->command);
    char *path = realpath(lines_file(client), NULL);
    if (path)
        cJSON_AddStringToObject(request, "file", path);
    free(path);
    cJSON *consent = connection_ask(&connection, client, request, false);
    bool ok = consent &&
              connection_converse(&connection, lines_file(client), list_answer, &listing) &&
              !listing.failed && (listing.answered || client_say("%s", question->nothing));
    cJSON_Delete(consent);
    connection_close(&connection);
    return ok ? EXIT_DONE : EXIT_FAILED;
}
