/* What cJSON lacks: exact numbers, and writing straight into a buffer. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include "base/buffer.h"

#include <cjson/cJSON.h>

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
