/* Carries news of NNG's connections from its threads to the loop's.
 *
 * If NNG 1.5.2 closes a connection between a message's length and its body, the thread that clears
 * connections away waits for ever. New ones still work, but old ones keep their descriptors and
 * are never reported gone, and the socket cannot be closed. */
#ifndef DIFFESTD_BUS_PIPES_H
#define DIFFESTD_BUS_PIPES_H

#include <nng/nng.h>
#include <uv.h>

struct pipe_event {
    nng_pipe pipe;
    bool added;
    int dialer;       /* the id of the dialer that made it, or not positive if it came in */
    char address[64]; /* of the other end, if it came in over tcp; else "" */
};

struct pipes;

/* Each event signals `wake`. */
struct pipes *pipes_watch(nng_socket socket, uv_async_t *wake);
/* The events so far, in order, for the caller to free. */
struct pipe_event *pipes_take(struct pipes *pipes, size_t *count);
/* Whether NNG has stopped clearing away, and half the process's descriptors are gone. Telling takes
 * two calls, a second apart or more. */
bool pipes_leaking(struct pipes *pipes, double now);
/* Closes the socket, and signals no more. Waits only briefly, since closing may never end. */
void pipes_close(struct pipes *pipes);

#endif
