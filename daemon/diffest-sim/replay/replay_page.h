/* The report of `replay`.
 *
 *   replay_page.c    the frame, the list of units and their readings
 *   page_findings.c  alerts, and their timeline
 *   page_models.c    each model's groups and estimates */
#ifndef SIM_REPLAY_PAGE_H
#define SIM_REPLAY_PAGE_H

#include "../page/page.h"
#include "fleet.h"
#include "history.h"
#include "input/tally.h"
#include "page/unit.h"

/* One instance of a model on one node. */
struct replayed_unit {
    size_t node;
    const struct model_spec *spec;
    struct subject subject;
    const struct instance_result *result;
    struct alert_list alerts; /* its own */
    size_t rank; /* on the timeline, from page_findings(); past its end with no alert */
};

struct replay_page {
    const struct fleet *fleet;
    const struct replay_history *history;
    const struct alert_list *alerts; /* sorted */
    struct traces *const *traces;    /* of each node */
    struct line_counts lines;
    struct sheet *flaws; /* a line for each file with rejected lines, under a heading */
    uint64_t bytes;
    bool skipped; /* `bytes` leaves out the heartbeats of long silences */

    /* replay_page_save() fills the rest. */
    struct buffer page;
    struct replayed_unit *units; /* by model, then in the order of the nodes */
    size_t count;
    double from, to; /* the times of the first reading and the last */
    struct arena arena;
};

/* How a replay of so many nodes traces their readings. */
struct trace_shape replay_page_shape(size_t nodes);
enum status replay_page_save(struct replay_page *report, const char *path);

/* For the files above. */

page_linker replay_page_address;
/* How many units, from this one on, are of its model. */
size_t replay_page_model_size(const struct replay_page *report, size_t first);
void page_findings(struct replay_page *report);
/* Each takes all the units of one model. */
void page_loners(struct replay_page *report, const struct replayed_unit *units, size_t count);
void page_groups(struct replay_page *report, const struct replayed_unit *units, size_t count);
void page_model(struct replay_page *report, const struct replayed_unit *units, size_t count,
                size_t number);

#endif
