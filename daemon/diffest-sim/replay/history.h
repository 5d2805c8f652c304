/* Evenly spaced looks at a replay whose length is not known in advance. */
#ifndef SIM_HISTORY_H
#define SIM_HISTORY_H

#include "fleet.h"
#include "result/instance.h"

#include <stdint.h>

enum { HISTORY_LOOKS = 64, HISTORY_NODES = 60, HISTORY_NOTES = 50 };

/* A parameter left its group. */
struct note {
    double seconds;
    const char *node;
    char *message;
};

/* The results of the first nodes at one time. */
struct look {
    double seconds;
    struct result_list *nodes;
    size_t count;
};

/* All zeros is empty. */
struct replay_history {
    struct look looks[HISTORY_LOOKS];
    size_t count;
    uint64_t steps;
    unsigned halvings;
    struct note notes[HISTORY_NOTES]; /* a ring of the latest */
    size_t noted;
};

/* Counts a step of the replay, and says whether to look after it. */
bool history_due(struct replay_history *history);
/* Takes over the look. */
void history_add(struct replay_history *history, struct look look);
/* One instance of one node, or NULL if that look does not have it. */
struct instance_result *history_find(const struct look *look, size_t node, const char *name);
/* Copies the message. The node's name outlives the history. */
void history_note(struct replay_history *history, double seconds, const char *node,
                  const char *message);
/* Numbers every mixture's components by the first element of their last means, so that a name
 * stands for much the same on every node. */
void history_align(struct replay_history *history);
void history_free(struct replay_history *history);

/* Writes the page. The history's last look is the result, and has every node. `skipped` says that
 * `bytes` leaves out the heartbeats of long silences. */
enum status replay_page_save(const char *path, const struct fleet *fleet,
                             const struct replay_history *history, uint64_t bytes, bool skipped);

#endif
