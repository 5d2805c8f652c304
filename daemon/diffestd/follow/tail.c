#include "follow/tail.h"

#include "base/memory.h"
#include "row/stream.h"
#include "system/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

/* Seconds: from a truncation to the first bytes of a rewrite, and then between its writes. */
static const double REWRITE_START = 0.25, REWRITE_PAUSE = 3;

struct tail *tails_add(struct tails *tails)
{
    struct tail *tail = memory_new(1, sizeof *tail);
    tail->file = tail->watch = -1;
    tail->active_at = clock_now();
    tails->items = memory_resize(tails->items, tails->count + 1, sizeof(struct tail *));
    tails->items[tails->count++] = tail;
    tails->revision++;
    return tail;
}

void tails_remove(struct tails *tails, size_t index)
{
    struct tail *tail = tails->items[index];
    tail_close(tails, tail);
    buffer_free(&tail->parked);
    free(tail->path);
    free(tail->origin);
    free(tail);
    tails->items[index] = NULL;
    tails->revision++;
}

void tails_compact(struct tails *tails)
{
    size_t kept = 0;
    for (size_t i = 0; i < tails->count; i++) {
        if (tails->items[i])
            tails->items[kept++] = tails->items[i];
    }
    tails->count = kept;
}

struct tail *tails_neighbour(const struct tails *tails, size_t index, int direction)
{
    const char *origin = tails->items[index]->origin;
    for (size_t i = index + (size_t)direction; i < tails->count; i += (size_t)direction) {
        struct tail *other = tails->items[i];
        if (other && other->role == ROLE_READ && other->mark.offset &&
            strcmp(other->origin, origin) == 0)
            return other;
    }
    return NULL;
}

static void note_failure(struct tail *tail)
{
    error_set(&tail->pattern->problem, "cannot read %s: %s", tail->path, strerror(errno));
}

bool tail_open(struct tails *tails, struct tail *tail)
{
    if (tail->file >= 0)
        return true;
    if (tail->presence >= PRESENCE_MISSING)
        return false;
    int file = file_facts_open(&tail->facts, tail->path);
    if (file < 0) {
        if (errno != ENOENT)
            note_failure(tail);
        return false;
    }
    /* By descriptor, since the name may already belong to another file. */
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    tail->watch = inotify_add_watch(tails->notifier, link, IN_MODIFY);
    tail->file = file;
    tail->pending = true;
    tails->open++;
    return true;
}

void tail_park(struct tail *tail)
{
    if (!tail->stream)
        return;
    stream_archive(tail->stream, &(struct archive){.out = &tail->parked});
    stream_free(tail->stream);
    tail->stream = NULL;
}

void tail_close(struct tails *tails, struct tail *tail)
{
    tail_park(tail);
    if (tail->file < 0)
        return;
    if (tail->watch >= 0)
        inotify_rm_watch(tails->notifier, tail->watch);
    close(tail->file);
    tail->file = tail->watch = -1;
    tails->open--;
}

static struct stream *new_stream(struct tails *tails, struct pattern *pattern)
{
    return stream_new(tails->router, &pattern->config->reader, &pattern->counts);
}

static void unpark(struct tails *tails, struct tail *tail)
{
    if (tail->stream)
        return;
    tail->stream = new_stream(tails, tail->pattern);
    if (tail->parked.length)
        stream_archive(tail->stream,
                       &(struct archive){.in = tail->parked.data, .left = tail->parked.length});
    buffer_free(&tail->parked);
}

static struct stream *heir_of(struct tails *tails, struct tail *tail)
{
    struct stream *heir = new_stream(tails, tail->pattern);
    stream_inherit(heir, tail->stream);
    return heir;
}

/* A writer that does not know of the rotation writes no new header. */
static void inherit(struct tails *tails, size_t index)
{
    struct tail *tail = tails->items[index], *earlier = tails_neighbour(tails, index, -1);
    if (!earlier || earlier->pattern != tail->pattern)
        return;
    unpark(tails, earlier);
    tail_rewind(tail);
    tail->stream = heir_of(tails, earlier);
    if (earlier->continued && !earlier->finished && mark_is_within_line(&earlier->mark)) {
        struct stream *with_unfinished_line = earlier->stream;
        earlier->stream = tail->stream;
        tail->stream = with_unfinished_line;
        earlier->finished = true;
    }
    tail->continued = earlier->continued && tail->retired;
    tail_park(earlier);
}

static void deliver(struct tails *tails, struct tail *tail, const char *bytes, size_t length)
{
    uint64_t start = tail->mark.offset - length;
    size_t skimmed = 0;
    if (start < tail->first)
        skimmed = tail->first - start < length ? (size_t)(tail->first - start) : length;
    unpark(tails, tail);
    if (skimmed)
        stream_skim(tail->stream, bytes, skimmed);
    stream_feed(tail->stream, bytes + skimmed, length - skimmed);
    tail->counted |= stream_counts(tail->stream).accepted > 0;
    tail->unsynced = true;
    tail->finished = false;
    tail->active_at = clock_now();
    tails->revision++;
}

/* scp, and scripts that save a whole table, truncate a file and at once write its old lines again.
 * Skips those lines, or returns false while they may still be arriving. */
static bool skip_rewritten(struct tails *tails, size_t index)
{
    struct tail *tail = tails->items[index], *earlier = tails_neighbour(tails, index, -1);
    if (!earlier || earlier->presence != PRESENCE_GONE || !mark_is_distinctive(&earlier->mark) ||
        clock_now() - earlier->active_at > (tail->rewritten ? REWRITE_PAUSE : REWRITE_START))
        return true;
    uint64_t size = tail_unread(tail);
    if (mark_fits(&earlier->mark, tail->file))
        tail->first = earlier->mark.offset;
    if (size < MARK_HEAD || !mark_may_extend(&earlier->mark, tail->file, size))
        return true;
    if (size != tail->rewritten)
        earlier->active_at = clock_now();
    tail->rewritten = size;
    return false;
}

void tail_read(struct tails *tails, size_t index, size_t most)
{
    struct tail *tail = tails->items[index];
    if (!tail_open(tails, tail) || (!tail->mark.offset && !skip_rewritten(tails, index))) {
        tail->pending = false;
        return;
    }
    char room[MARK_HEAD + QUANTUM_MOST];
    const char *bytes = NULL;
    size_t length = 0;
    struct mark mark = tail->mark;
    enum mark_reading result = mark_read(&mark, tail->file, room, most, &bytes, &length);
    tail->pending = length == most;
    tail->overwritten |= result == MARK_LOST;
    if (result == MARK_FAILED)
        note_failure(tail);
    if (!length)
        return;
    if (!tail->mark.offset)
        inherit(tails, index);
    tail->mark = mark;
    deliver(tails, tail, bytes, length);
}

uint64_t tail_unread(const struct tail *tail)
{
    struct file_facts facts = tail->facts;
    if (tail->file >= 0)
        file_facts_read(&facts, tail->file, "");
    else if (tail->presence >= PRESENCE_MISSING)
        return 0;
    return facts.size > tail->mark.offset ? facts.size - tail->mark.offset : 0;
}

void tail_finish(struct tails *tails, struct tail *tail)
{
    if (tail->finished || !mark_is_within_line(&tail->mark))
        return;
    unpark(tails, tail);
    struct stream *ended = tail->stream;
    stream_finish(ended);
    tail->counted |= stream_counts(ended).accepted > 0;
    tail->stream = heir_of(tails, tail);
    stream_free(ended);
    tail->finished = true;
    tails->revision++;
}

void tail_rewind(struct tail *tail)
{
    tail_park(tail);
    buffer_free(&tail->parked);
    tail->mark = (struct mark){0};
}

void tail_archive(struct tail *tail, struct archive *archive)
{
    archive_text(archive, &tail->path);
    archive_text(archive, &tail->origin);
    size_t role = tail->role;
    archive_size(archive, &role, ROLE_COPY);
    tail->role = (enum role)role;
    uint64_t *numbers[] = {&tail->facts.device, &tail->facts.inode,    &tail->facts.born,
                           &tail->facts.size,   &tail->facts.modified, &tail->first};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        archive_integer(archive, numbers[i]);
    bool *flags[] = {&tail->matched,  &tail->retired,   &tail->continued,
                     &tail->finished, &tail->accounted, &tail->counted};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        archive_flag(archive, flags[i]);
    mark_archive(&tail->mark, archive);

    struct buffer live = {0};
    if (tail->stream)
        stream_archive(tail->stream, &(struct archive){.out = &live});
    archive_buffer(archive, tail->stream ? &live : &tail->parked);
    buffer_free(&live);
    tail->restored |= archive_loading(archive);
}
