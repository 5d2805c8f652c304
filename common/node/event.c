/* What a node says unasked. Names and reasons come from peers and sensors, so messages are made
 * printable. */
#include "node/internal.h"

#include "base/text.h"
#include "trace/traces.h"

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

void event_send(struct node *node, struct node_event event, enum notice level, const char *format,
                ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(message, sizeof message, format, arguments);
    va_end(arguments);
    event.node = node->name;
    event.message = message;
    if (node->outputs.event)
        node->outputs.event(node->outputs.context, &event);
    event_notice(node, level, "%s", message);
}

void event_row(const struct configured *model, struct output_row row)
{
    const struct node *node = model->node;
    row.node = node->name;
    row.model = model->spec->name;
    struct trace *trace =
        model->traces ? traces_first(model->traces, span_of(row.instance ? row.instance : ""))
                      : NULL;
    if (trace)
        trace_expect(trace, row.time, row.expected, row.low, row.high);
    if (model->listened && !router_repeats(node->router, (size_t)(model - node->models), row.time))
        node->outputs.row(node->outputs.context, &row);
}
