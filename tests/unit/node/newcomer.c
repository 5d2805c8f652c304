/* The fleet's line, for units with few rows or none. */
#include "cluster.h"

#include <stdio.h>

#define LINE "models: {pm: {type: regression, response: y, fields: [x, z], by: sensor}}\n"

static struct cluster *cluster;
static struct cluster_host *a;

static void start(uint64_t seed)
{
    cluster = cluster_new(seed);
    a = cluster_add(cluster, "a", LINE);
}

static void finish(void)
{
    cluster_free(cluster);
}

static double normal(void)
{
    return random_normal(&cluster->random);
}

/* y = offset + gain x - z + noise, with an sd of 1. */
static void feed(int sensor, double offset, double gain, int count)
{
    struct buffer lines = {0};
    for (int i = 0; i < count; i++) {
        double x = 30 + 10 * normal(), z = normal();
        buffer_format(&lines, "{\"sensor\":\"s%d\",\"x\":%g,\"z\":%g,\"y\":%g}\n", sensor, x, z,
                      offset + gain * x - z + normal());
    }
    host_feed(a, lines.data);
    buffer_free(&lines);
}

static void feed_make(int first, int count, double gain)
{
    for (int i = first; i < first + count; i++)
        feed(i, 0.5 * normal(), gain, 100);
}

static const cJSON *predict(int sensor)
{
    char request[100];
    snprintf(request, sizeof request,
             "{'command':'predict','model':'pm','values':{'sensor':'s%d','x':40,'z':0}}", sensor);
    return host_ask(a, request);
}

static bool covers(const cJSON *reply, double value)
{
    return number_at(reply, "low 0") < value && value < number_at(reply, "high 0");
}

static double width(const cJSON *reply)
{
    return number_at(reply, "high 0") - number_at(reply, "low 0");
}

/* Units differ by three times the noise, so an interval of the noise alone would cover half. */
START_TEST(intervals_include_how_much_units_differ)
{
    static const int UNITS[] = {4, 12}, FLEETS = 60, DRAWS = 50;
    double covered = 0, split = 0;
    for (int fleet = 0; fleet < FLEETS; fleet++) {
        if (fleet)
            finish();
        start(1 + (uint64_t)fleet);
        for (int i = 0; i < UNITS[_i]; i++)
            feed(i, 2 * normal(), 1 + 0.05 * normal(), 40);
        const cJSON *reply = predict(99);
        split += number_at(reply, "fleet makes") > 1;
        for (int i = 0; i < DRAWS; i++)
            covered += covers(reply, 40 + 3 * normal());
    }
    ck_assert_double_eq_tol(covered / FLEETS / DRAWS, 0.95, 0.035);
    ck_assert_double_lt(split / FLEETS, 0.1);
}
END_TEST

START_TEST(the_interval_covers_each_make_however_rare)
{
    start(1);
    feed_make(0, _i ? 30 : 3, 1);
    feed_make(50, _i ? 2 : 3, 1.5);
    const cJSON *reply = predict(99);
    ck_assert_double_eq(number_at(reply, "fleet makes"), 2);
    ck_assert(covers(reply, 38) && covers(reply, 62));
    ck_assert_double_lt(width(reply), 30);

    feed(99, 0, 1.5, 1);
    reply = predict(99);
    ck_assert_double_eq(number_at(reply, "fleet makes"), 1);
    ck_assert(covers(reply, 60) && !covers(reply, 50));
    ck_assert_double_eq_tol(host_get(a, "pm/s99 parameters slopes estimate 0"), 1.5, 0.05);
}
END_TEST

START_TEST(units_that_differ_by_less_than_the_noise_are_one_make)
{
    start(1);
    for (int i = 0; i < 8; i++)
        feed(i, i % 2 ? 1.5 : 0, 1, 4000);
    ck_assert_double_eq(number_at(predict(99), "fleet makes"), 1);
}
END_TEST

START_TEST(one_faulty_unit_is_left_out)
{
    start(1);
    feed_make(0, 7, 1);
    feed_make(50, 1, 0);
    const cJSON *reply = predict(99);
    ck_assert_double_eq(number_at(reply, "fleet left_out"), 1);
    ck_assert_double_eq_tol(number_at(reply, "mean 0"), 40, 0.6);
    ck_assert_double_lt(width(reply), 6);
}
END_TEST

START_TEST(short_records_that_fit_by_luck_do_not_widen_it)
{
    start(1);
    feed_make(0, 6, 1);
    for (int i = 10; i < 50; i++)
        feed(i, 0.5 * normal(), 1, 4);
    const cJSON *reply = predict(99);
    ck_assert_double_eq(number_at(reply, "fleet units"), 46);
    ck_assert_double_lt(width(reply), 5.5);
    for (int i = 10; i < 50; i++)
        ck_assert_double_eq_tol(width(predict(i)), 5, 2);
}
END_TEST

START_TEST(a_short_record_has_little_say_in_the_noise)
{
    start(1);
    feed_make(0, 6, 1);
    host_feed(a, "sensor,x,z,y\nrough,20,-1,24\nrough,20,1,16\nrough,40,-1,38\nrough,40,1,42\n");
    ck_assert_double_lt(width(predict(99)), 6.5);
}
END_TEST

START_TEST(a_unit_with_rows_follows_only_several_far_longer_records)
{
    start(1);
    for (int i = 0; i < 6; i++)
        feed(i, 0, 1, i < 2 ? 100 : 8);
    const cJSON *reply = predict(5);
    ck_assert(item_at(reply, "mean") && !item_at(reply, "fleet"));
}
END_TEST

START_TEST(lines_with_no_noise_keep_their_digits)
{
    start(1);
    struct buffer lines = {0};
    for (int i = 0; i < 500; i++) {
        double x = 30 + 10 * normal(), z = normal();
        buffer_format(&lines, "{\"sensor\":\"s%d\",\"x\":%.17g,\"z\":%.17g,\"y\":%.17g}\n",
                      i < 498 ? i % 5 : 9, x, z, x - z + (i < 498 ? i % 5 : 3));
    }
    host_feed(a, lines.data);
    buffer_free(&lines);
    ck_assert_double_eq_tol(number_at(predict(99), "mean 0"), 42, 0.5);
    ck_assert_double_eq_tol(width(predict(99)), 8, 3);
    ck_assert_double_eq_tol(number_at(predict(9), "mean 0"), 43, 0.01);
}
END_TEST

START_TEST(one_unit_is_better_than_none)
{
    start(1);
    ck_assert(item_at(predict(99), "error"));
    feed(0, 0, 1, 100);
    const cJSON *reply = predict(99);
    ck_assert_double_eq_tol(number_at(reply, "mean 0"), 40, 0.5);
    double guessed = width(reply);
    ck_assert_double_gt(guessed, 2 * width(predict(0)));
}
END_TEST

START_TEST(own_rows_take_over_when_they_are_many_or_contradict_it)
{
    start(1);
    feed_make(0, 6, 1);
    feed(10, 0, 1, 5);
    feed(11, 0, 1, 15);
    feed(12, 20, 1, 8);
    ck_assert(item_at(predict(10), "fleet"));
    ck_assert(!item_at(predict(11), "fleet"));
    ck_assert_double_eq_tol(number_at(predict(12), "mean 0"), 60, 2);
}
END_TEST

TCase *newcomer_cases(void)
{
    TCase *tests = tcase_create("newcomer");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_loop_test(tests, intervals_include_how_much_units_differ, 0, 2);
    tcase_add_loop_test(tests, the_interval_covers_each_make_however_rare, 0, 2);
    tcase_add_test(tests, units_that_differ_by_less_than_the_noise_are_one_make);
    tcase_add_test(tests, one_faulty_unit_is_left_out);
    tcase_add_test(tests, short_records_that_fit_by_luck_do_not_widen_it);
    tcase_add_test(tests, lines_with_no_noise_keep_their_digits);
    tcase_add_test(tests, a_short_record_has_little_say_in_the_noise);
    tcase_add_test(tests, a_unit_with_rows_follows_only_several_far_longer_records);
    tcase_add_test(tests, one_unit_is_better_than_none);
    tcase_add_test(tests, own_rows_take_over_when_they_are_many_or_contradict_it);
    return tests;
}
