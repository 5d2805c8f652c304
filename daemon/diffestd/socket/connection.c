#include "socket/connection.h"

#include "report/json.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static void on_ready(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct connection *connection = poll->data;
    /* A socket that waits its turn would otherwise be reported on every turn of the loop. */
    if (status < 0 || connection->job.queued)
        connection_wait(connection, WAIT_NOTHING);
    scheduler_add(connection->scheduler, &connection->job);
}

void connection_open(struct connection *connection, struct daemon *daemon, int socket,
                     struct job job)
{
    *connection = (struct connection){.scheduler = daemon->scheduler, .job = job, .socket = socket};
    uv_poll_init(daemon->loop, &connection->poll, socket);
    connection->poll.data = connection;
    scheduler_add(connection->scheduler, &connection->job);
}

static void free_owner(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    free(connection->job.owner);
}

void connection_close(struct connection *connection)
{
    scheduler_cancel(connection->scheduler, &connection->job);
    uv_close((uv_handle_t *)&connection->poll, free_owner);
    close(connection->socket);
    connection->socket = -1;
}

void connection_wait(struct connection *connection, int events)
{
    if (events == connection->events)
        return;
    connection->events = events;
    if (events)
        uv_poll_start(&connection->poll, events, on_ready);
    else
        uv_poll_stop(&connection->poll);
}

bool connection_shows(const struct connection *connection, short event)
{
    struct pollfd entry = {.fd = connection->socket, .events = event};
    return poll(&entry, 1, 0) == 1 && (entry.revents & event);
}

void connection_attend(struct connection *connection)
{
    if (connection->events & (UV_READABLE | UV_WRITABLE) &&
        connection_shows(connection, connection->events & UV_READABLE ? POLLIN : POLLOUT))
        scheduler_add(connection->scheduler, &connection->job);
}

void connection_send_error(int socket, const char *text)
{
    struct buffer line = {0};
    report_error(&line, text);
    buffer_text(&line, "\n");
    send(socket, line.data, line.length, MSG_NOSIGNAL);
    buffer_free(&line);
}
