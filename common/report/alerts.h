/* Alerts as JSON and for people, and read back from JSON. */
#ifndef REPORT_ALERTS_H
#define REPORT_ALERTS_H

#include "base/json.h"
#include "result/alert.h"

/* Appends the members of an object that is open. */
void report_alert(struct buffer *out, const struct alert *alert);
/* Appends the members "units" and "alerts" of an object that is open. */
void report_alerts(struct buffer *out, const struct alert_list *list);
/* The same, up to the bracket that opens "alerts". */
void report_alerts_head(struct buffer *out, const struct alert_list *list);
/* Appends a line of counts, and then a table if there are any alerts. */
void report_alert_table(struct buffer *out, const struct alert_list *list);

/* Reads what report_alert() wrote, and borrows its texts. False if it is no alert of a known kind.
 */
bool reply_alert(const cJSON *object, struct alert *alert);

#endif
