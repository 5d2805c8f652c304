#include "socket/server.h"

#include "base/json.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/work.h"
#include "follow/follow.h"
#include "node/control.h"
#include "report/json.h"
#include "socket/acceptor.h"
#include "socket/connection.h"
#include "socket/ingest.h"
#include "state/state.h"
#include "system/clock.h"
#include "system/log.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READ_BYTES = 2048 };

/* The ticket of a client whose reply is not ready to be promised. */
static const uint64_t REBUILDING = UINT64_MAX;

struct control_client {
    struct connection connection;
    struct server *server;
    struct buffer input, output;
    size_t sent;            /* of the output */
    size_t held;            /* bytes of memory, as last added to the server's total */
    struct buffer promised; /* the reply that waits for a save */
    uint64_t ticket;        /* of that save */
    struct scorer *scorer;  /* takes all further input, if not NULL */
    struct answer *answer;  /* the rest of a long reply, or NULL */
    struct buffer events;   /* that came in the middle of it */
    bool privileged, watching;
    bool put_off;  /* by paused work */
    bool skipping; /* the rest of a request that is too long */
    bool overrun;  /* by events that it did not read */
    bool ended;    /* it will send no more */
    TAILQ_ENTRY(control_client) link;
};

struct server {
    struct daemon *daemon;
    struct acceptor *acceptor;
    TAILQ_HEAD(, control_client) clients; /* the longest unserved first */
    size_t count, held;
};

static void drop(struct control_client *client)
{
    struct server *server = client->server;
    TAILQ_REMOVE(&server->clients, client, link);
    server->count--;
    server->held -= client->held;
    buffer_free(&client->input);
    buffer_free(&client->output);
    buffer_free(&client->promised);
    buffer_free(&client->events);
    answer_free(client->answer);
    scorer_free(client->scorer);
    connection_close(&client->connection);
}

static size_t most_held(const struct server *server)
{
    size_t most = 0;
    const struct control_client *client;
    TAILQ_FOREACH(client, &server->clients, link)
    {
        most = client->held > most ? client->held : most;
    }
    return most;
}

/* Past the limit, those who have been stuck the longest make room. The largest reply does not
 * count, since it may be over the limit by itself. */
static void account(struct control_client *client)
{
    struct server *server = client->server;
    size_t held = client->input.capacity + client->output.capacity + client->events.capacity +
                  (client->answer ? answer_held(client->answer) : 0) +
                  (client->scorer ? scorer_held(client->scorer) : 0);
    server->held += held - client->held;
    client->held = held;
    for (struct control_client *next, *other = TAILQ_FIRST(&server->clients);
         other && server->held - held > LIMIT_CLIENT_BYTES; other = next) {
        next = TAILQ_NEXT(other, link);
        if (other->connection.job.running || !other->held)
            continue;
        if (server->held - most_held(server) <= LIMIT_CLIENT_BYTES)
            return;
        log_warning("dropped a control client that was not reading its replies");
        drop(other);
    }
}

/* Takes the text, and leaves the buffer empty. */
static void reply(struct control_client *client, struct buffer *json)
{
    if (client->output.data) {
        buffer_append(&client->output, json->data, json->length);
        buffer_free(json);
    } else {
        client->output = *json;
        *json = (struct buffer){0};
    }
    buffer_text(&client->output, "\n");
}

static void refuse(struct control_client *client, const char *reason)
{
    report_error(&client->output, reason);
    buffer_text(&client->output, "\n");
}

/* Returns false if the client has gone. */
static bool flush(struct control_client *client)
{
    if (!client->output.length)
        return true;
    ssize_t sent = send(client->connection.socket, client->output.data + client->sent,
                        client->output.length - client->sent, MSG_NOSIGNAL);
    if (sent < 0)
        return errno == EAGAIN;
    client->sent += (size_t)sent;
    if (client->sent == client->output.length) {
        buffer_free(&client->output);
        client->sent = 0;
    }
    return true;
}

static bool continue_answer(struct control_client *client)
{
    enum answer_state state = answer_continue(client->answer, clock_now(), &client->output);
    client->put_off = state == ANSWER_WAITING;
    if (state == ANSWER_DONE) {
        answer_free(client->answer);
        client->answer = NULL;
        buffer_text(&client->output, "\n");
        buffer_append(&client->output, client->events.data, client->events.length);
        buffer_free(&client->events);
    }
    return true;
}

static void answer(struct control_client *client, const char *line, size_t length)
{
    struct daemon *daemon = client->server->daemon;
    struct buffer json = {0};
    struct error error;
    switch (control_answer(daemon->node, line, length, client->privileged, clock_now(), &json,
                           &client->answer)) {
    case CONTROL_REPLY:
        break;
    case CONTROL_LATER:
        client->put_off = true;
        return;
    case CONTROL_ANSWER:
        continue_answer(client);
        return;
    case CONTROL_STATUS:
        status_write(daemon, &json);
        break;
    case CONTROL_PEERS:
        status_write_peers(daemon, &json);
        break;
    case CONTROL_WATCH:
        client->watching = true;
        break;
    case CONTROL_SCORE:
        client->scorer = control_scorer(daemon->node, line, length, &client->output);
        break;
    case CONTROL_SAVE:
        ingest_catch_up(daemon->ingest);
        client->promised = json;
        client->ticket = state_save(daemon->state);
        return;
    case CONTROL_REBUILD:
        if (follow_rebuild(daemon->follow, json.data, &error)) {
            client->promised = json;
            client->ticket = REBUILDING;
            return;
        }
        buffer_clear(&json);
        report_error(&json, error.text);
        break;
    case CONTROL_RELOAD:
        if (!daemon_reload(daemon, &error)) {
            buffer_clear(&json);
            report_error(&json, error.text);
        } else if (node_afresh(daemon->node, 0)) {
            json.length--; /* the closing brace */
            json_open(&json, "afresh", '[');
            for (size_t i = 0; node_afresh(daemon->node, i); i++)
                json_put_text(&json, NULL, node_afresh(daemon->node, i));
            buffer_text(&json, "]}");
        }
        break;
    }
    reply(client, &json);
}

static void consume(struct buffer *input, size_t length)
{
    input->length -= length;
    memmove(input->data, input->data + length, input->length + 1);
    if (!input->length)
        buffer_free(input);
}

/* One line. No bytes end the input. */
static bool take_reading(struct control_client *client)
{
    struct buffer *input = &client->input;
    if (!input->length && !client->ended)
        return false;
    if ((client->put_off = scorer_waits(client->scorer)))
        return true;
    const char *newline = input->length ? memchr(input->data, '\n', input->length) : NULL;
    size_t length = newline ? (size_t)(newline + 1 - input->data) : input->length;
    struct error error;
    bool fed = scorer_feed(client->scorer, length ? input->data : "", length, &error);
    if (!fed)
        refuse(client, error.text);
    if (fed && length) {
        consume(input, length);
        return true;
    }
    scorer_free(client->scorer);
    client->scorer = NULL;
    client->ended = true;
    buffer_free(input);
    return true;
}

/* Handles the first request in the input, if it is whole. */
static bool take_request(struct control_client *client)
{
    struct buffer *input = &client->input;
    if (!input->length)
        return false;
    const char *newline = memchr(input->data, '\n', input->length);
    size_t length = newline ? (size_t)(newline - input->data) : input->length;
    if (length > LIMIT_REQUEST && !client->skipping) {
        struct error error;
        error_set(&error, "a request has at most %d bytes", LIMIT_REQUEST);
        refuse(client, error.text);
        client->skipping = true;
    }
    if (!newline && !client->ended && !client->skipping)
        return false;
    if (client->skipping)
        client->skipping = !newline;
    else if (strspn(input->data, " \t\r") < length)
        answer(client, input->data, length);
    if (client->answer || !client->put_off)
        consume(input, newline ? length + 1 : length);
    return true;
}

/* Returns whether anything happened. */
static bool receive(struct control_client *client)
{
    if (client->ended)
        return false;
    char bytes[READ_BYTES];
    ssize_t got = read(client->connection.socket, bytes, sizeof bytes);
    if (got < 0 && errno == EAGAIN)
        return false;
    if (got > 0)
        buffer_append(&client->input, bytes, (size_t)got);
    else
        client->ended = true;
    return true;
}

/* A watcher may half-close and go on listening. */
static bool is_finished(const struct control_client *client)
{
    return client->ended && (!client->watching || connection_shows(&client->connection, POLLHUP));
}

/* As many as there is time for, so that their replies go out in one call. */
static bool take_readings(struct control_client *client)
{
    bool taken = take_reading(client);
    while (client->scorer && client->input.length && !client->put_off && !work_yields())
        take_reading(client);
    return taken;
}

/* A request is answered in the turn in which it is read, since each turn may wait for others. */
static bool take_input(struct control_client *client)
{
    bool (*take)(struct control_client *) = client->scorer ? take_readings : take_request;
    if (take(client))
        return true;
    if (!receive(client))
        return false;
    take(client);
    return true;
}

static bool serve(void *owner)
{
    struct control_client *client = owner;
    bool ready = !client->output.length && !client->promised.length;
    client->put_off = false;
    bool progress = ready && (client->answer ? continue_answer(client) : take_input(client));
    TAILQ_REMOVE(&client->server->clients, client, link);
    TAILQ_INSERT_TAIL(&client->server->clients, client, link);
    if (!flush(client) || client->overrun) {
        drop(client);
        return false;
    }
    account(client);

    if (client->output.length)
        connection_wait(&client->connection, UV_WRITABLE);
    else if (client->promised.length)
        connection_wait(&client->connection, WAIT_NOTHING);
    else if (client->put_off)
        scheduler_put_off(client->connection.scheduler, &client->connection.job);
    else if (progress || !ready)
        return true;
    else if (is_finished(client))
        drop(client);
    else
        connection_wait(&client->connection, client->ended ? WAIT_HANGUP : UV_READABLE);
    return false;
}

/* The client that has been quiet the longest; a watcher only if all are. */
static struct control_client *find_idlest(struct server *server)
{
    struct control_client *client, *watcher = NULL;
    TAILQ_FOREACH(client, &server->clients, link)
    {
        if (client->connection.job.running)
            continue;
        if (!client->watching)
            return client;
        watcher = watcher ? watcher : client;
    }
    return watcher;
}

static void on_client(void *context, int socket)
{
    struct server *server = context;
    if (server->count >= LIMIT_CLIENTS) {
        log_warning("dropped the idlest of %d control clients", LIMIT_CLIENTS);
        drop(find_idlest(server));
    }
    struct control_client *client = memory_new(1, sizeof *client);
    client->server = server;
    struct ucred peer;
    socklen_t size = sizeof peer;
    client->privileged = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
                         (peer.uid == 0 || peer.uid == geteuid());
    TAILQ_INSERT_TAIL(&server->clients, client, link);
    server->count++;
    connection_open(&client->connection, server->daemon, socket,
                    job_new(LANE_QUERIES, serve, client));
}

struct server *server_open(struct daemon *daemon, struct error *error)
{
    struct server *server = memory_new(1, sizeof *server);
    server->daemon = daemon;
    TAILQ_INIT(&server->clients);
    /* Anyone who can reach the folder may ask; the peer's credentials guard what changes things. */
    struct acceptor_access anyone = {.mode = 0666};
    server->acceptor =
        acceptor_open(daemon, daemon->config->control, anyone, on_client, server, error);
    if (server->acceptor)
        return server;
    free(server);
    return NULL;
}

void server_close(struct server *server)
{
    acceptor_close(server->acceptor);
    for (struct control_client *next, *client = TAILQ_FIRST(&server->clients); client;
         client = next) {
        next = TAILQ_NEXT(client, link);
        flush(client);
        drop(client);
    }
    free(server);
}

void server_attend(struct server *server)
{
    acceptor_catch_up(server->acceptor);
    struct control_client *client;
    TAILQ_FOREACH(client, &server->clients, link)
    {
        connection_attend(&client->connection);
    }
}

/* The event may come from a watcher's own request, so nobody is dropped until its job runs. */
void server_event(struct server *server, const struct node_event *event)
{
    struct control_client *client;
    TAILQ_FOREACH(client, &server->clients, link)
    {
        if (!client->watching)
            continue;
        struct buffer *out = client->answer ? &client->events : &client->output;
        if (out->length > LIMIT_EVENT_BYTES) {
            client->overrun = true;
        } else {
            report_event(out, event);
            buffer_text(out, "\n");
        }
        scheduler_add(server->daemon->scheduler, &client->connection.job);
    }
}

static struct control_client *find_rebuilding(const struct server *server)
{
    struct control_client *client = TAILQ_FIRST(&server->clients);
    while (client && (!client->promised.length || client->ticket != REBUILDING))
        client = TAILQ_NEXT(client, link);
    return client;
}

void server_rebuilt(struct server *server, const struct buffer *json)
{
    /* The save may pause, and clients may then be dropped. */
    uint64_t ticket = find_rebuilding(server) ? state_save(server->daemon->state) : 0;
    for (struct control_client *client; (client = find_rebuilding(server));) {
        buffer_clear(&client->promised);
        buffer_append(&client->promised, json->data, json->length);
        client->ticket = ticket;
    }
}

void server_saved(struct server *server, uint64_t ticket, const char *failure)
{
    struct control_client *client;
    TAILQ_FOREACH(client, &server->clients, link)
    {
        if (!client->promised.length || client->ticket > ticket)
            continue;
        if (failure)
            refuse(client, failure);
        else
            reply(client, &client->promised);
        buffer_free(&client->promised);
        scheduler_add(server->daemon->scheduler, &client->connection.job);
    }
}
