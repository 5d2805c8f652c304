/* Models that carry on across a reload. */
#include "cluster.h"
#include "every_model.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct cluster *cluster;
static struct cluster_host *a, *twin;

static void start(const char *yaml)
{
    cluster = cluster_new(1);
    a = cluster_add(cluster, "a", yaml);
    twin = cluster_add(cluster, "a", yaml);
}

static void finish(void)
{
    cluster_free(cluster);
}

static void feed_both(uint64_t seed, int count)
{
    struct buffer lines = {0};
    every_model_lines(&lines, &(struct random){seed}, count);
    host_feed(a, lines.data);
    host_feed(twin, lines.data);
    buffer_free(&lines);
}

/* To rounding, since a mixture is fitted once more when its settings change. */
static void assert_same(const cJSON *expected, const cJSON *found)
{
    ck_assert_msg(found, "%s is missing", expected->string);
    ck_assert_int_eq(cJSON_GetArraySize(found), cJSON_GetArraySize(expected));
    int index = 0;
    JSON_EACH (item, expected)
        assert_same(item, item->string ? json_get(found, item->string)
                                       : cJSON_GetArrayItem(found, index++));
    if (cJSON_IsNumber(expected))
        ck_assert_double_eq_tol(found->valuedouble, expected->valuedouble, 1e-9);
    else if (!expected->child)
        ck_assert(cJSON_Compare(expected, found, true));
}

static void assert_same_answer(const char *request, const char *key)
{
    cJSON *expected = cJSON_Duplicate(json_get(host_ask(twin, request), key), true);
    assert_same(expected, json_get(host_ask(a, request), key));
    cJSON_Delete(expected);
}

#define FIELDS "fields: {gain: {increase_of: wait}}\n"
#define SIGNAL "s: {type: signal, fields: [y], by: probe, period: 10s}"
#define PERIODS "p: {type: normal, fields: [gain], by: probe, period: 10s}"
#define PLAIN "n: {type: normal, fields: [x, y], by: probe, half_life: 1h}"

START_TEST(unchanged_models_go_on_as_if_there_had_been_no_reload)
{
    static const char *const yamls[] = {FIELDS "models: {" SIGNAL ", " PERIODS ", " PLAIN "}",
                                        FIELDS "models: {" PLAIN ", " SIGNAL ", " PERIODS "}"};
    start(yamls[0]);
    for (uint64_t round = 0; round < 40; round++) {
        feed_both(round, 6);
        if (round % 3 == 2)
            host_reload(a, yamls[round % 2]);
        cluster_run(cluster, 4);
    }
    ck_assert_double_gt(host_get(a, "s/left observations"), 10);
    assert_same_answer("{'command':'get'}", "models");
    assert_same_answer("{'command':'alerts'}", "alerts");
    ck_assert(node_reset(a->node, "s/left", cluster->now, &(struct error){0}));
    ck_assert(!host_has(a, "s/left"));
}
END_TEST

/* The caller frees it. */
static char *every_model_with(const char *setting)
{
    struct buffer yaml = {0};
    const char *rest = every_model;
    for (const char *type; (type = strstr(rest, "type:")); rest = type + strlen("type:"))
        buffer_format(&yaml, "%.*s%s, type:", (int)(type - rest), rest, setting);
    buffer_text(&yaml, rest);
    return yaml.data;
}

START_TEST(changed_models_go_on_as_after_a_restart)
{
    char *changed = every_model_with("outliers: keep");
    struct buffer saved = {0};
    start(every_model);
    feed_both(1, 40 + 200 * _i);
    host_reload(a, changed);
    node_save(twin->node, NULL, &saved);
    host_restart(twin, "a", changed);
    ck_assert_int_eq(
        node_restore(twin->node, saved.data, saved.length, NULL, cluster->now, &(struct error){0}),
        RESTORE_DONE);
    feed_both(2, 100);
    host_feed(a, "{\"probe\":\"left\",\"x\":1e6,\"y\":0}\n");
    host_feed(twin, "{\"probe\":\"left\",\"x\":1e6,\"y\":0}\n");
    cluster_run(cluster, 100);
    ck_assert_double_gt(host_get(a, "normal/left parameters mean alone estimate 0"), 100);
    assert_same_answer("{'command':'get'}", "models");
    buffer_free(&saved);
    free(changed);
}
END_TEST

START_TEST(a_model_follows_a_change_in_a_field_that_it_works_out)
{
    const char *models = "models: {m: {type: normal, fields: [z]}}\n";
    char *narrow = memory_format("%sfields: {z: {formula: 2 * x, range: [0, 5]}}", models);
    char *wide = memory_format("%sfields: {z: {formula: 2 * x, range: [0, 50]}}", models);
    start(narrow);
    host_feed(a, "{\"x\":1}\n{\"x\":9}\n");
    host_reload(a, wide);
    host_feed(a, "{\"x\":9}\n");
    ck_assert_double_eq(host_get(a, "m observations"), 2);
    free(narrow);
    free(wide);
}
END_TEST

START_TEST(units_that_cease_to_share_lose_their_verdicts)
{
    start("models: {" PLAIN "}");
    feed_both(1, 400);
    cluster_run(cluster, 100);
    ck_assert(host_has(a, "n/left parameters mean shared_with a/right"));
    host_reload(a, "models: {n: {type: normal, fields: [x, y], by: probe, combine: none}}");
    cluster_run(cluster, 100);
    ck_assert_double_eq(host_get(a, "n/left observations"), 200);
    ck_assert(!item_at(host_ask(a, "{'command':'why'}"), "models n/left mean nodes a/right"));
}
END_TEST

START_TEST(verdicts_stay_with_their_blocks_when_those_change_places)
{
#define WITH_BLOCKS(blocks)                                                                        \
    "models: {r: {type: regression, fields: [x, z], response: y, by: id, blocks: {" blocks "}}}"
    start(WITH_BLOCKS("even: [x], uneven: [z]"));
    struct random random = {3};
    struct buffer lines = {0};
    for (int i = 0; i < 400; i++) {
        double x = random_normal(&random), z = random_normal(&random), e = random_normal(&random);
        for (int id = 0; id < 2; id++)
            buffer_format(&lines, "{\"id\":%d,\"x\":%f,\"z\":%f,\"y\":%f}\n", id, x, z,
                          x + 9 * id * z + e);
    }
    host_feed(a, lines.data);
    buffer_free(&lines);
    cluster_run(cluster, 100);
    host_reload(a, WITH_BLOCKS("uneven: [z], even: [x]"));
    ck_assert(host_has(a, "r/0 parameters even shared_with a/1"));
    ck_assert(host_has(a, "r/0 parameters uneven not_shared a/1"));
}
END_TEST

START_TEST(units_that_average_can_be_asked_why_straight_after_a_change)
{
#define WITH_TOLERANCE(tolerance)                                                                  \
    "models: {d: {type: normal, fields: [x], by: probe, combine: diffusion, window: 5,"            \
    " parameters: {mean: {tolerance: " tolerance "}, covariance: {share: never}}}}"
    const char *why = "{'command':'why','model':'d/left'}",
               *path = "models d/left mean nodes a/right";
    start(WITH_TOLERANCE("8"));
    for (uint64_t round = 0; round < 10; round++) {
        feed_both(round, 20);
        cluster_run(cluster, 2);
    }
    ck_assert(item_at(host_ask(a, why), path));
    host_reload(a, WITH_TOLERANCE("9"));
    ck_assert(item_at(host_ask(a, why), "models d/left mean"));
    ck_assert(host_has(a, "d/left parameters mean shared_with a/right"));
    cluster_run(cluster, 5);
    ck_assert(item_at(host_ask(a, why), path));
}
END_TEST

TCase *reload_cases(void)
{
    TCase *cases = tcase_create("reload");
    tcase_add_checked_fixture(cases, NULL, finish);
    tcase_add_test(cases, unchanged_models_go_on_as_if_there_had_been_no_reload);
    tcase_add_loop_test(cases, changed_models_go_on_as_after_a_restart, 0, 2);
    tcase_add_test(cases, a_model_follows_a_change_in_a_field_that_it_works_out);
    tcase_add_test(cases, units_that_cease_to_share_lose_their_verdicts);
    tcase_add_test(cases, verdicts_stay_with_their_blocks_when_those_change_places);
    tcase_add_test(cases, units_that_average_can_be_asked_why_straight_after_a_change);
    return cases;
}
