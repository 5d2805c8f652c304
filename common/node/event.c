/* What a node says unasked. Names and reasons come from peers and sensors, so messages are made
 * printable. */
#include "node/internal.h"

#include "base/text.h"

#include <stdarg.h>

enum { MESSAGE_BYTES = 1024 };

void event_notice(struct node *node, enum notice level, const char *format, ...)
{
    if (!node->outputs.notice)
        return;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(message, sizeof message, format, arguments);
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
    text_vformat(message, sizeof message, format, arguments);
    va_end(arguments);
    cJSON_AddStringToObject(event, "node", node->name);
    cJSON_AddStringToObject(event, "message", message);
    if (node->outputs.event)
        node->outputs.event(node->outputs.context, event);
    if (node->outputs.notice)
        node->outputs.notice(node->outputs.context, level, message);
    cJSON_Delete(event);
}
