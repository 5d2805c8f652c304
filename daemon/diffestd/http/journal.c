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
    MOST_BYTES = 128 << 20,
};

struct journal {
    struct node *node;
    struct traces *traces;
    char *path;
    uv_timer_t *timer;
    size_t length; /* of the file */
    bool broken;   /* its end is damaged, so nothing may be appended */
};

static bool write_file(const char *path, int flag, const struct buffer *bytes)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flag, 0600);
    if (file < 0)
        return false;
    errno = ENOSPC; /* what a short write means */
    bool written = write(file, bytes->data, bytes->length) == (ssize_t)bytes->length;
    return close(file) == 0 && written;
}

static bool replace_file(const char *path, const struct buffer *bytes)
{
    char *draft = memory_format("%s.new", path);
    bool replaced = write_file(draft, O_TRUNC, bytes) && rename(draft, path) == 0;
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
    struct buffer bytes = {0};
    traces_save(journal->traces, whole, &bytes);
    bool saved = whole ? replace_file(journal->path, &bytes)
                       : !bytes.length || write_file(journal->path, O_APPEND, &bytes);
    if (!saved && !journal->broken)
        log_warning("cannot save the status page's plots in %s: %s", journal->path,
                    strerror(errno));
    journal->broken = !saved;
    journal->length = bytes.length + (whole ? 0 : journal->length);
    buffer_free(&bytes);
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
    struct buffer bytes = {0};
    struct error unused;
    journal->broken = disk_read(journal->path, MOST_BYTES, &bytes, &unused)
                          ? !traces_load(journal->traces, bytes.data, bytes.length)
                          : errno != ENOENT;
    journal->length = bytes.length;
    buffer_free(&bytes);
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
