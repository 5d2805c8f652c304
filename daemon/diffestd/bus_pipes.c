#include "bus_pipes.h"

#include <stdio.h>
#include <stdlib.h>

static void describe_remote(struct pipe_event *event)
{
    nng_sockaddr remote;
    char host[INET6_ADDRSTRLEN];
    if (nng_pipe_get_addr(event->pipe, NNG_OPT_REMADDR, &remote) != 0)
        return;
    if (remote.s_family == NNG_AF_INET &&
        uv_inet_ntop(AF_INET, &remote.s_in.sa_addr, host, sizeof host) == 0)
        (void)snprintf(event->address, sizeof event->address, "tcp://%s:%u", host,
                       ntohs(remote.s_in.sa_port));
    if (remote.s_family == NNG_AF_INET6 &&
        uv_inet_ntop(AF_INET6, remote.s_in6.sa_addr, host, sizeof host) == 0)
        (void)snprintf(event->address, sizeof event->address, "tcp://[%s]:%u", host,
                       ntohs(remote.s_in6.sa_port));
}

static void on_pipe(nng_pipe pipe, nng_pipe_ev kind, void *context)
{
    struct pipes *pipes = context;
    struct pipe_event event = {.pipe = pipe, .added = kind == NNG_PIPE_EV_ADD_POST};
    if (event.added) {
        event.dialer = nng_dialer_id(nng_pipe_dialer(pipe));
        describe_remote(&event);
    }
    uv_mutex_lock(&pipes->lock);
    buffer_append(&pipes->events, &event, sizeof event);
    uv_async_send(pipes->wake);
    uv_mutex_unlock(&pipes->lock);
}

void pipes_watch(struct pipes *pipes, nng_socket socket, uv_async_t *wake)
{
    *pipes = (struct pipes){.wake = wake};
    if (uv_mutex_init(&pipes->lock) != 0)
        abort();
    nng_pipe_notify(socket, NNG_PIPE_EV_ADD_POST, on_pipe, pipes);
    nng_pipe_notify(socket, NNG_PIPE_EV_REM_POST, on_pipe, pipes);
}

struct pipe_event *pipes_take(struct pipes *pipes, size_t *count)
{
    uv_mutex_lock(&pipes->lock);
    struct buffer events = pipes->events;
    pipes->events = (struct buffer){0};
    uv_mutex_unlock(&pipes->lock);
    *count = events.length / sizeof(struct pipe_event);
    return (struct pipe_event *)(void *)events.data;
}

void pipes_free(struct pipes *pipes)
{
    uv_mutex_lock(&pipes->lock);
    buffer_free(&pipes->events);
    uv_mutex_unlock(&pipes->lock);
    uv_mutex_destroy(&pipes->lock);
}
