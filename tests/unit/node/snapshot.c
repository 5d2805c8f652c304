/* Evidence across restarts and reloads. */
#include "cluster.h"
#include "every_model.h"

#include "base/limits.h"
#include "base/memory.h"
#include "node/snapshot.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GOSSIP "gossip: {listen: 'ipc:///unused'}\n"
#define TWO "models: {m: {type: normal, fields: [x]}, n: {type: normal, fields: [x]}}\n"
#define CHANGED "models: {m: {type: normal, fields: [x]}, n: {type: normal, fields: [x, y]}}\n"

static struct cluster *cluster;
static struct cluster_host *a;
static struct buffer saved, extra;
static struct error error;

static void start(void)
{
    cluster = cluster_new(1);
    a = cluster_add(cluster, "a", TWO);
    host_feed_normal(a, "", "x", 5, 10);
}

static void finish(void)
{
    cluster_free(cluster);
    buffer_free(&saved);
    buffer_free(&extra);
}

static void save(struct cluster_host *host)
{
    static char offsets[] = "file\0offsets";
    buffer_clear(&saved);
    node_save(host->node, &(struct buffer){.data = offsets, .length = sizeof offsets}, &saved);
}

static enum restore restore(struct cluster_host *host, const char *name, const char *yaml)
{
    host_restart(host, name, yaml);
    return node_restore(host->node, saved.data, saved.length, &extra, cluster->now, &error);
}

static void feed_every_model(struct cluster_host *host, uint64_t seed, int count)
{
    struct buffer lines = {0};
    every_model_lines(&lines, &(struct random){seed}, count);
    host_feed(host, lines.data);
    buffer_free(&lines);
}

/* What the node's own readings say, which is what a snapshot holds. */
static const cJSON *own_part(const cJSON *parameter)
{
    const cJSON *alone = json_get(parameter, "alone");
    return cJSON_IsObject(alone) ? alone : parameter;
}

/* Every model has its count, and each estimate is within a fraction of its sd. */
static void assert_alike(const cJSON *expected, const cJSON *found, double tolerance)
{
    ck_assert_int_eq(cJSON_GetArraySize(json_get(expected, "models")), 10);
    JSON_EACH (model, json_get(expected, "models")) {
        const cJSON *twin = json_get(json_get(found, "models"), model->string);
        ck_assert_double_eq(number_at(twin, "observations"), number_at(model, "observations"));
        JSON_EACH (parameter, json_get(model, "parameters")) {
            const cJSON *other = json_get(json_get(twin, "parameters"), parameter->string);
            double gap = number_at(own_part(other), "estimate 0") -
                         number_at(own_part(parameter), "estimate 0");
            ck_assert_msg(fabs(gap) <= tolerance * number_at(own_part(parameter), "sd 0"),
                          "%s %s is off by %g", model->string, parameter->string, gap);
        }
    }
}

START_TEST(a_restored_node_goes_on_as_the_original_does)
{
    host_restart(a, "a", every_model);
    feed_every_model(a, (uint64_t)_i, 30 + 170 * _i);
    save(a);
    struct cluster_host *twin = cluster_add(cluster, "a", every_model);
    ck_assert_int_eq(restore(twin, "a", every_model), RESTORE_DONE);
    ck_assert_uint_eq(extra.length, 13);
    ck_assert_mem_eq(extra.data, "file\0offsets", 13);
    ck_assert(!node_wants_save(twin->node));
    feed_every_model(a, 99, 100);
    feed_every_model(twin, 99, 100);
    cluster_run(cluster, 10);
    cJSON *expected = cJSON_Duplicate(host_ask(a, "{'command':'get'}"), true);
    assert_alike(expected, host_ask(twin, "{'command':'get'}"), 1e-6);
    cJSON_Delete(expected);
}
END_TEST

static size_t longest_piece;

static void put_piece(void *context, const void *bytes, size_t length)
{
    longest_piece = length > longest_piece ? length : longest_piece;
    buffer_append(context, bytes, length);
}

static bool get_piece(void *context, size_t offset, void *bytes, size_t length)
{
    const struct buffer *whole = context;
    longest_piece = length > longest_piece ? length : longest_piece;
    memcpy(bytes, whole->data + offset, length);
    return true;
}

START_TEST(a_large_snapshot_goes_out_and_comes_back_in_pieces)
{
    const char *yaml = "models: {m: {type: normal, fields: [x, y, z], by: u, half_life: 1d}}";
    struct buffer text = {0};
    host_restart(a, "a", yaml);
    for (int i = 0; i < 300 * 40; i++)
        buffer_format(&text, "{\"u\":%d,\"x\":%d,\"y\":%d,\"z\":%d}\n", i % 300, i % 7, i % 11,
                      i % 13);
    host_feed(a, text.data);
    node_write(a->node, NULL, &(struct archive_sink){put_piece, &saved});
    host_restart(a, "a", yaml);
    struct archive archive = {.source = &(struct archive_source){get_piece, &saved},
                              .left = saved.length};
    ck_assert_int_eq(node_read(a->node, &archive, NULL, cluster->now, &error), RESTORE_DONE);
    ck_assert_uint_lt(4 * longest_piece, saved.length);
    buffer_clear(&text);
    node_save(a->node, NULL, &text);
    ck_assert(text.length == saved.length && !memcmp(text.data, saved.data, text.length));
    buffer_free(&text);
}
END_TEST

START_TEST(any_cut_or_flipped_bit_is_damage_and_loads_nothing)
{
    save(a);
    host_restart(a, "a", TWO);
    size_t noticed = 0;
    for (size_t i = 0; i < saved.length; i++) {
        noticed += node_restore(a->node, saved.data, i, &extra, 0, &error) == RESTORE_DAMAGED;
        unsigned char *byte = (unsigned char *)saved.data + i;
        *byte ^= 1U << i % 8;
        noticed +=
            node_restore(a->node, saved.data, saved.length, &extra, 0, &error) == RESTORE_DAMAGED;
        *byte ^= 1U << i % 8;
    }
    ck_assert_uint_eq(noticed, 2 * saved.length);
    memset(saved.data, 0, saved.length);
    ck_assert_int_eq(node_restore(a->node, saved.data, saved.length, &extra, 0, &error),
                     RESTORE_DAMAGED);
    ck_assert_double_eq(host_get(a, "m observations"), 0);
    ck_assert_uint_eq(extra.length, 0);
}
END_TEST

START_TEST(a_newer_format_is_told_from_damage)
{
    unsigned char sum[SNAPSHOT_CHECKSUM];
    buffer_text(&saved, "diffestd");
    archive_integer(&(struct archive){.out = &saved}, &(uint64_t){SNAPSHOT_FORMAT + 1});
    buffer_text(&saved, "whatever a later release saves");
    crypto_generichash(sum, sizeof sum, (unsigned char *)saved.data, saved.length, NULL, 0);
    buffer_append(&saved, sum, sizeof sum);
    ck_assert_int_eq(restore(a, "a", TWO), RESTORE_NEWER);
    assert_mentions(error.text, "newer release");
}
END_TEST

START_TEST(a_clone_takes_the_offsets_but_not_the_evidence)
{
    save(a);
    ck_assert_int_eq(restore(a, "clone", TWO), RESTORE_FOREIGN);
    assert_mentions(error.text, "node a");
    ck_assert_double_eq(host_get(a, "m observations"), 0);
    ck_assert_uint_eq(extra.length, 13);
}
END_TEST

START_TEST(a_changed_model_is_shelved_across_restarts_and_comes_back)
{
    save(a);
    ck_assert_int_eq(restore(a, "a", CHANGED), RESTORE_PARTIAL);
    assert_mentions(a->log.data, "model n has a new definition");
    ck_assert_double_eq(host_get(a, "m observations"), 10);
    ck_assert_double_eq(host_get(a, "n observations"), 0);
    save(a);
    ck_assert_int_eq(restore(a, "a", CHANGED), RESTORE_DONE);
    ck_assert_str_eq(text_at(host_ask(a, "{'command':'status'}"), "shelved 0"), "n");
    save(a);
    ck_assert_int_eq(restore(a, "a", TWO), RESTORE_DONE);
    ck_assert_double_eq(host_get(a, "n observations"), 10);
}
END_TEST

START_TEST(a_reload_keeps_evidence_and_open_streams)
{
    host_feed(a, "x,y\n5,1\n5.");
    uint64_t revision = node_revision(a->node);
    host_reload(a, TWO);
    ck_assert_uint_eq(node_revision(a->node), revision);
    host_reload(a, CHANGED);
    ck_assert_uint_gt(node_revision(a->node), revision);
    host_feed(a, "5,2\n");
    ck_assert_double_eq(host_get(a, "m observations"), 12);
    ck_assert_double_eq(host_get(a, "n observations"), 1);
    host_reload(a, TWO);
    ck_assert_double_eq(host_get(a, "n observations"), 11);
}
END_TEST

START_TEST(reset_empties_the_shelf_too)
{
    host_reload(a, "models: {}");
    ck_assert_str_eq(text_at(host_ask(a, "{'command':'reset','model':'n'}"), "reset"), "n");
    host_reload(a, TWO);
    ck_assert_double_eq(host_get(a, "m observations"), 10);
    ck_assert_double_eq(host_get(a, "n observations"), 0);
}
END_TEST

START_TEST(the_shelf_is_bounded)
{
    for (int i = 0; i < LIMIT_SHELVED + 5; i++) {
        char *yaml = memory_format("models: {m%d: {type: normal, fields: [x]}}", i);
        host_reload(a, yaml);
        host_feed_normal(a, "", "x", 5, 10);
        free(yaml);
    }
    const cJSON *shelved = item_at(host_ask(a, "{'command':'status'}"), "shelved");
    ck_assert_int_eq(cJSON_GetArraySize(shelved), LIMIT_SHELVED);
    ck_assert_str_eq(text_at(shelved, "0"), "m4");
    assert_mentions(a->log.data, "the shelf is full");
}
END_TEST

START_TEST(peers_follow_a_restart_with_state_and_without)
{
    struct cluster_host *b = cluster_add(cluster, "b", TWO GOSSIP);
    host_reload(a, TWO GOSSIP);
    cluster_link(a, b, true);
    host_feed_normal(b, "", "x", 5, 10);
    save(a);
    host_feed_normal(a, "", "x", 7, 10);
    cluster_run(cluster, 60);
    const char *difference = "models m mean nodes a difference 0";
    ck_assert_double_eq_tol(number_at(host_ask(b, "{'command':'why'}"), difference), 1, 1e-3);

    ck_assert_int_eq(restore(a, "a", TWO GOSSIP), RESTORE_DONE);
    cluster_run(cluster, 120);
    ck_assert_double_eq_tol(number_at(host_ask(b, "{'command':'why'}"), difference), 0, 1e-3);
    ck_assert(host_has(a, "m parameters mean shared_with b"));

    host_restart(a, "a", TWO GOSSIP);
    cluster_run(cluster, 120);
    ck_assert(!host_has(b, "m parameters mean shared_with a"));
    ck_assert_uint_eq(host_count_events(a, "name_clash"), 0);
}
END_TEST

/* Reads or writes a fixture. `make check` sets srcdir. */
static void transfer(const char *name, const char *mode, struct buffer *bytes)
{
    enum { MOST = 1 << 20 };
    const char *top = getenv("srcdir");
    char *path = memory_format("%s/tests/fixtures/%s", top ? top : ".", name);
    FILE *file = fopen(path, mode);
    ck_assert_msg(file, "cannot open %s", path);
    free(path);
    if (*mode == 'w')
        ck_assert_uint_eq(fwrite(bytes->data, 1, bytes->length, file), bytes->length);
    else
        bytes->length = fread(buffer_reserve(bytes, MOST), 1, MOST, file);
    ck_assert_int_eq(fclose(file), 0);
}

#define WATCHING                                                                                   \
    "fields: {gain: {increase_of: total}}\n"                                                       \
    "models: {s: {type: signal, fields: [y], by: u}, n: {type: normal, fields: [y]},"              \
    "         g: {type: normal, fields: [gain], by: u, period: 1h}}\n" GOSSIP
enum { WATCHED_HOURS = 200 };

/* Six units under one weather. One falls silent, and one reads high. */
static void feed_hours(int from, int to)
{
    struct stream *stream = stream_new(node_router(a->node),
                                       &(struct line_settings){.time = {(char *[]){"t"}, 1}}, NULL);
    struct buffer lines = {0};
    for (int hour = from; hour < to; hour++) {
        struct random noise = {(uint64_t)hour};
        double weather = 20 + 3 * random_normal(&noise);
        for (int unit = hour < 150 ? 0 : 1; unit < 6; unit++)
            buffer_format(&lines, "{\"t\":%d,\"u\":%d,\"y\":%.2f,\"total\":%d}\n",
                          1600041600 + 3600 * hour, unit,
                          weather + 0.2 * random_normal(&noise) + 9 * (unit == 1 && hour > 170),
                          10 * hour + hour % 3);
    }
    node_advance(a->node, cluster->now);
    stream_feed(stream, lines.data, lines.length);
    stream_free(stream);
    buffer_free(&lines);
    cluster_run(cluster, 4 * 3600); /* the periods wait for the silent unit, and for peers */
}

static void write_fixtures(void)
{
    host_restart(a, "a", every_model);
    feed_every_model(a, 1, 120);
    host_feed(a, "{oops\n");
    cluster_run(cluster, 10);
    save(a);
    transfer("state-new.snapshot", "wb", &saved);
    char *text = cJSON_PrintUnformatted(host_ask(a, "{'command':'get'}"));
    transfer("state-new.json", "wb", &(struct buffer){.data = text, .length = strlen(text)});
    free(text);

    host_restart(a, "a", WATCHING);
    struct cluster_host *b = cluster_add(cluster, "b", WATCHING);
    cluster_link(a, b, true);
    host_feed_normal(b, "", "y", 20, 50);
    feed_hours(0, WATCHED_HOURS);
    save(a);
    transfer("watching-new.snapshot", "wb", &saved);
    cluster_link(a, b, false);
}

/* Every release must pass these with the fixtures as they are. A new format gets fixtures of its
 * own, which DIFFESTD_WRITE_FIXTURE=1 writes. */
START_TEST(each_released_format_opens_whole)
{
    static const char *const names[][2] = {{"state-1.snapshot", "state-1.json"},
                                           {"state-2.snapshot", "state-2.json"}};
    if (getenv("DIFFESTD_WRITE_FIXTURE"))
        write_fixtures();
    buffer_clear(&saved);
    transfer(names[_i][0], "rb", &saved);
    ck_assert_msg(restore(a, "a", every_model) == RESTORE_DONE, "%s", error.text);
    struct buffer text = {0};
    transfer(names[_i][1], "rb", &text);
    cJSON *expected = cJSON_ParseWithLength(text.data, text.length);
    assert_alike(expected, host_ask(a, "{'command':'get'}"), 0.05);
    ck_assert_double_eq(number_at(host_ask(a, "{'command':'status'}"), "lines rejected"), 1);
    cJSON_Delete(expected);
    buffer_free(&text);
}
END_TEST

START_TEST(format_2_keeps_alerts_signals_counters_and_peers)
{
    transfer("watching-2.snapshot", "rb", &saved);
    ck_assert_msg(restore(a, "a", WATCHING) == RESTORE_DONE, "%s", error.text);
    const cJSON *alerts = json_get(host_ask(a, "{'command':'alerts'}"), "alerts");
    size_t silent = 0, off = 0;
    JSON_EACH (alert, alerts) {
        silent += !strcmp(text_at(alert, "kind"), "silent");
        off += !strcmp(text_at(alert, "kind"), "off");
    }
    ck_assert_uint_eq(silent, 2);
    ck_assert_uint_eq(off, 1);
    ck_assert(host_has(a, "n parameters mean shared_with b"));

    feed_hours(WATCHED_HOURS, WATCHED_HOURS + 5);
    ck_assert_double_eq(host_get(a, "s/2 observations"), WATCHED_HOURS + 5);
    ck_assert_double_eq(host_get(a, "g/2 observations"), WATCHED_HOURS + 4);
    ck_assert_double_eq_tol(host_get(a, "s/2 latest expected"), host_get(a, "s/2 latest value"), 1);
}
END_TEST

TCase *snapshot_cases(void)
{
    TCase *cases = tcase_create("snapshot");
    tcase_add_checked_fixture(cases, start, finish);
    tcase_add_loop_test(cases, a_restored_node_goes_on_as_the_original_does, 0, 4);
    tcase_add_test(cases, a_large_snapshot_goes_out_and_comes_back_in_pieces);
    tcase_add_test(cases, any_cut_or_flipped_bit_is_damage_and_loads_nothing);
    tcase_add_test(cases, a_newer_format_is_told_from_damage);
    tcase_add_test(cases, a_clone_takes_the_offsets_but_not_the_evidence);
    tcase_add_test(cases, a_changed_model_is_shelved_across_restarts_and_comes_back);
    tcase_add_test(cases, a_reload_keeps_evidence_and_open_streams);
    tcase_add_test(cases, reset_empties_the_shelf_too);
    tcase_add_test(cases, the_shelf_is_bounded);
    tcase_add_test(cases, peers_follow_a_restart_with_state_and_without);
    tcase_add_loop_test(cases, each_released_format_opens_whole, 0, 2);
    tcase_add_test(cases, format_2_keeps_alerts_signals_counters_and_peers);
    return cases;
}
