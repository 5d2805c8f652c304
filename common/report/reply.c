#include "report/reply.h"

#include "base/json.h"
#include "base/memory.h"

#include <math.h>

const cJSON *reply_item(const cJSON *object, const char *key)
{
    return json_get(object, key);
}

const cJSON *reply_members(const cJSON *object, const char *key)
{
    const cJSON *item = reply_item(object, key);
    return cJSON_IsObject(item) ? item->child : NULL;
}

static const char *text_of(const cJSON *item)
{
    return item && cJSON_IsString(item) ? item->valuestring : "";
}

/* json_number() makes raw items. */
static double number_of(const cJSON *item)
{
    return item && (cJSON_IsNumber(item) || cJSON_IsRaw(item)) ? item->valuedouble : NAN;
}

const char *reply_text(const cJSON *object, const char *key)
{
    return text_of(reply_item(object, key));
}

double reply_number(const cJSON *object, const char *key)
{
    return number_of(reply_item(object, key));
}

struct element *reply_elements(const cJSON *object, const char *key, size_t count)
{
    const char *const keys[] = {"labels", key, "sd", "low", "high"};
    const cJSON *at[COUNT_OF(keys)];
    for (size_t k = 0; k < COUNT_OF(keys); k++) {
        const cJSON *array = reply_item(object, keys[k]);
        at[k] = array ? array->child : NULL;
    }
    struct element *elements = memory_new(count + 1, sizeof *elements);
    for (size_t i = 0; i < count; i++) {
        elements[i] = (struct element){text_of(at[0]), number_of(at[1]), number_of(at[2]),
                                       number_of(at[3]), number_of(at[4])};
        for (size_t k = 0; k < COUNT_OF(keys); k++)
            at[k] = at[k] ? at[k]->next : NULL;
    }
    return elements;
}
