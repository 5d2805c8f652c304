#include "report/alerts.h"

#include "client.h"
#include "report/reply.h"

#include <math.h>

static size_t count_of(const cJSON *object, const char *key)
{
    return (size_t)fmin(fmax(reply_number(object, key), 0), UINT32_MAX);
}

static void render_alerts(struct buffer *out, const cJSON *reply)
{
    const cJSON *units = json_get(reply, "units"), *items = json_get(reply, "alerts");
    size_t most = (size_t)cJSON_GetArraySize(items);
    struct arena arena = {0};
    struct alert *alerts = arena_new(&arena, most, sizeof *alerts);
    struct alert_list list = {.units = {count_of(units, "watched"), count_of(units, "learning")},
                              .items = arena_new(&arena, most, sizeof(struct alert *)),
                              .unlisted = count_of(reply, "unlisted")};
    JSON_EACH (item, items) {
        list.items[list.count] = &alerts[list.count];
        if (reply_alert(item, &alerts[list.count]))
            list.count++;
    }
    list = alert_list_fold(&list, &arena);
    report_alert_table(out, &list);
    arena_free(&arena);
}

int command_alerts(const struct client *client)
{
    cJSON *request = client_request(client, "alerts");
    if (client->history)
        cJSON_AddTrueToObject(request, "history");
    return client_ask(client, request, render_alerts);
}
