/* Evenly spaced looks at a replay whose length is not known in advance. */
#ifndef SIM_HISTORY_H
#define SIM_HISTORY_H

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HISTORY_LOOKS = 64, HISTORY_NODES = 60, HISTORY_NOTES = 50 };

/* A parameter left its group. */
struct note {
    double seconds;
    const char *node;
    char *message;
};

/* All zeros is empty. */
struct replay_history {
    cJSON *looks[HISTORY_LOOKS]; /* each maps node names to their replies to `get` */
    double seconds[HISTORY_LOOKS];
    size_t count;
    uint64_t steps;
    unsigned halvings;
    struct note notes[HISTORY_NOTES]; /* a ring of the latest */
    size_t noted;
};

/* Counts a step of the replay, and says whether to look after it. */
bool history_due(struct replay_history *history);
/* Calls `look` in a copy of this process. A query refines a node's fit, and a report must not
 * change the result. NULL if there can be no copy. */
cJSON *history_look_aside(cJSON *(*look)(const void *context), const void *context);
/* Takes over the look. */
void history_add(struct replay_history *history, double seconds, cJSON *look);
/* Copies the message. The node's name outlives the history. */
void history_note(struct replay_history *history, double seconds, const char *node,
                  const char *message);
/* Numbers every mixture's components by the first element of their last means, so that a name
 * stands for much the same on every node. */
void history_align(struct replay_history *history);
void history_free(struct replay_history *history);

#endif
