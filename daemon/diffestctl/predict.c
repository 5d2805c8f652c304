#include "client.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <math.h>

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

static void add_element(struct sheet *sheet, struct element element, bool chance)
{
    sheet_cell(sheet, "%s", element.label);
    if (chance) {
        double percent = 100 * element.value;
        sheet_cell(sheet, "%s%%", figure_value(percent, fmin(percent, 100 - percent)).text);
        return;
    }
    sheet_cell(sheet, "%s", figure_value(element.value, element.sd).text);
    sheet_cell(
        sheet, "%s",
        figure_interval(element.low, element.high, is_whole(element) ? 10 : element.sd).text);
}

static void render(struct buffer *out, const cJSON *reply)
{
    bool chance = is_yes_or_no(reply_element(reply, "mean", 0));
    struct sheet sheet = {.layout = chance ? "lr" : "lrl"};
    sheet_heading(&sheet, chance ? "|chance" : "|expected|95% of readings");
    for (int i = 0; i < cJSON_GetArraySize(json_get(reply, "labels")); i++)
        add_element(&sheet, reply_element(reply, "mean", i), chance);
    sheet_finish(&sheet, out);
}

int command_predict(const struct client *client)
{
    return client_ask_values(client, render);
}
