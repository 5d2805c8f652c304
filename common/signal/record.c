#include "signal/record.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "signal/averages.h"

#include <stdlib.h>
#include <string.h>

/* Enough for a pressure in pascals to a hundredth. */
enum { DIGITS = 8 };

struct period_record *period_record_new(void)
{
    return memory_new(1, sizeof(struct period_record));
}

void period_record_free(struct period_record *record)
{
    if (record)
        arena_free(&record->arena);
    free(record);
}

double *period_record_add(struct period_record *record, const char *instance)
{
    struct recorded_unit *unit = &record->units[record->count++];
    unit->instance = arena_text(&record->arena, instance);
    return unit->values = arena_new(&record->arena, record->periods, sizeof *unit->values);
}

void period_record_encode(const struct period_record *record, struct buffer *body)
{
    /* Evidence of nothing, whose name gives the record its horizon on a node of any release. */
    buffer_text(body, "{\"rule\":\"pool\",\"observations\":0,\"factors\":[{\"family\":\"gamma\"");
    json_put_text(body, "name", record->name);
    buffer_text(body, ",\"labels\":[\"\"],\"values\":[0,1,1,0,0]}]");
    json_put_text(body, "field", record->field);
    json_put_number(body, "period", record->seconds);
    json_put_number(body, "last", record->last);
    json_open(body, "units", '{');
    for (size_t u = 0; u < record->count; u++) {
        json_open(body, record->units[u].instance, '[');
        for (size_t k = 0; k < record->periods; k++) {
            buffer_text(body, k ? "," : "");
            if (isnan(record->units[u].values[k]))
                buffer_text(body, "null");
            else
                json_write_number(body, record->units[u].values[k], DIGITS);
        }
        buffer_text(body, "]");
    }
    buffer_text(body, "}}");
}

static bool is_name(const char *text, size_t most)
{
    return text && strlen(text) <= most && text_is_printable(text);
}

static bool read_unit(struct period_record *record, const cJSON *json)
{
    if (record->count == LIMIT_PANEL || !is_name(json->string, LIMIT_NAME) ||
        !cJSON_IsArray(json) || (size_t)cJSON_GetArraySize(json) != record->periods)
        return false;
    double *value = period_record_add(record, json->string);
    JSON_EACH (item, json) {
        *value = cJSON_GetNumberValue(item);
        if (!(fabs(*value++) <= LIMIT_MAGNITUDE) && !cJSON_IsNull(item))
            return false;
    }
    return true;
}

static bool read_record(struct period_record *record, const cJSON *json)
{
    const cJSON *units = json_get(json, "units");
    const char *name =
        cJSON_GetStringValue(json_get(json_first(json_get(json, "factors")), "name"));
    const char *field = cJSON_GetStringValue(json_get(json, "field"));
    record->seconds = cJSON_GetNumberValue(json_get(json, "period"));
    record->last = cJSON_GetNumberValue(json_get(json, "last"));
    record->periods = (size_t)cJSON_GetArraySize(json_first(units));
    if (!is_name(name, 2 * LIMIT_NAME) || !is_name(field, LIMIT_NAME) || !(record->seconds > 0) ||
        !is_period(record->last) || !cJSON_IsObject(units) || !record->periods ||
        record->periods > AVERAGES_HELD)
        return false;
    record->name = arena_text(&record->arena, name);
    record->field = arena_text(&record->arena, field);
    JSON_EACH (unit, units)
        if (!read_unit(record, unit))
            return false;
    return true;
}

struct period_record *period_record_decode(const char *body, size_t length, struct error *error)
{
    const char *end;
    cJSON *json = cJSON_ParseWithLengthOpts(body, length, &end, false);
    struct period_record *record = period_record_new();
    bool fine = json && end == body + length && read_record(record, json);
    cJSON_Delete(json);
    if (fine)
        return record;
    period_record_free(record);
    error_set(error, "a record of periods is malformed or too long");
    return NULL;
}
