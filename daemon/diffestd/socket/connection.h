/* A client's socket, which runs a job whenever it is ready. */
#ifndef DIFFESTD_SOCKET_CONNECTION_H
#define DIFFESTD_SOCKET_CONNECTION_H

#include "daemon.h"
#include "system/scheduler.h"

struct connection {
    uv_poll_t poll;
    struct scheduler *scheduler;
    struct job job;
    int socket; /* -1 once closed */
    int events; /* being polled for */
};

/* Takes the socket and queues the job. The connection lies within the job's owner. */
void connection_open(struct connection *connection, struct daemon *daemon, int socket,
                     struct job job);
/* Frees the job's owner when the loop next runs. */
void connection_close(struct connection *connection);

/* A job that has no more to do ends by saying what it waits for. */
enum { WAIT_NOTHING = 0, WAIT_HANGUP = UV_PRIORITIZED };
void connection_wait(struct connection *connection, int events);

/* Whether poll(2) reports an event, such as POLLHUP, right now. */
bool connection_shows(const struct connection *connection, short event);

/* Queues the job if the socket is ready for it, as the loop would. */
void connection_attend(struct connection *connection);

/* Sends {"error": text}, if that can be done at once. */
void connection_send_error(int socket, const char *text);

#endif
