/* What ages an instance, and how old each row is taken to be. The half-life is an hour. */
#include "rig.h"

#define TIMED                                                                                      \
    "inputs: [{file: f, time: t}]\nmodels: {m: {type: normal, fields: [x], half_life: 1h}}"
#define UNTIMED "models: {m: {type: normal, fields: [x], half_life: 1h}}"

static const double NOW = 1.8e9, HOUR = 3600, YEAR = 365 * 86400;
static struct rig rig;

static void start(double calendar)
{
    rig_start(&rig, TIMED);
    units_set_calendar(rig.tables[0], calendar);
    rig_feed(&rig, "t,x\n");
}

static void row(double time, int value)
{
    rig_feed(&rig, "%.0f,%d\n", time, value);
}

static void reboot(double calendar)
{
    rig_restart(&rig);
    units_set_calendar(rig.tables[0], calendar);
}

static void expect(const char *log)
{
    ck_assert_str_eq(rig_log(&rig, 0, ""), log);
    rig_stop(&rig);
}

START_TEST(late_rows_have_their_own_age_and_move_nothing)
{
    start(NOW);
    row(NOW, 1);
    for (int i = 0; i < 9; i++)
        row(NOW - YEAR + 60 * i, 0);
    row(NOW - HOUR, 2);
    row(NOW, 3);
    expect("1|0@230400|0@230400|0@230400|0@230400|0@230400|0@230400|0@230400|0@230400|0@230400|"
           "2@3600|3|");
}
END_TEST

START_TEST(stamps_in_the_future_age_nothing)
{
    const double ahead[] = {HOUR, YEAR, 40 * YEAR}, first = _i % 2 ? NOW : NOW - YEAR;
    start(NOW);
    row(first, 1);
    for (int i = 0; i < 3; i++)
        row(NOW + ahead[_i / 2] + i, 2);
    row(first, 3);
    expect("1|2|2|2|3|");
}
END_TEST

START_TEST(a_first_stamp_in_the_future_does_not_make_the_rest_late)
{
    start(NOW);
    row(NOW + YEAR, 1);
    row(NOW - YEAR, 2);
    row(NOW - YEAR + 60, 3);
    expect("1|2|+60|3|");
}
END_TEST

START_TEST(silence_counts_once)
{
    start(NOW);
    row(NOW - (_i ? YEAR : 0), 1);
    units_age(rig.tables[0], 2 * HOUR);
    row(NOW - (_i ? YEAR : 0) + 2 * HOUR, 2);
    expect("1|+7200|2|");
}
END_TEST

START_TEST(an_old_log_ages_by_its_stamps_and_then_by_the_first_live_row)
{
    start(NOW);
    row(NOW - 20 * YEAR, 1);
    row(NOW - 20 * YEAR + HOUR, 2);
    row(NOW, 3);
    expect("1|+3600|2|+6.30716e+08|3|");
}
END_TEST

START_TEST(a_live_source_whose_clock_is_set_back_counts_again)
{
    start(NOW);
    row(NOW, 1);
    for (int i = 0; i < 3; i++) {
        row(1000 + 200 * i, 2);
        units_age(rig.tables[0], 200);
    }
    row(NOW + 600, 3);
    expect("1|2@230400|+200|2@230400|+200|2|+200|3|");
}
END_TEST

START_TEST(a_date_that_is_set_while_running_forgets_nothing)
{
    const double wrong[] = {100, NOW - YEAR, NOW + YEAR};
    start(wrong[_i]);
    row(wrong[_i], 1);
    units_set_calendar(rig.tables[0], NOW);
    row(NOW, 2);
    expect("1|2|");
}
END_TEST

/* The machine boots with the right date, in 1970, where it stopped, or a year ahead. The stamps are
 * its own, or a sound sensor's. */
START_TEST(downtime_ages_what_was_saved_and_nothing_since)
{
    const double back = NOW + 5 * HOUR, boots[] = {back, 100, NOW, NOW + YEAR};
    double boot = boots[_i % 4];
    start(NOW);
    row(NOW, 1);
    reboot(boot);
    row(_i < 4 ? boot : back, 2);
    units_age(rig.tables[0], 60);
    units_set_calendar(rig.tables[0], back + 60);
    row(back + 60, 3);
    expect("1|+18000|2|+60|3|");
}
END_TEST

START_TEST(downtime_counts_without_stamps)
{
    rig_start(&rig, UNTIMED);
    units_set_calendar(rig.tables[0], NOW);
    rig_feed(&rig, "x\n1\n");
    reboot(_i ? 100 : NOW + HOUR);
    rig_feed(&rig, "2\n");
    units_set_calendar(rig.tables[0], NOW + HOUR);
    expect("1|+3600|2|");
}
END_TEST

TCase *ageing_cases(void)
{
    TCase *cases = tcase_create("ageing");
    tcase_add_test(cases, late_rows_have_their_own_age_and_move_nothing);
    tcase_add_loop_test(cases, stamps_in_the_future_age_nothing, 0, 6);
    tcase_add_test(cases, a_first_stamp_in_the_future_does_not_make_the_rest_late);
    tcase_add_loop_test(cases, silence_counts_once, 0, 2);
    tcase_add_test(cases, an_old_log_ages_by_its_stamps_and_then_by_the_first_live_row);
    tcase_add_test(cases, a_live_source_whose_clock_is_set_back_counts_again);
    tcase_add_loop_test(cases, a_date_that_is_set_while_running_forgets_nothing, 0, 3);
    tcase_add_loop_test(cases, downtime_ages_what_was_saved_and_nothing_since, 0, 7);
    tcase_add_loop_test(cases, downtime_counts_without_stamps, 0, 2);
    return cases;
}
