#include "status.h"

#include "base/json.h"
#include "bus/bus.h"
#include "follow/follow.h"
#include "mqtt/mqtt.h"
#include "node/control.h"
#include "socket/ingest.h"
#include "state/state.h"

void status_add_text(cJSON *object, const char *key, const char *text)
{
    cJSON_AddItemToObject(object, key, text && *text ? json_printable(text) : cJSON_CreateNull());
}

void status_add_problem(cJSON *status, const char *text)
{
    if (text && *text)
        control_add_problem(status, text);
}

cJSON *status_add_input(cJSON *inputs, const char *kind, const char *path,
                        struct line_counts counts, const char *problem)
{
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddItemToArray(inputs, entry);
    status_add_text(entry, "kind", kind);
    status_add_text(entry, "path", path);
    json_add_number(entry, "accepted", counts.accepted);
    json_add_number(entry, "rejected", counts.rejected);
    status_add_text(entry, "problem", problem);
    return entry;
}

void status_complete(struct daemon *daemon, cJSON *status)
{
    cJSON *inputs = cJSON_AddArrayToObject(status, "inputs");
    ingest_report(daemon->ingest, inputs);
    follow_report(daemon->follow, inputs);
    mqtt_report(daemon->mqtt, inputs);
    const cJSON *input;
    cJSON_ArrayForEach (input, inputs)
        status_add_problem(status, cJSON_GetStringValue(json_get(input, "problem")));
    state_report(daemon->state, status);
    status_add_text(status, "reload_error", daemon->reload_error.text);
}

void status_add_links(struct daemon *daemon, cJSON *peers)
{
    cJSON_AddItemToObject(peers, "links",
                          daemon->bus ? bus_links(daemon->bus) : cJSON_CreateArray());
}
