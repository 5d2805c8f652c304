#include "score.h"

#include "report/figure.h"
#include "report/reply.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* Tail probabilities. One ordinary reading in a hundred is called unusual. */
#define UNUSUAL 0.01
#define ANOMALOUS 1e-4

const char *score_verdict(double tail)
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

int command_score(const struct client *client)
{
    const char *file = client->argument_count == 2 ? client->arguments[1] : "-";
    if (client->argument_count <= 2 && (!strchr(file, '=') || access(file, F_OK) == 0))
        return score_stream(client, file);
    cJSON *request = client_request(client, "score");
    if (client_add_values(client, request))
        return client_ask(client, request, render);
    cJSON_Delete(request);
    return EXIT_USAGE;
}
