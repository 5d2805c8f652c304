/* One NNG bus socket on the libuv loop. Links are judged by what arrives on them, never by NNG's
 * own view: a silent link is closed and dialled again. Handlers run on the loop's thread.
 * NNG starts threads at the first bus_open(); block signals and fork before that. */
#ifndef DIFFESTD_BUS_H
#define DIFFESTD_BUS_H

#include "base/error.h"
#include "result/gossip.h"

#include <uv.h>

/* Everything is copied. Addresses are tcp://HOST:PORT or ipc://PATH. */
struct bus_settings {
    const char *listen; /* or NULL */
    const char *const *peers;
    size_t peer_count;
    double heartbeat; /* seconds, from gossip_heartbeat() */
};

struct bus_handlers {
    /* Returns what gossip_receive() does: the name of the live peer that sent it, or NULL.
     * It is empty for this node's own message, and the address that led back here is then skipped.
     */
    const char *(*receive)(void *context, const void *message, size_t length);
    /* A link came up; time for gossip_greet(). */
    void (*connected)(void *context);
    /* A sentence for the log. A fault that lasts is told once. */
    void (*warn)(void *context, const char *text);
    /* The process is running out of descriptors, and should save, end and be started again. */
    void (*broken)(void *context, const char *text);
    void *context;
};

struct bus;

/* NULL if an address is malformed or the listening one is taken. An address that cannot be reached
 * or bound yet, as when the network is still down, is tried until it works. */
struct bus *bus_open(uv_loop_t *loop, const struct bus_settings *settings,
                     const struct bus_handlers *handlers, struct error *error);
/* Changes the addresses, and keeps the links of those that stay. On error nothing changes. */
bool bus_configure(struct bus *bus, const struct bus_settings *settings, struct error *error);
/* Calls no handler afterwards; the memory goes when the loop next runs. It may take a second. */
void bus_close(struct bus *bus);

/* Sends to every link. Loss is silent. May be called from a handler. */
void bus_send(struct bus *bus, const void *message, size_t length);

/* The caller frees them. */
struct link_status *bus_links(const struct bus *bus, size_t *count);

#endif
