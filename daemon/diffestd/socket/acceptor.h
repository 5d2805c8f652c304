/* A listening UNIX socket: our own, or one that systemd passed for the same path. */
#ifndef DIFFESTD_SOCKET_ACCEPTOR_H
#define DIFFESTD_SOCKET_ACCEPTOR_H

#include "daemon.h"

/* Takes ownership of a client's non-blocking socket. */
typedef void acceptor_accepted(void *context, int socket);

struct acceptor_access {
    const char *group; /* NULL: the daemon's own */
    unsigned mode;
};

/* Checks what can be known without binding: the path's length and the group's name. */
bool acceptor_check(const char *path, const char *group, struct error *error);

/* Replaces a socket left by a crash, but not one that is in use, nor any other file. */
struct acceptor *acceptor_open(struct daemon *daemon, const char *path,
                               struct acceptor_access access, acceptor_accepted *accepted,
                               void *context, struct error *error);
bool acceptor_permit(struct acceptor *acceptor, struct acceptor_access access, struct error *error);
/* Accepts every client that is waiting. */
void acceptor_catch_up(struct acceptor *acceptor);
/* Accepts those still waiting, unless systemd keeps them for the next start. */
void acceptor_close(struct acceptor *acceptor);

#endif
