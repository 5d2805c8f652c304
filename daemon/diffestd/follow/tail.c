#include "follow/tail.h"

#include "base/memory.h"
#include "row/stream.h"
#include "system/clock.h"
#include "system/disk.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

struct tail *tails_add(struct tails *tails)
{
    struct tail *tail = memory_new(1, sizeof *tail);
    tail->file = tail->watch = -1;
    tail->folder = memory_text("");
    tail->next_time = NAN;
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
    free(tail->folder);
    buffer_free(&tail->cutter.partial);
    free(tail->skipped.items);
    recall_free(tail->recall);
    logbooks_release(&tails->logbooks, tail->log);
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

struct tail *tails_find(const struct tails *tails, const struct file_facts *facts)
{
    for (size_t i = 0; i < tails->count; i++) {
        if (file_facts_same(&tails->items[i]->facts, facts) && !tail_is_absent(tails->items[i]))
            return tails->items[i];
    }
    return NULL;
}

/* Under *.log, data.1.log has a logbook of its own, in case it is another sensor's. */
bool tail_precedes(const struct tail *earlier, const struct tail *later)
{
    return earlier->log == later->log ||
           (earlier->rotated && earlier->retired && !earlier->derived && earlier->pattern &&
            tail_is_at_origin(earlier) &&
            pattern_derives(earlier->pattern, later->log->path, earlier->path, true));
}

struct tail *tails_neighbour(const struct tails *tails, size_t index, int direction)
{
    const struct tail *tail = tails->items[index];
    for (size_t i = index + (size_t)direction; i < tails->count; i += (size_t)direction) {
        struct tail *other = tails->items[i];
        if (other && other->role == ROLE_READ && other->mark.offset &&
            (direction < 0 ? tail_precedes(other, tail) : tail_precedes(tail, other)))
            return other;
    }
    return NULL;
}

static void note_failure(struct tail *tail)
{
    error_set(&tail->pattern->problem, "cannot read %s: %s", tail->path, strerror(errno));
}

static void watch(const struct tails *tails, struct tail *tail)
{
    /* By descriptor, since the name may already belong to another file. */
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", tail->file);
    tail->watch = inotify_add_watch(tails->notifier, link, IN_MODIFY);
    tail->pending |= tail->watch >= 0;
}

bool tail_open(struct tails *tails, struct tail *tail)
{
    if (tail->file >= 0)
        return true;
    if (tail_is_absent(tail))
        return false;
    int file = file_facts_open(&tail->facts, tail->path);
    if (file < 0) {
        if (errno != ENOENT)
            note_failure(tail);
        return false;
    }
    tail->file = file;
    tail->pending = true;
    /* One too many is closed again at once, and a watch costs more than opening it. */
    if (++tails->open <= OPEN_FILES)
        watch(tails, tail);
    return true;
}

bool tail_hold_open(struct tails *tails, struct tail *tail)
{
    if (!tail_open(tails, tail))
        return false;
    if (tail->watch < 0)
        watch(tails, tail);
    return true;
}

int tail_reopen(const struct tail *tail)
{
    return tail->file >= 0 ? dup(tail->file) : file_facts_open(&tail->facts, tail->path);
}

struct buffer *tail_saved_stream(struct tail *tail)
{
    if (tail->stream) {
        buffer_clear(&tail->parked);
        stream_archive(tail->stream, &(struct archive){.out = &tail->parked});
    }
    return &tail->parked;
}

void tail_park(struct tail *tail)
{
    tail_saved_stream(tail);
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

void tail_set_folder(struct tail *tail, const char *folder)
{
    if (strcmp(tail->folder, folder) == 0)
        return;
    tail_park(tail);
    free(tail->folder);
    tail->folder = memory_text(folder);
}

char *tail_source(const struct tail *tail)
{
    bool own = tail->matched && !tail_is_at_origin(tail) &&
               !pattern_derives(tail->pattern, tail->log->path, tail->path, false);
    return memory_format("%s%s", tail->folder, disk_name_of(own ? tail->path : tail->log->path));
}

/* `saved` may be NULL. */
static struct stream *new_stream(struct tails *tails, const struct tail *tail,
                                 const struct buffer *saved)
{
    struct pattern *pattern = tail->pattern;
    struct line_settings settings = pattern->config->reader;
    settings.sources.items = &pattern->named;
    struct stream *stream = stream_new(tails->router, &settings, &pattern->counts);
    stream_mark_filed(stream);
    if (pattern->named) {
        char *source = tail_source(tail);
        stream_set_path(stream, source);
        free(source);
    }
    if (tails->elder)
        stream_repeat_for(stream, tails->rebuilt);
    else if (tails->rebuilt)
        stream_spare(stream, tails->rebuilt);
    if (saved && saved->length)
        stream_archive(stream, &(struct archive){.in = saved->data, .left = saved->length});
    return stream;
}

static void unpark(struct tails *tails, struct tail *tail)
{
    if (!tail->stream)
        tail->stream = new_stream(tails, tail, &tail->parked);
    buffer_free(&tail->parked);
}

/* A new stream for the tail, under the other's header. */
static struct stream *heir_of(struct tails *tails, const struct tail *tail, struct stream *other)
{
    struct stream *heir = new_stream(tails, tail, NULL);
    stream_inherit(heir, other);
    return heir;
}

void tail_join(struct tails *tails, struct tail *tail, const char *path)
{
    struct logbook *left = tail->log;
    tail_park(tail);
    tail->log = logbooks_take(&tails->logbooks, path);
    logbooks_release(&tails->logbooks, left);
}

void tail_inherit(struct tails *tails, size_t index)
{
    struct tail *tail = tails->items[index], *earlier = tails_neighbour(tails, index, -1);
    bool in_order = earlier;
    if (!in_order)
        earlier = tails_neighbour(tails, index, +1);
    if (!earlier || earlier->pattern != tail->pattern)
        return;
    unpark(tails, earlier);
    tail_park(tail);
    buffer_free(&tail->parked);
    tail->stream = heir_of(tails, tail, earlier->stream);
    if (in_order && earlier->continued && !earlier->finished &&
        mark_is_within_line(&earlier->mark) && !tail->skipped.count) {
        cutter_pass(&tail->cutter,
                    (struct span){earlier->cutter.partial.data, earlier->cutter.partial.length});
        struct stream *with_unfinished_line = earlier->stream;
        earlier->stream = tail->stream;
        tail->stream = with_unfinished_line;
        earlier->finished = true;
    }
    tail->continued = earlier->continued && tail->retired;
    tail_park(earlier);
}

void tail_lose(struct tails *tails, struct tail *tail)
{
    tail_close(tails, tail);
    recall_free(tail->recall);
    tail->recall = NULL;
    tail->facts.inode = 0;
    tail->pending = tail->overwritten = tail->waiting = false;
    tail->presence = PRESENCE_GONE;
    tails->revision++;
}

void tail_supersede(struct tails *tails, struct tail *tail)
{
    tail_lose(tails, tail);
    tail->accounted = tail->finished = true;
}

void tail_take_over(struct tails *tails, struct tail *tail, struct tail *other)
{
    tail_close(tails, tail);
    if (tail->log != other->log) {
        logbook_move(other->log, tail->log);
        tail_join(tails, tail, other->log->path);
    }
    free(tail->path);
    tail->path = memory_text(other->path);
    tail->pattern = other->pattern;
    tail_set_folder(tail, other->folder);
    tail->facts = other->facts;
    tail->matched = other->matched;
    tail->retired = other->retired;
    tail->derived = other->derived;
    tail->rotated = other->rotated;
    tail->presence = PRESENCE_MOVED;
    tail->active_at = clock_now();
    tail->accounted = tail->restored = tail->overwritten = false;
    tail->pending = true;
    tail_supersede(tails, other);
}

/* Cuts the bytes, which start at `offset`, where their treatment changes. Returns whether they have
 * been counted from another file. */
static bool cut_piece(const struct tail *tail, uint64_t offset, struct span *bytes)
{
    const struct range *range = tail->skipped.items;
    size_t left = tail->skipped.count;
    for (; left && range->end <= offset; left--)
        range++;
    bool skipped = left && range->start <= offset;
    uint64_t end = skipped ? range->end : left ? range->start : UINT64_MAX;
    if (offset < tail->first && tail->first < end)
        end = tail->first;
    if (end - offset < bytes->length)
        bytes->length = (size_t)(end - offset);
    return skipped;
}

static void note_counts(struct tail *tail)
{
    tail->counted |= stream_counts(tail->stream).accepted > 0;
    tail->log->counted |= tail->counted;
}

static void deliver(struct tails *tails, struct tail *tail, struct span bytes)
{
    unpark(tails, tail);
    while (bytes.length) {
        uint64_t offset = tail->mark.offset - bytes.length;
        struct span piece = bytes;
        bool skipped = cut_piece(tail, offset, &piece);
        span_skip(&bytes, piece.length);
        if (skipped || offset < tail->first)
            stream_skim(tail->stream, piece.at, piece.length);
        else
            stream_feed(tail->stream, piece.at, piece.length);
        if (skipped)
            cutter_pass(&tail->cutter, piece);
        else
            logbook_note(&tails->logbooks, tail->log, &tail->cutter, piece,
                         bytes.length + tail_unexamined(tail));
    }
    const struct ranges *skipped = &tail->skipped;
    if (!skipped->count || skipped->items[skipped->count - 1].end <= tail->mark.offset)
        tail->logged = tail->log->rows;
    note_counts(tail);
    tail->unsynced = true;
    tail->finished = false;
    tail->active_at = clock_now();
    if (tail->unused_since <= 0 && !tail->counted)
        tail->unused_since = tail->active_at;
    tails->revision++;
}

struct span tail_fetch(struct tail *tail, struct mark *mark, char *room, size_t most)
{
    struct span bytes = {room, 0};
    enum mark_reading result = mark_read(mark, tail->file, room, most, &bytes.at, &bytes.length);
    tail->overwritten |= result == MARK_LOST;
    if (result == MARK_FAILED)
        note_failure(tail);
    struct file_facts now;
    if (!tail->began && bytes.length && bytes.length == mark->offset &&
        file_facts_read(&now, tail->file, ""))
        tail->began = now.modified;
    return bytes;
}

/* Two pieces must show a time, so that one wild stamp does not pass for the file's place. */
static double scout_ahead(struct stream *scout, const struct tail *tail)
{
    enum { PIECE = 256, TIMED_PIECES = 2 };
    double earliest = INFINITY;
    char piece[PIECE];
    ssize_t got = 1;
    for (size_t at = 0, timed = 0; got > 0 && timed < TIMED_PIECES && at < QUANTUM_MOST;
         at += PIECE) {
        got = pread(tail->file, piece, PIECE, (off_t)(tail->mark.offset + at));
        double time = stream_skim(scout, piece, got > 0 ? (size_t)got : 0);
        timed += isfinite(time) != 0;
        earliest = fmin(earliest, time);
    }
    return isfinite(earliest) ? earliest : -INFINITY;
}

double tail_next_time(struct tails *tails, struct tail *tail)
{
    if (!isnan(tail->next_time))
        return tail->next_time;
    if (tail->role != ROLE_READ || !tail_open(tails, tail))
        return -INFINITY;
    struct stream *scout = new_stream(tails, tail, tail_saved_stream(tail));
    tail->next_time = scout_ahead(scout, tail);
    stream_free(scout);
    return tail->next_time;
}

void tail_read(struct tails *tails, size_t index, size_t most)
{
    struct tail *tail = tails->items[index];
    char room[MARK_HEAD + QUANTUM_MOST];
    struct mark mark = tail->mark;
    struct span bytes = {0};
    uint64_t left = tail->derived ? tail_unexamined(tail) : most;
    if (tail_open(tails, tail))
        bytes = tail_fetch(tail, &mark, room, left < most ? (size_t)left : most);
    tail->pending = bytes.length == most;
    if (!tail->mark.offset && tail->file >= 0 && !mark_fits(&tail->examined, tail->file))
        tail->overwritten = true;
    if (!bytes.length || tail->overwritten)
        return;
    if (!tail->mark.offset)
        tail_inherit(tails, index);
    tail->mark = mark;
    deliver(tails, tail, bytes);
    /* To look ahead costs as much as a few hundred rows, and an earlier time is always safe. */
    double reached = stream_reached(tail->stream);
    if (isfinite(reached))
        tail->next_time = reached;
    else if (mark.offset / QUANTUM_MOST != (mark.offset - bytes.length) / QUANTUM_MOST)
        tail->next_time = NAN;
}

uint64_t tail_unexamined(const struct tail *tail)
{
    return tail->facts.size > tail->mark.offset ? tail->facts.size - tail->mark.offset : 0;
}

uint64_t tail_unread(const struct tail *tail)
{
    struct file_facts facts = tail->facts;
    if (tail->file >= 0)
        file_facts_read(&facts, tail->file, "");
    else if (tail_is_absent(tail))
        return 0;
    uint64_t done = tail->role == ROLE_NEW ? tail->known : tail->mark.offset;
    return facts.size > done ? facts.size - done : 0;
}

void tail_finish(struct tails *tails, struct tail *tail)
{
    if (tail->finished || !tail->mark.offset)
        return;
    unpark(tails, tail);
    struct stream *ended = tail->stream;
    stream_finish(ended);
    note_counts(tail);
    bool latest = tail->logged == tail->log->rows;
    logbook_note(&tails->logbooks, tail->log, &tail->cutter, span_of("\n"), 0);
    if (latest)
        tail->logged = tail->log->rows;
    tail->stream = heir_of(tails, tail, ended);
    stream_free(ended);
    tail->finished = true;
    tails->revision++;
}

void tail_reject_titles(struct tails *tails, struct tail *tail)
{
    if (tail->unused_since <= 0 || mark_is_within_line(&tail->mark))
        return;
    tail->unused_since = 0;
    if (tail->counted)
        return;
    unpark(tails, tail);
    stream_finish(tail->stream);
    tails->revision++;
}

void tail_rewind(struct tail *tail)
{
    tail_park(tail);
    buffer_free(&tail->parked);
    buffer_clear(&tail->cutter.partial);
    tail->mark = tail->examined = (struct mark){0};
    tail->next_time = NAN;
    if (!tail->log->counted)
        tail->skipped.count = tail->log->count = 0;
}
