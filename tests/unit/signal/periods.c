/* How a node lines up its own periods with its peers', and what it then says of its units. */
#include "weather.h"

#include "signal/signal.h"

#include <math.h>
#include <stdio.h>

enum { HOUR = 3600, GRACE = 600 };

struct gateway {
    struct signal_model *signal;
    struct signal_verdict last; /* of the unit "0" */
    size_t verdicts;
    bool accept;
};

static bool on_accepted(void *context, const char *instance)
{
    struct gateway *gateway = context;
    bool accepted = gateway->accept && !strcmp(instance, "0");
    gateway->accept &= !accepted;
    return accepted;
}

static void on_judged(void *context, const struct signal_verdict *verdict)
{
    struct gateway *gateway = context;
    gateway->verdicts++;
    if (!strcmp(verdict->instance, "0"))
        gateway->last = *verdict;
}

static void on_compare(void *context, const struct signal_levels *levels, double time)
{
    (void)context, (void)levels, (void)time;
}

static void open_gateway(struct gateway *gateway)
{
    *gateway = (struct gateway){
        .signal = signal_new(
            &(struct signal_setup){HOUR, GRACE, on_accepted, on_judged, on_compare, gateway}, 0)};
}

/* Closes an hour at its end, with the readings of the units from `first` up to `end`. */
static void close_hour(struct gateway *gateway, double hour, const double *readings, size_t first,
                       size_t end)
{
    for (size_t i = first; i < end; i++) {
        char name[24];
        snprintf(name, sizeof name, "%zu", i);
        if (!isnan(readings[i]))
            signal_take(gateway->signal, name, hour * HOUR, readings[i]);
    }
    signal_close(gateway->signal, hour * HOUR, (hour + 1) * HOUR, (hour + 1) * HOUR);
}

static double step_at(struct gateway *gateway, double now)
{
    return signal_step(gateway->signal, now, now, false);
}

/* Through the wire's form. `to` is NULL if the record is lost. */
static void tell(struct gateway *from, const char *node, struct gateway *to)
{
    struct period_record *record = period_record_new();
    struct buffer body = {0};
    struct error error;
    record->name = record->field = "t";
    ck_assert(signal_compose(from->signal, record));
    period_record_encode(record, &body);
    period_record_free(record);
    record = period_record_decode(body.data, body.length, &error);
    ck_assert_msg(record, "%s", body.data);
    if (to)
        signal_hear(to->signal, node, record);
    period_record_free(record);
    buffer_free(&body);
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

static void restart(struct gateway *gateway)
{
    struct buffer saved = {0};
    struct gateway before = *gateway;
    signal_archive(gateway->signal, &(struct archive){.out = &saved});
    signal_free(gateway->signal);
    open_gateway(gateway);
    before.signal = gateway->signal;
    *gateway = before;
    struct archive archive = {.in = saved.data, .left = saved.length};
    signal_archive(gateway->signal, &archive);
    ck_assert(!archive.failed && !archive.left);
    buffer_free(&saved);
}

/* The names say nothing of who is whose kin. Eleven to a climate leave one over in a panel. */
START_TEST(many_units_are_seated_with_their_like)
{
    enum { CLIMATES = 25, UNITS = 11 * CLIMATES };
    struct random random = {(uint64_t)_i};
    struct gateway gateway;
    double climates[CLIMATES] = {0}, readings[UNITS];
    open_gateway(&gateway);
    for (size_t hour = 0; hour < 112; hour++) {
        for (size_t c = 0; c < CLIMATES; c++)
            climates[c] = 0.8 * climates[c] + random_normal(&random);
        for (size_t i = 0; i < UNITS; i++)
            readings[i] = 500 + climates[i % CLIMATES] +
                          (i % CLIMATES % 2 ? 0.15 : 0.05) * random_normal(&random);
        size_t before = gateway.verdicts;
        close_hour(&gateway, (double)hour, readings, 0, UNITS);
        if (hour == 70 || hour == 90)
            restart(&gateway);
        signal_step(gateway.signal, 0, 0, true);
        ck_assert_uint_eq(gateway.verdicts - before, UNITS);
    }
    for (size_t i = 0; i < UNITS; i++) {
        char name[24];
        struct signal_view view;
        snprintf(name, sizeof name, "%zu", i);
        signal_view(gateway.signal, name, &view);
        ck_assert(view.verdict.judged && isfinite(view.level));
        ck_assert_msg(!view.verdict.off.stands, "%s is off", name);
        /* Without its kin, a unit's interval would be some 7 wide. */
        ck_assert_double_lt(view.verdict.expectation.high - view.verdict.expectation.low, 3.5);
        ck_assert_double_eq_tol(view.verdict.expectation.expected, readings[i], 1);
    }
    signal_free(gateway.signal);
}

START_TEST(units_come_and_go_across_panels_and_restarts)
{
    struct random random = {(uint64_t)_i};
    struct gateway ours, peers[3];
    const char *names[] = {"b", "c", "d"};
    double readings[150];
    open_gateway(&ours);
    for (size_t p = 0; p < 3; p++)
        open_gateway(&peers[p]);
    for (size_t hour = 0; hour < 96; hour++) {
        size_t count = 1 + random_below(&random, 150), before = ours.verdicts;
        for (size_t i = 0; i < 150; i++)
            readings[i] = (double)hour + random_normal(&random);
        char gone[24];
        snprintf(gone, sizeof gone, "%zu", random_below(&random, 150));
        signal_drop(ours.signal, gone);
        for (size_t p = 0; p < 3 && p * 10 <= hour; p++) {
            close_hour(&peers[p], (double)hour, readings, 0, 70);
            tell(&peers[p], names[p], &ours);
        }
        close_hour(&ours, (double)hour, readings, 0, count);
        signal_step(ours.signal, 0, 0, true);
        ck_assert_uint_ge(ours.verdicts - before, count);
        if (hour % 20 == 19)
            restart(&ours);
    }
    signal_free(ours.signal);
    for (size_t p = 0; p < 3; p++)
        signal_free(peers[p].signal);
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
    tcase_add_loop_test(tcase, an_old_fault_becomes_a_change_which_a_repair_ends, 0, 2);
    tcase_add_loop_test(tcase, many_units_are_seated_with_their_like, 0, 2);
    tcase_add_loop_test(tcase, units_come_and_go_across_panels_and_restarts, 0, 2);
    tcase_add_loop_test(tcase, a_malformed_record_is_refused, 0,
                        sizeof malformed / sizeof *malformed);
    suite_add_tcase(suite, tcase);
}
