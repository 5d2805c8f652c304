#include "report/reply.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

const cJSON *reply_members(const cJSON *object, const char *key)
{
    const cJSON *item = json_get(object, key);
    return cJSON_IsObject(item) ? item->child : NULL;
}

static const char *text_of(const cJSON *item)
{
    return item && cJSON_IsString(item) ? item->valuestring : "";
}

static double number_of(const cJSON *item)
{
    return item && cJSON_IsNumber(item) ? item->valuedouble : NAN;
}

const char *reply_text(const cJSON *object, const char *key)
{
    return text_of(json_get(object, key));
}

double reply_number(const cJSON *object, const char *key)
{
    return number_of(json_get(object, key));
}

struct element reply_element(const cJSON *object, const char *key, int index)
{
    return (struct element){text_of(cJSON_GetArrayItem(json_get(object, "labels"), index)),
                            number_of(cJSON_GetArrayItem(json_get(object, key), index)),
                            number_of(cJSON_GetArrayItem(json_get(object, "sd"), index)),
                            number_of(cJSON_GetArrayItem(json_get(object, "low"), index)),
                            number_of(cJSON_GetArrayItem(json_get(object, "high"), index))};
}

static size_t read_count(const cJSON *object, const char *key)
{
    return (size_t)fmin(fmax(reply_number(object, key), 0), 1e9);
}

struct fleet_basis reply_fleet(const cJSON *object)
{
    const cJSON *fleet = json_get(object, "fleet");
    return (struct fleet_basis){read_count(fleet, "units"), read_count(fleet, "makes"),
                                read_count(fleet, "left_out")};
}

static double *read_numbers(struct instance_result *result, const cJSON *object, const char *key,
                            size_t count)
{
    double *values = result_numbers(result, NULL, count);
    const cJSON *item = json_first(json_get(object, key));
    for (size_t i = 0; item && i < count; i++, item = item->next)
        values[i] = number_of(item);
    return values;
}

static struct marginals read_marginals(struct instance_result *result, const cJSON *object,
                                       size_t count)
{
    return (struct marginals){
        read_numbers(result, object, "estimate", count), read_numbers(result, object, "sd", count),
        read_numbers(result, object, "low", count), read_numbers(result, object, "high", count)};
}

/* The protocol has no key for this. Regressors name their own parameters, and may be called
 * anything. */
static bool is_covariance(const char *type, const char *name)
{
    if (strcmp(type, "regression") == 0)
        return strcmp(name, "noise") == 0;
    return strcmp(type, "logistic") != 0 && strncmp(name, "covariance", strlen("covariance")) == 0;
}

/* Zeroed room for what each member of the container says. */
static void *room_for(struct instance_result *result, const cJSON *container, size_t size)
{
    return arena_new(&result->arena, (size_t)cJSON_GetArraySize(container), size);
}

static void read_parameter(struct instance_result *result, const cJSON *json)
{
    struct parameter_result *parameter = &result->parameters[result->count++];
    parameter->name = json->string;
    parameter->labels = room_for(result, json_get(json, "labels"), sizeof(char *));
    JSON_EACH (label, json_get(json, "labels"))
        parameter->labels[parameter->count++] = text_of(label);
    if (is_covariance(result->type, parameter->name))
        parameter->side = (size_t)sqrt((double)parameter->count);
    parameter->pooled = read_marginals(result, json, parameter->count);
    parameter->alone = read_marginals(result, json_get(json, "alone"), parameter->count);
    parameter->spread = read_numbers(result, json, "spread", parameter->count);
    if (json_get(json, "with_set_aside"))
        parameter->with_set_aside = read_numbers(result, json, "with_set_aside", parameter->count);
    parameter->others = room_for(result, json_get(json, "shared_with"), sizeof(struct comparison));
    /* The exceptions come in the same order. An older daemon sends no verdicts. */
    const cJSON *exception = reply_members(json, "not_shared");
    for (const cJSON *other = reply_members(json, "shared_with"); other; other = other->next) {
        enum verdict verdict = json_get(json, "not_shared") ? VERDICT_SHARED : VERDICT_UNDECIDED;
        if (exception && strcmp(exception->string, other->string) == 0) {
            bool differs = strcmp(text_of(exception), verdict_name(VERDICT_DIFFERS)) == 0;
            verdict = differs ? VERDICT_DIFFERS : VERDICT_UNDECIDED;
            exception = exception->next;
        }
        result_compare(parameter, other->string, other->valuedouble, verdict);
    }
}

static void read_latest(struct instance_result *result, const cJSON *json, const cJSON *entry)
{
    struct latest_result *latest = result->latest = arena_new(&result->arena, 1, sizeof *latest);
    *latest = (struct latest_result){
        reply_number(json, "time"),
        reply_number(json, "value"),
        reply_number(json, "expected"),
        reply_number(json, "low"),
        reply_number(json, "high"),
        .follows = room_for(result, json_get(entry, "follows"), sizeof *latest->follows)};
    for (const cJSON *unit = reply_members(entry, "follows"); unit; unit = unit->next)
        latest->follows[latest->count++] = (struct followed_unit){unit->string, number_of(unit)};
}

struct instance_result *reply_instance(const cJSON *entry)
{
    struct instance_result *result = memory_new(1, sizeof *result);
    result->name = entry->string;
    result->type = reply_text(entry, "type");
    result->observations = reply_number(entry, "observations");
    result->effective_observations = reply_number(entry, "effective_observations");
    result->set_aside = reply_number(entry, "set_aside");
    result->fleet = reply_fleet(entry);
    result->parameters =
        room_for(result, json_get(entry, "parameters"), sizeof *result->parameters);
    for (const cJSON *json = reply_members(entry, "parameters"); json; json = json->next)
        read_parameter(result, json);
    if (json_get(entry, "latest"))
        read_latest(result, json_get(entry, "latest"), entry);
    return result;
}

void reply_table(struct buffer *out, const cJSON *reply)
{
    struct result_list list = {0};
    for (const cJSON *entry = reply_members(reply, "models"); entry; entry = entry->next)
        result_list_add(&list, reply_instance(entry));
    report_table(out, reply_text(reply, "node"), &list);
    result_list_free(&list);
}
