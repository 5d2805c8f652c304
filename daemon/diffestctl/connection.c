#include "connection.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

static const char *advice(int cause)
{
    switch (cause) {
    case ENOENT:
        return "  Is diffestd running? Try `systemctl status diffestd`.\n"
               "  If its socket is elsewhere, give --socket PATH or set DIFFESTD_SOCKET.\n";
    case ECONNREFUSED:
        return "  Nothing listens there now. `journalctl -u diffestd` may say why it stopped.\n";
    case EACCES:
        return "  Use sudo, or join the group that owns the socket.\n";
    default:
        return "";
    }
}

bool connection_fail(const struct daemon_link *connection, int cause)
{
    if (cause == EAGAIN)
        client_say("the daemon at %s did not answer in time", connection->path);
    else if (cause == 0 || cause == EPIPE || cause == ECONNRESET)
        client_say("the daemon at %s closed the connection", connection->path);
    else
        client_say("no daemon answers at %s: %s", connection->path, strerror(cause));
    fputs(advice(cause), stderr);
    return false;
}

void connection_patience(struct daemon_link *connection, double timeout)
{
    connection->timeout = timeout;
    struct timeval limit = {(time_t)timeout, (suseconds_t)(fmod(timeout, 1) * 1e6)};
    setsockopt(fileno(connection->replies), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fileno(connection->replies), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

bool connection_open(struct daemon_link *connection, const char *path, double timeout)
{
    *connection = (struct daemon_link){.path = path};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return connection_fail(connection, ENAMETOOLONG);
    memcpy(address.sun_path, path, strlen(path));
    int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);
    if (descriptor < 0 || !(connection->replies = fdopen(descriptor, "r")))
        return connection_fail(connection, errno);
    connection_patience(connection, timeout);
    return connect(descriptor, (struct sockaddr *)&address, sizeof address) == 0 ||
           connection_fail(connection, errno);
}

void connection_close(struct daemon_link *connection)
{
    if (connection->replies)
        fclose(connection->replies);
    free(connection->line);
}

cJSON *connection_parse(const struct daemon_link *connection, const char *text)
{
    cJSON *reply = cJSON_Parse(text);
    if (cJSON_IsObject(reply))
        return reply;
    cJSON_Delete(reply);
    client_say("what answers at %s is not diffestd", connection->path);
    return NULL;
}

static cJSON *connection_read(struct daemon_link *connection)
{
    errno = 0;
    ssize_t length = getline(&connection->line, &connection->capacity, connection->replies);
    if (length <= 0 || connection->line[length - 1] != '\n') {
        connection_fail(connection, errno);
        return NULL;
    }
    return connection_parse(connection, connection->line);
}

cJSON *connection_result(struct daemon_link *connection, bool json)
{
    cJSON *reply = connection_read(connection);
    if (reply && json)
        client_format("%s", connection->line);
    if (!reply || client_accept(reply))
        return reply;
    cJSON_Delete(reply);
    return NULL;
}

bool connection_send(struct daemon_link *connection, const struct client *client, cJSON *request)
{
    char *text = cJSON_PrintUnformatted(request), *line = memory_format("%s\n", text);
    bool open = connection_open(connection, client->socket, client->timeout);
    /* If this fails, the read tells why: a daemon that turns a client away says so first. */
    if (open)
        send(fileno(connection->replies), line, strlen(line), MSG_NOSIGNAL);
    free(line);
    free(text);
    cJSON_Delete(request);
    return open;
}

cJSON *connection_ask(struct daemon_link *connection, const struct client *client, cJSON *request,
                      bool json)
{
    return connection_send(connection, client, request) ? connection_result(connection, json)
                                                        : NULL;
}

/* Reads what has arrived, and returns whether `line` then has a whole reply. Until then its start
 * is kept in `begun`, and errno is EAGAIN if the rest may come. */
static bool read_arrived(struct daemon_link *connection, struct buffer *begun)
{
    clearerr(connection->replies);
    errno = 0;
    ssize_t length = getline(&connection->line, &connection->capacity, connection->replies);
    if (length <= 0)
        return false;
    buffer_append(begun, connection->line, (size_t)length);
    if (begun->data[begun->length - 1] != '\n')
        return false;
    char *line = connection->line;
    size_t capacity = connection->capacity;
    connection->line = begun->data;
    connection->capacity = begun->capacity;
    *begun = (struct buffer){.data = line, .capacity = capacity};
    return true;
}

/* The daemon stops reading while its replies wait, so this must never block on a write. */
static bool converse(struct daemon_link *connection, int source, const char *path,
                     struct buffer *begun, reply_taker *take, void *context)
{
    char bytes[1 << 16];
    ssize_t length = 0, sent = 0;
    for (int socket = fileno(connection->replies);;) {
        bool hungry = sent == length && source >= 0;
        struct pollfd ends[] = {{socket, sent < length ? POLLIN | POLLOUT : POLLIN, 0},
                                {hungry ? source : -1, POLLIN, 0}};
        if (!poll(ends, 2, hungry ? -1 : (int)ceil(1000 * connection->timeout)))
            return connection_fail(connection, EAGAIN);
        while (read_arrived(connection, begun)) {
            cJSON *reply = connection_parse(connection, connection->line);
            bool read = reply, more = read && take(context, connection, reply);
            cJSON_Delete(reply);
            if (!more)
                return read;
        }
        if (errno != EAGAIN)
            return connection_fail(connection, errno);
        client_flush();
        if (ends[1].revents) {
            sent = 0;
            if ((length = read(source, bytes, sizeof bytes)) < 0)
                return client_say("%s: %s", path, strerror(errno));
            if (!length) {
                source = -1;
                shutdown(socket, SHUT_WR);
            }
        }
        if (sent < length) {
            ssize_t more = send(socket, bytes + sent, (size_t)(length - sent), MSG_NOSIGNAL);
            sent += more > 0 ? more : 0;
        }
    }
}

bool connection_converse(struct daemon_link *connection, const char *path, reply_taker *take,
                         void *context)
{
    int source = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (source < 0)
        return client_say("%s: %s", path, strerror(errno));
    if (strcmp(path, "-") == 0 && isatty(source))
        client_say("reading lines from the terminal; end with Ctrl-D");
    struct buffer begun = {0};
    ioctl(fileno(connection->replies), FIONBIO, &(int){1});
    bool ok = converse(connection, source, path, &begun, take, context);
    client_flush();
    buffer_free(&begun);
    close(source);
    return ok;
}
