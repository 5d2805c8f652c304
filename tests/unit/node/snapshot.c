/* Evidence across restarts and reloads. */
#include "cluster.h"
#include "every_model.h"

#include "base/limits.h"
#include "base/memory.h"
#include "node/snapshot.h"

#include <math.h>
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
    snapshot_begin(&saved, SNAPSHOT_FORMAT + 1);
    buffer_text(&saved, "whatever a later release saves");
    snapshot_end(&saved, 0);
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

static void write_fixture(void)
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
}

/* Every release must pass this with the fixture as it is. A new format gets a fixture of its own,
 * which DIFFESTD_WRITE_FIXTURE=1 writes. */
START_TEST(format_1_opens_whole)
{
    if (getenv("DIFFESTD_WRITE_FIXTURE"))
        write_fixture();
    buffer_clear(&saved);
    transfer("state-1.snapshot", "rb", &saved);
    ck_assert_msg(restore(a, "a", every_model) == RESTORE_DONE, "%s", error.text);
    struct buffer text = {0};
    transfer("state-1.json", "rb", &text);
    cJSON *expected = cJSON_ParseWithLength(text.data, text.length);
    assert_alike(expected, host_ask(a, "{'command':'get'}"), 0.05);
    ck_assert_double_eq(number_at(host_ask(a, "{'command':'status'}"), "lines rejected"), 1);
    cJSON_Delete(expected);
    buffer_free(&text);
}
END_TEST

TCase *snapshot_cases(void)
{
    TCase *cases = tcase_create("snapshot");
    tcase_add_checked_fixture(cases, start, finish);
    tcase_add_loop_test(cases, a_restored_node_goes_on_as_the_original_does, 0, 4);
    tcase_add_test(cases, any_cut_or_flipped_bit_is_damage_and_loads_nothing);
    tcase_add_test(cases, a_newer_format_is_told_from_damage);
    tcase_add_test(cases, a_clone_takes_the_offsets_but_not_the_evidence);
    tcase_add_test(cases, a_changed_model_is_shelved_across_restarts_and_comes_back);
    tcase_add_test(cases, a_reload_keeps_evidence_and_open_streams);
    tcase_add_test(cases, reset_empties_the_shelf_too);
    tcase_add_test(cases, the_shelf_is_bounded);
    tcase_add_test(cases, peers_follow_a_restart_with_state_and_without);
    tcase_add_test(cases, format_1_opens_whole);
    return cases;
}
