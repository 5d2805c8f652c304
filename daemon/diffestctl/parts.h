/* A reply to `get` or `why` can be far larger than the memory of a gateway, so it is read in parts.
 * Each looks like a whole reply, with some of the "models". */
#ifndef DIFFESTCTL_PARTS_H
#define DIFFESTCTL_PARTS_H

#include "client.h"

struct reply_part {
    const cJSON *json;
    bool first, last;
    void *context;
};

typedef void part_renderer(struct buffer *out, const struct reply_part *part);

/* As client_ask(). If the reply breaks off, the parts before that have been printed. */
int parts_ask(const struct client *client, cJSON *request, part_renderer *render, void *context);

#endif
