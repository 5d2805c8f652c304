/* `notify`: runs a command for each change in the fleet's alerts, until it succeeds. The node's
 * book of alerts is the queue, and all that is saved here is the number of the last change
 * delivered. */
#ifndef DIFFESTD_OUTPUT_NOTIFY_H
#define DIFFESTD_OUTPUT_NOTIFY_H

#include "base/archive.h"
#include "daemon.h"

struct notify;

struct notify *notify_new(struct daemon *daemon);
/* Ends a command that is running; its change is delivered after the next start. */
void notify_free(struct notify *notify);
/* Takes the daemon's configuration, and tries whatever waits. */
void notify_configure(struct notify *notify);
/* Safe to call from the node's callback. */
void notify_event(struct notify *notify, const struct node_event *event);
void notify_report(const struct notify *notify, struct node_status *status);
void notify_archive(struct notify *notify, struct archive *archive);

#endif
