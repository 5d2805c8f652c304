/* What cJSON lacks: short walks, exact numbers, and writing straight into a buffer. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/buffer.h"

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>

/* Walking. Each takes NULL for a container that is absent. */

static inline cJSON *json_get(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static inline cJSON *json_first(const cJSON *container)
{
    return container ? container->child : NULL;
}

#define JSON_EACH(item, container)                                                                 \
    for (cJSON * (item) = json_first(container); (item); (item) = (item)->next)

/* Appends a quoted string. */
void json_write_text(struct buffer *out, const char *text);
/* Appends a finite number with at most `digits` significant digits. */
void json_write_number(struct buffer *out, double value, int digits);

/* Writing a line of JSON from left to right. Each call appends a comma if one is due, then the key
 * unless it is NULL, then a value. The caller appends the closing brackets. */

void json_open(struct buffer *out, const char *key, char bracket);
/* Null for NULL. */
void json_put_text(struct buffer *out, const char *key, const char *text);
/* Made printable, as a file's name may hold any bytes and JSON may not. Null if NULL or empty. */
void json_put_message(struct buffer *out, const char *key, const char *text);
void json_put_texts(struct buffer *out, const char *key, const char *const *texts, size_t count);
void json_put_bool(struct buffer *out, const char *key, bool value);
/* Exact; null unless finite. */
void json_put_number(struct buffer *out, const char *key, double value);
void json_put_count(struct buffer *out, const char *key, uint64_t count);
/* To the millisecond. */
void json_put_seconds(struct buffer *out, const char *key, double seconds);
/* A flat array, or null if any of them is not finite. */
void json_put_numbers(struct buffer *out, const char *key, const double *values, size_t count);

#endif
