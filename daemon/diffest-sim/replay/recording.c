#include "recording.h"

#include "base/memory.h"
#include "row/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 32768 };

struct recording {
    const char *path;
    int descriptor, failure;
    uint64_t size, done;
    struct stream *stream;
    struct line_counts counts;
    const struct tally *tally;

    /* The stream is given one line at a time, so that a rejection has a line number. */
    char chunk[CHUNK];
    const char *next;
    size_t left, line_left;
    uint64_t line;
    bool within_line, drained, ended;

    bool holding;
    double time;
    uint64_t partly; /* of the node's count */
    struct error first_rejection, first_partly_used;
};

static struct stream *open_stream(struct recording *recording, const struct config *config,
                                  struct node *node)
{
    char *whole = realpath(recording->path, NULL), *alias;
    const struct input_config *input = config_choose_input(config, recording->path, whole, &alias);
    struct stream *stream =
        stream_new(node_router(node), input && input->kind == INPUT_FILE ? &input->reader : NULL,
                   &recording->counts);
    stream_set_path(stream, alias);
    free(alias);
    free(whole);
    return stream;
}

struct recording *recording_open(const char *path, const struct config *config, struct node *node,
                                 struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        error_set(error, "%s: %s", path, strerror(errno));
        return NULL;
    }
    struct recording *recording = memory_new(1, sizeof *recording);
    struct stat status;
    if (fstat(descriptor, &status) == 0)
        recording->size = (uint64_t)status.st_size;
    recording->path = path;
    recording->descriptor = descriptor;
    recording->next = recording->chunk;
    recording->stream = open_stream(recording, config, node);
    recording->tally = router_tally(node_router(node));
    return recording;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    stream_free(recording->stream);
    close(recording->descriptor);
    free(recording);
}

static void note_rejection(struct recording *recording)
{
    if (recording->partly && !recording->first_partly_used.text[0])
        error_set(&recording->first_partly_used, "%s:%" PRIu64 ": %s", recording->path,
                  recording->line, recording->tally->partly.cause);
    if (!recording->counts.rejected || recording->first_rejection.text[0])
        return;
    for (size_t kind = 0; kind < REJECTION_KINDS; kind++)
        if (recording->tally->kinds[kind].count &&
            (!recording->first_rejection.text[0] ||
             recording->tally->kinds[kind].line_number == recording->line))
            error_set(&recording->first_rejection, "%s:%" PRIu64 ": %s", recording->path,
                      recording->line, recording->tally->kinds[kind].cause);
}

static void read_chunk(struct recording *recording)
{
    ssize_t got = read(recording->descriptor, recording->chunk, CHUNK);
    if (got < 0)
        recording->failure = errno;
    recording->drained = got <= 0;
    recording->next = recording->chunk;
    recording->left = got > 0 ? (size_t)got : 0;
    recording->done += recording->left;
}

static void advance_line(struct recording *recording)
{
    if (!recording->left)
        read_chunk(recording);
    if (!recording->left)
        return;
    const char *end = memchr(recording->next, '\n', recording->left);
    recording->line_left = end ? (size_t)(end + 1 - recording->next) : recording->left;
    recording->left -= recording->line_left;
    recording->line += !recording->within_line;
    recording->within_line = !end;
}

bool recording_peek(struct recording *recording, double *time)
{
    while (!recording->holding && !recording->ended) {
        recording->holding = stream_next(recording->stream, &recording->next, &recording->line_left,
                                         recording->drained, &recording->time);
        recording->ended = !recording->holding && recording->drained;
        note_rejection(recording);
        /* Only now, as one line can give several readings. */
        if (!recording->holding && !recording->ended)
            advance_line(recording);
    }
    *time = recording->time;
    return recording->holding;
}

void recording_take(struct recording *recording)
{
    uint64_t before = recording->tally->partly.count;
    stream_take(recording->stream);
    recording->partly += recording->tally->partly.count - before;
    recording->holding = false;
    note_rejection(recording);
}

double recording_progress(const struct recording *recording)
{
    uint64_t done = recording->done - recording->left;
    if (recording->ended)
        return 1;
    return done < recording->size ? (double)done / (double)recording->size : 0;
}

enum reading recording_verdict(const struct recording *recording, struct error *message)
{
    const struct line_counts *counts = &recording->counts;
    if (recording->failure) {
        error_set(message, "%s: %s", recording->path, strerror(recording->failure));
        return READING_FAILED;
    }
    if (!counts->rejected)
        return READING_CLEAN;
    error_set(message, "%s (%" PRIu64 " of %" PRIu64 " lines rejected)",
              recording->first_rejection.text, counts->rejected,
              counts->rejected + counts->accepted);
    return counts->accepted ? READING_FLAWED : READING_FAILED;
}

bool recording_partly_used(const struct recording *recording, struct error *message)
{
    error_set(message, "%s (%" PRIu64 " of %" PRIu64 " lines reached only some models)",
              recording->first_partly_used.text, recording->partly,
              recording->counts.rejected + recording->counts.accepted);
    return recording->partly > 0;
}
