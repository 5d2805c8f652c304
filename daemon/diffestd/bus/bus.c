#include "bus/bus.h"

#include "base/memory.h"
#include "bus/endpoint.h"
#include "bus/pipes.h"
#include "gossip/gossip.h"
#include "gossip/index.h"
#include "system/clock.h"

#include <nng/protocol/bus0/bus.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECEIVE_QUEUE = 64, /* messages; with the size limit this bounds what a flood can take */
    SEND_TIMEOUT_MS = 100,
    LINKS_IN = 2 * GOSSIP_PEERS,
};

/* Seconds until an address that led back to this node is tried again, as a name may have moved. */
static const double SKIP_SECONDS = 3600;

/* A configured peer, or a connection that came in. */
struct link {
    struct dialer dialer; /* only `address` is used if it came in */
    bool out, connected, warned, skipped;
    nng_pipe pipe;
    char *node;
    double since, heard; /* when it connected, and last led to a live peer */
    uint64_t bytes_sent, bytes_received;
    uint64_t number;
};

struct bus {
    nng_socket socket;
    struct bus_handlers handlers;
    double heartbeat;
    struct listener listener;
    double listener_due, listener_seen; /* when to check it, and when it was last new or in use */
    bool listener_warned;
    struct index links; /* by number, and so oldest first */
    uint64_t links_made;
    size_t links_in;
    struct pipes *pipes;
    uv_poll_t poll;
    uv_async_t wake;
    uv_timer_t timer;
    unsigned handles; /* still open */
    bool closed;
};

static void warn(struct bus *bus, bool *warned, const char *text)
{
    if (!*warned)
        bus->handlers.warn(bus->handlers.context, text);
    *warned = true;
}

static struct link *link_at(const struct bus *bus, size_t position)
{
    return bus->links.slots[position].value;
}

static struct link *add_link(struct bus *bus, const char *address, bool out)
{
    struct link *link = memory_new(1, sizeof *link);
    link->dialer.address = memory_text(address);
    link->out = out;
    link->heard = -INFINITY;
    bus->links_in += !out;
    link->number = bus->links_made++;
    index_add(&bus->links, link->number, link);
    return link;
}

static void remove_link(struct bus *bus, struct link *link)
{
    index_remove(&bus->links, link->number);
    bus->links_in -= !link->out;
    dialer_close(&link->dialer);
    free(link->dialer.address);
    free(link->node);
    free(link);
}

static struct link *link_of_pipe(const struct bus *bus, nng_pipe pipe)
{
    for (size_t i = 0; i < bus->links.count; i++) {
        struct link *link = link_at(bus, i);
        if (link->connected && link->pipe.id == pipe.id)
            return link;
    }
    return NULL;
}

static struct link *link_of_dialer(const struct bus *bus, int dialer)
{
    for (size_t i = 0; i < bus->links.count; i++) {
        struct link *link = link_at(bus, i);
        if (link->dialer.open && nng_dialer_id(link->dialer.handle) == dialer)
            return link;
    }
    return NULL;
}

static bool proven(const struct link *link)
{
    return link->connected && link->heard >= link->since;
}

static double link_deadline(const struct bus *bus, const struct link *link)
{
    if (!link->connected)
        return link->dialer.due;
    /* However short the heartbeat, a greeting needs time for TCP to repeat a lost packet. */
    return fmax(link->heard + 3 * bus->heartbeat, link->since + fmax(3 * bus->heartbeat, 1));
}

static void disconnect(struct bus *bus, struct link *link)
{
    nng_pipe_close(link->pipe);
    bool was_proven = proven(link);
    link->connected = false;
    if (link->out)
        dialer_disconnected(&link->dialer, was_proven, bus->heartbeat, clock_now());
    else
        remove_link(bus, link);
}

/* Strangers that only hold connections open must not keep peers out, so the oldest gives way. */
static bool make_room(struct bus *bus)
{
    if (bus->links_in < LINKS_IN)
        return true;
    for (size_t i = 0; i < bus->links.count; i++) {
        struct link *link = link_at(bus, i);
        if (!link->out && !proven(link)) {
            disconnect(bus, link);
            return true;
        }
    }
    return false;
}

static bool connect_pipe(struct bus *bus, const struct pipe_event *event)
{
    struct link *link = NULL;
    if (event->dialer > 0)
        link = link_of_dialer(bus, event->dialer);
    else if (bus->listener.open && make_room(bus))
        link = add_link(bus, *event->address ? event->address : bus->listener.address, false);
    if (!link) {
        nng_pipe_close(event->pipe);
        return false;
    }
    link->connected = true;
    link->pipe = event->pipe;
    link->since = clock_now();
    dialer_connected(&link->dialer);
    return true;
}

static void on_timer(uv_timer_t *timer);

static void arm_timer(struct bus *bus)
{
    double due = bus->listener.address ? bus->listener_due : INFINITY;
    for (size_t i = 0; i < bus->links.count; i++)
        due = fmin(due, link_deadline(bus, link_at(bus, i)));
    uv_timer_start(&bus->timer, on_timer, clock_milliseconds(due - clock_now()) + 1, 0);
}

static void take_pipe_events(struct bus *bus)
{
    size_t count;
    struct pipe_event *events = pipes_take(bus->pipes, &count);
    bool connected = false;
    for (size_t i = 0; i < count; i++) {
        struct link *link = link_of_pipe(bus, events[i].pipe);
        if (events[i].added)
            connected |= connect_pipe(bus, &events[i]);
        else if (link)
            disconnect(bus, link);
    }
    free(events);
    arm_timer(bus);
    if (pipes_leaking(bus->pipes, clock_now()))
        bus->handlers.broken(
            bus->handlers.context,
            "NNG has stopped releasing closed connections, which only a restart mends");
    if (connected)
        bus->handlers.connected(bus->handlers.context);
}

static void on_wake(uv_async_t *wake)
{
    take_pipe_events(wake->data);
}

static void skip(struct bus *bus, struct link *link)
{
    disconnect(bus, link);
    dialer_close(&link->dialer);
    link->dialer = (struct dialer){link->dialer.address, .due = clock_now() + SKIP_SECONDS};
    link->skipped = link->warned = true;
}

static void deliver(struct bus *bus, nng_msg *message)
{
    nng_pipe pipe = nng_msg_get_pipe(message);
    const char *node =
        bus->handlers.receive(bus->handlers.context, nng_msg_body(message), nng_msg_len(message));
    struct link *link = link_of_pipe(bus, pipe);
    if (!link)
        return;
    link->bytes_received += nng_msg_len(message);
    if (!node)
        return;
    if (!*node) {
        if (link->out)
            skip(bus, link);
        return;
    }
    link->heard = clock_now();
    link->warned = link->skipped = false;
    if (!link->node || strcmp(link->node, node) != 0) {
        free(link->node);
        link->node = memory_text(node);
    }
}

/* Takes a queue's worth at most, so that a flood leaves the loop time for everything else. */
static void receive_waiting(struct bus *bus)
{
    nng_msg *message;
    for (size_t i = 0; i < RECEIVE_QUEUE && !bus->closed &&
                       nng_recvmsg(bus->socket, &message, NNG_FLAG_NONBLOCK) == 0;
         i++) {
        if (!link_of_pipe(bus, nng_msg_get_pipe(message)))
            take_pipe_events(bus);
        deliver(bus, message);
        nng_msg_free(message);
    }
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    receive_waiting(poll->data);
}

static void tend_listener(struct bus *bus, double now)
{
    if (!bus->listener.address || now < bus->listener_due)
        return;
    /* NNG's count does not show every death, and with no links there is nothing to lose. */
    bool deserted = !bus->links_in && now > bus->listener_seen + fmax(10 * bus->heartbeat, 10);
    if (bus->links_in || deserted)
        bus->listener_seen = now;
    if (listener_suspect(&bus->listener, deserted))
        listener_close(&bus->listener);
    struct error error;
    if (bus->listener.open || listener_open(&bus->listener, bus->socket, &error) == LISTENING)
        bus->listener_warned = false;
    else
        warn(bus, &bus->listener_warned, error.text);
    bus->listener_due = now + fmin(bus->heartbeat, bus->listener.open ? 30 : 2);
}

static void revive(struct bus *bus, struct link *link, double now)
{
    if (!link->connected && !dialer_advance(&link->dialer, bus->socket, now))
        return;
    struct error fault;
    if (link->connected && !proven(link))
        error_set(&fault, "%s connects but no peer answers there; is its key the same?",
                  link->dialer.address);
    else if (link->connected)
        error_set(&fault, "%s has gone silent; dialling again", link->dialer.address);
    else
        error_set(&fault, "cannot reach %s; still trying", link->dialer.address);
    if (link->out)
        warn(bus, &link->warned, fault.text);
    if (link->connected)
        disconnect(bus, link);
}

static void on_timer(uv_timer_t *timer)
{
    struct bus *bus = timer->data;
    /* After a stall of our own, the news that links are well may be waiting. */
    take_pipe_events(bus);
    receive_waiting(bus);
    if (bus->closed)
        return;
    double now = clock_now();
    tend_listener(bus, now);
    for (size_t i = bus->links.count; i-- > 0;) {
        struct link *link = link_at(bus, i);
        if (now >= link_deadline(bus, link))
            revive(bus, link, now);
    }
    arm_timer(bus);
}

/* The old listener closes first, since the new may need its port. */
static bool set_listener(struct bus *bus, const char *address, struct error *error)
{
    if (address && bus->listener.address && strcmp(address, bus->listener.address) == 0)
        return true;
    listener_close(&bus->listener);
    bus->listener_due = bus->listener_seen = clock_now();
    struct listener listener = {.address = address ? memory_text(address) : NULL};
    if (address && listener_open(&listener, bus->socket, error) == LISTENING_REFUSED) {
        free(listener.address);
        tend_listener(bus, clock_now());
        return false;
    }
    free(bus->listener.address);
    bus->listener = listener;
    bus->listener_warned = false;
    return true;
}

static bool listed(const struct bus_settings *settings, const char *address)
{
    for (size_t i = 0; i < settings->peer_count; i++)
        if (strcmp(settings->peers[i], address) == 0)
            return true;
    return false;
}

static void dial(struct bus *bus, const char *address)
{
    for (size_t i = 0; i < bus->links.count; i++)
        if (link_at(bus, i)->out && strcmp(link_at(bus, i)->dialer.address, address) == 0)
            return;
    dialer_advance(&add_link(bus, address, true)->dialer, bus->socket, clock_now());
}

bool bus_configure(struct bus *bus, const struct bus_settings *settings, struct error *error)
{
    for (size_t i = 0; i < settings->peer_count; i++)
        if (!dialer_check_address(settings->peers[i], error))
            return false;
    if (!set_listener(bus, settings->listen, error))
        return false;
    bus->heartbeat = settings->heartbeat;
    for (size_t i = bus->links.count; i-- > 0;) {
        struct link *link = link_at(bus, i);
        if (link->out && !listed(settings, link->dialer.address))
            remove_link(bus, link);
    }
    for (size_t i = 0; i < settings->peer_count; i++)
        dial(bus, settings->peers[i]);
    arm_timer(bus);
    return true;
}

static bool open_socket(nng_socket *socket, int *readable, struct error *error)
{
    int failure = nng_bus0_open(socket);
    if (failure)
        return error_set(error, "cannot open the gossip socket: %s", nng_strerror(failure));
    nng_socket_set_size(*socket, NNG_OPT_RECVMAXSZ, GOSSIP_MESSAGE_BYTES);
    nng_socket_set_int(*socket, NNG_OPT_RECVBUF, RECEIVE_QUEUE);
    nng_socket_set_ms(*socket, NNG_OPT_SENDTIMEO, SEND_TIMEOUT_MS);
    failure = nng_socket_get_int(*socket, NNG_OPT_RECVFD, readable);
    if (!failure)
        return true;
    nng_close(*socket);
    return error_set(error, "cannot poll the gossip socket: %s", nng_strerror(failure));
}

struct bus *bus_open(uv_loop_t *loop, const struct bus_settings *settings,
                     const struct bus_handlers *handlers, struct error *error)
{
    nng_socket socket;
    int readable = -1;
    if (!open_socket(&socket, &readable, error))
        return NULL;
    struct bus *bus = memory_new(1, sizeof *bus);
    bus->socket = socket;
    bus->handlers = *handlers;
    if (uv_poll_init(loop, &bus->poll, readable) != 0 ||
        uv_async_init(loop, &bus->wake, on_wake) != 0 || uv_timer_init(loop, &bus->timer) != 0)
        abort();
    bus->poll.data = bus->wake.data = bus->timer.data = bus;
    bus->handles = 3;
    bus->pipes = pipes_watch(socket, &bus->wake);
    uv_poll_start(&bus->poll, UV_READABLE, on_readable);
    if (bus_configure(bus, settings, error))
        return bus;
    bus_close(bus);
    return NULL;
}

static void on_closed(uv_handle_t *handle)
{
    struct bus *bus = handle->data;
    if (!--bus->handles)
        free(bus);
}

void bus_close(struct bus *bus)
{
    if (!bus)
        return;
    bus->closed = true;
    /* The polled descriptor goes with the socket, whose threads signal `wake` until then. */
    uv_close((uv_handle_t *)&bus->poll, on_closed);
    while (bus->links.count)
        remove_link(bus, link_at(bus, bus->links.count - 1));
    index_free(&bus->links);
    listener_close(&bus->listener);
    pipes_close(bus->pipes);
    free(bus->listener.address);
    uv_close((uv_handle_t *)&bus->wake, on_closed);
    uv_close((uv_handle_t *)&bus->timer, on_closed);
}

void bus_send(struct bus *bus, const void *message, size_t length)
{
    /* A non-blocking send would drop all but the first of a burst. */
    if (nng_send(bus->socket, (void *)message, length, 0) != 0)
        return;
    for (size_t i = 0; i < bus->links.count; i++)
        link_at(bus, i)->bytes_sent += link_at(bus, i)->connected ? length : 0;
}

struct link_status *bus_links(const struct bus *bus, size_t *count)
{
    *count = 0;
    struct link_status *links = memory_new(bus->links.count + 1, sizeof *links);
    for (size_t i = 0; i < bus->links.count; i++) {
        const struct link *link = link_at(bus, i);
        if (link->skipped)
            continue;
        const char *unproven = link->connected ? "silent" : "connecting";
        links[(*count)++] = (struct link_status){link->dialer.address,
                                                 proven(link) ? "alive" : unproven,
                                                 link->node,
                                                 link->out,
                                                 clock_now() - link->heard,
                                                 link->bytes_sent,
                                                 link->bytes_received};
    }
    return links;
}
