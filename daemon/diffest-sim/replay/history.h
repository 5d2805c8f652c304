/* What a replay leaves behind: who left a group on the way, and every node's last results. */
#ifndef SIM_HISTORY_H
#define SIM_HISTORY_H

#include "result/instance.h"

enum { HISTORY_NOTES = 50 };

/* A parameter left its group. */
struct note {
    double seconds;
    const char *node;
    char *message;
};

/* All zeros is empty. */
struct replay_history {
    struct result_list *nodes;
    size_t count;
    double seconds;                   /* that were played */
    struct note notes[HISTORY_NOTES]; /* a ring of the latest */
    size_t noted;
};

/* Copies the message. The node's name outlives the history. */
void history_note(struct replay_history *history, double seconds, const char *node,
                  const char *message);
/* Numbers every mixture's components by the first element of their means, so that a name stands for
 * much the same on every node. */
void history_align(struct replay_history *history);
void history_free(struct replay_history *history);

#endif
