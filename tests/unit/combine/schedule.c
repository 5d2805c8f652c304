/* When `pool` sums up, publishes, regroups and decides. Each step here is one interval. */
#include "../model/bench.h"

#include "../replies.h"
#include "combine/instance.h"

#include <stdio.h>

static const char *const MODELS[] = {"type: normal, fields: [y]",
                                     "type: mixture, fields: [y], components: 1"};
static struct bench pair[2];
static struct random draws;

static void feed(struct instance *instance, double level, int rows)
{
    for (int i = 0; i < rows; i++)
        instance_observe(instance, (double[]){level + random_normal(&draws)}, 1);
}

static void open_pair(const char *model, int own_rows, int their_rows)
{
    draws = (struct random){1};
    for (int n = 0; n < 2; n++) {
        bench_open(&pair[n], n, model);
        feed(pair[n].instance, 0, n ? their_rows : own_rows);
    }
    for (int round = 0; round < 200; round++)
        bench_round(pair, 2);
}

static void close_pair(void)
{
    bench_close(&pair[0]);
    bench_close(&pair[1]);
}

/* Until a number that the rule keeps has changed, or 100. */
static int steps_until_change(const double *number)
{
    int steps = 0;
    for (double before = *number; *number == before && steps < 100; steps++)
        bench_step(pair);
    return steps;
}

START_TEST(a_change_is_large_by_its_rows_or_by_its_move)
{
    static const struct {
        int rows;
        double level;
        enum change change;
    } CASES[] = {{0, 0, CHANGE_NONE},
                 {100, 0, CHANGE_SMALL},
                 {501, 0, CHANGE_LARGE},
                 {100, 1.5, CHANGE_LARGE}};
    open_pair(MODELS[0], 1000, 1000);
    feed(pair->instance, CASES[_i].level, CASES[_i].rows);
    bench_step(pair);
    ck_assert_int_eq(instance_change(pair->instance), CASES[_i].change);
}
END_TEST

START_TEST(a_few_rows_wait_to_be_summed_and_longer_if_that_takes_a_fit)
{
    open_pair(MODELS[_i], 1000, 1000);
    estimator_forget(pair->estimator, "n1", "m", "");
    for (int i = 0; i < 100; i++)
        bench_step(pair);
    const double *summed = &pair->instance->own->observations;
    feed(pair->instance, 0, 1);
    ck_assert_int_eq(steps_until_change(summed), 1);
    feed(pair->instance, 0, 1);
    ck_assert_int_eq(steps_until_change(summed), _i ? 64 : 16);
    feed(pair->instance, 0, 100);
    ck_assert_int_eq(steps_until_change(summed), 1);
}
END_TEST

START_TEST(a_regrouping_comes_sooner_the_more_has_changed)
{
    open_pair(MODELS[0], 1000, 1000);
    const double *pooled = pair->instance->pooled->mean;
    feed(pair->instance, 0, 1000);
    ck_assert_int_eq(steps_until_change(pooled), 1);
    feed(pair->instance, 0, 2000);
    ck_assert_int_eq(steps_until_change(pooled), 8);
    feed(pair->instance, 0, 1);
    ck_assert_int_eq(steps_until_change(pooled), 64);
}
END_TEST

START_TEST(mixtures_stop_refining_once_they_hardly_move)
{
    open_pair("type: mixture, fields: [y], components: 2", 0, 0);
    for (int i = 0; i < 800; i++)
        feed(pair[i % 2].instance, i % 4 < 2 ? 0 : 4, 1);
    int records = 0;
    for (int round = 0; round < 2000; round++) {
        for (int n = 0; n < 2; n++) {
            bench_step(&pair[n]);
            if (instance_change(pair[n].instance) != CHANGE_NONE)
                records += bench_tell(&pair[n], pair, 2) == HEARING_USED;
        }
    }
    ck_assert_int_lt(records, 32);
}
END_TEST

/* Each numbers the same modes in an order of its own, so one grouping will hardly do for two. */
START_TEST(a_step_regroups_only_so_many_mixtures)
{
    enum { UNITS = 24, MODES = 5 };
    struct instance *units[UNITS];
    open_pair("type: mixture, fields: [x, y], components: 5", 0, 0);
    for (int n = 0; n < UNITS; n++) {
        char name[16];
        snprintf(name, sizeof name, "u%d", n);
        units[n] = instance_new(pair->estimator, name);
        double places[MODES];
        for (int c = 0; c < MODES; c++)
            places[c] = 20 * random_uniform(&draws);
        for (int i = 0; i < 20 * MODES; i++)
            instance_observe(units[n],
                             (double[]){places[i % MODES] + random_normal(&draws),
                                        100 * (i % MODES) + random_normal(&draws)},
                             1);
    }
    bench_step(pair);
    int regrouped = 0;
    for (int n = 0; n < UNITS; n++)
        regrouped += units[n]->pooled->known;
    ck_assert_int_gt(regrouped, 0);
    ck_assert_int_lt(regrouped, UNITS);
    for (int i = 0; i < 3; i++)
        bench_step(pair);
    for (int n = 0; n < UNITS; n++)
        ck_assert(units[n]->pooled->known);
}
END_TEST

START_TEST(too_few_rows_on_either_side_leave_a_peer_undecided)
{
    static const int ROWS[][2] = {{40, 40}, {15, 400}, {400, 8}};
    open_pair(MODELS[0], ROWS[_i][0], ROWS[_i][1]);
    ck_assert_double_gt(bench_get(pair, "mean/shared_with/n1"), 0.7);
    cJSON *why = instance_json(pair->instance, report_why, "n1", pair->now);
    ck_assert_str_eq(unit_follow(why, "mean/nodes/n1/verdict", "/")->valuestring,
                     _i ? "undecided" : "shared");
    cJSON_Delete(why);
}
END_TEST

void add_schedule_tests(Suite *suite)
{
    TCase *tests = tcase_create("schedule");
    tcase_add_checked_fixture(tests, NULL, close_pair);
    tcase_add_loop_test(tests, a_change_is_large_by_its_rows_or_by_its_move, 0, 4);
    tcase_add_loop_test(tests, a_few_rows_wait_to_be_summed_and_longer_if_that_takes_a_fit, 0, 2);
    tcase_add_test(tests, a_regrouping_comes_sooner_the_more_has_changed);
    tcase_add_test(tests, mixtures_stop_refining_once_they_hardly_move);
    tcase_add_test(tests, a_step_regroups_only_so_many_mixtures);
    tcase_add_loop_test(tests, too_few_rows_on_either_side_leave_a_peer_undecided, 0, 3);
    tcase_set_timeout(tests, 120);
    suite_add_tcase(suite, tests);
}
