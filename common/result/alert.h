/* What needs a visit. Times are Unix seconds, on the readings' own clock where they have one. */
#ifndef RESULT_ALERT_H
#define RESULT_ALERT_H

#include "base/arena.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Worst first. Saved state and gossip use the names, not the numbers. */
enum alert_kind {
    ALERT_DOWN,
    ALERT_STARVED,
    ALERT_SILENT,
    ALERT_STUCK,
    ALERT_OFF,
    ALERT_ODD,
    ALERT_NOISY,
    ALERT_UNHEALTHY,
    ALERT_CHANGED,
    ALERT_KINDS
};

extern const char *const alert_kind_names[ALERT_KINDS + 1]; /* ends with NULL */

/* A node, one of its models, or one unit of that. What does not apply is NULL. */
struct subject {
    const char *node, *model, *instance;
};

/* A subject has at most one standing alert of each kind. */
struct alert {
    struct subject subject;
    enum alert_kind kind;
    const char *parameter; /* or NULL */
    double size;           /* signed, in the user's units; NAN if it has none */
    double share; /* the size as a part or multiple of the usual, if the message gives that */
    double raised;
    double cleared; /* NAN while it stands */
    const char *message;
    /* Of its raising and its clearing, among all the changes that this node has seen: from 1, never
     * reused, and saved. 0 for what has not happened. */
    uint64_t raised_sequence, cleared_sequence;
};

/* One allocation with its texts, which the caller frees. */
struct alert *alert_copy(const struct alert *alert);
/* By node, model and instance, as for qsort(). */
int subject_compare(const struct subject *left, const struct subject *right);

struct unit_counts {
    size_t watched, learning;
};

/* What `alerts` says. The caller frees `items`, which last until the node's next event. */
struct alert_list {
    const char *node;
    struct unit_counts units;
    const struct alert **items;
    size_t count;
    size_t eclipsed; /* that follow those: they stand, but their unit is now silent or stuck */
    size_t unlisted; /* that stand on other nodes, past what their summaries hold */
};

/* Standing alerts by kind, then largest and then oldest first; after them the cleared ones, newest
 * first. */
void alert_list_sort(struct alert_list *list);
/* The list as people are shown it. A unit that is silent, or stuck, in several models is one visit,
 * so its first alert names the others in their place. The items belong to the arena. */
struct alert_list alert_list_fold(const struct alert_list *list, struct arena *arena);

#endif
