#include "connection.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <time.h>

static void print_event(const cJSON *event)
{
    char when[32] = "";
    struct tm local;
    time_t now = time(NULL);
    if (localtime_r(&now, &local))
        strftime(when, sizeof when, "%F %T", &local);
    struct buffer out = {0};
    sheet_line(&out, "%s  %s", when, reply_text(event, "message"));
    client_print(&out);
}

/* Ends only on a signal, or when the daemon goes away. */
int command_watch(const struct client *client)
{
    struct daemon_link connection;
    cJSON *reply = connection_ask(&connection, client, client_request(client, "watch"), false);
    if (reply) {
        client_say("watching for events; stop with Ctrl-C");
        connection_patience(&connection, 0);
    }
    while (reply) {
        cJSON_Delete(reply);
        reply = connection_result(&connection, client->output == OUTPUT_JSON);
        if (reply && client->output != OUTPUT_JSON)
            print_event(reply);
    }
    connection_close(&connection);
    return EXIT_FAILED;
}
