#include "connection.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* Tail probabilities. One ordinary reading in a hundred is called unusual. */
#define UNUSUAL 0.01
#define ANOMALOUS 1e-4

static const char *score_verdict(double tail)
{
    return tail < ANOMALOUS ? "anomalous" : tail < UNUSUAL ? "unusual" : "ordinary";
}

static void render(struct buffer *out, const cJSON *reply)
{
    double tail = reply_number(reply, "tail_probability");
    buffer_format(out, "%s: ", score_verdict(tail));
    if (tail >= 0.1)
        buffer_format(out, "%.0f%% of readings are at least this surprising\n", 100 * tail);
    else if (tail >= 1e-9)
        buffer_format(out, "1 reading in %s is this surprising\n", figure_count(1 / tail).text);
    else
        buffer_text(out, "under 1 reading in a billion is this surprising\n");
    buffer_format(out, "  tail probability %.2g, log density %s", tail,
                  figure_value(reply_number(reply, "log_density"), 0.1).text);
    if (isfinite(reply_number(reply, "component")))
        buffer_format(out, ", component %.0f", reply_number(reply, "component"));
    buffer_text(out, "\n");
}

struct listing {
    bool json, scored, failed;
};

static bool list_score(void *context, struct daemon_link *connection, const cJSON *reply)
{
    struct listing *listing = context;
    const char *error = cJSON_GetStringValue(json_get(reply, "error"));
    const char *reading = strstr(connection->line, ",\"reading\":");
    if (!reading) {
        listing->failed = error && !client_say("%s", error);
        return false;
    }
    double line = reply_number(reply, "line"), tail = reply_number(reply, "tail_probability");
    struct buffer out = {0};
    if (error)
        client_say("line %.0f: %s", line, error);
    if (listing->json) {
        buffer_format(&out, "%.*s}\n", (int)(reading - connection->line), connection->line);
    } else if (!error) {
        if (!listing->scored)
            sheet_line(&out, "   line  verdict    probability  component  reading");
        sheet_line(&out, "%7.0f  %-9s  %11.2g  %9s  %s", line, score_verdict(tail), tail,
                   figure_count(reply_number(reply, "component")).text,
                   reply_text(reply, "reading"));
    }
    listing->scored |= !error;
    client_print(&out);
    return true;
}

/* The daemon reads the lines, so that they mean what they would to its inputs. */
static int score_lines(const struct client *client, const char *file)
{
    struct daemon_link connection;
    struct listing listing = {.json = client->output == OUTPUT_JSON};
    cJSON *consent =
        connection_ask(&connection, client, client_request(client, "score_lines"), false);
    bool ok = consent && connection_converse(&connection, file, list_score, &listing) &&
              !listing.failed && (listing.scored || client_say("no reading could be scored"));
    cJSON_Delete(consent);
    connection_close(&connection);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

int command_score(const struct client *client)
{
    const char *file = client->argument_count == 2 ? client->arguments[1] : "-";
    if (client->argument_count <= 2 && (!strchr(file, '=') || access(file, F_OK) == 0))
        return score_lines(client, file);
    return client_ask_values(client, render);
}
