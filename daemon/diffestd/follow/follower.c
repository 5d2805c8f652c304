#include "follow/follower.h"

#include "base/limits.h"
#include "follow/kin.h"
#include "follow/lineage.h"
#include "follow/saved.h"
#include "follow/upkeep.h"
#include "state/state.h"
#include "system/disk.h"
#include "system/handle.h"
#include "system/log.h"

#include <string.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <unistd.h>

enum { SURVEY_TRIES = 8, SAVE_BURST = 32, SAVE_GAP = 60 };

/* Seconds between looks at the folders, unless a look takes more than a small share of that. */
static const double SCAN_PERIOD = 2, SCAN_SHARE = 0.005;
/* And when a file is changing under us, or may be half written. */
static const double SCAN_SOON = 0.01, SCAN_WAITING = 0.25;

static void on_timer(uv_timer_t *timer);

static void scan_within(struct follower *follower, double seconds)
{
    uint64_t delay = clock_milliseconds(seconds);
    if (!uv_is_active((uv_handle_t *)follower->timer) ||
        uv_timer_get_due_in(follower->timer) > delay)
        uv_timer_start(follower->timer, on_timer, delay, 0);
}

/* A new file or a copy is examined as a survey found it, so that all it may have copied is read
 * first. */
static void schedule(struct follower *follower, struct tail *tail)
{
    if (tail->role == ROLE_NEW || tail->derived) {
        scan_within(follower, tail->mark.offset ? SCAN_SOON : 0);
        return;
    }
    tail->pending = tail->notified = true;
    scheduler_add(follower->daemon->scheduler, &tail->pattern->job);
}

/* Returns whether a name of interest came or went. */
static bool take_notice(struct follower *follower, const struct inotify_event *event)
{
    bool written = event->mask & (IN_MODIFY | IN_Q_OVERFLOW);
    for (size_t i = 0; written && i < follower->tails.count; i++) {
        struct tail *tail = follower->tails.items[i];
        if (tail->file >= 0 && (tail->watch == event->wd || (event->mask & IN_Q_OVERFLOW)))
            schedule(follower, tail);
    }
    for (size_t i = 0; event->len && i < follower->pattern_count; i++) {
        if (pattern_concerns(follower->patterns[i], event->name))
            return true;
    }
    return event->mask & IN_Q_OVERFLOW;
}

static bool take_notices(struct follower *follower)
{
    _Alignas(struct inotify_event) char events[16384];
    ssize_t length = read(follower->tails.notifier, events, sizeof events);
    bool changed = false;
    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const void *)(events + at);
        changed |= take_notice(follower, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
    return changed;
}

/* A listing made during a rotation may miss a file, or see a copy unfinished and its original
 * already truncated. So it is repeated until the names hold still and no more is lost. Returns
 * false if they never did. It goes deep only when there are signs of a rotation. */
static bool survey_folders(struct follower *follower, struct survey *survey, bool deep)
{
    bool changed = true;
    for (int try = 0; changed && try < SURVEY_TRIES; try++) {
        survey_free(survey);
        survey->deep = deep;
        for (size_t i = 0; i < follower->pattern_count; i++) {
            follower->patterns[i]->problem = (struct error){0};
            survey_add(survey, follower->patterns[i], follower->tails.notifier);
        }
        survey_finish(survey);
        bool lost = lineage_locate(&follower->tails, survey);
        changed = take_notices(follower) || lost;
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

static void scan(struct follower *follower, bool deep)
{
    double start = clock_now();
    uv_timer_stop(follower->timer);
    follower->tails.outdated = false;
    struct survey survey = {0};
    bool still = survey_folders(follower, &survey, deep);
    lineage_adopt(&follower->tails, &survey);
    survey_free(&survey);
    node_advance(follower->daemon->node, start);
    upkeep_run(&follower->tails, start);
    for (size_t i = 0; i < follower->pattern_count; i++) {
        struct pattern *pattern = follower->patterns[i];
        follower->tails.revision += !pattern->surveyed;
        pattern->surveyed = true;
        tell_problem(pattern);
        scheduler_add(follower->daemon->scheduler, &pattern->job);
    }
    /* One slow look may only mean that the machine was busy. */
    double took = clock_now() - start, cost = fmin(took, follower->scan_took);
    double period = fmin(fmax(SCAN_PERIOD, cost / SCAN_SHARE), 30);
    follower->scan_took = took;
    scan_within(follower, still ? period : SCAN_SOON);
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

static void rest(struct follower *follower, struct pattern *pattern)
{
    lineage_account(&follower->tails);
    if (pattern->rotated && token_bucket_take(&follower->saves, SAVE_BURST, SAVE_GAP))
        state_save_changes(follower->daemon->state);
    pattern->rotated = false;
    follower->on_rest(follower->context);
}

static bool read_some(void *owner)
{
    struct pattern *pattern = owner;
    struct follower *follower = pattern->follower;
    struct tails *tails = &follower->tails;
    node_advance(follower->daemon->node, clock_now());
    struct portion portion = merge_choose(&follower->merge, tails, pattern);
    if (portion.index == tails->count) {
        rest(follower, pattern);
        return false;
    }
    struct tail *tail = tails->items[portion.index];
    size_t most = MIN(portion.bytes, pattern->job.quantum);
    enum role role = tail->role;
    tails->logbooks.crowded = is_crowded(tails, portion.index);
    if (role == ROLE_NEW)
        kin_examine(tails, portion.index, most);
    else if (role == ROLE_READ)
        tail_read(tails, portion.index, most);
    else
        tail->pending = false;
    if (tail->overwritten || tails->outdated) {
        scan(follower, true);
        return false;
    }
    if (tail->waiting)
        scan_within(follower, SCAN_WAITING);
    /* The stream of a file that has ended in the past would hold up the periods of the others. */
    if (portion.backlog && !tail->pending && !tail->notified)
        tail_park(tail);
    tail->notified &= tail->pending;
    if (portion.backlog || !tail->pending)
        upkeep_spare_descriptor(tails, tail);
    /* A short read says nothing of what a full one would cost, so do not report more. */
    bool full = tail->pending && tail->role == role && most == pattern->job.quantum;
    if (!full)
        scheduler_add(follower->daemon->scheduler, &pattern->job);
    return full;
}

static struct pattern *new_pattern(struct follower *follower)
{
    struct pattern *pattern = memory_new(1, sizeof *pattern);
    pattern->follower = follower;
    pattern->job = job_new(LANE_INPUT, read_some, pattern);
    return pattern;
}

static void free_patterns(struct follower *follower)
{
    for (size_t i = 0; i < follower->pattern_count; i++) {
        struct pattern *pattern = follower->patterns[i];
        if (!pattern)
            continue;
        for (size_t k = 0; k < follower->tails.count; k++) {
            struct tail *tail = follower->tails.items[k];
            if (tail->pattern == pattern) {
                tail_close(&follower->tails, tail);
                tail->pattern = NULL;
                tail->pending = false;
            }
        }
        scheduler_cancel(follower->daemon->scheduler, &pattern->job);
        free(pattern->text);
        free(pattern->named);
        free(pattern->last_gap);
        free(pattern);
    }
    free(follower->patterns);
}

/* Takes the input's pattern out of the old list, or makes one. */
static struct pattern *take_pattern(struct follower *follower, const struct input_config *input)
{
    char *text = disk_absolute(input->path);
    struct pattern *pattern = NULL;
    for (size_t i = 0; !pattern && i < follower->pattern_count; i++) {
        if (follower->patterns[i] && strcmp(follower->patterns[i]->text, text) == 0) {
            pattern = follower->patterns[i];
            follower->patterns[i] = NULL;
        }
    }
    if (!pattern)
        pattern = new_pattern(follower);
    free(pattern->text);
    pattern->text = text;
    free(pattern->named);
    pattern->named =
        input->reader.sources.count ? disk_absolute(*input->reader.sources.items) : NULL;
    pattern->config = input;
    return pattern;
}

/* If no line of a file was ever accepted, the new configuration may be the cure, and reading it
 * again cannot count anything twice. */
static void renew_tails(struct follower *follower, bool changed)
{
    for (size_t i = 0; i < follower->tails.count; i++) {
        struct tail *tail = follower->tails.items[i];
        /* Its stream is made again when next needed, with its input's new settings. */
        tail_park(tail);
        tail->next_time = NAN;
        if (changed && tail->role == ROLE_READ && !tail->counted && tail->facts.inode)
            tail_rewind(tail);
    }
}

static void start_watching(struct follower *follower)
{
    follower->tails.notifier = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (follower->tails.notifier < 0) {
        log_warning("inotify is not available, so files are checked every %g s", SCAN_PERIOD);
        return;
    }
    follower->notices = handle_new(UV_POLL, follower);
    uv_poll_init(follower->daemon->loop, follower->notices, follower->tails.notifier);
    uv_poll_start(follower->notices, UV_READABLE, on_notices);
}

size_t follower_count_files(const struct follower *follower, const struct pattern *pattern)
{
    size_t count = 0;
    for (size_t i = 0; i < follower->tails.count; i++) {
        const struct tail *tail = follower->tails.items[i];
        count += tail && tail->pattern == pattern && tail->matched && !tail_is_absent(tail);
    }
    return count;
}

void follower_configure(struct follower *follower, uint64_t digest)
{
    const struct config *config = follower->daemon->config;
    struct pattern **patterns = memory_new(config->input_count + 1, sizeof(struct pattern *));
    size_t count = 0;
    for (size_t i = 0; i < config->input_count; i++) {
        if (config->inputs[i].kind == INPUT_FILE)
            patterns[count++] = take_pattern(follower, &config->inputs[i]);
    }
    free_patterns(follower);
    follower->patterns = patterns;
    follower->pattern_count = count;
    renew_tails(follower, digest != follower->digest);
    follower->digest = digest;

    uv_timer_stop(follower->timer);
    if (count && !follower->notices)
        start_watching(follower);
    if (count)
        scan(follower, true);
    kin_part_strangers(&follower->tails);
    merge_free(&follower->merge);
    for (size_t i = 0; i < count; i++) {
        if (pattern_is_timed(patterns[i]))
            merge_hold(&follower->merge, &follower->tails);
    }
}

struct follower *follower_new(struct daemon *daemon, void (*on_rest)(void *context), void *context)
{
    struct follower *follower = memory_new(1, sizeof *follower);
    *follower = (struct follower){.daemon = daemon,
                                  .tails = {.router = node_router(daemon->node), .notifier = -1},
                                  .timer = handle_new_timer(daemon->loop, follower),
                                  .on_rest = on_rest,
                                  .context = context};
    return follower;
}

void follower_close(struct follower *follower)
{
    free_patterns(follower);
    for (size_t i = 0; i < follower->tails.count; i++)
        tails_remove(&follower->tails, i);
    free(follower->tails.items);
    merge_free(&follower->merge);
    handle_close(follower->timer);
    handle_close(follower->notices);
    if (follower->notices)
        close(follower->tails.notifier);
    free(follower);
}

static void archive_patterns(struct follower *follower, struct archive *archive)
{
    archive_size(archive, &follower->pattern_count, LIMIT_INPUTS);
    if (archive_loading(archive))
        follower->patterns = memory_new(follower->pattern_count + 1, sizeof(struct pattern *));
    for (size_t i = 0; i < follower->pattern_count; i++) {
        if (archive_loading(archive))
            follower->patterns[i] = new_pattern(follower);
        struct pattern *pattern = follower->patterns[i];
        archive_text(archive, &pattern->text);
        archive_integer(archive, &pattern->counts.accepted);
        archive_integer(archive, &pattern->counts.rejected);
        archive_integer(archive, &pattern->gaps);
        archive_text(archive, &pattern->last_gap);
        archive_flag(archive, &pattern->surveyed);
    }
}

void follower_archive(struct follower *follower, uint64_t format, struct archive *archive)
{
    archive_integer(archive, &follower->digest);
    archive_patterns(follower, archive);
    saved_archive(&follower->tails, follower->patterns, follower->pattern_count, format, archive);
}
