/* Results as a client would read them, for tests that look values up by their keys. */
#ifndef TESTS_REPLIES_H
#define TESTS_REPLIES_H

#include "combine/estimator.h"
#include "node/control.h"
#include "node/query.h"
#include "report/json.h"

#include <stdlib.h>
#include <string.h>

/* Frees the text. NULL unless it is one line of JSON. */
static inline cJSON *read_back(struct buffer *text)
{
    cJSON *json = strchr(text->data, '\n') ? NULL : cJSON_ParseWithOpts(text->data, NULL, true);
    buffer_free(text);
    return json;
}

static inline cJSON *instance_json(struct instance *instance, result_writer *write,
                                   const char *only, double now)
{
    struct buffer text = {0};
    struct instance_result *result = instance_result(instance, only, write == report_fleet, now);
    write(&text, NULL, result);
    result_free(result);
    return read_back(&text);
}

/* Answers as a daemon with no inputs or links would. */
static inline cJSON *node_reply(struct node *node, const char *line, size_t length, bool privileged,
                                double now, enum control_action *action)
{
    struct buffer text = {0};
    struct answer *answer = NULL;
    *action = control_answer(node, line, length, privileged, now, &text, &answer);
    if (*action == CONTROL_ANSWER) {
        for (enum answer_state state = ANSWER_MORE; state == ANSWER_MORE;) {
            struct buffer piece = {0};
            state = answer_continue(answer, now, &piece);
            buffer_append(&text, piece.data, piece.length);
            buffer_free(&piece);
        }
        answer_free(answer);
        *action = CONTROL_REPLY;
    } else if (*action == CONTROL_STATUS) {
        struct node_status status = node_status(node, now);
        node_add_effects(node, &status);
        report_status(&text, NULL, &status);
        status_free(&status);
    } else if (*action == CONTROL_PEERS) {
        size_t count;
        struct peer_status *peers = node_peers(node, now, &count);
        report_peers(&text, NULL, node_name(node), peers, count, NULL, 0);
        free(peers);
    }
    return read_back(&text);
}

#endif
