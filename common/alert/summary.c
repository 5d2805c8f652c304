#include "alert/summary.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/text.h"
#include "report/alerts.h"
#include "report/reply.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_BYTES = 2048 };
static const double MOST_EXACT = 0x1p53;

void summary_encode(const struct summary *summary, struct buffer *out)
{
    /* Evidence of nothing, under no name, which any release relays to the whole fleet. */
    buffer_text(out, "{\"rule\":\"pool\",\"observations\":0,\"factors\":[{\"family\":\"gamma\","
                     "\"labels\":[\"\"],\"values\":[0,1,1,0,0]}]");
    json_put_count(out, "watched", summary->units.watched);
    json_put_count(out, "learning", summary->units.learning);
    json_put_count(out, "standing", summary->standing);
    json_put_count(out, "sequence", summary->sequence);
    json_put_texts(out, "hears", summary->neighbours, summary->neighbour_count);
    json_open(out, "alerts", '[');
    for (size_t i = 0; i < summary->alert_count; i++) {
        json_open(out, NULL, '{');
        report_alert(out, &summary->alerts[i]);
        if (summary->alerts[i].share > 0)
            json_put_number(out, "share", summary->alerts[i].share);
        if (summary->alerts[i].cleared_sequence)
            json_put_count(out, "sequence", summary->alerts[i].cleared_sequence);
        buffer_text(out, "}");
    }
    buffer_text(out, "]");
    json_open(out, "orders", '[');
    for (size_t i = 0; i < summary->order_count; i++) {
        json_open(out, NULL, '{');
        json_put_count(out, "number", summary->orders[i].number);
        json_put_text(out, "node", summary->orders[i].node);
        json_put_text(out, "unit", summary->orders[i].unit);
        buffer_text(out, "}");
    }
    buffer_text(out, "]}");
}

/* What is absent or out of range reads as 0. */
static uint64_t read_count(const cJSON *object, const char *key, double most)
{
    double count = reply_number(object, key);
    return count >= 0 && count <= most ? (uint64_t)count : 0;
}

static bool fits(const char *text, size_t most)
{
    return text && strlen(text) <= most && text_is_printable(text);
}

/* Room for the array's items, or NULL if it is no array or is too long. */
static void *room_for(const cJSON *array, size_t most, size_t size)
{
    size_t count = (size_t)cJSON_GetArraySize(array);
    return cJSON_IsArray(array) && count <= most ? memory_new(count, size) : NULL;
}

static bool read_alerts(struct summary *summary, const cJSON *array)
{
    summary->alerts = room_for(array, SUMMARY_STANDING + SUMMARY_CLEARED, sizeof(struct alert));
    JSON_EACH (item, summary->alerts ? array : NULL) {
        struct alert *alert = &summary->alerts[summary->alert_count];
        if (!reply_alert(item, alert) || alert->kind == ALERT_DOWN)
            continue;
        if (!fits(alert->subject.model, LIMIT_NAME) || !fits(alert->subject.instance, LIMIT_NAME) ||
            !fits(alert->parameter, LIMIT_NAME) || !fits(alert->message, MESSAGE_BYTES))
            return false;
        double share = reply_number(item, "share");
        alert->share = isfinite(share) ? share : 0;
        alert->cleared_sequence = read_count(item, "sequence", MOST_EXACT);
        summary->alert_count++;
    }
    return summary->alerts;
}

static bool read_neighbours(struct summary *summary, const cJSON *array)
{
    summary->neighbours = room_for(array, SUMMARY_NEIGHBOURS, sizeof(char *));
    JSON_EACH (item, summary->neighbours ? array : NULL) {
        const char *name = cJSON_GetStringValue(item);
        if (!fits(name, LIMIT_NAME) || !*name)
            return false;
        summary->neighbours[summary->neighbour_count++] = name;
    }
    return summary->neighbours;
}

static bool read_orders(struct summary *summary, const cJSON *array)
{
    summary->orders = room_for(array, SUMMARY_ORDERS, sizeof(struct order));
    JSON_EACH (item, summary->orders ? array : NULL) {
        struct order order = {read_count(item, "number", MOST_EXACT), reply_text(item, "node"),
                              cJSON_GetStringValue(json_get(item, "unit"))};
        if (!fits(order.node, LIMIT_NAME) || !*order.node ||
            (order.unit && !fits(order.unit, 2 * LIMIT_NAME + 1)))
            return false;
        summary->orders[summary->order_count++] = order;
    }
    return summary->orders;
}

struct summary *summary_decode(const char *body, size_t length, struct error *error)
{
    const char *end;
    cJSON *json = cJSON_ParseWithLengthOpts(body, length, &end, false);
    struct summary *summary = memory_new(1, sizeof *summary);
    *summary = (struct summary){
        .units = {read_count(json, "watched", INT32_MAX), read_count(json, "learning", INT32_MAX)},
        .standing = read_count(json, "standing", INT32_MAX),
        .sequence = read_count(json, "sequence", MOST_EXACT),
        .json = json};
    if (json && end == body + length && read_alerts(summary, json_get(json, "alerts")) &&
        read_neighbours(summary, json_get(json, "hears")) &&
        read_orders(summary, json_get(json, "orders")))
        return summary;
    summary_free(summary);
    error_set(error, "a summary of alerts is malformed or too long");
    return NULL;
}

void summary_free(struct summary *summary)
{
    cJSON_Delete(summary->json);
    free(summary->alerts);
    free(summary->neighbours);
    free(summary->orders);
    free(summary);
}
