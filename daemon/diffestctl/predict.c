#include "client.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/table.h"

#include <math.h>
#include <stdlib.h>

static void render(struct buffer *out, const cJSON *reply)
{
    size_t count = (size_t)cJSON_GetArraySize(reply_item(reply, "labels"));
    struct element *elements = reply_elements(reply, "mean", count);
    struct table table = {.layout = "lrl"};
    table_heading(&table, "|expected|95% of readings");
    for (size_t i = 0; i < count; i++) {
        struct element element = elements[i];
        double margin = fmin(element.sd, (element.high - element.low) / 2);
        table_cell(&table, "%s", element.label);
        table_cell(&table, "%s", figure_value(element.value, margin).text);
        table_cell(&table, "%s", figure_interval(element.low, element.high, margin).text);
    }
    table_finish(&table, out);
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
