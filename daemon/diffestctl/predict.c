#include "base/memory.h"
#include "lines.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_whole(struct element element)
{
    return element.low == rint(element.low) && element.high == rint(element.high);
}

/* Only an outcome that is 0 or 1 has this variance. Its interval, 0 to 1, would say nothing. */
static bool is_yes_or_no(struct element element)
{
    double variance = element.value * (1 - element.value);
    return is_whole(element) && fabs(element.sd * element.sd - variance) <= 1e-9 * variance;
}

static struct figure interval_of(struct element element)
{
    return figure_interval(element.low, element.high, is_whole(element) ? 10 : element.sd);
}

static void add_element(struct sheet *sheet, struct element element, bool chance)
{
    sheet_cell(sheet, "%s", element.label);
    if (chance) {
        double percent = 100 * element.value;
        sheet_cell(sheet, "%s%%", figure_value(percent, fmin(percent, 100 - percent)).text);
        return;
    }
    sheet_cell(sheet, "%s", figure_value(element.value, element.sd).text);
    sheet_cell(sheet, "%s", interval_of(element).text);
}

static void render(struct buffer *out, const cJSON *reply)
{
    bool chance = is_yes_or_no(reply_element(reply, "mean", 0));
    struct sheet sheet = {.layout = chance ? "lr" : "lrl"};
    sheet_heading(&sheet, chance ? "|chance" : "|expected|95% of readings");
    for (int i = 0; i < cJSON_GetArraySize(json_get(reply, "labels")); i++)
        add_element(&sheet, reply_element(reply, "mean", i), chance);
    sheet_finish(&sheet, out);
    report_basis(out, reply_fleet(reply));
}

static void render_line(struct buffer *out, const cJSON *reply)
{
    for (int i = 0; i < cJSON_GetArraySize(json_get(reply, "labels")); i++) {
        struct element element = reply_element(reply, "mean", i);
        sheet_line(out, "%7.0f  %-12s  %10s  %-20s  %s", reply_number(reply, "line"), element.label,
                   figure_value(element.value, element.sd / 10).text,
                   is_yes_or_no(element) ? "" : interval_of(element).text,
                   reply_text(reply, "reading"));
    }
}

/* With the model alone, one that has a response reads a pipe, as it can predict nothing unaided. */
static bool reads_input(const struct client *client, bool *reachable)
{
    if (isatty(STDIN_FILENO))
        return false;
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "command", "status");
    cJSON *status = client_exchange(client, request, false);
    char *model = memory_text(client->arguments[0]);
    model[strcspn(model, "/")] = '\0';
    const char *type = reply_text(json_get(json_get(status, "models"), model), "type");
    bool reads = strcmp(type, "regression") == 0 || strcmp(type, "logistic") == 0;
    *reachable = status;
    free(model);
    cJSON_Delete(status);
    return reads;
}

int command_predict(const struct client *client)
{
    static const struct line_question question = {
        "predict_lines", "   line  field           expected  95% of readings       reading\n",
        render_line,
        "no line gave a prediction; give FIELD=VALUE, or lines with the model's fields"};
    const char *file = lines_file(client);
    bool reachable = true;
    if (file && strcmp(file, "-") != 0 && access(file, F_OK) != 0) {
        client_say("%s is neither a file nor FIELD=VALUE", file);
        return EXIT_USAGE;
    }
    if (file && (client->argument_count > 1 || reads_input(client, &reachable)))
        return lines_ask(client, &question);
    return reachable ? client_ask_values(client, render) : EXIT_FAILED;
}
