#include "output/outlet_state.h"

#include "base/limits.h"
#include "base/memory.h"
#include "report/rows.h"
#include "system/log.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Bytes that are written without waiting for the end of the loop's turn. */
enum { BATCH = 64 * 1024 };
/* Seconds between attempts, and between looks for a rotation. */
static const double FIRST_WAIT = 0.001, LAST_WAIT = 1;

struct outlet *outlet_new(const struct output_config *config)
{
    struct outlet *outlet = memory_new(1, sizeof *outlet);
    *outlet = (struct outlet){.config = config, .descriptor = -1, .header = "", .rotated = -1};
    return outlet;
}

static uint64_t queued_rows(const struct outlet *outlet)
{
    uint64_t count = 0;
    for (size_t i = outlet->first; i < outlet->queue.length; i++)
        count += outlet->queue.data[i] == '\n';
    return count;
}

void outlet_disconnect(struct outlet *outlet)
{
    if (outlet->descriptor >= 0)
        close(outlet->descriptor);
    outlet->descriptor = -1;
    outlet->sent = outlet->first;
}

void outlet_free(struct outlet *outlet)
{
    if (!outlet)
        return;
    if (outlet->queue.length)
        log_warning("output %s: %" PRIu64 " rows were still waiting", outlet->config->path,
                    queued_rows(outlet));
    outlet_disconnect(outlet);
    if (outlet->rotated >= 0)
        close(outlet->rotated);
    buffer_free(&outlet->queue);
    written_free(&outlet->written);
    free(outlet);
}

bool outlet_adopt(struct outlet *outlet, const struct output_config *config)
{
    const struct output_config *old = outlet->config;
    if (old->socket != config->socket || old->format != config->format ||
        strcmp(old->path, config->path) != 0)
        return false;
    outlet->config = config;
    return true;
}

/* A Unix socket connects at once or not at all. */
static bool open_socket(struct outlet *outlet)
{
    if (outlet->descriptor >= 0)
        return true;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, outlet->config->path, sizeof address.sun_path - 1);
    outlet->descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    outlet->header = report_row_header(outlet->config->format);
    if (connect(outlet->descriptor, (struct sockaddr *)&address, sizeof address) == 0)
        return true;
    int cause = errno;
    outlet_disconnect(outlet);
    errno = cause;
    return false;
}

/* Returns how many bytes went, and sets errno if that is not all. */
static size_t write_some(struct outlet *outlet, const char *bytes, size_t length)
{
    size_t done = 0;
    for (ssize_t got;
         done < length && (got = write(outlet->descriptor, bytes + done, length - done)) > 0;)
        done += (size_t)got;
    outlet->length += done;
    return done;
}

static void forget_sent(struct outlet *outlet)
{
    struct buffer *queue = &outlet->queue;
    const char *end = memrchr(queue->data + outlet->first, '\n', outlet->sent - outlet->first);
    if (end)
        outlet->first = (size_t)(end + 1 - queue->data);
    if (outlet->first < queue->length / 2)
        return;
    memmove(queue->data, queue->data + outlet->first, queue->length - outlet->first + 1);
    queue->length -= outlet->first;
    outlet->sent -= outlet->first;
    outlet->first = 0;
    if (!queue->length && queue->capacity > (size_t)4 * BATCH)
        buffer_free(queue);
}

/* Sets errno unless all has gone. */
static bool write_queue(struct outlet *outlet)
{
    outlet->header += write_some(outlet, outlet->header, strlen(outlet->header));
    if (*outlet->header || !outlet->queue.length)
        return !*outlet->header;
    outlet->sent +=
        write_some(outlet, outlet->queue.data + outlet->sent, outlet->queue.length - outlet->sent);
    int cause = errno;
    forget_sent(outlet);
    errno = cause;
    return !outlet->queue.length;
}

static void attempt(struct outlet *outlet, double now)
{
    uint64_t before = outlet->length;
    bool open = (outlet->config->socket ? open_socket : outlet_open_file)(outlet);
    bool done = open && write_queue(outlet), failed = !done && !(open && errno == EAGAIN);
    const char *cause = failed ? strerror(errno) : "";
    if (failed && strcmp(cause, outlet->problem.text) != 0)
        log_warning("output %s: %s; its rows wait", outlet->config->path, cause);
    error_set(&outlet->problem, "%s", cause);
    /* A full disk keeps its file, which may end in part of a row. */
    if (failed && !outlet->inode)
        outlet_disconnect(outlet);
    bool moving = !failed && outlet->length != before;
    outlet->wait = done ? 0 : moving ? FIRST_WAIT : fmin(2 * outlet->wait + FIRST_WAIT, LAST_WAIT);
    outlet->due = now + (done ? LAST_WAIT : outlet->wait);
    outlet->tried = outlet->queue.length;
}

void outlet_add(struct outlet *outlet, const struct output_row *row)
{
    struct buffer *queue = &outlet->queue;
    size_t start = queue->length;
    if (start - outlet->first >= LIMIT_OUTPUT_BYTES) {
        losses_add(&outlet->losses);
        return;
    }
    report_row(queue, outlet->config->format, row);
    if (queue->length == start ||
        written_take(&outlet->written, (struct span){queue->data + start, queue->length - start},
                     outlet->config->format, row->undated)) {
        queue->length = start;
        return;
    }
    outlet->rows++;
    outlet->unsaved++;
    if (queue->length - outlet->tried >= BATCH)
        attempt(outlet, clock_now());
}

double outlet_flush(struct outlet *outlet, double now)
{
    /* Until the state is saved, the rows in a file that is rotated away could not be found. */
    bool watching = outlet->inode && outlet->unsaved;
    bool waiting = outlet->wait > 0 || outlet->descriptor < 0;
    if (waiting || watching ? now >= outlet->due || (!waiting && outlet->queue.length)
                            : outlet->queue.length)
        attempt(outlet, now);
    if (now > outlet->written_until)
        written_free(&outlet->written);
    return watching || outlet->wait > 0 ? outlet->due : INFINITY;
}

void outlet_report(const struct outlet *outlet, struct node_status *status)
{
    struct error problem = outlet->problem;
    uint64_t queued = queued_rows(outlet);
    losses_explain(&outlet->losses, &problem);
    if (*problem.text)
        error_prefix(&problem, "output %s", outlet->config->path);
    status_add_output(status,
                      (struct output_status){outlet->config->socket ? "socket" : "file",
                                             outlet->config->path, problem.text,
                                             outlet->rows - queued, queued, outlet->losses.count});
}
