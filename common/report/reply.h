/* Reading a reply of the control protocol. What is absent, null or of another type reads as "" or
 * NAN, so a reply from another release shows gaps and does no harm. */
#ifndef REPORT_REPLY_H
#define REPORT_REPLY_H

#include "base/json.h"
#include "report/report.h"

/* The first member of the object under the key, or NULL. Every member has a name in `string`. */
const cJSON *reply_members(const cJSON *object, const char *key);
const char *reply_text(const cJSON *object, const char *key);
double reply_number(const cJSON *object, const char *key);

/* From "labels", "sd", "low", "high" and the array under `key`. It borrows the label. */
struct element reply_element(const cJSON *object, const char *key, int index);

/* From the member "fleet". */
struct fleet_basis reply_fleet(const cJSON *object);

/* Reads one entry of `get`, whose texts it borrows. The caller frees it with result_free(). */
struct instance_result *reply_instance(const cJSON *entry);
/* Appends the table for a reply to `get`. */
void reply_table(struct buffer *out, const cJSON *reply);

#endif
