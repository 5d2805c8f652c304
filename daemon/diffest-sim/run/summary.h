/* The outcomes of all runs as one JSON object, which docs/simulator.md describes. */
#ifndef SIM_SUMMARY_H
#define SIM_SUMMARY_H

#include "outcome.h"
#include "report/sheet.h"

#include <cjson/cJSON.h>

cJSON *summary_new(const struct scenario *scenario, const struct outcomes *outcomes);

/* Each fills a zeroed sheet, headings first. The last returns false if nothing changed. */
void summary_accuracy(const cJSON *summary, struct sheet *sheet);
void summary_costs(const cJSON *summary, struct sheet *sheet);
bool summary_changes(const cJSON *summary, struct sheet *sheet);
/* All of them as text, with whatever the audit found. */
void summary_print(const cJSON *summary, struct buffer *out);

#endif
