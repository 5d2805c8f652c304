#include "../model/bench.h"

#include "../replies.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { FLEET = 10 };
static struct bench fleet[FLEET];
static size_t opened;

static void open_fleet(size_t count, const char *model)
{
    for (; count; count--, opened++)
        bench_open(&fleet[opened], (int)opened, model);
}

static void close_fleet(void)
{
    while (opened)
        bench_close(&fleet[--opened]);
}

static void settle(void)
{
    for (int round = 0; round < 30; round++)
        bench_round(fleet, opened);
}

static void feed_level(size_t node, struct random *random, double level, double sd, int rows)
{
    for (int i = 0; i < rows; i++)
        bench_feed(&fleet[node], level + sd * random_normal(random));
}

static const char *const ONE_MEAN = "type: normal, fields: [y]";

START_TEST(each_parameter_finds_its_own_group)
{
    struct random random = {(uint64_t)_i};
    open_fleet(8, ONE_MEAN);
    for (size_t n = 0; n < 8; n++)
        feed_level(n, &random, 1e8 + 30.0 * (double)(n % 2), n < 4 ? 1 : 5, 500);
    settle();
    ck_assert_double_gt(bench_get(fleet, "mean/shared_with/n6"), 0.7);
    ck_assert_double_lt(bench_get(fleet, "mean/shared_with/n1"), 0.01);
    ck_assert_double_gt(bench_get(fleet, "covariance/shared_with/n1"), 0.7);
    ck_assert_double_lt(bench_get(fleet, "covariance/shared_with/n6"), 0.01);
    ck_assert_double_eq_tol(bench_get(fleet + 6, "mean/estimate/0"), 1e8, 0.25);
    ck_assert_double_lt(bench_get(fleet + 6, "mean/sd/0"),
                        0.7 * bench_get(fleet + 6, "mean/alone/sd/0"));
}
END_TEST

START_TEST(a_broken_or_overconfident_node_moves_no_one)
{
    struct random random = {(uint64_t)_i};
    open_fleet(FLEET, ONE_MEAN);
    for (size_t n = 0; n < FLEET - 1; n++)
        feed_level(n, &random, 0, 1, 400);
    settle();
    double before = bench_get(fleet, "mean/estimate/0"), sd = bench_get(fleet, "mean/sd/0");
    static const double LEVELS[] = {0.04, 0.1, 85, 1e30}, NOISES[] = {1e-9, 1e-3, 1e20};
    feed_level(FLEET - 1, &random, LEVELS[_i % 4], NOISES[_i / 4], 20000);
    settle();
    ck_assert_double_eq_tol(bench_get(fleet, "mean/estimate/0"), before, sd);
    ck_assert_double_gt(bench_get(fleet, "mean/sd/0"), 0.6 * sd);
    /* Nor does the fleet move one that is plainly elsewhere. */
    struct bench *odd = &fleet[FLEET - 1];
    if (_i % 4 == 3)
        ck_assert_double_eq_tol(bench_get(odd, "mean/estimate/0"),
                                bench_get(odd, "mean/alone/estimate/0"), 1e17);
}
END_TEST

START_TEST(stuck_sensors_do_not_pull_a_healthy_one)
{
    int covered = 0;
    for (uint64_t run = 0; run < 100; run++) {
        struct random random = {run};
        open_fleet(2 * (size_t)_i, ONE_MEAN);
        for (size_t n = 0; n < opened; n++)
            feed_level(n, &random, n % 2 ? 0.25 : 0, n % 2 ? 0 : 1, 30);
        bench_round(fleet, opened);
        covered += bench_get(fleet, "mean/low/0") < 0 && bench_get(fleet, "mean/high/0") > 0;
        close_fleet();
    }
    ck_assert_int_ge(covered, 85);
}
END_TEST

START_TEST(a_newcomer_is_not_placed_between_the_fleet_and_a_broken_unit)
{
    struct random random = {1};
    open_fleet(5, ONE_MEAN);
    for (size_t n = 0; n < 5; n++)
        feed_level(n, &random, 5, n == 4 ? 1000 : 1, n ? 300 : _i);
    settle();
    ck_assert_double_eq_tol(bench_get(fleet, "covariance/estimate/0"), 1, 0.5);
}
END_TEST

START_TEST(a_peer_that_differed_is_not_shared_once_it_fades)
{
    struct random random = {1};
    open_fleet(3, "type: normal, fields: [y], half_life: 20 observations");
    for (int i = 0; i < 600; i++) {
        for (size_t n = 0; n < (i < 100 ? 3 : 2); n++)
            feed_level(n, &random, n == 2 ? 9 : 5, 1, 1);
        bench_round(fleet, 3);
        cJSON *why = instance_json(fleet->instance, report_why, "n2", fleet->now);
        const cJSON *peer = cJSON_GetObjectItem(
            cJSON_GetObjectItem(cJSON_GetObjectItem(why, "mean"), "nodes"), "n2");
        if (peer)
            ck_assert_str_ne(cJSON_GetObjectItem(peer, "verdict")->valuestring, "shared");
        cJSON_Delete(why);
    }
}
END_TEST

START_TEST(a_drifting_unit_is_not_hidden)
{
    struct random random = {(uint64_t)_i};
    open_fleet(FLEET, ONE_MEAN);
    for (int i = 0; i < 2000; i++) {
        for (size_t n = 0; n < FLEET; n++)
            feed_level(n, &random, n ? 0 : pow(3, _i) * fmax(i - 1000, 0) / 500, 1, 1);
        if (i % 10 == 0)
            bench_round(fleet, FLEET);
    }
    settle();
    ck_assert_double_lt(bench_get(fleet, "mean/shared_with/n1"), 0.05);
    ck_assert_int_ge(fleet[0].left, 1);
    ck_assert_int_le(fleet[0].left, 3);
    ck_assert_int_eq(fleet[1].left, 0);
}
END_TEST

START_TEST(overlapping_mixtures_come_to_rest)
{
    struct random random = {(uint64_t)_i};
    open_fleet(2, "type: mixture, fields: [y], components: 3");
    for (size_t n = 0; n < 2; n++)
        feed_level(n, &random, 0, 1, 500);
    for (int round = 0; round < 3000; round++)
        bench_round(fleet, 2);
    for (size_t n = 0; n < 2; n++)
        ck_assert_double_infinite(estimator_step(
            fleet[n].estimator, &(struct step){.now = fleet[n].now + 1, .interval = 1}));
}
END_TEST

START_TEST(a_tolerance_forgives_small_differences_only)
{
    struct random random = {1};
    open_fleet(6, "type: normal, fields: [y], parameters: {mean: {tolerance: 0.5}}");
    for (size_t n = 0; n < 6; n++)
        feed_level(n, &random, n == 5 ? 3 : n ? 0 : 0.4, 0.1, 1000);
    settle();
    ck_assert_double_gt(bench_get(fleet, "mean/shared_with/n1"), 0.7);
    ck_assert_double_lt(bench_get(fleet, "mean/shared_with/n5"), 0.05);
    /* Being in the group does not cost a node what it knows of itself. */
    ck_assert_double_eq_tol(bench_get(fleet, "mean/estimate/0"), 0.4, 0.01);
}
END_TEST

START_TEST(nodes_twice_the_tolerance_apart_differ)
{
    struct random random = {1};
    open_fleet(2, "type: normal, fields: [y], parameters: {mean: {tolerance: 0.5}}");
    for (size_t n = 0; n < 2; n++)
        feed_level(n, &random, (double)n, 0.1, 1000);
    settle();
    ck_assert_double_lt(bench_get(fleet, "mean/shared_with/n1"), 0.05);
}
END_TEST

START_TEST(nodes_that_have_seen_next_to_nothing_still_pool)
{
    open_fleet(FLEET, "type: poisson, fields: [y]");
    for (size_t n = 0; n < FLEET; n++)
        bench_feed(&fleet[n], n == 1);
    settle();
    ck_assert_double_eq_tol(bench_get(fleet + 1, "rate/estimate/0"), 0.1, 0.2);
}
END_TEST

START_TEST(elements_are_matched_by_label_and_models_by_name)
{
    struct random random = {1};
    open_fleet(1, "type: normal, fields: [a, b], parameters: {mean: {share: always}}");
    open_fleet(1, "type: normal, fields: [b, a]");
    open_fleet(
        1, "type: regression, fields: [u, v], response: w, parameters: {slopes: {name: m.mean}}");
    open_fleet(1, "type: normal, fields: [a, c]");
    for (int i = 0; i < 2000; i++) {
        double u = random_normal(&random), v = random_normal(&random);
        bench_feed(&fleet[1], 7 + u, 3 + v);
        bench_feed(&fleet[2], u, v, 9 + 3 * u + 7 * v + random_normal(&random));
        bench_feed(&fleet[3], u, v);
    }
    ck_assert_int_eq(bench_tell(&fleet[3], fleet, 1), HEARING_MISMATCH);
    ck_assert_double_nan(bench_get(fleet, "mean/estimate/0"));
    ck_assert_int_eq(bench_tell(&fleet[1 + _i], fleet, 1), HEARING_USED);
    ck_assert_double_eq_tol(bench_get(fleet, "mean/estimate/0"), 3, 0.1);
    ck_assert_double_eq_tol(bench_get(fleet, "mean/estimate/1"), 7, 0.1);
    ck_assert_double_nan(bench_get(fleet, "mean/alone/estimate/0"));
}
END_TEST

START_TEST(blocks_are_shared_apart)
{
    struct random random = {(uint64_t)_i};
    open_fleet(
        8,
        "type: regression, fields: [h, pm, t], response: y, blocks: {gain: [pm], weather: [t, h]}");
    for (size_t n = 0; n < 8; n++) {
        for (int i = 0; i < (n ? 600 : 40); i++) {
            double h = 60 + 9 * random_normal(&random), pm = 20 + 9 * random_normal(&random),
                   t = 1.8e9 + 1e4 * random_normal(&random);
            bench_feed(&fleet[n], h, pm, t,
                       20.0 * (double)n - 0.1 * h + (n % 2 ? 0.5 : 1.5) * pm + 1e-4 * t +
                           random_normal(&random));
        }
    }
    settle();
    ck_assert_double_gt(bench_get(fleet, "gain/shared_with/n2"), 0.7);
    ck_assert_double_lt(bench_get(fleet, "gain/shared_with/n1"), 0.01);
    ck_assert_double_gt(bench_get(fleet, "weather/shared_with/n1"), 0.7);
    ck_assert_double_eq_tol(bench_get(fleet, "weather/estimate/1"), -0.1, 0.008);
    ck_assert_double_lt(bench_get(fleet, "weather/sd/1"),
                        0.5 * bench_get(fleet, "weather/alone/sd/1"));
    struct error error;
    struct prediction prediction;
    ck_assert(
        instance_predict(fleet->instance, (double[]){60, 20, 1.8e9, NAN}, &prediction, &error));
    ck_assert_double_eq_tol(prediction.mean[0], 24 + 1.8e5, 0.6);
}
END_TEST

START_TEST(a_single_block_may_list_the_fields_in_any_order)
{
    struct random random = {1};
    open_fleet(4, "type: regression, fields: [a, b], response: y, intercept: false, blocks: {both: "
                  "[b, a]}");
    for (size_t n = 0; n < 4; n++) {
        for (int i = 0; i < 300; i++) {
            double a = random_normal(&random), b = random_normal(&random);
            bench_feed(&fleet[n], a, b, 2 * a + 7 * b + random_normal(&random));
        }
    }
    settle();
    ck_assert_double_gt(bench_get(fleet, "both/shared_with/n1"), 0.7);
    ck_assert_double_eq_tol(bench_get(fleet, "both/estimate/0"), 7, 0.15);
}
END_TEST

START_TEST(a_newcomer_predicts_before_it_can_fit_alone)
{
    struct random random = {(uint64_t)_i};
    open_fleet(7, "type: regression, fields: [pm, h], response: y");
    for (size_t n = 0; n < 7; n++) {
        for (int i = 0; i < (n ? 300 : 1 + _i); i++) {
            double pm = 20 + (n ? 9 : 1) * random_normal(&random),
                   h = 60 + 9 * random_normal(&random);
            bench_feed(&fleet[n], pm, h,
                       3.0 * (double)n + 0.5 * pm - 0.1 * h + random_normal(&random));
        }
    }
    settle();
    struct error error;
    struct prediction prediction;
    ck_assert(instance_predict(fleet->instance, (double[]){40, 60, NAN}, &prediction, &error));
    ck_assert_double_lt(prediction.low[0], 14);
    ck_assert_double_gt(prediction.high[0], 14);
    ck_assert_double_lt(prediction.sd[0], 2.5);
}
END_TEST

START_TEST(a_record_fades_and_can_be_withdrawn)
{
    struct random random = {1};
    open_fleet(2, "type: normal, fields: [y], half_life: 100s, parameters: {mean: {share: always}, "
                  "covariance: {share: always}}");
    feed_level(1, &random, 5, 1, 1000);
    bench_tell(&fleet[1], fleet, 1);
    double fresh = bench_get(fleet, "mean/sd/0");
    fleet->now += 199;
    bench_step(fleet);
    ck_assert_double_eq_tol(bench_get(fleet, "mean/sd/0") / fresh, 2, 1e-6);
    estimator_forget(fleet->estimator, "n1", "m", "");
    ck_assert_double_nan(bench_get(fleet, "mean/estimate/0"));
    ck_assert_double_nan(bench_get(fleet, "mean/shared_with/n1"));
}
END_TEST

START_TEST(a_bad_record_is_refused_with_a_reason)
{
#define RECORD(factors) "{\"rule\":\"pool\",\"observations\":9,\"factors\":[" factors "]}"
#define FACTOR(family, values)                                                                     \
    "{\"family\":\"" family "\",\"name\":\"x\",\"labels\":[\"y\"],\"values\":[" values "]}"
    static const char *const BODIES[] = {
        RECORD(FACTOR("gamma", "9,1,1,4,2")),
        "",
        RECORD(FACTOR("gamma", "9,1,1,4,2")) "x",
        RECORD(""),
        RECORD(FACTOR("cauchy", "9,1,1,4,2")),
        RECORD(FACTOR("gamma", "9,1,1,-4,2")),
        RECORD(FACTOR("gamma", "9,0,1,4,2")),
        RECORD(FACTOR("normal", "9,1,1,1e999,2")),
        RECORD(FACTOR("normal", "9,1,1,4")),
        RECORD(FACTOR("inverse-wishart", "9,1,1,4,0")),
        RECORD(FACTOR("gamma", "9,1,1,4,2],\"ripple\":[0,5,\"?A\"")),
        RECORD(FACTOR("gamma", "9,1,1,4,2],\"ripple\":[8,5")),
        RECORD("{\"family\":\"normal\",\"values\":[9,1,1,4,2]}"),
    };
    for (size_t i = 0; i < COUNT_OF(BODIES); i++) {
        struct error error = {""};
        struct evidence *evidence = evidence_decode(BODIES[i], strlen(BODIES[i]), &error);
        ck_assert_msg(i ? !evidence && *error.text : evidence != NULL, "%s", BODIES[i]);
        evidence_release(evidence);
    }
}
END_TEST

void unit_add(Suite *suite)
{
    TCase *tests = tcase_create("rules");
    tcase_add_checked_fixture(tests, NULL, close_fleet);
    tcase_add_loop_test(tests, each_parameter_finds_its_own_group, 0, 4);
    tcase_add_loop_test(tests, a_broken_or_overconfident_node_moves_no_one, 0, 12);
    tcase_add_loop_test(tests, stuck_sensors_do_not_pull_a_healthy_one, 1, 3);
    tcase_add_loop_test(tests, a_newcomer_is_not_placed_between_the_fleet_and_a_broken_unit, 1, 4);
    tcase_add_test(tests, a_peer_that_differed_is_not_shared_once_it_fades);
    tcase_add_loop_test(tests, a_drifting_unit_is_not_hidden, 0, 4);
    tcase_add_loop_test(tests, overlapping_mixtures_come_to_rest, 0, 12);
    tcase_add_test(tests, a_tolerance_forgives_small_differences_only);
    tcase_add_test(tests, nodes_twice_the_tolerance_apart_differ);
    tcase_add_test(tests, nodes_that_have_seen_next_to_nothing_still_pool);
    tcase_add_loop_test(tests, elements_are_matched_by_label_and_models_by_name, 0, 2);
    tcase_add_loop_test(tests, blocks_are_shared_apart, 0, 3);
    tcase_add_test(tests, a_single_block_may_list_the_fields_in_any_order);
    tcase_add_loop_test(tests, a_newcomer_predicts_before_it_can_fit_alone, 0, 8);
    tcase_add_test(tests, a_record_fades_and_can_be_withdrawn);
    tcase_add_test(tests, a_bad_record_is_refused_with_a_reason);
    add_diffusion_tests(tests);
    tcase_set_timeout(tests, 120);
    suite_add_tcase(suite, tests);
    add_interval_tests(suite);
    add_schedule_tests(suite);
}
