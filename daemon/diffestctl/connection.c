#include "connection.h"

#include "report/reply.h"

#include <errno.h>
#include <limits.h>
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

static bool fail(const struct daemon_link *connection, int cause)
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
    struct timeval limit = {(time_t)timeout, (suseconds_t)(fmod(timeout, 1) * 1e6)};
    setsockopt(fileno(connection->replies), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fileno(connection->replies), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

bool connection_open(struct daemon_link *connection, const char *path, double timeout)
{
    *connection = (struct daemon_link){.path = path};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return fail(connection, ENAMETOOLONG);
    memcpy(address.sun_path, path, strlen(path));
    int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);
    if (descriptor < 0 || !(connection->replies = fdopen(descriptor, "r")))
        return fail(connection, errno);
    connection_patience(connection, timeout);
    return connect(descriptor, (struct sockaddr *)&address, sizeof address) == 0 ||
           fail(connection, errno);
}

void connection_close(struct daemon_link *connection)
{
    if (connection->replies)
        fclose(connection->replies);
    free(connection->line);
}

bool connection_write(struct daemon_link *connection, const char *bytes, size_t length)
{
    while (length) {
        ssize_t sent = send(fileno(connection->replies), bytes, length, MSG_NOSIGNAL);
        if (sent >= 0) {
            bytes += sent;
            length -= (size_t)sent;
        } else if (errno == EPIPE || errno == ECONNRESET) {
            /* A daemon that turns a client away says why before it hangs up. */
            cJSON *reply = connection_result(connection, false);
            if (reply)
                fail(connection, EPIPE);
            cJSON_Delete(reply);
            return false;
        } else if (errno != EINTR) {
            return fail(connection, errno);
        }
    }
    return true;
}

bool connection_request(struct daemon_link *connection, cJSON *request)
{
    char *text = cJSON_PrintUnformatted(request);
    struct buffer line = {0};
    buffer_format(&line, "%s\n", text);
    bool ok = connection_write(connection, line.data, line.length);
    buffer_free(&line);
    free(text);
    cJSON_Delete(request);
    return ok;
}

void connection_finish(struct daemon_link *connection)
{
    shutdown(fileno(connection->replies), SHUT_WR);
}

cJSON *connection_read(struct daemon_link *connection)
{
    errno = 0;
    ssize_t length = getline(&connection->line, &connection->capacity, connection->replies);
    if (length <= 0 || connection->line[length - 1] != '\n') {
        fail(connection, errno);
        return NULL;
    }
    cJSON *reply = cJSON_Parse(connection->line);
    if (cJSON_IsObject(reply))
        return reply;
    cJSON_Delete(reply);
    client_say("what answers at %s is not diffestd", connection->path);
    return NULL;
}

cJSON *connection_result(struct daemon_link *connection, bool json)
{
    cJSON *reply = connection_read(connection);
    if (reply && json) {
        struct buffer out = {0};
        buffer_text(&out, connection->line);
        client_print(&out);
        buffer_free(&out);
    }
    if (!reply_item(reply, "error"))
        return reply;
    client_say("%s", reply_text(reply, "error"));
    cJSON_Delete(reply);
    return NULL;
}

/* Whether a reply has begun to arrive, in the socket or already in the stream's buffer. */
static bool has_reply(struct daemon_link *connection)
{
    int socket = fileno(connection->replies), on = 1, off = 0;
    ioctl(socket, FIONBIO, &on);
    int byte = getc(connection->replies);
    bool none = byte == EOF && ferror(connection->replies) && errno == EAGAIN;
    ioctl(socket, FIONBIO, &off);
    clearerr(connection->replies);
    ungetc(byte, connection->replies);
    return !none;
}

/* The daemon stops reading while its replies wait, so this must never block on a write. */
bool connection_converse(struct daemon_link *connection, int source, const char *path,
                         double timeout, reply_taker *take, void *context)
{
    char bytes[1 << 16];
    ssize_t length = 0, sent = 0;
    for (int socket = fileno(connection->replies);;) {
        while (has_reply(connection)) {
            cJSON *reply = connection_read(connection);
            bool read = reply, more = read && take(context, connection, reply);
            cJSON_Delete(reply);
            if (!more)
                return read;
        }
        bool hungry = sent == length && source >= 0;
        struct pollfd ends[] = {{socket, sent < length ? POLLIN | POLLOUT : POLLIN, 0},
                                {hungry ? source : -1, POLLIN, 0}};
        if (!poll(ends, 2, hungry || !timeout ? -1 : (int)fmin(ceil(1000 * timeout), INT_MAX)))
            return fail(connection, EAGAIN);
        if (ends[1].revents) {
            sent = 0;
            if ((length = read(source, bytes, sizeof bytes)) < 0)
                return client_say("%s: %s", path, strerror(errno));
            if (!length) {
                source = -1;
                connection_finish(connection);
            }
        } else if (ends[0].revents & POLLOUT) {
            /* If this fails for good, the next read tells why. */
            ssize_t more =
                send(socket, bytes + sent, (size_t)(length - sent), MSG_NOSIGNAL | MSG_DONTWAIT);
            sent += more > 0 ? more : 0;
        }
    }
}
