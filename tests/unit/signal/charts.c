/* One unit's chart, fed with misfits of a known size. */
#include "weather.h"

static const struct standard FLEET = {.units = 8, .usual = 0.08};

static void feed(struct chart *chart, struct random *random, size_t periods, double mean, double sd)
{
    while (periods--) {
        double misfit = mean + sd * random_normal(random);
        chart_add(chart, &(struct misfit){chart->of.periods, true, misfit, misfit, misfit, 20},
                  &FLEET);
    }
}

static struct chart faulty(struct random *random, double size)
{
    struct chart chart = {0};
    feed(&chart, random, 500, 0, 1);
    feed(&chart, random, 48, size, 1);
    ck_assert_double_gt(chart_alarm(&chart, &FLEET), 1);
    chart_raise(&chart, &FLEET, chart.of.periods);
    return chart;
}

START_TEST(no_tide_makes_a_sound_unit_look_faulty)
{
    struct random random = {(uint64_t)_i};
    struct chart chart = {0};
    feed(&chart, &random, 500, 0, 1);
    feed(&chart, &random, 48, 0.3, 0.5);
    ck_assert_double_lt(chart_alarm(&chart, &(struct standard){8, FLEET.usual, .tide = 10}), 1);
}

START_TEST(a_restless_past_is_forgotten)
{
    struct random random = {(uint64_t)_i};
    struct chart chart = {0};
    feed(&chart, &random, 3000, 0.5, 1);
    double restless = chart.of.usual;
    feed(&chart, &random, 3000, 0, 1);
    ck_assert_double_lt(chart.of.usual, 0.35 * restless);
}

START_TEST(a_fault_that_is_not_found_does_not_hide_the_next)
{
    struct random random = {(uint64_t)_i};
    struct chart chart = {0};
    feed(&chart, &random, 500, 0, 1);
    feed(&chart, &random, 300, 0.6, 1);
    ck_assert_double_lt(chart.of.usual, 1.8 * FLEET.usual);
}

START_TEST(a_small_fault_is_soon_cleared)
{
    struct random random = {(uint64_t)_i};
    struct chart chart = faulty(&random, 1.5);
    feed(&chart, &random, 20, 0, 0.3);
    ck_assert_int_eq(chart.state, CHART_SOUND);
}

START_TEST(one_good_reading_does_not_clear_a_gross_fault)
{
    struct random random = {(uint64_t)_i};
    struct chart chart = faulty(&random, 14);
    feed(&chart, &random, 1, 0, 1);
    ck_assert_int_eq(chart.state, CHART_OFF);
}

void add_charts(Suite *suite)
{
    const TTest *seeded[] = {no_tide_makes_a_sound_unit_look_faulty, a_restless_past_is_forgotten,
                             a_fault_that_is_not_found_does_not_hide_the_next,
                             a_small_fault_is_soon_cleared,
                             one_good_reading_does_not_clear_a_gross_fault};
    TCase *tcase = tcase_create("charts");
    for (size_t i = 0; i < sizeof seeded / sizeof *seeded; i++)
        tcase_add_loop_test(tcase, seeded[i], 0, 2);
    suite_add_tcase(suite, tcase);
}
