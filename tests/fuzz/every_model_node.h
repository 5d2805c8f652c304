/* A node with every type of model, for the targets that need one. */
#ifndef FUZZ_EVERY_MODEL_NODE_H
#define FUZZ_EVERY_MODEL_NODE_H

#include "../unit/node/every_model.h"
#include "../unit/replies.h"
#include "config/config.h"
#include "gossip/keys.h"
#include "row/stream.h"

#include <stdlib.h>
#include <string.h>

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

static inline struct node *every_model_node(void)
{
    static const struct keys public;
    static struct config *config;
    struct error error;
    if (!config)
        config = config_parse(every_model, strlen(every_model), "every_model", &error);
    require(config);
    return node_new(&(struct node_setup){.config = config, .name = "a", .keys = &public, .seed = 1},
                    0);
}

static inline void every_model_feed(struct node *node, int count)
{
    struct buffer lines = {0};
    every_model_lines(&lines, &(struct random){1}, count);
    struct stream *stream = stream_new(node_router(node), NULL, NULL);
    stream_feed(stream, lines.data, lines.length);
    stream_free(stream);
    buffer_free(&lines);
}

/* The reply to any request must be a JSON object that a client can read back. */
static inline void require_answer(struct node *node, const char *line, size_t length)
{
    enum control_action action;
    cJSON *reply = node_reply(node, line, length, true, 2, &action);
    require(cJSON_IsObject(reply));
    cJSON_Delete(reply);
}

#endif
