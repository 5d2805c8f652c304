/* What a node says unasked. */
#include "node/internal.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_BYTES = 1024 };

/* Names and reasons come from peers and sensors, so they are made safe for a terminal. */
__attribute__((format(printf, 2, 0))) static void compose(char message[MESSAGE_BYTES],
                                                          const char *format, va_list arguments)
{
    (void)vsnprintf(message, MESSAGE_BYTES, format, arguments);
    text_make_printable(message);
}

void event_notice(struct node *node, enum notice level, const char *format, ...)
{
    if (!node->outputs.notice)
        return;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    compose(message, format, arguments);
    va_end(arguments);
    node->outputs.notice(node->outputs.context, level, message);
}

cJSON *event_new(const char *kind, const char *model, const char *peer)
{
    cJSON *event = cJSON_CreateObject();
    cJSON_AddStringToObject(event, "event", kind);
    if (model)
        cJSON_AddStringToObject(event, "model", model);
    if (peer)
        cJSON_AddStringToObject(event, "peer", peer);
    return event;
}

void event_send(struct node *node, cJSON *event, enum notice level, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    compose(message, format, arguments);
    va_end(arguments);
    cJSON_AddStringToObject(event, "node", node->name);
    cJSON_AddStringToObject(event, "message", message);
    if (node->outputs.event)
        node->outputs.event(node->outputs.context, event);
    if (node->outputs.notice)
        node->outputs.notice(node->outputs.context, level, message);
    cJSON_Delete(event);
}
