/* What a panel and its parts learn, how soon, and what they refuse to learn. */
#include "weather.h"

#include "signal/panel_state.h"

#include <stdlib.h>

static struct weather rooms(size_t count, size_t hours, int seed)
{
    struct weather weather = {count, .swing = 4, .daily = 3, .noise = 0.2, .persistence = 0.3};
    weather_start(&weather, (uint64_t)seed);
    weather_run(&weather, hours);
    return weather;
}

static double width_of(const struct weather *weather, size_t unit)
{
    struct expectation expectation = panel_expectation(weather->panel, unit);
    return expectation.high - expectation.low;
}

START_TEST(a_young_panel_learns_at_once_and_never_pauses_for_long)
{
    struct weather weather = rooms(48, 30, _i);
    const double *learned = &weather.panel->relation.moments.weight;
    while (weather.hour < 200) {
        double before = *learned;
        weather_run(&weather, weather.hour < 60 ? 1 : 2);
        ck_assert_double_ne(*learned, before);
    }
    panel_free(weather.panel);
}

/* Real errors have long tails, which a Gaussian width does not cover. */
START_TEST(a_young_units_intervals_soon_cover)
{
    struct weather weather = rooms(48, 0, _i);
    double inside = 0, count = 0;
    while (weather.hour < 90) {
        for (size_t i = 0; i < weather.count; i++)
            weather.faults[i] =
                random_below(&weather.random, 5) ? 0 : random_normal(&weather.random);
        weather_run(&weather, 1);
        for (size_t i = 0; weather.hour > 50 && i < weather.count; i++, count++) {
            struct expectation expectation = panel_expectation(weather.panel, i);
            inside +=
                expectation.low < weather.readings[i] && weather.readings[i] < expectation.high;
        }
    }
    ck_assert_double_gt(inside / count, 0.875);
    panel_free(weather.panel);
}

START_TEST(a_unit_whose_peers_are_away_does_not_pass_for_quieter)
{
    struct weather weather = rooms(4, 150, _i);
    const struct chart *chart = panel_chart(weather.panel, 0);
    double usual = chart->of.usual_jitter;
    weather.faults[1] = weather.faults[2] = weather.faults[3] = NAN;
    weather_run(&weather, 150);
    ck_assert_double_eq_tol(chart->of.usual_jitter, usual, 0.1 * usual);
    panel_free(weather.panel);
}

START_TEST(a_silent_units_interval_widens_in_wild_weather)
{
    struct weather weather = rooms(8, 300, _i);
    double widths[2];
    for (size_t wild = 0; wild < 2; wild++) {
        weather.noise *= wild ? 4 : 1;
        weather_run(&weather, 10);
        weather.faults[0] = NAN;
        weather_run(&weather, 1);
        weather.faults[0] = 0;
        widths[wild] = width_of(&weather, 0);
    }
    ck_assert_double_gt(widths[1], 2.5 * widths[0]);
    panel_free(weather.panel);
}

START_TEST(a_silent_units_interval_does_not_follow_the_luck_of_a_few)
{
    struct weather weather = rooms(2, 300, _i);
    double least = INFINITY, most = 0;
    for (size_t gap = 0; gap < 40; gap++) {
        weather.faults[0] = NAN;
        weather_run(&weather, 1);
        least = fmin(least, width_of(&weather, 0));
        most = fmax(most, width_of(&weather, 0));
        weather.faults[0] = 0;
        weather_run(&weather, 5);
    }
    ck_assert_double_lt(most, 2.2 * least);
    panel_free(weather.panel);
}

START_TEST(intervals_do_not_close_up_in_a_quiet_spell)
{
    struct weather weather = rooms(16, 300, _i);
    weather.swing = weather.daily = 0;
    weather_run(&weather, 100);
    double usual = width_of(&weather, 0);
    weather.noise /= 50;
    weather_run(&weather, 12);
    ck_assert_double_gt(width_of(&weather, 0), usual / 4);
    panel_free(weather.panel);
}

/* Each unit has a twin, with which it shares a local weather and fails. */
START_TEST(units_that_fail_together_do_not_vouch_for_each_other)
{
    struct weather weather = {20, .swing = 4, .noise = 0.1};
    weather_start(&weather, (uint64_t)_i);
    while (weather.hour < 350) {
        for (size_t i = 0; i < weather.count; i += 2)
            weather.faults[i] = weather.faults[i + 1] =
                0.5 * random_normal(&weather.random) - (weather.hour >= 300 && i < 8 ? 3 : 0);
        weather_run(&weather, 1);
    }
    for (size_t i = 0; i < weather.count; i++)
        ck_assert_uint_eq(weather.raised[i], i < 8);
    panel_free(weather.panel);
}

START_TEST(a_level_does_not_depend_on_the_hour_at_which_a_panel_began)
{
    struct weather weather = {4, .swing = 0.2, .noise = 0.2};
    double levels[LIMIT_PANEL], errors[LIMIT_PANEL];
    weather_start(&weather, (uint64_t)_i);
    while (weather.hour < 600) {
        weather.faults[0] = 5 * cos(2 * M_PI * (weather.hour / 24 + _i / 2.0));
        weather_run(&weather, 1);
    }
    panel_levels(weather.panel, levels, errors);
    ck_assert_double_eq_tol(levels[0], levels[3], 0.3);
    panel_free(weather.panel);
}

START_TEST(a_period_far_from_all_others_teaches_little)
{
    struct weather weather = rooms(8, 300, _i);
    struct relation_model *relation = &weather.panel->relation;
    double x[LIMIT_PANEL];
    bool sound[LIMIT_PANEL];
    memset(sound, true, sizeof sound);
    memcpy(x, relation->smoothed, sizeof x);
    ck_assert_double_gt(relation_learn(relation, x, sound, 1), 0.9);
    x[0] += 3, x[1] += 3;
    ck_assert_double_lt(relation_learn(relation, x, sound, 1), 0.1);
    panel_free(weather.panel);
}

START_TEST(the_errors_of_levels_allow_for_misfits_that_last)
{
    struct weather weather = {24, .swing = 4, .noise = 0.2, .persistence = 0.9};
    double levels[LIMIT_PANEL], errors[LIMIT_PANEL], squares = 0;
    weather_start(&weather, (uint64_t)_i);
    weather_run(&weather, 400);
    panel_levels(weather.panel, levels, errors);
    /* Every third unit has the same level. */
    for (size_t i = 3; i < weather.count; i++)
        squares += pow((levels[i] - levels[i - 3]) / hypot(errors[i], errors[i - 3]), 2);
    ck_assert_double_lt(sqrt(squares / (double)(weather.count - 3)), 3);
    panel_free(weather.panel);
}

START_TEST(a_long_gap_is_filled_with_the_level_of_the_season)
{
    struct random random = {(uint64_t)_i};
    struct motion motion = {0};
    struct motion_forecast forecast;
    motion_grow(&motion, 1);
    for (size_t hour = 0; hour < 6000; hour++) {
        if (hour % 100 == 0)
            motion_fit(&motion, (double[]){1});
        double x = (hour < 3000 ? 0 : 5) + random_normal(&random);
        motion_step(&motion, &x, (bool[]){hour < 5500}, &forecast);
    }
    ck_assert_double_eq_tol(forecast.expected[0], 5, 0.5);
    motion_free(&motion);
}

START_TEST(the_daily_pattern_follows_the_seasons)
{
    struct daily_pattern pattern = {.seconds = 3600};
    pattern_grow(&pattern, 1);
    for (size_t hour = 0; hour < 24 * (size_t)360; hour++) {
        double x = (hour / 24 < 240 ? 5 : 2) * cos(2 * M_PI * (double)hour / 24) -
                   *pattern_at(&pattern, (double)hour);
        pattern_learn(&pattern, (double)hour, &x, 1);
    }
    ck_assert_double_eq_tol(*pattern_at(&pattern, 0) - pattern_mean(&pattern, 0), 2, 0.3);
    free(pattern.deviations);
}

/* Readings that swing about a level, with an sd of 1 in the lower half and `high` in the upper. */
static struct recent swinging(struct random *random, size_t width, size_t rows, double level,
                              double swing, double high)
{
    struct recent recent = {0};
    recent_grow(&recent, width);
    for (size_t hour = 0; hour < rows; hour++) {
        double *row = recent_add(&recent, (double)hour), wave = sin((double)hour / 4);
        for (size_t i = 0; i < width; i++)
            row[i] = level + swing * wave + (wave > 0 ? high : 1) * random_normal(random);
    }
    return recent;
}

START_TEST(roots_are_for_readings_that_range_widely_and_scatter_in_step)
{
    static const struct {
        double level, high;
        bool roots;
    } cases[] = {{100, 3, true}, {100, 1.3, false}, {1000, 3, false}};
    struct random random = {1};
    struct recent recent = swinging(&random, 30, RECENT_ROWS, cases[_i].level, 90, cases[_i].high);
    ck_assert_int_eq(recent_want_roots(&recent), cases[_i].roots);
    free(recent.cells);
}

START_TEST(a_lone_unit_seldom_takes_roots_by_chance)
{
    struct random random = {(uint64_t)_i};
    size_t taken = 0;
    for (size_t trial = 0; trial < 200; trial++) {
        struct recent recent = swinging(&random, 1, 24, 20, 10, 1);
        taken += recent_want_roots(&recent);
        free(recent.cells);
    }
    ck_assert_uint_lt(taken, 5);
}

START_TEST(a_unit_that_wanders_has_no_outage_until_it_drops_out)
{
    struct random random = {(uint64_t)_i};
    struct recent recent = swinging(&random, 5, 96, 500, 0, 1);
    for (size_t age = 0; age < recent.rows; age++)
        recent_row(&recent, age)[0] += 30 * sin((double)age / 15);
    ck_assert(!recent_has_outage(&recent, 0, false));
    recent_row(&recent, 9)[0] = 0;
    ck_assert(recent_has_outage(&recent, 0, false));
    free(recent.cells);
}

START_TEST(a_lone_units_error_code_is_an_outage)
{
    struct random random = {(uint64_t)_i};
    struct recent recent = swinging(&random, 1, 24, 20, 10, 1);
    ck_assert(!recent_has_outage(&recent, 0, false));
    recent_row(&recent, 9)[0] = 65535;
    ck_assert(recent_has_outage(&recent, 0, false));
    free(recent.cells);
}

/* Units that wander slowly seem alike for a day, though each has its own shocks of sd 1. */
START_TEST(a_newcomer_is_not_explained_by_chance)
{
    struct random random = {(uint64_t)_i};
    bool usable[LIMIT_PANEL];
    double least = INFINITY;
    memset(usable, true, sizeof usable);
    for (size_t trial = 0; trial < 200; trial++) {
        struct recent recent = swinging(&random, LIMIT_PANEL, 24, 20, 0, 1);
        struct recent_line line;
        for (size_t age = 1; age < recent.rows; age++)
            for (size_t i = 0; i < LIMIT_PANEL; i++)
                recent_row(&recent, age)[i] += 0.9 * recent_row(&recent, age - 1)[i] - 18;
        recent_fit(&recent, 0, 24, usable, false, &line);
        least = fmin(least, line.variance);
        free(recent.cells);
    }
    ck_assert_double_gt(least, 0.05);
}

/* Its cleaned readings differ by rounding errors, which may seem to explain a newcomer. */
START_TEST(no_newcomer_leans_on_a_stuck_unit)
{
    struct random random = {(uint64_t)_i};
    struct recent recent = swinging(&random, 2, 24, 0, 10, 1);
    struct recent_line line;
    for (size_t age = 0; age < recent.rows; age++)
        recent_row(&recent, age)[1] *= 1e-17;
    recent_fit(&recent, 0, 24, (bool[]){false, true}, false, &line);
    ck_assert_double_eq(line.slopes[1], 0);
    free(recent.cells);
}

void add_learning(Suite *suite)
{
    const TTest *seeded[] = {a_young_panel_learns_at_once_and_never_pauses_for_long,
                             a_young_units_intervals_soon_cover,
                             a_unit_whose_peers_are_away_does_not_pass_for_quieter,
                             a_silent_units_interval_widens_in_wild_weather,
                             a_silent_units_interval_does_not_follow_the_luck_of_a_few,
                             intervals_do_not_close_up_in_a_quiet_spell,
                             units_that_fail_together_do_not_vouch_for_each_other,
                             a_level_does_not_depend_on_the_hour_at_which_a_panel_began,
                             a_period_far_from_all_others_teaches_little,
                             the_errors_of_levels_allow_for_misfits_that_last,
                             a_long_gap_is_filled_with_the_level_of_the_season,
                             the_daily_pattern_follows_the_seasons,
                             a_lone_unit_seldom_takes_roots_by_chance,
                             a_unit_that_wanders_has_no_outage_until_it_drops_out,
                             a_lone_units_error_code_is_an_outage,
                             a_newcomer_is_not_explained_by_chance,
                             no_newcomer_leans_on_a_stuck_unit};
    TCase *tcase = tcase_create("learning");
    for (size_t i = 0; i < sizeof seeded / sizeof *seeded; i++)
        tcase_add_loop_test(tcase, seeded[i], 0, 2);
    tcase_add_loop_test(tcase, roots_are_for_readings_that_range_widely_and_scatter_in_step, 0, 3);
    suite_add_tcase(suite, tcase);
}
