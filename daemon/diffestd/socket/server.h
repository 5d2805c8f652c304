/* The control socket. A client's next request is read only once it has taken the last reply, so
 * one that never reads costs one piece of a reply and holds up nobody. */
#ifndef DIFFESTD_SOCKET_SERVER_H
#define DIFFESTD_SOCKET_SERVER_H

#include "daemon.h"

struct server *server_open(struct daemon *daemon, struct error *error);
void server_close(struct server *server);

/* Does for its clients what the loop would, while that waits for long work. */
void server_attend(struct server *server);
/* Passes an event to those who watch. Does not call into the node. */
void server_event(struct server *server, const struct node_event *event);
/* Gives those who wait for a rebuild their reply, to be sent after a save. */
void server_rebuilt(struct server *server, const struct buffer *json);
/* Answers those who wait for that save or an earlier one. `failure` is NULL if it succeeded. */
void server_saved(struct server *server, uint64_t ticket, const char *failure);

#endif
