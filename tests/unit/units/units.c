#include "rig.h"

#include "base/limits.h"
#include "base/random.h"
#include "row/doorkeeper.h"

#include <math.h>

#define PLAIN "models: {m: {type: normal, fields: [x]}}"
#define BY "models: {m: {type: normal, fields: [x], by: id}}"
#define TIMED                                                                                      \
    "inputs: [{file: f, time: t}]\nmodels: {m: {type: normal, fields: [x], by: id, half_life: "    \
    "1h}}"

static uint64_t rejected(struct rig *rig, enum rejection kind)
{
    return router_tally(rig->router)->kinds[kind].count;
}

START_TEST(each_model_takes_the_lines_that_suit_it)
{
    struct rig rig;
    rig_start(&rig, "models:\n"
                    "  a: {type: regression, response: y, fields: [x], where: {unit: [pump, 7]}}\n"
                    "  b: {type: poisson, fields: [n]}\n"
                    "  c: {type: categorical, fields: [s], categories: [none, busy, '3']}\n");
    rig_feed(&rig, "unit,y,x,n,s\npump,1,2,3,none\n7.0,4,5,,BUSY\nfan,6,7,8,3.0\n"
                   "fan,6,7,-1,\nfan,6,7,,lost\npump,6,,,\n");
    ck_assert_str_eq(rig_log(&rig, 0, ""), "2 1|5 4|");
    ck_assert_str_eq(rig_log(&rig, 1, ""), "3|8|");
    ck_assert_str_eq(rig_log(&rig, 2, ""), "0|1|2|");
    ck_assert_uint_eq(stream_counts(rig.stream).accepted, 3);
    ck_assert_uint_eq(stream_counts(rig.stream).rejected, 3);
    ck_assert_uint_eq(rejected(&rig, REJECT_INVALID_VALUE), 1);
    ck_assert_uint_eq(rejected(&rig, REJECT_UNKNOWN_CATEGORY), 1);
    ck_assert_str_eq(router_tally(rig.router)->kinds[REJECT_MISSING_VALUE].cause,
                     "x: has no value");
    rig_stop(&rig);
}
END_TEST

START_TEST(true_and_false_are_outcomes_and_regressors_but_no_quantities)
{
    struct rig rig;
    rig_start(&rig, "models:\n"
                    "  a: {type: bernoulli, fields: [door]}\n"
                    "  b: {type: regression, response: x, fields: [door]}\n"
                    "  c: {type: normal, fields: [x]}\n");
    rig_feed(&rig, "door,x\ntrue,5\nOFF,off\n");
    ck_assert_str_eq(rig_log(&rig, 0, ""), "1|0|");
    ck_assert_str_eq(rig_log(&rig, 1, ""), "1 5|");
    ck_assert_str_eq(rig_log(&rig, 2, ""), "5|");
    ck_assert_uint_eq(router_tally(rig.router)->partly.count, 1);
    ck_assert_str_eq(router_tally(rig.router)->partly.line, "OFF,off");
    rig_stop(&rig);
}
END_TEST

START_TEST(a_bad_line_makes_no_instance)
{
    struct rig rig;
    rig_start(&rig, "fields: {id: {missing: [0]}}\n" BY);
    rig_feed(&rig, "id,x\nb,1\na,oops\n,2\nNA,2\nnan,2\n0,3\n\xff,4\n%0256d,5\n", 1);
    ck_assert_ptr_null(units_at(rig.tables[0], 1));
    ck_assert_uint_eq(rejected(&rig, REJECT_MISSING_VALUE), 4);
    ck_assert_uint_eq(rejected(&rig, REJECT_INVALID_VALUE), 2);
    rig_stop(&rig);
}
END_TEST

START_TEST(interleaved_rows_reach_their_instances_in_order)
{
    enum { VALUES = 7 };
    struct random random = {1};
    struct buffer text = {0}, expected[VALUES] = {0};
    buffer_text(&text, "id,x,y\n");
    for (int i = 0; i < 20000; i++) {
        size_t value = random_below(&random, i % 5000 < 2500 ? VALUES : 1);
        buffer_format(&text, "%zu,%d,%zu\n", value, i, value);
        buffer_format(&expected[value], "%d %zu|", i, value);
    }
    struct rig rig;
    rig_start(&rig, "models: {m: {type: normal, fields: [x, y], by: id}}");
    stream_feed(rig.stream, text.data, text.length);
    for (int i = 0; i < VALUES; i++) {
        ck_assert(!strcmp(rig_log(&rig, 0, (char[]){(char)('0' + i), 0}), expected[i].data));
        buffer_free(&expected[i]);
    }
    buffer_free(&text);
    rig_stop(&rig);
}
END_TEST

START_TEST(real_values_survive_a_flood_of_phantoms)
{
    struct rig rig;
    rig_start(&rig, BY);
    rig_feed(&rig, "id,x\nold,1\nold,2\nold,3\nold,4\n");
    for (int i = 0; i < LIMIT_INSTANCES; i++)
        rig_feed(&rig, "p%d,0\n", i);
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 500; i++)
            rig_feed(&rig, i % 3 ? "p%d-%d,0\n" : "p%1$d-%2$d,0\np%1$d-%2$d,0\n", round, i);
        rig_feed(&rig, "late,%d\n", round);
        rig_restart(&rig);
    }
    ck_assert_str_eq(rig_log(&rig, 0, "old"), "1|2|3|4|");
    ck_assert_ptr_nonnull(strstr(rig_log(&rig, 0, "late"), "4|5|6|7|8|9|"));
    size_t count = 0;
    for (const struct unit *unit; (unit = units_at(rig.tables[0], count)); count++)
        ck_assert_int_eq(unit->established, *unit->value != 'p');
    ck_assert_uint_eq(count, LIMIT_INSTANCES);
    ck_assert(!units_crowded(rig.tables[0]));
    ck_assert_uint_gt(rejected(&rig, REJECT_TOO_MANY_INSTANCES), 4000);
    rig_stop(&rig);
}
END_TEST

START_TEST(an_established_value_makes_way_only_after_long_silence)
{
    struct rig rig;
    rig_start(&rig, BY);
    rig_feed(&rig, "id,x\n");
    for (int i = 0; i < SIGHTINGS_PROVEN * LIMIT_INSTANCES; i++)
        rig_feed(&rig, "%d,0\n", i % LIMIT_INSTANCES);
    rig_feed(&rig, "new,1\nnew,2\nnew,3\nnew,4\nnew,5\n");
    ck_assert_str_eq(rig_log(&rig, 0, "new"), "absent");
    ck_assert(units_crowded(rig.tables[0]));
    units_age(rig.tables[0], 31 * 86400);
    rig_feed(&rig, "0,7\nnew,6\n");
    ck_assert_str_eq(rig_log(&rig, 0, "new"), "6|");
    ck_assert_str_eq(rig_log(&rig, 0, "0"), "0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|7|");
    ck_assert(units_drop(rig.tables[0], "9") && !units_drop(rig.tables[0], "9"));
    ck_assert_str_eq(rig.retired.data, "1|9|");
    rig_stop(&rig);
}
END_TEST

START_TEST(each_instance_ages_by_its_own_stamps)
{
    struct rig rig;
    rig_start(&rig, TIMED);
    rig_feed(&rig, "t,id,x\n1000,a,1\n1060,a,2\n500,b,3\n1030,a,4\n");
    rig_restart(&rig);
    ck_assert(units_observe(rig.tables[0], &(struct row){span_of("c"), NAN, (double[]){9}}, 1));
    ck_assert(units_observe(rig.tables[0], &(struct row){span_of("d"), 10, (double[]){7}}, 1));
    units_age(rig.tables[0], 5);
    rig_feed(&rig, "1100,a,5\n520,b,6\n40,d,8\n");
    ck_assert_str_eq(rig_log(&rig, 0, "a"), "1|+60|2|4|+5|+35|5|");
    ck_assert_str_eq(rig_log(&rig, 0, "b"), "3|+5|+15|6|");
    ck_assert_str_eq(rig_log(&rig, 0, "c"), "9|+5|");
    ck_assert_str_eq(rig_log(&rig, 0, "d"), "7|+5|+25|8|");
    rig_stop(&rig);
}
END_TEST

START_TEST(a_clock_that_is_set_forgets_nothing_and_goes_on)
{
    struct rig rig;
    rig_start(&rig, TIMED);
    rig_feed(&rig, "t,id,x\n10,a,1\n1700000000,a,2\n1700000010,a,3\n1700000020,a,4\n");
    ck_assert_str_eq(rig_log(&rig, 0, "a"), "1|2|3|+10|4|");
    rig_stop(&rig);
}
END_TEST

START_TEST(a_long_leap_counts_only_once_the_next_row_agrees)
{
    struct rig rig;
    rig_start(&rig, TIMED);
    rig_feed(&rig, "t,id,x\n10,a,1\n90000000,a,2\n20,a,3\n500000,a,4\n");
    rig_restart(&rig);
    rig_feed(&rig, "500020,a,5\n");
    ck_assert_str_eq(rig_log(&rig, 0, "a"), "1|2|+10|3|4|+500000|5|");
    rig_stop(&rig);
}
END_TEST

START_TEST(an_open_stream_follows_a_reload)
{
    struct rig rig;
    rig_start(&rig, PLAIN);
    rig_feed(&rig, "x,y\n1,2\n3,");
    rig_reload(&rig, "models: {m: {type: normal, fields: [y, x]}}");
    rig_feed(&rig, "4\n");
    ck_assert_str_eq(rig_log(&rig, 0, ""), "4 3|");
    rig_stop(&rig);
}
END_TEST

START_TEST(skimming_learns_only_the_header)
{
    struct rig rig;
    rig_start(&rig, PLAIN);
    stream_skim(rig.stream, "y,x\n1,2\nbad\n3,", 14);
    rig_feed(&rig, "4\n");
    ck_assert_str_eq(rig_log(&rig, 0, ""), "4|");
    ck_assert_uint_eq(router_tally(rig.router)->lines.accepted, 1);
    ck_assert_uint_eq(router_tally(rig.router)->lines.rejected, 0);
    rig_stop(&rig);
}
END_TEST

START_TEST(replay_learns_the_time_before_the_row_is_taken)
{
    struct rig rig;
    rig_start(&rig, TIMED);
    const char *bytes = "t,id,x\nbad\n70,a,1\n80,a,2";
    size_t length = strlen(bytes);
    double time = NAN;
    ck_assert(stream_next(rig.stream, &bytes, &length, true, &time) && time == 70);
    ck_assert_str_eq(rig_log(&rig, 0, "a"), "absent");
    stream_take(rig.stream);
    ck_assert(stream_next(rig.stream, &bytes, &length, true, &time) && time == 80);
    stream_take(rig.stream);
    ck_assert(!stream_next(rig.stream, &bytes, &length, true, &time));
    ck_assert_str_eq(rig_log(&rig, 0, "a"), "1|+10|2|");
    rig_stop(&rig);
}
END_TEST

void unit_add(Suite *suite)
{
    TCase *tests = tcase_create("units");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, each_model_takes_the_lines_that_suit_it);
    tcase_add_test(tests, true_and_false_are_outcomes_and_regressors_but_no_quantities);
    tcase_add_test(tests, a_bad_line_makes_no_instance);
    tcase_add_test(tests, interleaved_rows_reach_their_instances_in_order);
    tcase_add_test(tests, real_values_survive_a_flood_of_phantoms);
    tcase_add_test(tests, an_established_value_makes_way_only_after_long_silence);
    tcase_add_test(tests, each_instance_ages_by_its_own_stamps);
    tcase_add_test(tests, a_clock_that_is_set_forgets_nothing_and_goes_on);
    tcase_add_test(tests, a_long_leap_counts_only_once_the_next_row_agrees);
    tcase_add_test(tests, an_open_stream_follows_a_reload);
    tcase_add_test(tests, skimming_learns_only_the_header);
    tcase_add_test(tests, replay_learns_the_time_before_the_row_is_taken);
    suite_add_tcase(suite, tests);
    suite_add_tcase(suite, ageing_cases());
}
