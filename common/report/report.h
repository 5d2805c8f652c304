/* A node's estimates as a table for people. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "base/buffer.h"

#include <cjson/cJSON.h>

/* The probability from which a table counts another node as sharing a parameter. */
#define REPORT_SHARED 0.5

/* Appends the table for a reply to `get`. Names in it are made safe for a terminal. */
void report_get(struct buffer *out, const cJSON *reply);

#endif
