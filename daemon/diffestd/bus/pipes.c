#include "bus/pipes.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CLOSING_NANOSECONDS = 1000000000, DESCRIPTORS_MOST = 8192 };

struct pipes {
    nng_socket socket;
    nng_dialer litter; /* closed at `littered`, to see whether NNG clears it away */
    double littered;
    uv_mutex_t lock; /* over the rest */
    uv_async_t *wake;
    struct buffer events;
    bool closed;
    uv_cond_t closing;
};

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
    if (pipes->wake)
        uv_async_send(pipes->wake);
    uv_mutex_unlock(&pipes->lock);
}

struct pipes *pipes_watch(nng_socket socket, uv_async_t *wake)
{
    struct pipes *pipes = memory_new(1, sizeof *pipes);
    pipes->socket = socket;
    pipes->wake = wake;
    if (uv_mutex_init(&pipes->lock) != 0 || uv_cond_init(&pipes->closing) != 0)
        abort();
    nng_pipe_notify(socket, NNG_PIPE_EV_ADD_POST, on_pipe, pipes);
    nng_pipe_notify(socket, NNG_PIPE_EV_REM_POST, on_pipe, pipes);
    return pipes;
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

static bool descriptors_short(void)
{
    int lowest_free = dup(STDERR_FILENO);
    if (lowest_free < 0)
        return true;
    close(lowest_free);
    return lowest_free > fmin((double)sysconf(_SC_OPEN_MAX), DESCRIPTORS_MOST) / 2;
}

static bool litter_remains(const struct pipes *pipes)
{
    nng_stat *statistics;
    if (nng_stats_get(&statistics) != 0)
        return false;
    bool remains = nng_stat_find_dialer(statistics, pipes->litter);
    nng_stats_free(statistics);
    return remains;
}

bool pipes_leaking(struct pipes *pipes, double now)
{
    if (pipes->litter.id && now < pipes->littered + 1)
        return false;
    bool remains = pipes->litter.id && litter_remains(pipes);
    pipes->litter.id = 0;
    if (!descriptors_short())
        return false;
    if (nng_dialer_create(&pipes->litter, pipes->socket, "inproc://litter") == 0)
        nng_dialer_close(pipes->litter);
    pipes->littered = now;
    return remains;
}

static void *close_socket(void *context)
{
    struct pipes *pipes = context;
    nng_close(pipes->socket);
    uv_mutex_lock(&pipes->lock);
    pipes->closed = true;
    uv_cond_signal(&pipes->closing);
    uv_mutex_unlock(&pipes->lock);
    return NULL;
}

void pipes_close(struct pipes *pipes)
{
    pthread_t closer;
    uv_mutex_lock(&pipes->lock);
    pipes->wake = NULL;
    if (pthread_create(&closer, NULL, close_socket, pipes) != 0)
        abort();
    while (!pipes->closed &&
           uv_cond_timedwait(&pipes->closing, &pipes->lock, CLOSING_NANOSECONDS) == 0)
        continue;
    bool closed = pipes->closed;
    uv_mutex_unlock(&pipes->lock);
    if (!closed) {
        pthread_detach(closer); /* and `pipes` stays with it */
        return;
    }
    pthread_join(closer, NULL);
    buffer_free(&pipes->events);
    uv_cond_destroy(&pipes->closing);
    uv_mutex_destroy(&pipes->lock);
    free(pipes);
}
