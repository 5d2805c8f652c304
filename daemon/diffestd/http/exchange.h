/* One request and its reply.
 *
 * libmicrohttpd cannot be entered twice, so no long work may happen in its callbacks. Each piece of
 * a reply is made by a job, and meanwhile the connection is suspended. */
#ifndef DIFFESTD_HTTP_EXCHANGE_H
#define DIFFESTD_HTTP_EXCHANGE_H

#include "node/answer.h"
#include "system/scheduler.h"

#include <microhttpd.h>

struct http_reply {
    unsigned code;
    const char *type;
    struct buffer text;
    struct answer *rest; /* or NULL */
};

/* What a server's exchanges have in common. The server fills the first four. */
struct exchanges {
    struct scheduler *scheduler;
    struct job *server; /* runs libmicrohttpd */
    /* Starts the reply, or returns false if paused work is in the way. */
    bool (*begin)(void *context, struct MHD_Connection *connection, const char *path,
                  const char *method, struct http_reply *reply);
    void *context;
    LIST_HEAD(, exchange) all;
};

/* The library's two callbacks for requests, which take the `exchanges`. */
enum MHD_Result exchange_handle(void *context, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *upload,
                                size_t *upload_length, void **request);
void exchange_complete(void *context, struct MHD_Connection *connection, void **request,
                       enum MHD_RequestTerminationCode cause);
/* Call it before the server stops. */
void exchanges_abandon(struct exchanges *exchanges);

/* Replaces the reply. */
void http_reply_error(struct http_reply *reply, unsigned code, const char *text);

#endif
