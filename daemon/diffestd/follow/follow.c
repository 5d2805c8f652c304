#include "follow/follow.h"

#include "base/limits.h"
#include "follow/kin.h"
#include "follow/lineage.h"
#include "follow/saved.h"
#include "follow/upkeep.h"
#include "state/state.h"
#include "system/disk.h"
#include "system/handle.h"
#include "system/log.h"
#include "system/token_bucket.h"

#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { SURVEY_TRIES = 8, SAVE_BURST = 32, SAVE_GAP = 60 };

/* Seconds between looks at the folders, unless a look takes more than a small share of that. */
static const double SCAN_PERIOD = 2, SCAN_SHARE = 0.005;
/* And when a file is changing under us, or may be half written. */
static const double SCAN_SOON = 0.01, SCAN_WAITING = 0.25;

struct follow {
    struct daemon *daemon;
    struct tails tails;
    struct pattern **patterns;
    size_t pattern_count;
    uint64_t digest;
    uv_poll_t *notices;
    uv_timer_t *timer;
    struct token_bucket
        saves; /* a file that is rewritten every second must not wear out the card */
};

static void on_timer(uv_timer_t *timer);

static void scan_within(struct follow *follow, double seconds)
{
    uint64_t delay = clock_milliseconds(seconds);
    if (!uv_is_active((uv_handle_t *)follow->timer) || uv_timer_get_due_in(follow->timer) > delay)
        uv_timer_start(follow->timer, on_timer, delay, 0);
}

/* A new file or a copy is examined as a survey found it, so that all it may have copied is read
 * first. */
static void schedule(struct follow *follow, struct tail *tail)
{
    if (tail->role == ROLE_NEW || tail->derived) {
        scan_within(follow, tail->mark.offset ? SCAN_SOON : 0);
        return;
    }
    tail->pending = true;
    scheduler_add(follow->daemon->scheduler, &tail->pattern->job);
}

/* Returns whether a name of interest came or went. */
static bool take_notice(struct follow *follow, const struct inotify_event *event)
{
    for (size_t i = 0; i < follow->tails.count; i++) {
        struct tail *tail = follow->tails.items[i];
        if (tail->file < 0)
            continue;
        if ((event->mask & IN_Q_OVERFLOW) ||
            (tail->watch == event->wd && (event->mask & IN_MODIFY)))
            schedule(follow, tail);
    }
    for (size_t i = 0; event->len && i < follow->pattern_count; i++) {
        if (pattern_concerns(follow->patterns[i], event->name))
            return true;
    }
    return event->mask & IN_Q_OVERFLOW;
}

static bool take_notices(struct follow *follow)
{
    _Alignas(struct inotify_event) char events[16384];
    ssize_t length = read(follow->tails.notifier, events, sizeof events);
    bool changed = false;
    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const void *)(events + at);
        changed |= take_notice(follow, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
    return changed;
}

/* A listing made during a rotation may miss a file, so it is repeated until the names hold still.
 * Returns false if they never did. It goes deep only when there are signs of a rotation. */
static bool survey_folders(struct follow *follow, struct survey *survey, bool deep)
{
    bool changed = true;
    for (int try = 0; changed && try < SURVEY_TRIES; try++) {
        survey_free(survey);
        survey->deep = deep;
        for (size_t i = 0; i < follow->pattern_count; i++) {
            follow->patterns[i]->problem = (struct error){0};
            survey_add(survey, follow->patterns[i], follow->tails.notifier);
        }
        survey_finish(survey);
        bool lost = lineage_locate(&follow->tails, survey);
        changed = take_notices(follow) || (lost && !deep);
        deep |= changed;
    }
    return !changed;
}

static void tell_problem(struct pattern *pattern)
{
    bool troubled = *pattern->problem.text;
    if (troubled && !pattern->troubled)
        log_warning("input: %s", pattern->problem.text);
    pattern->troubled = troubled;
}

static void scan(struct follow *follow, bool deep)
{
    double start = clock_now();
    uv_timer_stop(follow->timer);
    follow->tails.outdated = false;
    struct survey survey = {0};
    bool still = survey_folders(follow, &survey, deep);
    lineage_adopt(&follow->tails, &survey);
    survey_free(&survey);
    node_advance(follow->daemon->node, start);
    upkeep_run(&follow->tails, start);
    for (size_t i = 0; i < follow->pattern_count; i++) {
        struct pattern *pattern = follow->patterns[i];
        follow->tails.revision += !pattern->surveyed;
        pattern->surveyed = true;
        tell_problem(pattern);
        scheduler_add(follow->daemon->scheduler, &pattern->job);
    }
    double period = fmin(fmax(SCAN_PERIOD, (clock_now() - start) / SCAN_SHARE), 30);
    scan_within(follow, still ? period : SCAN_SOON);
}

static void on_timer(uv_timer_t *timer)
{
    scan(timer->data, false);
}

static void on_notices(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    if (take_notices(poll->data))
        scan(poll->data, true);
}

static bool is_crowded(const struct tails *tails, size_t index)
{
    size_t waiting = 0;
    for (size_t i = index; i < tails->count && waiting < LOGBOOK_DEEP_LOGS; i++)
        waiting += tails->items[i]->pending && tails->items[i]->log != tails->items[index]->log;
    return waiting == LOGBOOK_DEEP_LOGS;
}

/* Reads from the input's oldest file that has anything new, so that lines keep their order. */
static bool read_some(void *owner)
{
    struct pattern *pattern = owner;
    struct follow *follow = pattern->follow;
    struct tails *tails = &follow->tails;
    for (size_t i = 0; i < tails->count; i++) {
        struct tail *tail = tails->items[i];
        if (!tail->pending || tail->pattern != pattern)
            continue;
        node_advance(follow->daemon->node, clock_now());
        tails->logbooks.crowded = is_crowded(tails, i);
        if (tail->role == ROLE_NEW)
            kin_examine(tails, i, pattern->job.quantum);
        if (tail->role == ROLE_READ)
            tail_read(tails, i, pattern->job.quantum);
        if (tail->overwritten || tails->outdated) {
            scan(follow, true);
            return false;
        }
        if (tail->waiting)
            scan_within(follow, SCAN_WAITING);
        if (tail->pending)
            return true;
        if (tails->open > UPKEEP_OPEN_FILES)
            tail_close(tails, tail);
        /* A short read says nothing of what a full one would cost, so do not report more. */
        scheduler_add(follow->daemon->scheduler, &pattern->job);
        return false;
    }
    lineage_account(tails);
    if (pattern->rotated && token_bucket_take(&follow->saves, SAVE_BURST, SAVE_GAP))
        state_save_changes(follow->daemon->state);
    pattern->rotated = false;
    return false;
}

static struct pattern *new_pattern(struct follow *follow)
{
    struct pattern *pattern = memory_new(1, sizeof *pattern);
    pattern->follow = follow;
    pattern->job = job_new(LANE_INPUT, read_some, pattern);
    return pattern;
}

static void free_patterns(struct follow *follow)
{
    for (size_t i = 0; i < follow->pattern_count; i++) {
        struct pattern *pattern = follow->patterns[i];
        if (!pattern)
            continue;
        for (size_t k = 0; k < follow->tails.count; k++) {
            struct tail *tail = follow->tails.items[k];
            if (tail->pattern == pattern) {
                tail_close(&follow->tails, tail);
                tail->pattern = NULL;
            }
        }
        scheduler_cancel(follow->daemon->scheduler, &pattern->job);
        free(pattern->text);
        free(pattern->last_gap);
        free(pattern);
    }
    free(follow->patterns);
}

/* Takes the input's pattern out of the old list, or makes one. */
static struct pattern *take_pattern(struct follow *follow, const struct input_config *input)
{
    char *text = disk_absolute(input->path);
    struct pattern *pattern = NULL;
    for (size_t i = 0; !pattern && i < follow->pattern_count; i++) {
        if (follow->patterns[i] && strcmp(follow->patterns[i]->text, text) == 0) {
            pattern = follow->patterns[i];
            follow->patterns[i] = NULL;
        }
    }
    if (!pattern)
        pattern = new_pattern(follow);
    free(pattern->text);
    pattern->text = text;
    pattern->config = input;
    return pattern;
}

/* If no line of a file was ever accepted, the new configuration may be the cure, and reading it
 * again cannot count anything twice. */
static void renew_tails(struct follow *follow, bool changed)
{
    for (size_t i = 0; i < follow->tails.count; i++) {
        struct tail *tail = follow->tails.items[i];
        /* Its stream is made again when next needed, with its input's new settings. */
        tail_park(tail);
        if (changed && tail->role == ROLE_READ && !tail->counted && tail->facts.inode)
            tail_rewind(tail);
    }
}

static void start_watching(struct follow *follow)
{
    follow->tails.notifier = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (follow->tails.notifier < 0) {
        log_warning("inotify is not available, so files are checked every %g s", SCAN_PERIOD);
        return;
    }
    follow->notices = handle_new(UV_POLL, follow);
    uv_poll_init(follow->daemon->loop, follow->notices, follow->tails.notifier);
    uv_poll_start(follow->notices, UV_READABLE, on_notices);
}

static size_t count_files(const struct follow *follow, const struct pattern *pattern)
{
    size_t count = 0;
    for (size_t i = 0; i < follow->tails.count; i++) {
        const struct tail *tail = follow->tails.items[i];
        count += tail->pattern == pattern && tail->matched && !tail_is_absent(tail);
    }
    return count;
}

void follow_configure(struct follow *follow, uint64_t digest)
{
    const struct config *config = follow->daemon->config;
    struct pattern **patterns = memory_new(config->input_count + 1, sizeof(struct pattern *));
    size_t count = 0;
    for (size_t i = 0; i < config->input_count; i++) {
        if (config->inputs[i].kind == INPUT_FILE)
            patterns[count++] = take_pattern(follow, &config->inputs[i]);
    }
    free_patterns(follow);
    follow->patterns = patterns;
    follow->pattern_count = count;
    renew_tails(follow, digest != follow->digest);
    follow->digest = digest;

    uv_timer_stop(follow->timer);
    if (count && !follow->notices)
        start_watching(follow);
    if (count)
        scan(follow, true);
    for (size_t i = 0; i < count; i++) {
        if (!count_files(follow, patterns[i]) && !patterns[i]->troubled)
            log_info("there is no file %s yet; waiting for it", patterns[i]->text);
    }
}

struct follow *follow_new(struct daemon *daemon)
{
    struct follow *follow = memory_new(1, sizeof *follow);
    follow->daemon = daemon;
    follow->tails = (struct tails){.router = node_router(daemon->node), .notifier = -1};
    follow->timer = handle_new_timer(daemon->loop, follow);
    return follow;
}

void follow_close(struct follow *follow)
{
    free_patterns(follow);
    for (size_t i = 0; i < follow->tails.count; i++)
        tails_remove(&follow->tails, i);
    free(follow->tails.items);
    handle_close(follow->timer);
    handle_close(follow->notices);
    if (follow->notices)
        close(follow->tails.notifier);
    free(follow);
}

static void archive_patterns(struct follow *follow, struct archive *archive)
{
    archive_size(archive, &follow->pattern_count, LIMIT_INPUTS);
    if (archive_loading(archive))
        follow->patterns = memory_new(follow->pattern_count + 1, sizeof(struct pattern *));
    for (size_t i = 0; i < follow->pattern_count; i++) {
        if (archive_loading(archive))
            follow->patterns[i] = new_pattern(follow);
        struct pattern *pattern = follow->patterns[i];
        archive_text(archive, &pattern->text);
        archive_integer(archive, &pattern->counts.accepted);
        archive_integer(archive, &pattern->counts.rejected);
        archive_integer(archive, &pattern->gaps);
        archive_text(archive, &pattern->last_gap);
        archive_flag(archive, &pattern->surveyed);
    }
}

void follow_archive(struct follow *follow, struct archive *archive)
{
    uint64_t format = SAVED_FORMAT;
    archive_integer(archive, &format);
    archive->failed |= !format || format > SAVED_FORMAT;
    archive_integer(archive, &follow->digest);
    archive_patterns(follow, archive);
    saved_archive(&follow->tails, follow->patterns, follow->pattern_count, format, archive);
}

uint64_t follow_revision(const struct follow *follow)
{
    return follow->tails.revision;
}

int *follow_take_unsynced(struct follow *follow, size_t *count)
{
    int *files = memory_new(follow->tails.open + 1, sizeof *files);
    *count = 0;
    for (size_t i = 0; i < follow->tails.count; i++) {
        struct tail *tail = follow->tails.items[i];
        if (tail->unsynced && tail->file >= 0 &&
            (files[*count] = fcntl(tail->file, F_DUPFD_CLOEXEC, 0)) >= 0)
            ++*count;
        tail->unsynced = false;
    }
    return files;
}

void follow_report(struct follow *follow, struct node_status *status)
{
    for (size_t i = 0; i < follow->pattern_count; i++) {
        const struct pattern *pattern = follow->patterns[i];
        uint64_t behind = 0;
        for (size_t k = 0; k < follow->tails.count; k++) {
            struct tail *tail = follow->tails.items[k];
            if (tail->pattern == pattern && tail->role != ROLE_HISTORY)
                behind += tail_unread(tail);
        }
        status_add_input(status, (struct input_status){SOURCE_FILE, pattern->text,
                                                       pattern->problem.text, pattern->counts,
                                                       .files = count_files(follow, pattern),
                                                       .behind = behind, .gaps = pattern->gaps,
                                                       .last_gap = pattern->last_gap});
    }
}
