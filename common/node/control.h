/* The control protocol of docs/control.md: one JSON request in, one JSON reply out. */
#ifndef NODE_CONTROL_H
#define NODE_CONTROL_H

#include "node/answer.h"

/* What the caller must still do before it sends the reply. */
enum control_action {
    CONTROL_REPLY,   /* nothing */
    CONTROL_LATER,   /* ask again: paused work is in the way, and nothing was done */
    CONTROL_ANSWER,  /* write it, piece by piece, from the answer, and free that */
    CONTROL_STATUS,  /* write it, from node_status() and its own part */
    CONTROL_PEERS,   /* likewise, from node_peers() */
    CONTROL_WATCH,   /* from now on, pass the node's events to this client */
    CONTROL_SCORE,   /* from now on, pass what this client sends to a control_scorer() */
    CONTROL_SAVE,    /* save, and on failure send report_error() instead; follows `reset` too */
    CONTROL_RELOAD,  /* likewise, reload */
    CONTROL_REBUILD, /* rebuild the model whose name stands in place of the reply, and write it */
};

/* Answers one line, which need not end in a NUL. `privileged` says that the client is root or the
 * daemon's own user. The reply, with no newline, goes into an empty buffer. */
enum control_action control_answer(struct node *node, const char *line, size_t length,
                                   bool privileged, double now, struct buffer *reply,
                                   struct answer **answer);

/* Takes over from the request that gave CONTROL_SCORE. It will append its replies to `out`. */
struct scorer *control_scorer(const struct node *node, const char *line, size_t length,
                              struct buffer *out);
/* Before any bytes: they are those of this file, to be read as the input that follows it would. */
void scorer_name_file(struct scorer *scorer, const char *path);
void scorer_free(struct scorer *scorer);
/* Whether paused work is in the way, so that it must not be fed now. */
bool scorer_waits(const struct scorer *scorer);
/* Answers each finished line. The bytes may end anywhere, and none at all end the input. Returns
 * false if the model is gone. */
bool scorer_feed(struct scorer *scorer, const char *bytes, size_t length, struct error *error);
/* Bytes of memory that depend on what it has been fed. */
size_t scorer_held(const struct scorer *scorer);

#endif
