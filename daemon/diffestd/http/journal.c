#include "http/journal.h"

#include "base/memory.h"
#include "system/disk.h"
#include "system/handle.h"
#include "system/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SAVE_MILLISECONDS = 15 * 60 * 1000,
    GROWTH = 3, /* the file is written afresh at this many times the size of the traces */
};

struct journal {
    struct node *node;
    struct traces *traces;
    char *path;
    uv_timer_t *timer;
    size_t length; /* of the file */
    bool broken;   /* its end is damaged, so nothing may be appended */
};

/* A file that is opened for its first bytes, so that a save with none leaves the disk alone. */
struct writing {
    const char *path;
    int flag, file, failure;
};

static void put(void *context, const void *bytes, size_t length)
{
    struct writing *writing = context;
    if (writing->file < 0 && !writing->failure)
        writing->file = open(writing->path, O_WRONLY | O_CREAT | O_CLOEXEC | writing->flag, 0600);
    if (!writing->failure && (writing->file < 0 || !disk_write(writing->file, bytes, length)))
        writing->failure = errno;
}

static bool write_file(struct journal *journal, const char *path, bool whole)
{
    struct writing writing = {path, whole ? O_TRUNC : O_APPEND, .file = -1};
    struct buffer piece = {0};
    struct archive archive = {.out = &piece, .sink = &(struct archive_sink){put, &writing}};
    if (whole)
        put(&writing, "", 0);
    traces_save(journal->traces, whole, &archive);
    archive_flush(&archive);
    buffer_free(&piece);
    journal->length = archive.at + (whole ? 0 : journal->length);
    if (writing.file >= 0 && close(writing.file) != 0)
        return false;
    errno = writing.failure;
    return !writing.failure;
}

static bool replace_file(struct journal *journal)
{
    char *draft = memory_format("%s.new", journal->path);
    bool replaced = write_file(journal, draft, true) && rename(draft, journal->path) == 0;
    int cause = errno;
    unlink(draft);
    free(draft);
    errno = cause;
    return replaced;
}

static void save(struct journal *journal)
{
    node_prune_traces(journal->node);
    bool whole = journal->broken || journal->length > GROWTH * traces_bytes(journal->traces);
    bool saved = whole ? replace_file(journal) : write_file(journal, journal->path, false);
    if (!saved && !journal->broken)
        log_warning("cannot save the status page's plots in %s: %s", journal->path,
                    strerror(errno));
    journal->broken = !saved;
}

static void on_timer(uv_timer_t *timer)
{
    save(timer->data);
}

struct journal *journal_open(uv_loop_t *loop, const char *folder, struct node *node)
{
    struct journal *journal = memory_new(1, sizeof *journal);
    journal->node = node;
    journal->traces = traces_new((struct trace_shape){JOURNAL_CELLS, JOURNAL_WIDEST});
    journal->path = memory_format("%s/traces", folder);
    struct disk_reader reader;
    struct error unused;
    if (disk_open(&reader, journal->path)) {
        journal->length = reader.archive.left;
        journal->broken = !traces_load(journal->traces, &reader.archive);
    }
    journal->broken |= !disk_close(&reader, &unused) && errno != ENOENT;
    node_set_traces(node, journal->traces);
    journal->timer = handle_new_timer(loop, journal);
    uv_timer_start(journal->timer, on_timer, SAVE_MILLISECONDS, SAVE_MILLISECONDS);
    return journal;
}

void journal_close(struct journal *journal)
{
    save(journal);
    node_set_traces(journal->node, NULL);
    handle_close(journal->timer);
    traces_free(journal->traces);
    free(journal->path);
    free(journal);
}

const struct traces *journal_traces(const struct journal *journal)
{
    return journal->traces;
}
