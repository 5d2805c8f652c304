/* What a panel finds in generated fleets, and what it leaves alone. */
#include "weather.h"

#include <math.h>

enum { SEEDS = 3, LEARNED = 500 };

static const size_t sizes[] = {2, 3, 8, 30};

static struct weather rooms(size_t count, int seed)
{
    struct weather weather = {count, .swing = 4, .daily = 3, .noise = 0.2, .persistence = 0.3};
    weather_start(&weather, (uint64_t)seed);
    weather_run(&weather, LEARNED);
    return weather;
}

static struct weather farm(size_t count, int seed)
{
    struct weather weather = {count, .swing = 0.4, .noise = 0.01, .solar = true};
    weather_start(&weather, (uint64_t)seed);
    return weather;
}

START_TEST(a_sound_fleet_raises_nothing_and_its_intervals_hold)
{
    struct weather weather = rooms(sizes[_i % 4], _i);
    double inside = 0, count = 0;
    for (size_t hour = 0; hour < 1500; hour++) {
        weather_run(&weather, 1);
        for (size_t i = 0; i < weather.count; i++, count++) {
            struct expectation expectation = panel_expectation(weather.panel, i);
            inside += expectation.low < weather.truth[i] && weather.truth[i] < expectation.high;
            ck_assert_double_lt(expectation.high - expectation.low, weather.swing);
        }
    }
    ck_assert_uint_eq(weather_raised(&weather), 0);
    ck_assert_double_eq_tol(inside / count, 0.95, 0.015);
    ck_assert(!panel_proportional(weather.panel));
    panel_free(weather.panel);
}

/* Half a degree, under weather that swings by four. */
START_TEST(a_small_step_is_found_sized_dated_held_and_cleared)
{
    struct weather weather = rooms(sizes[1 + _i % 3], _i);
    const struct chart *chart = panel_chart(weather.panel, 1);
    weather.faults[1] = -0.6;
    ck_assert_uint_lt(weather_until(&weather, 1, CHART_OFF, 48), 48);
    ck_assert_double_eq_tol(chart->of.fault.start, LEARNED, 12);
    ck_assert_uint_eq(weather_until(&weather, 1, CHART_SOUND, 600), 600);
    ck_assert_double_eq_tol(chart->of.fault.excess, -0.6, 0.2);
    weather.faults[1] = -30;
    ck_assert_uint_eq(weather_until(&weather, 1, CHART_SOUND, 50), 50);
    weather.faults[1] = 0;
    ck_assert_uint_lt(weather_until(&weather, 1, CHART_SOUND, 24), 24);
    weather_run(&weather, 200);
    ck_assert_uint_eq(weather_raised(&weather), 1);
    panel_free(weather.panel);
}

START_TEST(a_slow_drift_is_not_followed)
{
    struct weather weather = rooms(8, _i);
    while (!weather.raised[2] && weather.faults[2] < 2) {
        weather.faults[2] += 0.002;
        weather_run(&weather, 1);
    }
    ck_assert_double_lt(weather.faults[2], 0.6);
    ck_assert_uint_eq(weather_raised(&weather), 1);
    panel_free(weather.panel);
}

/* Either could be the one, so all that two can tell is that one has moved from the other. */
START_TEST(a_fault_in_a_pair_is_one_alert)
{
    struct weather weather = rooms(2, _i);
    weather.faults[0] = 1.5;
    weather_run(&weather, 300);
    ck_assert_uint_eq(weather_raised(&weather), 1);
    ck_assert(panel_chart(weather.panel, 0)->state || panel_chart(weather.panel, 1)->state);
    panel_free(weather.panel);
}

START_TEST(a_lone_unit_is_judged_by_its_daily_pattern)
{
    struct weather weather = {1, .swing = 0.1, .daily = 5, .noise = 0.2};
    weather_start(&weather, (uint64_t)_i);
    weather_run(&weather, 1500);
    ck_assert_uint_eq(weather_raised(&weather), 0);
    ck_assert_double_eq_tol(panel_expectation(weather.panel, 0).expected, weather.truth[0], 1);
    weather.faults[0] = 1.5;
    ck_assert_uint_lt(weather_until(&weather, 0, CHART_OFF, 72), 72);
    panel_free(weather.panel);
}

START_TEST(each_climate_follows_its_own)
{
    struct weather weather = {12, .climates = 2, .swing = 4, .noise = 0.2};
    double shares[LIMIT_PANEL], kin = 0;
    weather_start(&weather, (uint64_t)_i);
    weather_run(&weather, LEARNED);
    panel_shares(weather.panel, 0, shares);
    for (size_t i = 2; i < weather.count; i += 2)
        kin += shares[i];
    ck_assert_double_gt(kin, 0.5);
    weather.faults[0] = 0.8;
    ck_assert_uint_lt(weather_until(&weather, 0, CHART_OFF, 48), 48);
    ck_assert_uint_eq(weather_raised(&weather), 1);
    panel_free(weather.panel);
}

START_TEST(a_quarter_that_fails_together_is_blamed_alone)
{
    struct weather weather = rooms(32, _i);
    for (size_t i = 0; i < 8; i++)
        weather.faults[i] = 0.7;
    weather_run(&weather, 400);
    for (size_t i = 0; i < weather.count; i++)
        ck_assert_int_eq(panel_chart(weather.panel, i)->state, i < 8 ? CHART_OFF : CHART_SOUND);
    panel_free(weather.panel);
}

START_TEST(the_periods_before_a_fault_is_found_are_not_learned)
{
    double gaps[2];
    for (size_t faulty = 0; faulty < 2; faulty++) {
        struct weather weather = rooms(48, _i);
        double levels[LIMIT_PANEL], errors[LIMIT_PANEL];
        weather.faults[0] = faulty ? 0.9 : 0;
        weather_run(&weather, 60);
        ck_assert_uint_eq(weather.raised[0], faulty);
        panel_levels(weather.panel, levels, errors);
        gaps[faulty] = levels[0] - levels[1];
        panel_free(weather.panel);
    }
    ck_assert_double_eq_tol(gaps[0], gaps[1], 0.012);
}

START_TEST(just_after_many_go_high_it_takes_more_to_be_found_low)
{
    struct weather weather = rooms(32, _i);
    for (size_t i = 0; i < 8; i++)
        weather.faults[i] = 9;
    weather.faults[20] = 0.6;
    weather.faults[21] = -0.6;
    weather_run(&weather, 60);
    ck_assert(weather.raised[20] && !weather.raised[21]);
    ck_assert_uint_lt(weather_until(&weather, 21, CHART_OFF, 60), 60);
    panel_free(weather.panel);
}

START_TEST(a_tide_eases_the_alarm_its_own_way_and_more_units_stiffen_it)
{
    struct weather weather = rooms(8, _i);
    weather.faults[0] = 0.4;
    weather_run(&weather, 12);
    struct chart chart = *panel_chart(weather.panel, 0);
    chart.of.jitter = 0; /* or the alarm might be that of noise */
    double usual = 0.3, plain = chart_alarm(&chart, &(struct standard){8, .usual = usual});
    ck_assert_double_gt(chart_alarm(&chart, &(struct standard){8, usual, .tide = 1}), 1.2 * plain);
    ck_assert_double_lt(chart_alarm(&chart, &(struct standard){64, .usual = usual}), 0.95 * plain);
    panel_free(weather.panel);
}

START_TEST(two_that_go_high_make_it_no_harder_to_be_found_low)
{
    struct weather weather = rooms(10, _i);
    weather.faults[0] = weather.faults[1] = 9;
    weather.faults[5] = -0.7;
    ck_assert_uint_lt(weather_until(&weather, 5, CHART_OFF, 48), 48);
    panel_free(weather.panel);
}

START_TEST(outages_of_nearly_half_a_farm_are_told_in_three_periods)
{
    struct weather weather = farm(20, _i);
    /* One on the first day, before anything is known, must not be learned as normal. */
    weather_run(&weather, 10);
    weather.gains[0] = weather.gains[1] = 0;
    weather_run(&weather, 5);
    weather.gains[0] = weather.gains[1] = 1;
    weather_run(&weather, 24 * 15 - 6);
    ck_assert(panel_proportional(weather.panel));
    ck_assert_uint_eq(weather_raised(&weather), 0);
    for (size_t i = 0; i < 9; i++)
        weather.gains[i] = 0;
    weather_run(&weather, 2);
    ck_assert_uint_eq(weather_raised(&weather), 0);
    weather_run(&weather, 1);
    for (size_t i = 0; i < weather.count; i++)
        ck_assert_uint_eq(weather.raised[i], i < 9);
    /* The night, in which it reads like the others, is no repair. */
    ck_assert_uint_eq(weather_until(&weather, 0, CHART_SOUND, 48), 48);
    weather.gains[0] = 1;
    ck_assert_uint_lt(weather_until(&weather, 0, CHART_SOUND, 6), 6);
    panel_free(weather.panel);
}

START_TEST(wild_readings_and_a_wild_day_raise_nothing)
{
    struct weather weather = rooms(16, _i);
    for (size_t day = 0; day < 10; day++) {
        weather.faults[3] = 65535;
        weather_run(&weather, 1);
        weather.faults[3] = 0;
        weather_run(&weather, 23);
    }
    weather.noise *= 8;
    weather_run(&weather, 24);
    weather.noise /= 8;
    weather_run(&weather, 100);
    ck_assert_uint_eq(weather_raised(&weather), 0);
    ck_assert_double_eq_tol(panel_expectation(weather.panel, 3).expected, weather.truth[3], 0.8);
    panel_free(weather.panel);
}

START_TEST(a_unit_that_scatters_is_noisy_until_it_stops)
{
    struct weather weather = rooms(8, _i);
    for (size_t hour = 0; hour < 200; hour++) {
        weather.faults[4] = (hour % 2 ? 1.2 : -1.2) * (0.5 + random_uniform(&weather.random));
        weather_run(&weather, 1);
    }
    ck_assert_int_eq(panel_chart(weather.panel, 4)->state, CHART_NOISY);
    weather.faults[4] = 0;
    ck_assert_uint_lt(weather_until(&weather, 4, CHART_SOUND, 100), 100);
    ck_assert_uint_eq(weather_raised(&weather), 1);
    panel_free(weather.panel);
}

START_TEST(a_silent_unit_is_carried_on_with_an_honest_interval)
{
    struct weather weather = {8, .swing = 4, .daily = 3, .noise = 1, .persistence = 0.95};
    double first = 0, last = 0, inside = 0, gaps = 150, hours = 12;
    weather_start(&weather, (uint64_t)_i);
    weather_run(&weather, LEARNED);
    for (size_t gap = 0; gap < (size_t)gaps; gap++) {
        size_t unit = gap % weather.count;
        weather.faults[unit] = NAN;
        for (size_t hour = 0; hour < (size_t)hours; hour++) {
            weather_run(&weather, 1);
            struct expectation expectation = panel_expectation(weather.panel, unit);
            inside +=
                expectation.low < weather.truth[unit] && weather.truth[unit] < expectation.high;
            first += hour ? 0 : fabs(expectation.expected - weather.truth[unit]);
            last += hour + 1 < (size_t)hours ? 0 : fabs(expectation.expected - weather.truth[unit]);
        }
        weather.faults[unit] = 0;
        weather_run(&weather, 6);
    }
    ck_assert_double_lt(first, 0.6 * last);
    ck_assert_double_eq_tol(inside / gaps / hours, 0.95, 0.04);
    panel_free(weather.panel);
}

START_TEST(a_newcomer_is_soon_judged_and_disturbs_nobody)
{
    struct weather weather = rooms(8, _i);
    weather_run(&weather, 2000);
    weather.gains[8] = 1.2;
    panel_start_unit(weather.panel, weather.count++);
    weather_run(&weather, 10);
    ck_assert(isnan(panel_expectation(weather.panel, 8).expected));
    weather_run(&weather, 290);
    ck_assert_uint_eq(weather_raised(&weather), 0);
    weather.faults[8] = 1;
    ck_assert_uint_lt(weather_until(&weather, 8, CHART_OFF, 48), 48);
    panel_free(weather.panel);
}

START_TEST(a_unit_is_not_blamed_while_its_peers_are_away)
{
    struct weather weather = rooms(4, _i);
    for (size_t i = 1; i < 4; i++)
        weather.faults[i] = NAN;
    weather_run(&weather, 200);
    memset(weather.faults, 0, sizeof weather.faults);
    weather_run(&weather, 200);
    ck_assert_uint_eq(weather_raised(&weather), 0);
    panel_free(weather.panel);
}

START_TEST(rounded_and_equal_readings_raise_nothing)
{
    struct weather weather = {6, .swing = 0.3, .noise = 0.02};
    weather_start(&weather, (uint64_t)_i);
    for (size_t hour = 0; hour < 2000; hour++) {
        weather_draw(&weather);
        for (size_t i = 0; i < weather.count; i++)
            weather.readings[i] = i == 5 ? 7 : round(2 * weather.readings[i]) / 2;
        panel_step(weather.panel, weather.hour, weather.readings);
        for (size_t i = 0; i < weather.count; i++)
            ck_assert_int_eq(panel_chart(weather.panel, i)->state, CHART_SOUND);
    }
    panel_free(weather.panel);
}

START_TEST(readings_that_go_below_zero_leave_the_roots)
{
    struct weather weather = farm(6, _i);
    weather_run(&weather, 300);
    ck_assert(panel_proportional(weather.panel));
    for (size_t i = 0; i < weather.count; i++)
        weather.faults[i] = -1;
    weather_run(&weather, 100);
    ck_assert(panel_proportional(weather.panel));
    for (size_t i = 0; i < weather.count; i++)
        weather.faults[i] = -200;
    weather_run(&weather, 300);
    ck_assert(!panel_proportional(weather.panel));
    ck_assert_uint_eq(weather_raised(&weather), 0);
    panel_free(weather.panel);
}

/* Each is off for most of the time, which is no outage. */
START_TEST(machines_that_switch_on_and_off_raise_nothing)
{
    struct weather weather = {6, .noise = 0};
    weather_start(&weather, (uint64_t)_i);
    for (size_t hour = 0; hour < 400; hour++) {
        double watts[LIMIT_PANEL];
        for (size_t i = 0; i < weather.count; i++)
            watts[i] = (hour + i) % (4 + i % 2) < 1 ? 100 + 10 * random_normal(&weather.random)
                                                    : random_uniform(&weather.random);
        panel_step(weather.panel, (double)hour, watts);
        for (size_t i = 0; i < weather.count; i++)
            ck_assert_int_eq(panel_chart(weather.panel, i)->state, CHART_SOUND);
    }
    panel_free(weather.panel);
}

START_TEST(a_loss_of_one_percent_is_no_fault)
{
    struct weather weather = farm(8, _i);
    weather.noise = 0.002;
    weather_run(&weather, 1000);
    weather.gains[0] = 0.987;
    weather_run(&weather, 500);
    ck_assert_uint_eq(weather_raised(&weather), 0);
    weather.gains[1] = 0.96;
    ck_assert_uint_lt(weather_until(&weather, 1, CHART_OFF, 96), 96);
    panel_free(weather.panel);
}

/* Each node of a fleet seats the same units in another order. */
START_TEST(the_order_of_the_seats_plays_no_part)
{
    struct weather weather = {12, .climates = 2, .swing = 4, .noise = 0.2, .persistence = 0.8};
    struct panel *mirror = panel_new(3600);
    weather_start(&weather, (uint64_t)_i);
    for (size_t i = 0; i < weather.count; i++)
        panel_start_unit(mirror, i);
    for (size_t hour = 0; hour < 400; hour++) {
        double readings[LIMIT_PANEL];
        for (size_t i = 0; i < weather.count; i++)
            weather.faults[i] =
                0.2 * random_normal(&weather.random) / random_uniform(&weather.random);
        weather_run(&weather, 1);
        for (size_t i = 0; i < weather.count; i++)
            readings[i] = weather.readings[weather.count - 1 - i];
        panel_step(mirror, weather.hour, readings);
    }
    ck_assert_double_eq_tol(panel_expectation(weather.panel, 0).expected,
                            panel_expectation(mirror, weather.count - 1).expected, 1e-7);
    panel_free(mirror);
    panel_free(weather.panel);
}

/* Whatever the readings, every number stays finite, so the state can be saved and opened. */
START_TEST(a_restored_panel_goes_on_alike_after_any_readings)
{
    static const double odd[] = {NAN, 0, 0, 1e60, -1e60, 1e-300, 7, 7, 65535};
    struct weather weather = {1 + (size_t)_i % 7, .swing = 4, .noise = _i % 2};
    struct panel *copy = NULL;
    weather_start(&weather, (uint64_t)_i);
    for (size_t hour = 0; hour < 900; hour++) {
        size_t unit = random_below(&weather.random, weather.count);
        if (!random_below(&weather.random, 12)) {
            weather.gains[unit] = (double)random_below(&weather.random, 2);
            weather.faults[unit] = odd[random_below(&weather.random, sizeof odd / sizeof *odd)];
        }
        weather_run(&weather, 1);
        if (copy) {
            panel_step(copy, weather.hour, weather.readings);
            struct expectation ours = panel_expectation(weather.panel, unit),
                               theirs = panel_expectation(copy, unit);
            ck_assert(ours.high == theirs.high || (isnan(ours.high) && isnan(theirs.high)));
            ck_assert(!(ours.low > ours.expected) && !(ours.expected > ours.high));
        }
        if (hour % 100 != 20)
            continue;
        struct buffer saved = {0};
        panel_archive(weather.panel, &(struct archive){.out = &saved});
        struct archive archive = {.in = saved.data, .left = saved.length};
        if (copy)
            panel_free(copy);
        panel_archive(copy = panel_new(3600), &archive);
        ck_assert_msg(!archive.failed && !archive.left, "unreadable after %zu hours", hour);
        buffer_free(&saved);
    }
    panel_free(copy);
    panel_free(weather.panel);
}

void add_faults(Suite *suite)
{
    const TTest *seeded[] = {a_small_step_is_found_sized_dated_held_and_cleared,
                             a_slow_drift_is_not_followed,
                             a_fault_in_a_pair_is_one_alert,
                             a_lone_unit_is_judged_by_its_daily_pattern,
                             each_climate_follows_its_own,
                             a_quarter_that_fails_together_is_blamed_alone,
                             outages_of_nearly_half_a_farm_are_told_in_three_periods,
                             wild_readings_and_a_wild_day_raise_nothing,
                             a_unit_that_scatters_is_noisy_until_it_stops,
                             a_silent_unit_is_carried_on_with_an_honest_interval,
                             a_newcomer_is_soon_judged_and_disturbs_nobody,
                             a_unit_is_not_blamed_while_its_peers_are_away,
                             rounded_and_equal_readings_raise_nothing,
                             readings_that_go_below_zero_leave_the_roots,
                             the_order_of_the_seats_plays_no_part,
                             machines_that_switch_on_and_off_raise_nothing,
                             a_loss_of_one_percent_is_no_fault,
                             the_periods_before_a_fault_is_found_are_not_learned,
                             just_after_many_go_high_it_takes_more_to_be_found_low,
                             two_that_go_high_make_it_no_harder_to_be_found_low,
                             a_tide_eases_the_alarm_its_own_way_and_more_units_stiffen_it};
    TCase *tcase = tcase_create("faults");
    tcase_add_loop_test(tcase, a_sound_fleet_raises_nothing_and_its_intervals_hold, 0, 8);
    for (size_t i = 0; i < sizeof seeded / sizeof *seeded; i++)
        tcase_add_loop_test(tcase, seeded[i], 0, SEEDS);
    tcase_add_loop_test(tcase, a_restored_panel_goes_on_alike_after_any_readings, 0, 28);
    suite_add_tcase(suite, tcase);
}
