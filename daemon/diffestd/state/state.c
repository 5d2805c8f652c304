#include "state/state.h"

#include "follow/follow.h"
#include "output/notify.h"
#include "output/output.h"
#include "socket/ingest.h"
#include "socket/server.h"
#include "state/spool.h"
#include "state/store.h"
#include "system/clock.h"
#include "system/disk.h"
#include "system/handle.h"
#include "system/log.h"
#include "system/process.h"
#include "system/token_bucket.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* Fewer lines are a logger's ordinary delivery. After a burst, backlogs get one save in each
 * `save_interval`, so at worst they double the wear of the card. */
enum { BACKLOG_LINES = 100, BACKLOG_BURST = 8 };

/* While a save is under way, it and the store belong to the thread. */
struct save {
    uint64_t ticket, revision;
    struct spool *spool;
    int *files; /* those that were read or written since the last save */
    size_t file_count;
    bool done;
    struct error error;
};

struct state {
    struct daemon *daemon;
    struct state_folder store;
    uv_timer_t *timer;
    uv_async_t *wake;

    struct save save;
    pthread_t thread;
    bool saving, threaded;
    atomic_bool written;
    bool again; /* a save is wanted that has not begun */
    struct token_bucket backlogs;

    uint64_t revision; /* that is on disk */
    bool stale;        /* the disk needs a snapshot whatever the revision */
    double saved_at;   /* NAN before the first */
    struct error failure, note;
};

static uint64_t revision(const struct state *state)
{
    return node_revision(state->daemon->node) + follow_revision(state->daemon->follow) +
           state->daemon->mqtt_sessions.revision;
}

static bool is_unsaved(const struct state *state)
{
    return state->stale || revision(state) != state->revision ||
           outputs_want_save(state->daemon->outputs);
}

static void archive_inputs(struct daemon *daemon, struct archive *archive)
{
    follow_archive(daemon->follow, archive);
    /* The first release saved no sessions. */
    if (!archive_loading(archive) || archive->left)
        mqtt_sessions_archive(&daemon->mqtt_sessions, archive);
    if (archive_since(archive, 2)) {
        outputs_archive(daemon->outputs, archive);
        notify_archive(daemon->notify, archive);
    }
}

/* The lines that a snapshot counts reach the disk before it does. Otherwise a power cut could
 * leave a file shorter than its offset, which would look like a new file and count twice. */
static void sync_files(struct save *save)
{
    for (; save->file_count; save->file_count--) {
        fdatasync(save->files[save->file_count - 1]);
        close(save->files[save->file_count - 1]);
    }
}

static bool fill_file(void *context, int file)
{
    struct save *save = context;
    if (!spool_drain(save->spool, file))
        return false;
    sync_files(save);
    return true;
}

static void conclude(struct state *state)
{
    const struct save *save = &state->save;
    if (save->done) {
        if (*state->failure.text)
            log_info("the state is being saved again");
        state->failure = (struct error){0};
        state->revision = save->revision;
        state->saved_at = clock_now();
    } else {
        if (!*state->failure.text)
            log_error("%s", save->error.text);
        state->failure = save->error;
    }
    state->stale = !save->done;
    const char *failure = save->done ? NULL : save->error.text;
    if (state->daemon->ingest)
        ingest_saved(state->daemon->ingest, save->ticket, failure);
    if (state->daemon->server)
        server_saved(state->daemon->server, save->ticket, failure);
}

static void *run_thread(void *context)
{
    struct state *state = context;
    struct save *save = &state->save;
    save->done = store_write(&state->store, fill_file, save, &save->error);
    /* What a failure has left undone. */
    spool_drain(save->spool, -1);
    sync_files(save);
    atomic_store(&state->written, true);
    uv_async_send(state->wake);
    return NULL;
}

static void begin(struct state *state)
{
    struct save *save = &state->save;
    struct buffer inputs = {0};
    archive_inputs(state->daemon, &(struct archive){.out = &inputs});
    *save = (struct save){.ticket = save->ticket + 1, .spool = spool_new()};
    save->files = follow_take_unsynced(state->daemon->follow, &save->file_count);
    outputs_take_unsynced(state->daemon->outputs, &save->files, &save->file_count);
    save->revision = revision(state);
    state->again = false;
    state->saving = true;
    state->threaded = pthread_create(&state->thread, NULL, run_thread, state) == 0;
    node_write(state->daemon->node, &inputs, &(struct archive_sink){spool_put, save->spool});
    spool_end(save->spool);
    buffer_free(&inputs);
    process_return_memory();
    if (!state->threaded)
        run_thread(state);
}

static void join(struct state *state)
{
    if (state->threaded)
        pthread_join(state->thread, NULL);
    spool_free(state->save.spool);
    free(state->save.files);
    state->saving = false;
    atomic_store(&state->written, false);
    conclude(state);
}

static void on_wake(uv_async_t *handle)
{
    struct state *state = handle->data;
    if (atomic_load(&state->written))
        join(state);
    if (state->again && !state->saving)
        begin(state);
}

uint64_t state_save(struct state *state)
{
    uint64_t ticket = state->save.ticket + 1;
    if (state->saving)
        state->again = true;
    else
        begin(state);
    return ticket;
}

void state_save_changes(struct state *state)
{
    if (state->saving ? revision(state) != state->save.revision : is_unsaved(state))
        state_save(state);
}

uint64_t state_save_backlog(struct state *state, uint64_t lines)
{
    double gap = state->daemon->config->save_interval;
    if (lines < BACKLOG_LINES || !token_bucket_take(&state->backlogs, BACKLOG_BURST, gap))
        return 0;
    /* Not at once: the caller may be on its way to a save, a reload or a stop. */
    state->again = true;
    uv_async_send(state->wake);
    return state->save.ticket + 1;
}

static void on_broker_backlog(void *context, uint64_t messages)
{
    state_save_backlog(context, messages);
}

bool state_flush(struct state *state)
{
    if (state->saving)
        join(state);
    if (state->again || is_unsaved(state)) {
        begin(state);
        join(state);
    }
    return !state->stale;
}

static void on_timer(uv_timer_t *timer)
{
    state_save_changes(timer->data);
}

void state_configure(struct state *state)
{
    uint64_t period = clock_milliseconds(state->daemon->config->save_interval);
    if (period != uv_timer_get_repeat(state->timer))
        uv_timer_start(state->timer, on_timer, period, period);
}

static void set_aside(struct state *state, enum snapshot_file slot, const char *label,
                      const char *cause)
{
    char *file = store_file(&state->store, slot);
    error_set(&state->note, "%s: %s; the file is kept as state.%s.N", file, cause, label);
    log_warning("%s", state->note.text);
    free(file);
    state->store.aside[slot] = label;
    state->stale = true;
}

enum loading { LOADING_DONE, LOADING_NOTHING, LOADING_REFUSED };

static enum loading restore(struct state *state, enum snapshot_file slot,
                            struct disk_reader *reader, struct error *error)
{
    struct buffer files = {0};
    enum restore result =
        node_read(state->daemon->node, &reader->archive, &files, clock_now(), error);
    if (result == RESTORE_DAMAGED && reader->failure)
        return LOADING_NOTHING;
    if (result == RESTORE_NEWER)
        return LOADING_REFUSED;
    if (result != RESTORE_DONE)
        set_aside(state, slot,
                  result == RESTORE_DAMAGED   ? "damaged"
                  : result == RESTORE_FOREIGN ? "foreign"
                                              : "changed",
                  error->text);
    if (result == RESTORE_DAMAGED)
        return LOADING_NOTHING;

    struct archive archive = {
        .in = files.data, .left = files.length, .format = reader->archive.format};
    if (files.length)
        archive_inputs(state->daemon, &archive);
    buffer_free(&files);
    if (!archive.failed)
        return LOADING_DONE;
    error_set(error, "this release cannot read its list of followed files");
    return LOADING_REFUSED;
}

static enum loading load(struct state *state, enum snapshot_file slot, struct error *error)
{
    char *file = store_file(&state->store, slot);
    struct disk_reader reader;
    enum loading result =
        disk_open(&reader, file) ? restore(state, slot, &reader, error) : LOADING_NOTHING;
    if (result == LOADING_REFUSED)
        error_prefix(error, "will not start, so as to leave %s intact", file);
    /* A read that fails after the checksum has held leaves the node half loaded. */
    if (!disk_close(&reader, error) && errno != ENOENT) {
        if (errno == EIO && result == LOADING_NOTHING)
            set_aside(state, slot, "damaged", "the disk cannot read it");
        else
            result = LOADING_REFUSED;
    }
    free(file);
    return result;
}

static bool load_newest(struct state *state, struct error *error)
{
    enum loading result = load(state, SLOT_NEWEST, error);
    if (result == LOADING_NOTHING) {
        result = load(state, SLOT_PREVIOUS, error);
        if (result != LOADING_REFUSED && state->stale) {
            const char *outcome = result == LOADING_DONE ? "started from the previous snapshot"
                                                         : "started with no evidence";
            log_warning("%s", outcome);
            error_prefix(&state->note, "%s", outcome);
        }
    }
    return result != LOADING_REFUSED;
}

struct state *state_open(struct daemon *daemon, struct error *error)
{
    struct state *state = memory_new(1, sizeof *state);
    state->daemon = daemon;
    state->saved_at = NAN;
    if (!store_open(&state->store, daemon->config->state, error) || !load_newest(state, error)) {
        state_close(state);
        return NULL;
    }
    state->revision = revision(state);
    if (!store_is_writable(&state->store, &state->failure)) {
        log_error("%s", state->failure.text);
        state->stale = true;
    }
    state->timer = handle_new_timer(daemon->loop, state);
    state->wake = handle_new(UV_ASYNC, state);
    uv_async_init(daemon->loop, state->wake, on_wake);
    daemon->mqtt_sessions.on_backlog = on_broker_backlog;
    daemon->mqtt_sessions.context = state;
    state_configure(state);
    return state;
}

void state_close(struct state *state)
{
    if (state->saving)
        join(state);
    handle_close(state->timer);
    handle_close(state->wake);
    store_close(&state->store);
    free(state);
}

void state_report(struct state *state, struct node_status *status)
{
    status->state = (struct state_status){.path = state->daemon->config->state,
                                          .error = state->failure.text,
                                          .note = state->note.text,
                                          .last_save = clock_now() - state->saved_at,
                                          .unsaved = is_unsaved(state)};
    status_add_problem(status, state->failure.text);
}
