#include "socket/ingest.h"

#include "base/json.h"
#include "base/limits.h"
#include "base/memory.h"
#include "row/stream.h"
#include "socket/acceptor.h"
#include "socket/connection.h"
#include "state/state.h"
#include "system/clock.h"
#include "system/disk.h"
#include "system/handle.h"
#include "system/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Milliseconds for which a client that is ahead of the others in time is left unread. */
enum { PAUSE = 5 };

struct producer {
    struct connection connection;
    struct inlet *inlet;
    struct stream *stream;
    size_t held; /* bytes of memory, as last added to the total */
    double read_at;
    bool begun, paused;
    LIST_ENTRY(producer) link;
};

struct inlet {
    struct ingest *ingest;
    char *path;
    const struct input_config *config;
    struct acceptor *acceptor;
    struct line_counts counts;
    size_t clients;
    LIST_HEAD(, producer) producers;
    TAILQ_ENTRY(inlet) link;
};

/* The answer to a client that has brought a backlog, held until that is on disk. */
struct held_answer {
    int socket;
    struct line_counts counts;
    uint64_t ticket;
    STAILQ_ENTRY(held_answer) link;
};

struct ingest {
    struct daemon *daemon;
    TAILQ_HEAD(, inlet) inlets;
    STAILQ_HEAD(, held_answer) answers;
    size_t clients, held;
    uv_timer_t *resume;
    char bytes[QUANTUM_MOST]; /* on the stack, its guard probes would cost more than a short line */
};

static void drop(struct producer *producer)
{
    struct inlet *inlet = producer->inlet;
    inlet->clients--;
    inlet->ingest->clients--;
    inlet->ingest->held -= producer->held;
    LIST_REMOVE(producer, link);
    stream_free(producer->stream);
    connection_close(&producer->connection);
}

/* A failed save is no `error`, lest the client send again what the models have. */
static void answer(int socket, struct line_counts counts, const char *unsaved)
{
    struct buffer reply = {0};
    json_open(&reply, NULL, '{');
    json_put_count(&reply, "accepted", counts.accepted);
    json_put_count(&reply, "rejected", counts.rejected);
    if (unsaved)
        json_put_message(&reply, "unsaved", unsaved);
    buffer_text(&reply, "}\n");
    send(socket, reply.data, reply.length, MSG_NOSIGNAL);
    buffer_free(&reply);
}

static void finish(struct producer *producer)
{
    struct ingest *ingest = producer->inlet->ingest;
    stream_finish(producer->stream);
    struct line_counts counts = stream_counts(producer->stream);
    uint64_t ticket = state_save_backlog(ingest->daemon->state, counts.accepted);
    int socket = ticket ? fcntl(producer->connection.socket, F_DUPFD_CLOEXEC, 0) : -1;
    if (socket < 0) {
        answer(producer->connection.socket, counts, NULL);
    } else {
        struct held_answer *held = memory_new(1, sizeof *held);
        *held = (struct held_answer){.socket = socket, .counts = counts, .ticket = ticket};
        STAILQ_INSERT_TAIL(&ingest->answers, held, link);
    }
    drop(producer);
}

void ingest_saved(struct ingest *ingest, uint64_t ticket, const char *failure)
{
    struct held_answer *held;
    while ((held = STAILQ_FIRST(&ingest->answers)) && held->ticket <= ticket) {
        STAILQ_REMOVE_HEAD(&ingest->answers, link);
        answer(held->socket, held->counts, failure);
        close(held->socket);
        free(held);
    }
}

/* Takes off a first line that names the one model to feed. Returns false if there is no such. */
static bool choose_model(struct producer *producer, struct span *bytes)
{
    size_t mark = strlen(CONFIG_MODEL_LINE);
    producer->begun = true;
    if (bytes->length < mark || memcmp(bytes->at, CONFIG_MODEL_LINE, mark) != 0)
        return true;
    const char *end = memchr(bytes->at, '\n', bytes->length);
    char name[LIMIT_NAME + 2];
    span_show(name, sizeof name, span_between(bytes->at + mark, end ? end : span_end(*bytes)));
    if (end && stream_restrict(producer->stream, name)) {
        *bytes = span_between(end + 1, span_end(*bytes));
        return true;
    }
    struct error error;
    error_set(&error, "this node has no model \"%s\"", name);
    connection_send_error(producer->connection.socket, error.text);
    /* So that nothing more of what it has sent is taken, by whoever reads next. */
    stream_restrict(producer->stream, "");
    return false;
}

/* Returns what read(2) does. */
static ssize_t take(struct producer *producer, size_t most)
{
    char *bytes = producer->inlet->ingest->bytes;
    producer->read_at = clock_now();
    node_advance(producer->inlet->ingest->daemon->node, producer->read_at);
    ssize_t got =
        read(producer->connection.socket, bytes, most < QUANTUM_MOST ? most : QUANTUM_MOST);
    if (got > 0) {
        struct span lines = {bytes, (size_t)got};
        if (!producer->begun && !choose_model(producer, &lines)) {
            errno = EPROTO;
            return -1;
        }
        stream_feed(producer->stream, lines.at, lines.length);
        size_t held = stream_held(producer->stream);
        producer->inlet->ingest->held += held - producer->held;
        producer->held = held;
    }
    return got;
}

/* Of those who hold more than an equal share, the one that has been quiet the longest. */
static struct producer *find_hoarder(const struct ingest *ingest)
{
    struct producer *found = NULL, *producer;
    struct inlet *inlet;
    TAILQ_FOREACH(inlet, &ingest->inlets, link)
    {
        LIST_FOREACH(producer, &inlet->producers, link)
        {
            if (producer->held > LIMIT_CLIENT_BYTES / LIMIT_CLIENTS &&
                (!found || producer->read_at < found->read_at))
                found = producer;
        }
    }
    return found;
}

static void make_room(const struct producer *active)
{
    struct ingest *ingest = active->inlet->ingest;
    struct producer *hoarder;
    while (ingest->held > LIMIT_CLIENT_BYTES && (hoarder = find_hoarder(ingest)) &&
           hoarder != active) {
        log_warning("%s: dropped a client, since long lines and headers hold over %d MiB",
                    hoarder->inlet->path, LIMIT_CLIENT_BYTES >> 20);
        connection_send_error(hoarder->connection.socket, "too many clients have long lines");
        drop(hoarder);
    }
}

static void resume(uv_timer_t *timer)
{
    struct ingest *ingest = timer->data;
    struct producer *producer;
    struct inlet *inlet;
    TAILQ_FOREACH(inlet, &ingest->inlets, link)
    {
        LIST_FOREACH(producer, &inlet->producers, link)
        {
            if (producer->paused)
                scheduler_add(ingest->daemon->scheduler, &producer->connection.job);
        }
    }
    node_advance(ingest->daemon->node, clock_now());
}

static bool serve(void *owner)
{
    struct producer *producer = owner;
    uv_timer_t *timer = producer->inlet->ingest->resume;
    size_t quantum = stream_portion(producer->stream, producer->connection.job.quantum);
    producer->paused = !quantum;
    if (producer->paused) {
        connection_wait(&producer->connection, WAIT_NOTHING);
        if (!uv_is_active((uv_handle_t *)timer))
            uv_timer_start(timer, resume, PAUSE, 0);
        return false;
    }
    ssize_t got = take(producer, quantum);
    if (got == 0) {
        finish(producer);
    } else if (got < 0 && errno != EAGAIN) {
        drop(producer);
    } else {
        make_room(producer);
        if ((size_t)got == quantum)
            return true;
        connection_wait(&producer->connection, UV_READABLE);
    }
    return false;
}

static void on_client(void *context, int socket)
{
    struct inlet *inlet = context;
    struct ingest *ingest = inlet->ingest;
    if (ingest->clients >= LIMIT_CLIENTS) {
        log_warning("%s: refused a client, since %d are connected", inlet->path, LIMIT_CLIENTS);
        connection_send_error(socket, "too many clients");
        close(socket);
        return;
    }
    struct producer *producer = memory_new(1, sizeof *producer);
    producer->inlet = inlet;
    producer->stream =
        stream_new(node_router(ingest->daemon->node), &inlet->config->reader, &inlet->counts);
    LIST_INSERT_HEAD(&inlet->producers, producer, link);
    inlet->clients++;
    ingest->clients++;
    connection_open(&producer->connection, ingest->daemon, socket,
                    job_new(LANE_INPUT, serve, producer));
}

/* Reads what has been written and no more, however fast the client goes on. */
static void catch_up(struct producer *producer)
{
    bool ended = connection_shows(&producer->connection, POLLRDHUP);
    int waiting = 0;
    ioctl(producer->connection.socket, FIONREAD, &waiting);
    for (ssize_t got; waiting > 0 && (got = take(producer, (size_t)waiting)) > 0;)
        waiting -= (int)got;
    if (ended)
        finish(producer);
}

static void catch_up_inlet(struct inlet *inlet)
{
    for (struct producer *next, *producer = LIST_FIRST(&inlet->producers); producer;
         producer = next) {
        next = LIST_NEXT(producer, link);
        catch_up(producer);
    }
}

void ingest_catch_up(struct ingest *ingest)
{
    struct inlet *inlet;
    TAILQ_FOREACH(inlet, &ingest->inlets, link)
    {
        acceptor_catch_up(inlet->acceptor);
        catch_up_inlet(inlet);
    }
}

static void close_inlet(struct inlet *inlet)
{
    acceptor_close(inlet->acceptor);
    catch_up_inlet(inlet);
    for (struct producer *next, *producer = LIST_FIRST(&inlet->producers); producer;
         producer = next) {
        next = LIST_NEXT(producer, link);
        /* Later writes fail, so a client never believes in a line that was not read. */
        shutdown(producer->connection.socket, SHUT_RD);
        while (take(producer, QUANTUM_MOST) > 0)
            continue;
        connection_send_error(producer->connection.socket, "the daemon has closed this socket");
        drop(producer);
    }
    TAILQ_REMOVE(&inlet->ingest->inlets, inlet, link);
    free(inlet->path);
    free(inlet);
}

static struct acceptor_access access_of(const struct input_config *input)
{
    return (struct acceptor_access){.group = input->group, .mode = input->mode};
}

static bool open_inlet(struct ingest *ingest, const struct input_config *input, struct error *error)
{
    struct inlet *inlet;
    TAILQ_FOREACH(inlet, &ingest->inlets, link)
    {
        if (strcmp(inlet->path, input->path) == 0)
            return acceptor_permit(inlet->acceptor, access_of(input), error) ||
                   error_prefix(error, "%s", input->path);
    }
    inlet = memory_new(1, sizeof *inlet);
    *inlet = (struct inlet){.ingest = ingest, .config = input};
    inlet->acceptor =
        acceptor_open(ingest->daemon, input->path, access_of(input), on_client, inlet, error);
    if (!inlet->acceptor) {
        free(inlet);
        return false;
    }
    inlet->path = memory_text(input->path);
    TAILQ_INSERT_TAIL(&ingest->inlets, inlet, link);
    return true;
}

bool ingest_prepare(struct ingest *ingest, const struct config *config, struct error *error)
{
    for (size_t i = 0; i < config->input_count; i++) {
        if (config->inputs[i].kind == INPUT_SOCKET &&
            !open_inlet(ingest, &config->inputs[i], error))
            return false;
    }
    return true;
}

static const struct input_config *find_input(const struct config *config, const char *path)
{
    for (size_t i = 0; config && i < config->input_count; i++) {
        if (config->inputs[i].kind == INPUT_SOCKET && strcmp(config->inputs[i].path, path) == 0)
            return &config->inputs[i];
    }
    return NULL;
}

void ingest_settle(struct ingest *ingest, const struct config *config)
{
    for (struct inlet *next, *inlet = TAILQ_FIRST(&ingest->inlets); inlet; inlet = next) {
        next = TAILQ_NEXT(inlet, link);
        const struct input_config *input = find_input(config, inlet->path);
        if (!input) {
            close_inlet(inlet);
            continue;
        }
        /* A configuration that was then refused may have changed the group and mode. */
        struct error ignored;
        if (input == inlet->config)
            acceptor_permit(inlet->acceptor, access_of(input), &ignored);
        inlet->config = input;
        for (struct producer *producer = LIST_FIRST(&inlet->producers); producer;
             producer = LIST_NEXT(producer, link))
            stream_configure(producer->stream, &input->reader);
    }
}

struct ingest *ingest_new(struct daemon *daemon)
{
    struct ingest *ingest = memory_new(1, sizeof *ingest);
    ingest->daemon = daemon;
    TAILQ_INIT(&ingest->inlets);
    STAILQ_INIT(&ingest->answers);
    ingest->resume = handle_new(UV_TIMER, ingest);
    uv_timer_init(daemon->loop, ingest->resume);
    return ingest;
}

void ingest_close(struct ingest *ingest)
{
    ingest_settle(ingest, NULL);
    ingest_saved(ingest, UINT64_MAX, "the daemon could not start");
    handle_close(ingest->resume);
    free(ingest);
}

void ingest_report(struct ingest *ingest, struct node_status *status)
{
    struct inlet *inlet;
    TAILQ_FOREACH(inlet, &ingest->inlets, link)
    {
        char *path = disk_absolute(inlet->path);
        status_add_input(status, (struct input_status){SOURCE_SOCKET, path, .lines = inlet->counts,
                                                       .clients = inlet->clients});
        free(path);
    }
}
