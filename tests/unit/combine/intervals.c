/* What `pool` promises of its intervals, over many small fleets. Each part of the method that is
 * not plain Bayes has a case here or in pool.c that fails without it. */
#include "../model/bench.h"

#include "base/memory.h"
#include "combine/instance.h"

#include <stdio.h>
#include <string.h>

enum { NODES = 15, ROWS = 200 };
static const double EPOCH = 1.8e9;
static const char *const ONE_MEAN = "type: normal, fields: [y]";
static struct bench fleet[NODES];
static double truths[NODES];

static void open_fleet(const char *model)
{
    for (int n = 0; n < NODES; n++)
        bench_open(&fleet[n], n, model);
}

static void close_fleet(void)
{
    for (int n = 0; n < NODES; n++)
        bench_close(&fleet[n]);
}

static void tell_first(void)
{
    for (int n = 1; n < NODES; n++)
        bench_tell(&fleet[n], fleet, 1);
}

/* Of the first node's first element. The error and the width are over those of working alone. */
struct figures {
    double covered, error, width, shared;
};

/* `world` sets the truths and feeds the fleet. */
static struct figures measure(void (*world)(struct random *), const char *model, const char *name,
                              int runs)
{
    static const char *const KEYS[] = {"low/0", "high/0",     "estimate/0",    "alone/estimate/0",
                                       "sd/0",  "alone/sd/0", "shared_with/n2"};
    struct random random = {7};
    struct figures sums = {0};
    double alone = 0;
    for (int run = 0; run < runs; run++) {
        double got[COUNT_OF(KEYS)];
        memset(truths, 0, sizeof truths);
        open_fleet(model);
        world(&random);
        tell_first();
        bench_get(fleet, "observations");
        const cJSON *parameter =
            cJSON_GetObjectItem(cJSON_GetObjectItem(fleet->report, "parameters"), name);
        for (size_t k = 0; k < COUNT_OF(KEYS); k++)
            got[k] = json_at(parameter, KEYS[k]);
        sums.covered += got[0] < truths[0] && truths[0] < got[1];
        sums.error += pow(got[2] - truths[0], 2);
        alone += pow(got[3] - truths[0], 2);
        sums.width += pow(got[4] / got[5], 2);
        sums.shared += got[6];
        close_fleet();
    }
    return (struct figures){sums.covered / runs, sqrt(sums.error / alone), sqrt(sums.width / runs),
                            sums.shared / runs};
}

static void feed(int node, struct random *random, int rows, double rho)
{
    double noise = random_normal(random);
    for (int i = 0; i < rows; i++) {
        noise = rho * noise + sqrt(1 - rho * rho) * random_normal(random);
        bench_feed(&fleet[node], truths[node] + noise);
    }
}

static double apart; /* in standard errors */

static void two_groups(struct random *random)
{
    for (int n = 0; n < NODES; n++) {
        truths[n] = n % 2 * apart / sqrt(ROWS);
        feed(n, random, ROWS, 0);
    }
}

START_TEST(two_groups_are_covered_however_near_and_gain_when_plain)
{
    static const struct {
        double apart, error, width;
    } CASES[] = {{0, 0.35, 0.6}, {2.5, 1, 1}, {7, 0.6, 0.8}};
    apart = CASES[_i].apart;
    struct figures figures = measure(two_groups, ONE_MEAN, "mean", 300);
    ck_assert_double_ge(figures.covered, 0.89);
    ck_assert_double_lt(figures.error, CASES[_i].error);
    ck_assert_double_lt(figures.width, CASES[_i].width);
}
END_TEST

static void scattered(struct random *random)
{
    for (int n = 0; n < NODES; n++) {
        truths[n] = 5 * random_normal(random) / sqrt(ROWS);
        feed(n, random, ROWS, 0);
    }
}

START_TEST(a_scattered_fleet_is_one_wide_group)
{
    ck_assert_double_gt(measure(scattered, ONE_MEAN, "mean", 40).shared, 0.92);
}
END_TEST

static void odd_one_out(struct random *random)
{
    truths[0] = apart / sqrt(ROWS);
    for (int n = 0; n < 3; n++)
        feed(n, random, ROWS, 0);
}

START_TEST(a_group_made_wide_for_one_source_is_not_sharing)
{
    apart = 10;
    ck_assert_double_lt(measure(odd_one_out, ONE_MEAN, "mean", 20).shared, 0.05);
}
END_TEST

static bool stamped;

/* Most of the noise is in common. Nodes start at different times, so their batches do not align. */
static void same_weather(struct random *random)
{
    double weather[ROWS];
    for (int i = 0; i < ROWS; i++)
        weather[i] = sqrt(0.85) * random_normal(random);
    for (int n = 0; n < NODES; n++) {
        truths[n] = apart * random_normal(random) / sqrt(ROWS);
        for (int i = n; i < ROWS; i++)
            bench_feed(&fleet[n], truths[n] + weather[i] + sqrt(0.15) * random_normal(random));
        if (stamped)
            instance_stamp(fleet[n].instance, EPOCH + 60 * n, EPOCH + 60 * (ROWS - 1));
    }
}

START_TEST(the_same_weather_does_not_pass_for_agreement)
{
    /* Records with no times, such as an older daemon's, show it only where nodes are equal. */
    stamped = _i > 0;
    apart = 0.4 * _i;
    ck_assert_double_ge(measure(same_weather, ONE_MEAN, "mean", 300).covered, 0.88);
}
END_TEST

static void own_weather(struct random *random)
{
    for (int n = 0; n < NODES; n++) {
        feed(n, random, ROWS, 0);
        if (stamped)
            instance_stamp(fleet[n].instance, EPOCH, EPOCH + ROWS);
    }
}

START_TEST(ripples_that_agree_by_chance_change_nothing)
{
    struct figures figures[2];
    for (int i = 0; i < 2; i++) {
        stamped = i;
        figures[i] = measure(own_weather, ONE_MEAN, "mean", 20);
    }
    ck_assert_double_eq(figures[0].width, figures[1].width);
}
END_TEST

static void newcomer(struct random *random)
{
    for (int n = 0; n < NODES; n++)
        feed(n, random, n ? 10 * ROWS : 5, 0);
}

START_TEST(a_slim_chance_of_being_alone_does_not_swell_an_interval)
{
    ck_assert_double_lt(measure(newcomer, ONE_MEAN, "mean", 30).width, 0.15);
}
END_TEST

/* Slopes are equal in the long run, but each short record has a cause of its own left out. */
static void short_lines(struct random *random)
{
    for (int n = 0; n < NODES; n++) {
        double hidden = 0.5 * random_normal(random);
        for (int i = 0; i < 12; i++) {
            double x = random_normal(random);
            bench_feed(&fleet[n], x, hidden * x + random_normal(random));
        }
    }
}

START_TEST(short_lines_lean_on_the_fleet)
{
    ck_assert_double_lt(
        measure(short_lines, "type: regression, fields: [x], response: y", "slopes", 60).error,
        0.45);
}
END_TEST

static void smooth(struct random *random)
{
    for (int n = 0; n < NODES; n++)
        feed(n, random, 60, 0.7);
}

START_TEST(inflations_are_shrunk_toward_the_fleets)
{
    ck_assert_double_lt(measure(smooth, ONE_MEAN, "mean", 300).error, 0.39);
}
END_TEST

/* The readings wander slowly under white noise, and most nodes are too new to have seen it. */
static void wandering(struct random *random)
{
    for (int n = 0; n < NODES; n++) {
        double level = 0;
        for (int i = 0; i < (n < 3 ? 2400 : 5); i++) {
            level = i % 100 ? level : 0.4 * random_normal(random);
            bench_feed(&fleet[n], level + random_normal(random));
        }
    }
}

START_TEST(newcomers_do_not_talk_the_fleet_out_of_its_inflation)
{
    ck_assert_double_ge(measure(wandering, ONE_MEAN, "mean", 100).covered, 0.88);
}
END_TEST

static void one_swings(struct random *random)
{
    for (int n = 0; n < NODES; n++)
        for (int i = 0; i < 1200; i++)
            bench_feed(&fleet[n], random_normal(random) + (n ? 0 : 0.3 + 0.7 * sin(i / 64.0)));
}

START_TEST(a_unit_cannot_hide_in_its_own_wandering)
{
    ck_assert_double_lt(measure(one_swings, ONE_MEAN, "mean", 10).shared, 0.2);
}
END_TEST

static void one_field_off(struct random *random)
{
    truths[0] = 6 / sqrt(ROWS);
    for (int n = 0; n < NODES; n++) {
        for (int i = 0; i < ROWS; i++) {
            double row[12];
            for (size_t k = 0; k < COUNT_OF(row); k++)
                row[k] = random_normal(random) + (k ? 0 : truths[n]);
            instance_observe(fleet[n].instance, row, 1);
        }
    }
}

START_TEST(one_faulty_field_is_not_diluted_by_many_sound_ones)
{
    const char *model = "type: normal, fields: [a, b, c, d, e, f, g, h, i, j, k, l]";
    ck_assert_double_lt(measure(one_field_off, model, "mean", 10).shared, 0.3);
}
END_TEST

static void sound_fields(struct random *random)
{
    for (int n = 0; n < NODES; n++)
        for (int i = 0; i < 30; i++)
            bench_feed(&fleet[n], random_normal(random), random_normal(random));
}

/* Neither a spread nor a stray is expected so readily that it costs equal nodes much. */
START_TEST(equal_nodes_with_several_fields_gain_nearly_all)
{
    struct figures figures = measure(sound_fields, "type: normal, fields: [a, b]", "mean", 300);
    ck_assert_double_lt(figures.error, 0.277);
    ck_assert_double_gt(figures.shared, 0.98);
}
END_TEST

static void one_is_smooth(struct random *random)
{
    for (int n = 0; n < NODES; n++) {
        truths[n] = 3 * n;
        feed(n, random, n ? 60 : 1000, n ? 0 : 0.9);
    }
}

START_TEST(a_smooth_node_keeps_its_inflation_among_rough_ones)
{
    ck_assert_double_gt(measure(one_is_smooth, ONE_MEAN, "mean", 10).width, 0.9);
}
END_TEST

static void one_sensor(struct random *random)
{
    for (int n = 0; n < NODES; n++) {
        struct random same = *random;
        feed(n, &same, ROWS, 0);
        instance_stamp(fleet[n].instance, EPOCH, EPOCH + ROWS);
    }
}

START_TEST(copies_of_one_sensor_are_worth_one)
{
    ck_assert_double_eq_tol(measure(one_sensor, ONE_MEAN, "mean", 1).width, 1, 0.1);
}
END_TEST

/* Intercepts in even steps have no one best grouping, which is where the order could tell. */
START_TEST(the_order_of_arrival_changes_no_estimate)
{
    static const char *const NAMES[] = {"intercept", "slopes", "noise"};
    struct random random = {(uint64_t)_i};
    double first[COUNT_OF(NAMES)][2];
    for (int trial = 0; trial < 6; trial++) {
        struct random readings = {(uint64_t)_i + 100};
        int order[NODES];
        open_fleet("type: regression, fields: [x], response: y");
        for (int n = 0; n < NODES; n++) {
            for (int i = 0; i < ROWS; i++) {
                double x = random_normal(&readings),
                       noise = random_normal(&readings) + _i % 2 * sin(i);
                bench_feed(&fleet[n], x,
                           0.1 * (_i + 1) * ((n + 7) % NODES) + 0.2 * (n % 3) * x + noise);
            }
            instance_stamp(fleet[n].instance, EPOCH, EPOCH + ROWS);
            int place = (int)(random_uniform(&random) * (n + 1));
            order[n] = n;
            order[n] = order[place];
            order[place] = n;
        }
        for (int i = 0; i < NODES; i++) {
            bench_tell(&fleet[order[i]], fleet, 1);
            fleet->now += 100;
            bench_step(fleet);
        }
        for (size_t k = 0; k < COUNT_OF(NAMES); k++) {
            for (size_t key = 0; key < 2; key++) {
                char path[32];
                snprintf(path, sizeof path, "%s/%s/0", NAMES[k], key ? "estimate" : "sd");
                if (!trial)
                    first[k][key] = bench_get(fleet, path);
                ck_assert_double_eq_tol(bench_get(fleet, path), first[k][key], 1e-6 * first[k][0]);
            }
        }
        close_fleet();
    }
}
END_TEST

START_TEST(a_node_that_cannot_weigh_its_rows_takes_no_group)
{
    struct random random = {1};
    open_fleet(_i ? "type: normal, fields: [y], parameters: {covariance: {share: never}}"
                  : "type: poisson, fields: [y]");
    for (size_t n = 0; n < 4; n++)
        for (int i = 0; i < (n ? 100 : _i); i++)
            bench_feed(&fleet[n], (double)random_below(&random, 9));
    bench_round(fleet, 4);
    ck_assert_double_eq_tol(bench_get(fleet + 1, _i ? "mean/estimate/0" : "rate/estimate/0"), 4, 1);
    ck_assert_double_nan(bench_get(fleet, _i ? "mean/estimate/0" : "rate/estimate/0"));
    close_fleet();
}
END_TEST

START_TEST(nodes_that_always_share_agree_whatever_their_noise)
{
    struct random random = {1};
    open_fleet("type: normal, fields: [y], parameters: {mean: {share: always}}");
    for (size_t n = 0; n < 3; n++)
        for (int i = 0; i < 50; i++)
            bench_feed(&fleet[n], (double)n + (1 + 0.3 * (double)n) * random_normal(&random));
    bench_round(fleet, 4);
    ck_assert_double_eq_tol(bench_get(fleet, "mean/estimate/0"),
                            bench_get(fleet + 2, "mean/estimate/0"), 1e-4);
    close_fleet();
}
END_TEST

/* With no row the whole line is decreed. One row places it, however short a record that is. */
START_TEST(a_line_far_from_zero_is_known_from_one_row_or_none)
{
    struct random random = {1};
    open_fleet(_i ? "type: regression, fields: [t], response: y"
                  : "type: regression, fields: [t], response: y, parameters: {slopes: {share: "
                    "always}, intercept: {share: always}, noise: {share: always}}");
    for (size_t n = 0; n < 4; n++) {
        for (int i = 0; i < (n ? 300 : _i); i++) {
            double t = random_normal(&random);
            bench_feed(&fleet[n], 1.8e9 + t, 20.0 * _i * (double)n + t + random_normal(&random));
        }
    }
    tell_first();
    const struct estimate *line = instance_current(fleet->instance)->pooled;
    ck_assert_double_eq_tol(line->anchored[0], 0, 4);
    ck_assert_double_lt(line->covariance[0], 1.5);
    close_fleet();
}
END_TEST

/* A mixture's fit leans on its group by the likely error, which the caution would overstate. */
START_TEST(the_margin_of_caution_is_told_apart)
{
    struct random random = {1};
    open_fleet(ONE_MEAN);
    for (int n = 0; n < NODES; n++)
        feed(n, &random, ROWS, 0);
    tell_first();
    const struct estimate *mean = instance_current(fleet->instance)->pooled;
    ck_assert_double_gt(mean->margin, 0.3);
    ck_assert_double_gt((1 - mean->margin) * mean->variance[0], 1.0 / (NODES * ROWS));
    close_fleet();
}
END_TEST

void add_interval_tests(Suite *suite)
{
    TCase *tests = tcase_create("intervals");
    tcase_add_loop_test(tests, two_groups_are_covered_however_near_and_gain_when_plain, 0, 3);
    tcase_add_test(tests, a_scattered_fleet_is_one_wide_group);
    tcase_add_test(tests, a_group_made_wide_for_one_source_is_not_sharing);
    tcase_add_loop_test(tests, the_same_weather_does_not_pass_for_agreement, 0, 3);
    tcase_add_test(tests, ripples_that_agree_by_chance_change_nothing);
    tcase_add_test(tests, a_slim_chance_of_being_alone_does_not_swell_an_interval);
    tcase_add_test(tests, short_lines_lean_on_the_fleet);
    tcase_add_test(tests, inflations_are_shrunk_toward_the_fleets);
    tcase_add_test(tests, newcomers_do_not_talk_the_fleet_out_of_its_inflation);
    tcase_add_test(tests, a_unit_cannot_hide_in_its_own_wandering);
    tcase_add_test(tests, one_faulty_field_is_not_diluted_by_many_sound_ones);
    tcase_add_test(tests, equal_nodes_with_several_fields_gain_nearly_all);
    tcase_add_test(tests, a_smooth_node_keeps_its_inflation_among_rough_ones);
    tcase_add_test(tests, copies_of_one_sensor_are_worth_one);
    tcase_add_loop_test(tests, the_order_of_arrival_changes_no_estimate, 0, 8);
    tcase_add_loop_test(tests, a_node_that_cannot_weigh_its_rows_takes_no_group, 0, 2);
    tcase_add_test(tests, nodes_that_always_share_agree_whatever_their_noise);
    tcase_add_loop_test(tests, a_line_far_from_zero_is_known_from_one_row_or_none, 0, 2);
    tcase_add_test(tests, the_margin_of_caution_is_told_apart);
    tcase_set_timeout(tests, 120);
    suite_add_tcase(suite, tests);
}
