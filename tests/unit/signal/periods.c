/* How a node lines up its own periods with its peers', and what it then says of its units. */
#include "gateway.h"

#include <math.h>

static double step_at(struct gateway *gateway, double now)
{
    return signal_step(gateway->signal, now, now, false);
}

static void run_alone(struct gateway *gateway, struct weather *weather, size_t hours)
{
    while (hours--) {
        weather_draw(weather);
        close_hour(gateway, weather->hour, weather->readings, 0, weather->count);
        step_at(gateway, (weather->hour + 1) * HOUR);
    }
}

static struct weather rooms(void)
{
    struct weather weather = {6, .swing = 4, .daily = 3, .noise = 0.2};
    weather_start(&weather, 5);
    panel_free(weather.panel);
    return weather;
}

START_TEST(two_gateways_expect_what_one_with_all_the_units_does)
{
    struct weather weather = rooms();
    struct gateway whole, ours, theirs;
    open_gateway(&whole), open_gateway(&ours), open_gateway(&theirs);
    for (size_t hour = 0; hour < 400; hour++) {
        run_alone(&whole, &weather, 1);
        close_hour(&ours, weather.hour, weather.readings, 0, 2);
        close_hour(&theirs, weather.hour, weather.readings, 2, 6);
        /* Two records of three are lost, and the third comes before any wait is over. */
        tell(&theirs, "b", hour % 3 ? NULL : &ours);
        if (hour % 3 == 0)
            step_at(&ours, (weather.hour + 1) * HOUR);
    }
    ck_assert_double_eq(ours.last.time, whole.last.time);
    ck_assert_double_eq_tol(ours.last.expectation.expected, whole.last.expectation.expected, 1e-4);
    struct signal_view view;
    signal_view(ours.signal, "0", &view);
    ck_assert_uint_ge(view.count, 3);
    ck_assert_double_eq_tol(view.level, -1, 0.1);
    signal_free(whole.signal), signal_free(ours.signal), signal_free(theirs.signal);
}

START_TEST(a_gateway_that_begins_late_and_its_peer_expect_what_one_with_all_does)
{
    struct weather weather = rooms();
    struct gateway whole, ours, theirs;
    open_gateway(&whole), open_gateway(&ours), open_gateway(&theirs);
    for (size_t hour = 0; hour < 100; hour++) {
        weather.faults[0] = hour < 3 ? NAN : 0;
        run_alone(&whole, &weather, 1);
        close_hour(&theirs, weather.hour, weather.readings, 1, 6);
        step_at(&theirs, (weather.hour + 1) * HOUR);
        if (hour < 3)
            continue;
        close_hour(&ours, weather.hour, weather.readings, 0, 1);
        tell(&theirs, "b", &ours);
        tell(&ours, "a", &theirs);
        step_at(&ours, (weather.hour + 1.5) * HOUR);
        step_at(&theirs, (weather.hour + 1.5) * HOUR);
    }
    struct signal_view all, some;
    signal_view(whole.signal, "1", &all);
    signal_view(theirs.signal, "1", &some);
    ck_assert_double_eq_tol(some.verdict.expectation.expected, all.verdict.expectation.expected,
                            1e-4);
    ck_assert_double_eq_tol(ours.last.expectation.expected, whole.last.expectation.expected, 1e-4);
    signal_free(whole.signal), signal_free(ours.signal), signal_free(theirs.signal);
}

START_TEST(a_silent_peer_is_waited_for_only_briefly)
{
    const double readings[] = {1, 2};
    struct gateway ours, theirs;
    open_gateway(&ours), open_gateway(&theirs);
    close_hour(&theirs, 0, readings, 1, 2);
    for (size_t hour = 0; hour < 8; hour++) {
        double end = (double)(hour + 1) * HOUR;
        close_hour(&ours, (double)hour, readings, 0, 1);
        if (!hour)
            tell(&theirs, "b", &ours);
        double due = step_at(&ours, end);
        ck_assert_uint_eq(ours.verdicts, hour);
        ck_assert_double_eq(due, end + (hour <= 4 ? GRACE : 0) + HOUR / 4.0);
        step_at(&ours, end + HOUR / 2.0);
        ck_assert_uint_eq(ours.verdicts, hour + 1);
    }
    signal_free(ours.signal), signal_free(theirs.signal);
}

START_TEST(silent_hours_are_judged_too_but_history_is_not_hurried)
{
    struct weather weather = rooms();
    struct gateway gateway;
    open_gateway(&gateway);
    run_alone(&gateway, &weather, 100);
    step_at(&gateway, 104.9 * HOUR);
    ck_assert_double_eq(gateway.last.time, 103 * HOUR);
    ck_assert(isnan(gateway.last.value) && isfinite(gateway.last.expectation.expected));
    ck_assert_uint_eq(gateway.verdicts, 103 * weather.count);
    signal_close(gateway.signal, 104 * HOUR, 105 * HOUR, 1e9);
    ck_assert(isinf(signal_step(gateway.signal, 200 * HOUR, 1e9 + 95 * HOUR, false)));
    ck_assert_double_eq(gateway.last.time, 104 * HOUR);
    signal_free(gateway.signal);
}

START_TEST(a_logger_that_writes_in_batches_is_not_hurried)
{
    struct weather weather = rooms();
    struct gateway gateway;
    open_gateway(&gateway);
    run_alone(&gateway, &weather, 100);
    for (size_t hour = 101; hour < 107; hour++)
        signal_close(gateway.signal, (double)hour * HOUR, 107 * HOUR, 107 * HOUR);
    step_at(&gateway, 112 * HOUR);
    ck_assert_double_eq(gateway.last.time, 106 * HOUR);
    signal_free(gateway.signal);
}

START_TEST(a_unit_is_said_to_follow_only_those_that_count)
{
    struct weather weather = {3, .climates = 2, .swing = 4, .noise = 0.1};
    struct gateway gateway;
    struct signal_view view;
    weather_start(&weather, 5);
    panel_free(weather.panel);
    open_gateway(&gateway);
    run_alone(&gateway, &weather, 400);
    for (size_t i = 0; i < 2; i++) {
        signal_view(gateway.signal, i ? "0" : "2", &view);
        ck_assert_uint_eq(view.count, 1);
        ck_assert_str_eq(view.follows->instance, i ? "2" : "0");
    }
    signal_free(gateway.signal);
}

START_TEST(an_old_fault_becomes_a_change_which_a_repair_ends)
{
    struct weather weather = rooms();
    struct gateway gateway;
    open_gateway(&gateway);
    run_alone(&gateway, &weather, 300);
    weather.faults[0] = 2;
    run_alone(&gateway, &weather, 700);
    ck_assert(gateway.last.off.stands && !gateway.last.changed.stands);
    run_alone(&gateway, &weather, 300);
    ck_assert(!gateway.last.off.stands && gateway.last.changed.stands && gateway.last.judged);
    ck_assert_double_eq_tol(gateway.last.changed.size, 2, 0.3);
    ck_assert_double_eq_tol(gateway.last.changed.onset, 301 * HOUR, 6 * HOUR);
    weather.faults[0] = _i ? 4 : 0;
    run_alone(&gateway, &weather, 200);
    ck_assert_int_eq(gateway.last.off.stands, _i);
    ck_assert_int_eq(gateway.last.changed.stands, _i);
    gateway.accept = true;
    run_alone(&gateway, &weather, 300);
    ck_assert(!gateway.last.off.stands && !gateway.last.changed.stands && gateway.last.judged);
    signal_free(gateway.signal);
}

#define HEAD "{\"factors\":[{\"name\":\"signal/m\"}],\"field\":\"t\","

static const char *const malformed[] = {
    HEAD "\"period\":60,\"last\":1.5,\"units\":{\"a\":[1]}}",
    HEAD "\"period\":0,\"last\":1,\"units\":{\"a\":[1]}}",
    HEAD "\"period\":60,\"last\":1e300,\"units\":{\"a\":[1]}}",
    HEAD "\"period\":60,\"last\":1,\"units\":{\"a\":[1e999]}}",
    HEAD "\"period\":60,\"last\":1,\"units\":{\"a\":[\"1\"]}}",
    HEAD "\"period\":60,\"last\":1,\"units\":{\"a\":[1],\"b\":[1,2]}}",
    HEAD "\"period\":60,\"last\":1,\"units\":{\"a\\n\":[1]}}",
    HEAD "\"period\":60,\"last\":1,\"units\":[[1]]}",
    HEAD "\"period\":60,\"last\":1,\"units\":{}}",
    HEAD "\"period\":60,\"last\":1,\"units\":{\"a\":[1]}} and more",
};

START_TEST(a_malformed_record_is_refused)
{
    static const char sound[] = HEAD "\"period\":60,\"last\":1,\"units\":{\"a\":[1,null]}}";
    struct error error;
    struct period_record *record = period_record_decode(sound, strlen(sound), &error);
    ck_assert_ptr_nonnull(record);
    period_record_free(record);
    ck_assert_ptr_null(period_record_decode(malformed[_i], strlen(malformed[_i]), &error));
}

void add_periods(Suite *suite)
{
    TCase *tcase = tcase_create("periods");
    tcase_add_test(tcase, two_gateways_expect_what_one_with_all_the_units_does);
    tcase_add_test(tcase, a_gateway_that_begins_late_and_its_peer_expect_what_one_with_all_does);
    tcase_add_test(tcase, a_silent_peer_is_waited_for_only_briefly);
    tcase_add_test(tcase, silent_hours_are_judged_too_but_history_is_not_hurried);
    tcase_add_test(tcase, a_logger_that_writes_in_batches_is_not_hurried);
    tcase_add_test(tcase, a_unit_is_said_to_follow_only_those_that_count);
    tcase_add_loop_test(tcase, an_old_fault_becomes_a_change_which_a_repair_ends, 0, 2);
    tcase_add_loop_test(tcase, a_malformed_record_is_refused, 0,
                        sizeof malformed / sizeof *malformed);
    suite_add_tcase(suite, tcase);
}
