/* `replay`: users' files through a network of nodes. */
#include "../commands.h"

#include "../network/network.h"
#include "base/memory.h"
#include "combine/estimator.h"
#include "node/overview.h"
#include "node/query.h"
#include "recording.h"
#include "replay_page.h"
#include "report/alerts.h"
#include "report/figure.h"
#include "report/json.h"
#include "report/report.h"
#include "row/router.h"
#include "rows_file.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { PROGRESS_ROUNDS = 256, MOST_WARNINGS = 20 };
/* In rounds. A longer silence in every file is played as this long. Readings that carry a time age
 * by it all the same, and the rest would be heartbeats: a million for each node and year. */
static const double LONGEST_SILENCE = 600;

/* One file. */
struct track {
    struct recording *recording;
    double untimed_due; /* in rounds: when a reading with no time of its own is next taken */
    double due;         /* in rounds; INFINITY at the end of the file */
};

/* One node's files, merged by time. */
struct player {
    struct track *tracks, *end;
    struct track *next; /* the one that is due first */
};

struct replay {
    struct fleet fleet;
    struct network *network;
    struct player *players;
    struct track *tracks; /* of all players */
    size_t track_count;
    double interval, slowest; /* the shortest and longest of the nodes' intervals */
    double epoch;             /* the Unix time of the first reading */
    double skipped;           /* seconds of silence that were not played */
    bool fades, relays;       /* whether any model has a half-life in time, or relays evidence */
    unsigned warnings;
    struct alert_list alerts; /* it owns them */
    size_t alert_capacity;
    struct replay_history history;
    struct traces **traces; /* of each node; NULL without a report */
    struct sheet flaws;     /* what was said of rejected lines */
    struct rows_file rows;
};

static void schedule(const struct replay *replay, struct player *player)
{
    player->next = player->tracks;
    for (struct track *track = player->tracks; track < player->end; track++) {
        double time = NAN;
        if (!recording_peek(track->recording, &time))
            track->due = INFINITY;
        else
            track->due = isnan(time) ? track->untimed_due
                                     : (time - replay->epoch - replay->skipped) / replay->interval;
        if (track->due < player->next->due)
            player->next = track;
    }
}

/* The nodes' calendars show the files' own time, if they have one. */
static void set_calendars(const struct replay *replay)
{
    if (isfinite(replay->epoch))
        network_set_epoch(replay->network, replay->epoch + replay->skipped);
}

static bool feed(void *context, size_t index, struct node *node, double now)
{
    struct replay *replay = context;
    struct player *player = &replay->players[index];
    double round = (double)network_round(replay->network);
    bool fed = false;
    for (; player->next->due < round + 0.5; fed = true) {
        node_advance(node, now);
        recording_take(player->next->recording);
        player->next->untimed_due += replay->fleet.configs[index]->interval / replay->interval;
        schedule(replay, player);
    }
    if (fed && isinf(player->next->due))
        router_finish(node_router(node));
    return fed;
}

/* In the files' own time. */
static double seconds_played(const struct replay *replay)
{
    return (double)(network_round(replay->network) + 1) * replay->interval + replay->skipped;
}

static void keep_alert(struct replay *replay, const struct alert *alert)
{
    struct alert_list *list = &replay->alerts;
    list->items =
        memory_grow(list->items, list->count, &replay->alert_capacity, sizeof(struct alert *));
    list->items[list->count++] = alert_copy(alert);
}

/* Those that cleared were kept as they did, since a node's own history is bounded. */
static void keep_standing_alerts(struct replay *replay)
{
    for (size_t i = 0; i < replay->fleet.names.count; i++) {
        struct alert_list own = node_alerts(network_node(replay->network, i), false);
        for (size_t k = 0; k < own.count + own.eclipsed; k++)
            keep_alert(replay, own.items[k]);
        replay->alerts.units.watched += own.units.watched;
        replay->alerts.units.learning += own.units.learning;
        free(own.items);
    }
    alert_list_sort(&replay->alerts);
}

static void on_event(void *context, size_t index, const struct node_event *event)
{
    struct replay *replay = context;
    const char *node = replay->fleet.names.items[index];
    if (event->kind == NODE_MISMATCH && replay->warnings++ < MOST_WARNINGS)
        console_message("%s: %s", node, event->message);
    if (event->kind == NODE_CLEARED)
        keep_alert(replay, event->alert);
    if (event->kind == NODE_LEFT)
        history_note(&replay->history, seconds_played(replay), node, event->message);
}

static void on_row(void *context, const struct output_row *row)
{
    rows_file_add(&((struct replay *)context)->rows, row);
}

static bool listens(void *context, const struct model_spec *model)
{
    (void)model;
    return ((const struct replay *)context)->rows.file;
}

/* Each node keeps its file open, and a thousand exceed the usual soft limit. */
static void allow_open_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* A model with periods would otherwise give a plausible answer about days that never were. */
static void warn_of_no_time(struct replay *replay, const struct config *config, const char *path)
{
    for (size_t i = 0; i < config->model_count; i++) {
        if (config->models[i].period > 0 && replay->warnings++ < MOST_WARNINGS) {
            console_message("%s: its input names no `time`, so the periods of %s are filled at one "
                            "reading per `interval`",
                            path, config->models[i].name);
            return;
        }
    }
}

static bool open_files(struct replay *replay, size_t node, struct error *error)
{
    const struct fleet *fleet = &replay->fleet;
    struct player *player = &replay->players[node];
    player->tracks = player->end = &replay->tracks[replay->track_count];
    for (size_t i = 0; i < fleet->paths[node].count; i++) {
        struct recording *recording =
            recording_open(fleet->paths[node].items[i], fleet->configs[node],
                           network_node(replay->network, node), error);
        double time = NAN;
        if (!recording)
            return false;
        player->end++->recording = recording;
        replay->track_count++;
        bool any = recording_peek(recording, &time);
        if (!any && recording_verdict(recording, error) == READING_FAILED)
            return false;
        if (any && isnan(time))
            warn_of_no_time(replay, fleet->configs[node], fleet->paths[node].items[i]);
        else if (any)
            replay->epoch = fmin(replay->epoch, time);
    }
    return true;
}

static bool start(struct replay *replay, struct error *error)
{
    const struct fleet *fleet = &replay->fleet;
    replay->interval = replay->epoch = INFINITY;
    for (size_t i = 0; i < fleet->loaded_count; i++) {
        replay->interval = fmin(replay->interval, fleet->loaded[i]->interval);
        replay->slowest = fmax(replay->slowest, fleet->loaded[i]->interval);
        for (size_t k = 0; k < fleet->loaded[i]->model_count; k++) {
            replay->fades |= fleet->loaded[i]->models[k].half_life_seconds > 0;
            replay->relays |= !rule_blends(&fleet->loaded[i]->models[k]);
        }
    }
    replay->network = network_new(&(struct network_setup){.topology = fleet->topology,
                                                          .names = &fleet->names,
                                                          .configs = fleet->configs,
                                                          .interval = replay->interval,
                                                          .silent = fleet->names.count == 1,
                                                          .replayed = true,
                                                          .feed = feed,
                                                          .event = on_event,
                                                          .row = on_row,
                                                          .listens = listens,
                                                          .context = replay});
    replay->players = arena_new(&replay->fleet.arena, fleet->names.count, sizeof *replay->players);
    replay->tracks = arena_new(&replay->fleet.arena, LIMIT_NODES, sizeof *replay->tracks);
    allow_open_files();
    for (size_t i = 0; i < fleet->names.count; i++)
        network_start(replay->network, i, NULL);
    network_wait(replay->network, 0);
    for (size_t i = 0; i < fleet->names.count; i++)
        if (!open_files(replay, i, error))
            return false;
    for (size_t i = 0; i < fleet->names.count; i++)
        schedule(replay, &replay->players[i]);
    set_calendars(replay);
    return true;
}

static double first_due(const struct replay *replay)
{
    double first = INFINITY;
    for (size_t i = 0; i < replay->fleet.names.count; i++)
        if (replay->players[i].next->due < first)
            first = replay->players[i].next->due;
    return first;
}

/* The next round with a reading, or -1 when the files have ended. */
static int64_t next_round(struct replay *replay)
{
    double due = first_due(replay), last = (double)network_round(replay->network);
    if (isinf(due))
        return -1;
    /* The wait for a slow node's next reading is no silence. */
    double latest = last + fmax(LONGEST_SILENCE, ceil(replay->slowest / replay->interval)) + 1;
    if (due > latest) {
        replay->skipped += (due - latest) * replay->interval;
        for (size_t i = 0; i < replay->fleet.names.count; i++)
            schedule(replay, &replay->players[i]);
        set_calendars(replay);
        due = latest;
    }
    return (int64_t)fmax(last + 1, round(due));
}

static double progress(const struct replay *replay)
{
    double sum = 0;
    for (size_t i = 0; i < replay->track_count; i++)
        sum += recording_progress(replay->tracks[i].recording);
    return sum / (double)replay->track_count;
}

static void keep_results(struct replay *replay, double seconds)
{
    struct replay_history *history = &replay->history;
    history->seconds = seconds;
    history->count = replay->fleet.names.count;
    history->nodes = memory_new(history->count, sizeof *history->nodes);
    for (size_t i = 0; i < history->count; i++) {
        struct query query = {.node = network_node(replay->network, i),
                              .now = network_clock(replay->network, i)};
        for (struct instance_result *result; (result = query_next(&query));)
            result_list_add(&history->nodes[i], result);
    }
}

static void start_traces(struct replay *replay)
{
    size_t count = replay->fleet.names.count;
    replay->traces = arena_new(&replay->fleet.arena, count, sizeof(struct traces *));
    for (size_t i = 0; i < count; i++) {
        replay->traces[i] = traces_new(replay_page_shape(count));
        node_set_traces(network_node(replay->network, i), replay->traces[i]);
    }
}

static void play(struct replay *replay)
{
    int64_t shown = 0;
    for (int64_t round; (round = next_round(replay)) >= 0;) {
        network_play(replay->network, round);
        if (round >= shown) {
            console_progress(progress(replay));
            shown = round + PROGRESS_ROUNDS;
        }
    }
    double seconds = seconds_played(replay);
    for (size_t i = 0; i < replay->fleet.names.count; i++)
        node_end_readings(network_node(replay->network, i),
                          isfinite(replay->epoch) ? replay->epoch + seconds - replay->interval
                                                  : NAN);
    /* Pacing may hold the last change for an hour, in which the rest would fade. */
    if (replay->fades)
        network_flush(replay->network);
    /* Under `diffusion` the last round's messages are combined by the query itself. */
    if (replay->relays && !network_settle(replay->network))
        console_message("the evidence was still spreading when the replay ended");
    for (size_t i = 0; i < replay->fleet.names.count; i++)
        node_conclude(network_node(replay->network, i), network_clock(replay->network, i));
    keep_standing_alerts(replay);
    keep_results(replay, seconds);
}

static void tell_flaw(struct replay *replay, const char *text)
{
    console_message("%s", text);
    if (!replay->flaws.count) {
        replay->flaws.layout = "w";
        sheet_heading(&replay->flaws, "The first in each file, and how many");
    }
    sheet_cell(&replay->flaws, "%s", text);
}

static bool check_recordings(struct replay *replay, struct error *error)
{
    for (size_t i = 0; i < replay->track_count; i++) {
        enum reading verdict = recording_verdict(replay->tracks[i].recording, error);
        if (verdict == READING_FAILED)
            return false;
        if (verdict == READING_FLAWED)
            tell_flaw(replay, error->text);
        if (recording_partly_used(replay->tracks[i].recording, error))
            tell_flaw(replay, error->text);
    }
    return true;
}

static void write_tables(struct buffer *out, const struct replay *replay,
                         const struct replay_history *last, uint64_t bytes)
{
    struct arena arena = {0};
    struct alert_list visits = alert_list_fold(&replay->alerts, &arena);
    report_alert_table(out, &visits);
    arena_free(&arena);
    buffer_text(out, "\n");
    for (size_t i = 0; i < last->count; i++) {
        report_table(out, replay->fleet.names.items[i], &last->nodes[i]);
        buffer_text(out, "\n");
    }
    buffer_format(out, "%s sent over all links\n", figure_bytes((double)bytes).text);
    if (replay->skipped > 0)
        buffer_format(out, "%s of silence was skipped, and its heartbeats are not counted\n",
                      figure_duration(replay->skipped).text);
}

static void write_json(struct buffer *out, const struct replay *replay,
                       const struct replay_history *last, uint64_t bytes)
{
    json_open(out, NULL, '{');
    report_alerts(out, &replay->alerts);
    json_open(out, "nodes", '{');
    for (size_t i = 0; i < last->count; i++) {
        json_open(out, replay->fleet.names.items[i], '{');
        json_put_text(out, "node", replay->fleet.names.items[i]);
        json_open(out, "models", '{');
        for (size_t m = 0; m < last->nodes[i].count; m++)
            report_estimates(out, last->nodes[i].items[m]->name, last->nodes[i].items[m]);
        buffer_text(out, "}}");
    }
    buffer_text(out, "}");
    json_put_count(out, "bytes_sent", bytes);
    json_put_number(out, "seconds_skipped", replay->skipped);
    buffer_text(out, "}\n");
}

static enum status present(struct replay *replay, const struct arguments *arguments)
{
    struct replay_history *history = &replay->history;
    uint64_t bytes = network_traffic(replay->network).bytes;
    struct buffer out = {0};
    (arguments->json ? write_json : write_tables)(&out, replay, history, bytes);
    enum status status = console_print(&out);
    if (!arguments->report)
        return status;
    history_align(history);
    struct replay_page report = {&replay->fleet,
                                 history,
                                 &replay->alerts,
                                 replay->traces,
                                 .flaws = &replay->flaws,
                                 .bytes = bytes,
                                 .skipped = replay->skipped > 0};
    for (size_t i = 0; i < history->count; i++) {
        const struct tally *tally = router_tally(node_router(network_node(replay->network, i)));
        report.lines.accepted += tally->lines.accepted;
        report.lines.rejected += tally->lines.rejected;
    }
    enum status saved = replay_page_save(&report, arguments->report);
    return status == STATUS_DONE ? saved : status;
}

static void replay_free(struct replay *replay)
{
    history_free(&replay->history);
    for (size_t i = 0; i < replay->alerts.count; i++)
        free((void *)replay->alerts.items[i]);
    free(replay->alerts.items);
    for (size_t i = 0; i < replay->track_count; i++)
        recording_close(replay->tracks[i].recording);
    network_free(replay->network);
    for (size_t i = 0; replay->traces && i < replay->fleet.names.count; i++)
        traces_free(replay->traces[i]);
    sheet_clear(&replay->flaws);
    arena_free(&replay->fleet.arena);
}

enum status replay_command(const struct arguments *arguments)
{
    struct replay replay = {0};
    struct error error;
    enum status status = STATUS_USAGE;
    bool ready = fleet_read(&replay.fleet, arguments, &error) &&
                 (!arguments->output || rows_file_open(&replay.rows, arguments->output, &error)) &&
                 start(&replay, &error);
    if (ready && arguments->report)
        start_traces(&replay);
    if (ready)
        play(&replay);
    if (ready && check_recordings(&replay, &error))
        status = present(&replay, arguments);
    else
        console_message("%s", error.text);
    if (!rows_file_close(&replay.rows, &error)) {
        console_message("%s", error.text);
        status = STATUS_FAILED;
    }
    replay_free(&replay);
    return status;
}
