#include "recording.h"

#include "base/limits.h"
#include "base/memory.h"
#include "row/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 8192 };

/* A stretch of the file whose time runs forward. An export that is sorted by unit has one for each
 * unit, and they are played side by side. */
struct passage {
    struct stream *stream;
    uint64_t offset, end; /* of the next chunk; UINT64_MAX for the end of the file */

    /* The stream is given one line at a time, so that a rejection has a line number. */
    char chunk[CHUNK];
    const char *next;
    size_t left, line_left;
    uint64_t line;
    bool within_line, drained, ended;

    bool holding;
    double time;
};

struct recording {
    const char *path;
    const struct config *config;
    struct router *router;
    int descriptor, failure;
    bool regular;
    uint64_t size, done;
    struct line_counts counts;
    const struct tally *tally;

    struct passage *passages, *due;
    size_t count;
    uint64_t partly; /* of the node's count */
    struct error first_rejection, first_partly_used;
};

static struct stream *open_stream(struct recording *recording, struct line_counts *counts)
{
    char *whole = realpath(recording->path, NULL), *alias;
    const struct input_config *input =
        config_choose_input(recording->config, recording->path, whole, &alias);
    struct stream *stream = stream_new(
        recording->router, input && input->kind == INPUT_FILE ? &input->reader : NULL, counts);
    stream_set_path(stream, alias);
    free(alias);
    free(whole);
    return stream;
}

/* Reading. */

static void read_chunk(struct recording *recording, struct passage *passage)
{
    size_t most =
        passage->end - passage->offset < CHUNK ? (size_t)(passage->end - passage->offset) : CHUNK;
    ssize_t got = recording->regular
                      ? pread(recording->descriptor, passage->chunk, most, (off_t)passage->offset)
                      : read(recording->descriptor, passage->chunk, most);
    if (got < 0)
        recording->failure = errno;
    passage->drained = got <= 0;
    passage->next = passage->chunk;
    passage->left = got > 0 ? (size_t)got : 0;
    passage->offset += passage->left;
    recording->done += passage->left;
}

static void advance_line(struct recording *recording, struct passage *passage)
{
    if (!passage->left)
        read_chunk(recording, passage);
    if (!passage->left)
        return;
    const char *end = memchr(passage->next, '\n', passage->left);
    passage->line_left = end ? (size_t)(end + 1 - passage->next) : passage->left;
    passage->left -= passage->line_left;
    passage->line += !passage->within_line;
    passage->within_line = !end;
}

static void note_rejection(struct recording *recording, uint64_t line)
{
    if (recording->partly && !recording->first_partly_used.text[0])
        error_set(&recording->first_partly_used, "%s:%" PRIu64 ": %s", recording->path, line,
                  recording->tally->partly.cause);
    if (!recording->counts.rejected || recording->first_rejection.text[0])
        return;
    for (size_t kind = 0; kind < REJECTION_KINDS; kind++)
        if (recording->tally->kinds[kind].count &&
            (!recording->first_rejection.text[0] ||
             recording->tally->kinds[kind].line_number == line))
            error_set(&recording->first_rejection, "%s:%" PRIu64 ": %s", recording->path, line,
                      recording->tally->kinds[kind].cause);
}

static bool hold_next(struct recording *recording, struct passage *passage)
{
    while (!passage->holding && !passage->ended) {
        passage->holding = stream_next(passage->stream, &passage->next, &passage->line_left,
                                       passage->drained, &passage->time);
        passage->ended = !passage->holding && passage->drained;
        note_rejection(recording, passage->line);
        /* Only now, as one line can give several readings. */
        if (!passage->holding && !passage->ended)
            advance_line(recording, passage);
    }
    return passage->holding;
}

/* Finding the passages. */

/* The end of a line that gave a reading, and its time. */
struct bookmark {
    uint64_t offset, line;
    double time;
};

/* How far back the time may go before some model would take a line as late. */
static double tolerance_of(const struct config *config)
{
    double least = INFINITY;
    for (size_t i = 0; i < config->model_count; i++)
        if (config->models[i].period > 0)
            least = fmin(least, config->models[i].period + config->models[i].grace);
    return least;
}

/* Lists the places after which the time goes back, by more than one wild stamp's word. Returns
 * their number, or 0 if there are more than a model has units. */
static size_t find_breaks(struct recording *recording, double tolerance, struct bookmark *breaks)
{
    struct passage scout = {open_stream(recording, NULL), .end = UINT64_MAX, .next = ""};
    stream_repeat_for(scout.stream, NULL);
    read_chunk(recording, &scout);
    /* In UTF-16 a line does not end with its newline's byte. */
    scout.ended = memchr(scout.chunk, '\0', scout.left);
    struct bookmark last = {.time = -INFINITY}, before = last;
    size_t count = 0;
    while (count < LIMIT_INSTANCES && hold_next(recording, &scout) && !isnan(scout.time)) {
        scout.holding = false;
        if (scout.within_line || scout.line == last.line)
            continue;
        if (fmax(last.time, scout.time) < before.time - tolerance)
            breaks[count++] = before;
        before = last;
        last = (struct bookmark){scout.offset - scout.left, scout.line, scout.time};
    }
    stream_free(scout.stream);
    return count < LIMIT_INSTANCES ? count : 0;
}

/* Starts each passage after the first as if it had read all before it, and so knows the header. */
static void start_at_breaks(struct recording *recording, const struct bookmark *breaks)
{
    struct passage scout = {.stream = open_stream(recording, NULL)};
    for (size_t i = 1; i < recording->count; i++) {
        struct passage *passage = &recording->passages[i];
        scout.end = passage[-1].end = passage->offset = breaks[i - 1].offset;
        passage->line = breaks[i - 1].line;
        for (read_chunk(recording, &scout); scout.left; read_chunk(recording, &scout))
            stream_skim(scout.stream, scout.chunk, scout.left);
        struct buffer state = {0};
        stream_archive(scout.stream, &(struct archive){.out = &state});
        stream_archive(passage->stream, &(struct archive){.in = state.data, .left = state.length});
        buffer_free(&state);
    }
    stream_free(scout.stream);
}

static void open_passages(struct recording *recording)
{
    double tolerance = tolerance_of(recording->config);
    struct bookmark *breaks = memory_new(LIMIT_INSTANCES, sizeof *breaks);
    recording->count = 1;
    if (recording->regular && isfinite(tolerance))
        recording->count += find_breaks(recording, tolerance, breaks);
    recording->passages = memory_new(recording->count, sizeof *recording->passages);
    for (size_t i = 0; i < recording->count; i++)
        recording->passages[i] = (struct passage){open_stream(recording, &recording->counts),
                                                  .end = UINT64_MAX, .next = ""};
    if (recording->count > 1)
        start_at_breaks(recording, breaks);
    recording->done = 0;
    free(breaks);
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
    *recording = (struct recording){path, config, node_router(node), descriptor,
                                    .tally = router_tally(node_router(node))};
    struct stat status;
    if (fstat(descriptor, &status) == 0) {
        recording->size = (uint64_t)status.st_size;
        recording->regular = S_ISREG(status.st_mode);
    }
    open_passages(recording);
    return recording;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    for (size_t i = 0; i < recording->count; i++)
        stream_free(recording->passages[i].stream);
    free(recording->passages);
    close(recording->descriptor);
    free(recording);
}

/* Playing. */

bool recording_peek(struct recording *recording, double *time)
{
    for (size_t i = recording->due ? recording->count : 0; i < recording->count; i++) {
        struct passage *passage = &recording->passages[i];
        if (hold_next(recording, passage) &&
            (!recording->due || passage->time < recording->due->time))
            recording->due = passage;
    }
    if (recording->due)
        *time = recording->due->time;
    return recording->due;
}

void recording_take(struct recording *recording)
{
    struct passage *passage = recording->due;
    uint64_t before = recording->tally->partly.count;
    stream_take(passage->stream);
    recording->partly += recording->tally->partly.count - before;
    passage->holding = false;
    recording->due = NULL;
    note_rejection(recording, passage->line);
}

double recording_progress(const struct recording *recording)
{
    if (!recording->size)
        return recording->passages->ended;
    return fmin((double)recording->done / (double)recording->size, 1);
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
