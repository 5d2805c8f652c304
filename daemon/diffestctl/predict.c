#include "client.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <math.h>
#include <stdlib.h>

static void render(struct buffer *out, const cJSON *reply)
{
    size_t count = (size_t)cJSON_GetArraySize(reply_item(reply, "labels"));
    struct element *elements = reply_elements(reply, "mean", count);
    struct sheet sheet = {.layout = "lrl"};
    sheet_heading(&sheet, "|expected|95% of readings");
    for (size_t i = 0; i < count; i++) {
        struct element element = elements[i];
        double margin = fmin(element.sd, (element.high - element.low) / 2);
        sheet_cell(&sheet, "%s", element.label);
        sheet_cell(&sheet, "%s", figure_value(element.value, margin).text);
        if (element.low == rint(element.low) && element.high == rint(element.high))
            margin = 10; /* counts have no decimals */
        sheet_cell(&sheet, "%s", figure_interval(element.low, element.high, margin).text);
    }
    sheet_finish(&sheet, out);
    free(elements);
}

int command_predict(const struct client *client)
{
    cJSON *request = client_request(client, "predict");
    if (client_add_values(client, request))
        return client_ask(client, request, render);
    cJSON_Delete(request);
    return EXIT_USAGE;
}
