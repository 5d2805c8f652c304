#include "base/json.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void json_write_text(struct buffer *out, const char *text)
{
    buffer_append(out, "\"", 1);
    while (*text) {
        size_t plain = 0;
        while ((unsigned char)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\')
            plain++;
        buffer_append(out, text, plain);
        text += plain;
        if (*text == '"' || *text == '\\')
            buffer_format(out, "\\%c", *text++);
        else if (*text)
            buffer_format(out, "\\u%04x", (unsigned char)*text++);
    }
    buffer_append(out, "\"", 1);
}

void json_write_number(struct buffer *out, double value, int digits)
{
    out->length += number_format(buffer_reserve(out, NUMBER_TEXT), value, digits);
}

static void put_key(struct buffer *out, const char *key)
{
    if (out->length && !strchr("{[,\n", out->data[out->length - 1]))
        buffer_append(out, ",", 1);
    if (key) {
        json_write_text(out, key);
        buffer_append(out, ":", 1);
    }
}

void json_open(struct buffer *out, const char *key, char bracket)
{
    put_key(out, key);
    buffer_append(out, &bracket, 1);
}

void json_put_text(struct buffer *out, const char *key, const char *text)
{
    put_key(out, key);
    if (text)
        json_write_text(out, text);
    else
        buffer_text(out, "null");
}

void json_put_message(struct buffer *out, const char *key, const char *text)
{
    char *printable = memory_text(text ? text : "");
    text_make_printable(printable);
    json_put_text(out, key, *printable ? printable : NULL);
    free(printable);
}

void json_put_texts(struct buffer *out, const char *key, const char *const *texts, size_t count)
{
    json_open(out, key, '[');
    for (size_t i = 0; i < count; i++)
        json_put_text(out, NULL, texts[i]);
    buffer_text(out, "]");
}

void json_put_bool(struct buffer *out, const char *key, bool value)
{
    put_key(out, key);
    buffer_text(out, value ? "true" : "false");
}

void json_put_number(struct buffer *out, const char *key, double value)
{
    put_key(out, key);
    if (isfinite(value))
        json_write_number(out, value, NUMBER_EXACT);
    else
        buffer_text(out, "null");
}

void json_put_count(struct buffer *out, const char *key, uint64_t count)
{
    json_put_number(out, key, (double)count);
}

void json_put_seconds(struct buffer *out, const char *key, double seconds)
{
    json_put_number(out, key, round(seconds * 1e3) / 1e3);
}

void json_put_numbers(struct buffer *out, const char *key, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i])) {
            json_put_text(out, key, NULL);
            return;
        }
    json_open(out, key, '[');
    for (size_t i = 0; i < count; i++)
        json_put_number(out, NULL, values[i]);
    buffer_text(out, "]");
}
