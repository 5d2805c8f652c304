/* Carries news of NNG's connections from its threads to the loop's. */
#ifndef DIFFESTD_BUS_PIPES_H
#define DIFFESTD_BUS_PIPES_H

#include "base/buffer.h"

#include <nng/nng.h>
#include <uv.h>

struct pipe_event {
    nng_pipe pipe;
    bool added;
    int dialer;       /* the id of the dialer that made it, or not positive if it came in */
    char address[64]; /* of the other end, if it came in over tcp; else "" */
};

struct pipes {
    uv_async_t *wake;
    uv_mutex_t lock;
    struct buffer events;
};

/* Each event signals `wake`. Both must outlive the socket. */
void pipes_watch(struct pipes *pipes, nng_socket socket, uv_async_t *wake);
/* The events so far, in order, for the caller to free. */
struct pipe_event *pipes_take(struct pipes *pipes, size_t *count);
void pipes_free(struct pipes *pipes);

#endif
