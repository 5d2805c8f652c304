#include "follow/follow.h"

#include "follow/rebuild.h"
#include "follow/saved.h"
#include "socket/server.h"
#include "state/state.h"
#include "system/clock.h"
#include "system/disk.h"
#include "system/handle.h"
#include "system/log.h"

#include <fcntl.h>

struct follow {
    struct follower *follower;
    struct rebuild *rebuild; /* or NULL */
    uv_timer_t *review;      /* of the rebuild, outside its own jobs */
};

static void review_rebuild(uv_timer_t *timer)
{
    struct follow *follow = timer->data;
    struct rebuild *rebuild = follow->rebuild;
    if (!rebuild || !rebuild_has_caught_up(rebuild))
        return;
    struct daemon *daemon = follow->follower->daemon;
    struct buffer reply = {0};
    bool level = rebuild_is_level(rebuild);
    rebuild_write(rebuild, &reply);
    if (level) {
        log_info("%s: rebuilt from the followed files", rebuild->model);
        rebuild_close(rebuild);
        follow->rebuild = NULL;
    }
    server_rebuilt(daemon->server, &reply);
    if (level)
        state_save_changes(daemon->state);
    buffer_free(&reply);
}

static void on_rest(void *context)
{
    struct follow *follow = context;
    if (follow->rebuild)
        uv_timer_start(follow->review, review_rebuild, 0, 0);
}

struct follow *follow_new(struct daemon *daemon)
{
    struct follow *follow = memory_new(1, sizeof *follow);
    follow->follower = follower_new(daemon, on_rest, follow);
    follow->review = handle_new_timer(daemon->loop, follow);
    return follow;
}

void follow_close(struct follow *follow)
{
    rebuild_close(follow->rebuild);
    follower_close(follow->follower);
    handle_close(follow->review);
    free(follow);
}

void follow_configure(struct follow *follow, uint64_t digest)
{
    struct follower *follower = follow->follower;
    follower_configure(follower, digest);
    for (size_t i = 0; i < follower->pattern_count; i++) {
        const struct pattern *pattern = follower->patterns[i];
        if (!follower_count_files(follower, pattern) && !pattern->troubled)
            log_info("there is no file %s yet; waiting for it", pattern->text);
    }
    if (follow->rebuild)
        follower_configure(follow->rebuild->follower, digest);
    on_rest(follow);
}

bool follow_rebuild(struct follow *follow, const char *model, struct error *error)
{
    struct follower *follower = follow->follower;
    uint64_t observations = 0;
    if (follow->rebuild && strcmp(follow->rebuild->model, model) != 0)
        return error_set(error,
                         "%s is still being rebuilt; try again when `status` no longer "
                         "says so",
                         follow->rebuild->model);
    /* The files may have changed since the last look. */
    follower_configure(follower, follower->digest);
    if (!rebuild_check(follower, model, &observations, error) ||
        !node_reset(follower->daemon->node, model, clock_now(), error))
        return false;
    rebuild_close(follow->rebuild);
    follow->rebuild = rebuild_new(follower, model);
    follow->rebuild->forgotten = observations;
    follower_configure(follow->rebuild->follower, follower->digest);
    return true;
}

void follow_archive(struct follow *follow, struct archive *archive)
{
    uint64_t format = SAVED_FORMAT;
    archive_integer(archive, &format);
    archive->failed |= !format || format > SAVED_FORMAT;
    follower_archive(follow->follower, format, archive);
    if (format == 1)
        return;
    char *model = follow->rebuild ? memory_text(follow->rebuild->model) : NULL;
    archive_text(archive, &model);
    if (archive_loading(archive) && *model)
        follow->rebuild = rebuild_new(follow->follower, model);
    free(model);
    if (follow->rebuild) {
        archive_integer(archive, &follow->rebuild->forgotten);
        follower_archive(follow->rebuild->follower, format, archive);
    }
}

uint64_t follow_revision(const struct follow *follow)
{
    return follow->follower->tails.revision +
           (follow->rebuild ? follow->rebuild->follower->tails.revision : 0);
}

static void take_unsynced(struct tails *tails, int **files, size_t *count)
{
    *files = memory_resize(*files, *count + tails->open + 1, sizeof **files);
    for (size_t i = 0; i < tails->count; i++) {
        struct tail *tail = tails->items[i];
        if (tail->unsynced && tail->file >= 0 &&
            ((*files)[*count] = fcntl(tail->file, F_DUPFD_CLOEXEC, 0)) >= 0)
            ++*count;
        tail->unsynced = false;
    }
}

int *follow_take_unsynced(struct follow *follow, size_t *count)
{
    int *files = NULL;
    *count = 0;
    take_unsynced(&follow->follower->tails, &files, count);
    if (follow->rebuild)
        take_unsynced(&follow->rebuild->follower->tails, &files, count);
    return files;
}

static uint64_t count_behind(const struct follower *follower, size_t input)
{
    uint64_t behind = 0;
    for (size_t i = 0; i < follower->tails.count; i++) {
        const struct tail *tail = follower->tails.items[i];
        if (tail && tail->pattern == follower->patterns[input] && tail->role != ROLE_HISTORY)
            behind += tail_unread(tail);
    }
    return behind;
}

static bool waits_for_newline(const struct tail *tail)
{
    return tail->role == ROLE_READ && !tail->pending && !tail->finished &&
           tail->cutter.partial.length && !tail->cutter.given;
}

static bool waits_to_differ(const struct tail *tail)
{
    return tail->role == ROLE_NEW && tail->known && tail->doubtful && tail->matched;
}

static bool counts_as_twin(const struct tail *tail)
{
    return tail->twin;
}

/* Names the first file of each kind, and counts the rest. */
static void write_notes(const struct tails *tails, const struct pattern *pattern,
                        struct buffer *out)
{
    static const struct {
        bool (*applies)(const struct tail *tail);
        const char *text;
    } kinds[] = {{waits_for_newline, "a line waits for its newline"},
                 {waits_to_differ, "it repeats another file, and is not counted until they differ"},
                 {counts_as_twin, "it began with the lines of another file, and both count"}};
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        size_t count = 0;
        for (size_t i = 0; i < tails->count; i++) {
            const struct tail *tail = tails->items[i];
            if (tail && tail->pattern == pattern && !tail_is_absent(tail) &&
                kinds[k].applies(tail) && !count++)
                buffer_format(out, "; %s: %s", disk_name_of(tail->path), kinds[k].text);
        }
        if (count > 1)
            buffer_format(out, " (and %zu more)", count - 1);
    }
}

/* It may run in a pause of upkeep_run(), when the places of forgotten tails are NULL. */
void follow_report(struct follow *follow, struct node_status *status)
{
    const struct follower *follower = follow->follower;
    for (size_t i = 0; i < follower->pattern_count; i++) {
        const struct pattern *pattern = follower->patterns[i];
        struct input_status input = {SOURCE_FILE,
                                     pattern->text,
                                     pattern->problem.text,
                                     pattern->counts,
                                     .files = follower_count_files(follower, pattern),
                                     .behind = count_behind(follower, i),
                                     .gaps = pattern->gaps,
                                     .last_gap = pattern->last_gap};
        struct buffer notes = {0};
        if (follow->rebuild) {
            input.behind += count_behind(follow->rebuild->follower, i);
            buffer_format(&notes, "; rebuilding %s", follow->rebuild->model);
        }
        write_notes(&follower->tails, pattern, &notes);
        input.note = notes.length ? arena_text(&status->arena, notes.data + 2) : NULL;
        buffer_free(&notes);
        status_add_input(status, input);
    }
}
