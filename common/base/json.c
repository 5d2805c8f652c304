#include "base/json.h"
#include "base/text.h"

#include "base/number.h"

#include <math.h>

cJSON *json_printable(const char *text)
{
    cJSON *string = cJSON_CreateString(text);
    if (string)
        text_make_printable(string->valuestring);
    return string;
}

cJSON *json_number(double value)
{
    if (!isfinite(value))
        return cJSON_CreateNull();
    char text[NUMBER_TEXT];
    number_format(text, value, NUMBER_EXACT);
    cJSON *item = cJSON_CreateRaw(text);
    if (item)
        item->valuedouble = value;
    return item;
}

void json_add_number(cJSON *object, const char *key, double value)
{
    cJSON_AddItemToObject(object, key, json_number(value));
}

void json_add_numbers(cJSON *object, const char *key, const double *values, size_t count)
{
    for (size_t i = 0; values && i < count; i++)
        if (!isfinite(values[i]))
            values = NULL;
    if (!values) {
        cJSON_AddNullToObject(object, key);
        return;
    }
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(array, json_number(values[i]));
}

void json_write_text(struct buffer *out, const char *text)
{
    buffer_append(out, "\"", 1);
    while (*text) {
        size_t plain = 0;
        while ((unsigned char)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\')
            plain++;
        buffer_append(out, text, plain);
        text += plain;
        if (*text)
            buffer_format(out, "\\u%04x", (unsigned char)*text++);
    }
    buffer_append(out, "\"", 1);
}

void json_write_number(struct buffer *out, double value, int digits)
{
    out->length += number_format(buffer_reserve(out, NUMBER_TEXT), value, digits);
}
