/* Traces, over more time than a system test has. */
#include "../unit.h"
#include "base/memory.h"
#include "base/random.h"
#include "trace/traces.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HOUR = 3600, DAY = 24 * HOUR, WEEK = 7 * DAY, YEAR = 365 * DAY };
static const double START = 1600041600; /* a midnight */
static const struct trace_shape SHAPE = {192, HOUR};

static double value_at(const struct trace *trace, double time)
{
    return trace_mean(trace, TRACE_VALUE, time, time + HOUR);
}

/* Each reading is the number of its hour. */
static struct trace *trace_of(int seconds, int step)
{
    struct trace *trace = trace_new(SHAPE, 0);
    for (int time = 0; time < seconds; time += step)
        trace_read(trace, START + time, floor((double)time / HOUR), START + time);
    return trace;
}

START_TEST(a_month_leaves_its_last_week_with_each_value_at_its_time)
{
    struct trace *trace = trace_of(30 * DAY, 60);
    ck_assert(trace->width == HOUR);
    for (int hour = 23 * 24; hour < 30 * 24; hour++)
        ck_assert_double_eq_tol(value_at(trace, START + hour * HOUR), hour, 1e-3);
    ck_assert(isnan(value_at(trace, START + 20 * DAY)));
    trace_free(trace);
}

START_TEST(a_late_first_expectation_outlasts_widening_and_a_save)
{
    struct trace *trace = trace_of(HOUR, 60), *loaded = trace_new(SHAPE, 0);
    ck_assert_ptr_null(trace->expected);
    trace_expect(trace, START + HOUR, 2, 1, 4);
    trace_read(trace, START + 6 * DAY, 1, START + 6 * DAY);
    struct buffer saved = {0};
    trace_archive(trace, &(struct archive){.out = &saved}, true);
    trace_archive(loaded, &(struct archive){.in = saved.data, .left = saved.length}, false);
    ck_assert(trace_mean(loaded, TRACE_EXPECTED, START, START + DAY) == 2);
    ck_assert(trace_mean(loaded, TRACE_LOW, START, START + DAY) == 1);
    ck_assert(trace_mean(loaded, TRACE_HIGH, START, START + DAY) == 4);
    buffer_free(&saved);
    trace_free(trace);
    trace_free(loaded);
}

START_TEST(a_silence_holds_no_value)
{
    struct trace *trace = trace_of(9 * DAY, 600);
    trace_read(trace, START + 12 * DAY, 1, START + 12 * DAY);
    ck_assert(isnan(trace_mean(trace, TRACE_VALUE, START + 9 * DAY, START + 12 * DAY)));
    ck_assert_double_eq_tol(value_at(trace, START + 8 * DAY), 8 * 24, 1e-3);
    trace_free(trace);
}

START_TEST(daily_readings_are_kept_for_months)
{
    struct trace *trace = trace_of(100 * DAY, DAY);
    ck_assert(trace_mean(trace, TRACE_VALUE, START - DAY, START + 1) == 0);
    trace_free(trace);
}

START_TEST(a_wrong_time_erases_nothing)
{
    double now = START + WEEK;
    const double times[][2] = {{now + 9.0 * YEAR, now}, {now - YEAR, now}, {60, 60}};
    struct trace *trace = trace_of(WEEK, 600);
    trace_read(trace, times[_i][0], 5, times[_i][1]);
    ck_assert(value_at(trace, START + HOUR) == 1);
    ck_assert(trace->last_time == now - 600);
    trace_free(trace);
}

START_TEST(it_follows_a_clock_that_is_set_either_way)
{
    struct trace *trace = trace_new(SHAPE, 0);
    const double starts[] = {0, START + YEAR, START};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        for (int minute = 0; minute < 10; minute++)
            trace_read(trace, starts[i] + 60 * minute, (double)i, starts[i] + 60 * minute);
        ck_assert(value_at(trace, starts[i]) == (double)i);
    }
    trace_free(trace);
}

START_TEST(units_that_fail_together_do_not_move_what_is_typical)
{
    struct trace *traces[10];
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        traces[i] = trace_new(SHAPE, 0);
        for (int time = (int)i * 30; time < DAY; time += 600)
            trace_read(traces[i], START + time, i < 3 ? 9 : 4 + 0.01 * (double)i, START + time);
    }
    struct trace *typical = trace_typical((const struct trace *const *)traces, COUNT_OF(traces));
    for (int hour = 0; hour < 24; hour++) {
        double from = START + hour * HOUR;
        ck_assert_double_gt(trace_mean(typical, TRACE_LOW, from, from + HOUR), 3.8);
        ck_assert_double_lt(trace_mean(typical, TRACE_HIGH, from, from + HOUR), 4.3);
    }
    trace_free(typical);
    for (size_t i = 0; i < COUNT_OF(traces); i++)
        trace_free(traces[i]);
}

static const struct model_spec SPEC = {.name = "m", .fields = {(char *[]){"x", "y"}, 2}};
static const char *const UNITS[] = {"", "a", "b"};

static void read_at_random(struct traces *traces, struct random *random, double *time)
{
    for (int i = 0; i < 20; i++) {
        *time += 900 * random_uniform(random);
        double late = random_uniform(random) < 0.05 ? DAY * random_uniform(random) : 0;
        traces_read(traces_open(traces, &SPEC), span_of(UNITS[(int)(3 * random_uniform(random))]),
                    (double[]){random_uniform(random), i % 3 ? NAN : 1}, *time - late, *time);
    }
}

static bool hold_the_same(struct traces *left, struct traces *right)
{
    struct buffer a = {0}, b = {0};
    traces_save(left, true, &(struct archive){.out = &a});
    traces_save(right, true, &(struct archive){.out = &b});
    bool same = a.length == b.length && memcmp(a.data, b.data, a.length) == 0;
    buffer_free(&a);
    buffer_free(&b);
    return same;
}

START_TEST(small_saves_add_up_to_the_whole_and_a_torn_one_is_dropped)
{
    struct random random = {(uint64_t)_i + 1};
    struct traces *traces = traces_new(SHAPE), *loaded = traces_new(SHAPE);
    struct buffer file = {0};
    double time = START;
    size_t before = 0;
    while (time < START + 3 * WEEK) {
        read_at_random(traces, &random, &time);
        before = file.length;
        traces_save(traces, false, &(struct archive){.out = &file});
    }
    ck_assert_uint_lt(file.length - before, traces_bytes(traces) / 5);
    before = file.length;
    traces_save(traces, false, &(struct archive){.out = &file});
    ck_assert_uint_eq(file.length, before);

    struct traces *later = traces_new(SHAPE);
    ck_assert(traces_load(later, &(struct archive){.in = file.data, .left = file.length}));
    read_at_random(later, &random, &time);
    traces_save(later, false, &(struct archive){.out = &file});
    file.data[file.length - 20] ^= 1;
    ck_assert(
        !traces_load(loaded, &(struct archive){.in = file.data, .left = file.length - (size_t)_i}));
    ck_assert(hold_the_same(traces, loaded));
    buffer_free(&file);
    traces_free(traces);
    traces_free(loaded);
    traces_free(later);
}

static bool keeps_none(const void *context, const char *model, const char *unit)
{
    (void)context, (void)model, (void)unit;
    return false;
}

START_TEST(their_number_is_bounded_and_units_that_go_make_room)
{
    struct traces *traces = traces_new((struct trace_shape){4, HOUR});
    struct model_traces *model = traces_open(traces, &SPEC);
    for (int i = 0; i < TRACES_MOST; i++) {
        char *name = memory_format("%d", i);
        traces_read(model, span_of(name), (double[]){1, 2}, START, START);
        ck_assert(!traces_find(traces, "m", name, 1) == (2 * i >= TRACES_MOST));
        free(name);
    }
    traces_keep(traces, keeps_none, NULL);
    traces_read(model, span_of("new"), (double[]){1, 2}, START, START);
    ck_assert(traces_find(traces, "m", "new", 1)->last_value == 2);
    traces_free(traces);
}

void unit_add(Suite *suite)
{
    TCase *cases = tcase_create("trace");
    tcase_add_test(cases, a_month_leaves_its_last_week_with_each_value_at_its_time);
    tcase_add_test(cases, a_late_first_expectation_outlasts_widening_and_a_save);
    tcase_add_test(cases, a_silence_holds_no_value);
    tcase_add_test(cases, daily_readings_are_kept_for_months);
    tcase_add_loop_test(cases, a_wrong_time_erases_nothing, 0, 3);
    tcase_add_test(cases, it_follows_a_clock_that_is_set_either_way);
    tcase_add_test(cases, units_that_fail_together_do_not_move_what_is_typical);
    tcase_add_loop_test(cases, small_saves_add_up_to_the_whole_and_a_torn_one_is_dropped, 0, 4);
    tcase_add_test(cases, their_number_is_bounded_and_units_that_go_make_room);
    suite_add_tcase(suite, cases);
}
