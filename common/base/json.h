/* What cJSON lacks: short walks, exact numbers, and writing straight into a buffer. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/buffer.h"

#include <cjson/cJSON.h>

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

/* A string made printable: a file's name may hold any bytes, and JSON may not. */
cJSON *json_printable(const char *text);
/* A number that prints exactly and can still be read through `valuedouble`; null unless finite. */
cJSON *json_number(double value);
void json_add_number(cJSON *object, const char *key, double value);
/* Adds a flat array, or null if `values` is NULL or any of them is not finite. */
void json_add_numbers(cJSON *object, const char *key, const double *values, size_t count);

/* Appends a quoted string. */
void json_write_text(struct buffer *out, const char *text);
/* Appends a finite number with at most `digits` significant digits. */
void json_write_number(struct buffer *out, double value, int digits);

#endif
