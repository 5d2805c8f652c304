#include "lines.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <math.h>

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

static void render_line(struct buffer *out, const cJSON *reply)
{
    double tail = reply_number(reply, "tail_probability");
    sheet_line(out, "%7.0f  %-9s  %11.2g  %9s  %s", reply_number(reply, "line"),
               score_verdict(tail), tail, figure_count(reply_number(reply, "component")).text,
               reply_text(reply, "reading"));
}

int command_score(const struct client *client)
{
    static const struct line_question question = {
        "score_lines", "   line  verdict    probability  component  reading\n", render_line,
        "no reading could be scored"};
    return lines_file(client) ? lines_ask(client, &question) : client_ask_values(client, render);
}
