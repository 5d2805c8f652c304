#include "bench.h"

#include "base/memory.h"
#include "combine/instance.h"
#include "family/normal.h"

#include <stdlib.h>

static double component(struct bench *bench, const char *parameter, int number, int element)
{
    char *path = memory_format("%s.%d/estimate/%d", parameter, number, element);
    double value = bench_get(bench, path);
    free(path);
    return value;
}

/* The number of the component whose mean is near this, or 0. */
static int near(struct bench *bench, double x, double tolerance)
{
    for (int number = 1; number <= 12; number++)
        if (fabs(component(bench, "mean", number, 0) - x) < tolerance)
            return number;
    return 0;
}

static void feed_modes(struct bench *bench, struct random *random, size_t modes, int rows)
{
    for (int i = 0; i < rows; i++) {
        size_t mode = random_below(random, modes);
        bench_feed(bench, 7.0 * (double)mode + random_normal(random),
                   500.0 * (double)(mode % 2) + 100 * random_normal(random));
    }
}

START_TEST(every_mode_is_found_with_no_prior)
{
    struct random random = {(uint64_t)_i};
    size_t modes = 1 + (size_t)_i % 6;
    char *model = memory_format("type: mixture, fields: [x, y], components: %s",
                                _i % 12 < 6 ? "auto" : (char[]){(char)('0' + modes), 0});
    struct bench bench;
    bench_open(&bench, 0, model);
    feed_modes(&bench, &random, modes, _i < 12 ? 600 : 6000);
    for (size_t mode = 0; mode < modes; mode++)
        ck_assert_int_ne(near(&bench, 7.0 * (double)mode, 0.5), 0);
    ck_assert_double_nan(component(&bench, "mean", (int)modes + 1, 0));
    bench_close(&bench);
    free(model);
}
END_TEST

START_TEST(a_mode_that_comes_after_a_day_is_found)
{
    struct random random = {(uint64_t)_i};
    struct bench bench;
    double gap = _i % 3 == 0 ? 5 : _i % 3 == 1 ? 12 : 100;
    bench_open(&bench, 0,
               _i % 2 ? "type: mixture, fields: [x], components: 2"
                      : "type: mixture, fields: [x], components: auto");
    for (int i = 0; i < 96400; i++)
        bench_feed(&bench, (i >= 86400) * gap + random_normal(&random));
    int old = near(&bench, 0, 0.05), late = near(&bench, gap, 0.1);
    ck_assert(old && late);
    ck_assert_double_eq_tol(component(&bench, "covariance", old, 0), 1, 0.1);
    ck_assert_double_eq_tol(component(&bench, "covariance", late, 0), 1, 0.15);
    bench_close(&bench);
}
END_TEST

START_TEST(the_pace_of_rows_and_queries_hardly_matters)
{
    struct bench benches[2];
    int first = 0;
    for (int slow = 0; slow < 2; slow++) {
        struct random random = {(uint64_t)_i};
        bench_open(&benches[slow], 0, "type: mixture, fields: [x], components: 2");
        for (int i = 0; i < 6000; i++) {
            bench_feed(&benches[slow],
                       3.5 * (double)random_below(&random, 2) + random_normal(&random));
            if (slow)
                bench_step(&benches[slow]);
            /* Numbers hold from the first few hundred rows on. */
            if (slow && i % 500 == 499) {
                first = first ? first : near(&benches[slow], 0, 1);
                ck_assert_int_eq(near(&benches[slow], 0, 1), first);
            }
        }
    }
    ck_assert_double_eq_tol(component(&benches[0], "mean", near(&benches[0], 0, 1), 0),
                            component(&benches[1], "mean", first, 0),
                            0.2 * bench_get(&benches[0], "mean.1/sd/0"));
    bench_close(&benches[0]);
    bench_close(&benches[1]);
}
END_TEST

START_TEST(rounding_steps_are_not_modes)
{
    struct random random = {(uint64_t)_i};
    struct bench bench;
    bench_open(&bench, 0, "type: mixture, fields: [watts], components: auto");
    for (int i = 0; i < 5000; i++)
        bench_feed(&bench,
                   i / 300 % 2 ? 0 : 0.9 * round(100 + (0.5 + 0.4 * _i) * random_normal(&random)));
    ck_assert(near(&bench, 0, 1e-6) && near(&bench, 90, 0.2));
    ck_assert_double_nan(component(&bench, "mean", 3, 0));
    ck_assert_double_eq_tol(component(&bench, "covariance", near(&bench, 0, 1e-6), 0), 0.81 / 12,
                            1e-6);
    bench_close(&bench);
}
END_TEST

START_TEST(a_reading_is_scored_and_a_field_predicted_from_another)
{
    struct random random = {1};
    struct bench bench;
    struct error error;
    bench_open(&bench, 0, "type: mixture, fields: [x, y], components: 2");
    feed_modes(&bench, &random, 2, 3000);
    struct score usual;
    ck_assert(instance_score(bench.instance, (double[]){7, 500}, &usual, &error));
    struct score odd;
    ck_assert(instance_score(bench.instance, (double[]){7, 900}, &odd, &error));
    struct prediction prediction;
    ck_assert(instance_predict(bench.instance, (double[]){7, NAN}, &prediction, &error));
    ck_assert_double_eq(usual.component, near(&bench, 7, 0.2));
    ck_assert_double_eq_tol(usual.log_density, log(0.5 / (2 * M_PI * 100)), 0.15);
    ck_assert_double_gt(usual.tail_probability, 0.9);
    ck_assert_double_eq_tol(log(odd.tail_probability), -8, 1);
    ck_assert_double_eq_tol(prediction.low[0], 304, 15);
    ck_assert_double_eq_tol(prediction.high[0], 696, 15);
    bench_close(&bench);
}
END_TEST

START_TEST(under_a_half_life_a_number_stays_with_its_mode)
{
    struct random random = {(uint64_t)_i};
    struct bench bench;
    int numbers[3] = {0}, turn = _i % 4 < 2 ? 1500 : 5000;
    char *model =
        memory_format("type: mixture, fields: [x], components: %s, half_life: %d observations",
                      _i % 2 ? "auto" : "3", _i < 4 ? 100 : 300);
    bench_open(&bench, 0, model);
    for (int i = 0; i < 300 + 7 * turn; i++) {
        int mode = i < 300 && _i % 2 == 0 ? i % 3 : i / turn * 2 % 3;
        bench_feed(&bench, 15 * mode + random_normal(&random));
        if (i % 100 == 0)
            bench_step(&bench);
        if (i % turn < turn - 1)
            continue;
        int number = near(&bench, 15 * mode, 0.5);
        ck_assert_int_ne(number, 0);
        ck_assert_int_eq(number, numbers[mode] ? numbers[mode] : number);
        numbers[mode] = number;
    }
    ck_assert(numbers[0] != numbers[1] && numbers[1] != numbers[2] && numbers[0] != numbers[2]);
    bench_close(&bench);
    free(model);
}
END_TEST

/* Peers compare the evidence, so it must own up to the errors of a node's own fit. */
START_TEST(a_lone_node_tells_its_peers_how_unsure_overlapping_modes_are)
{
    struct random random = {1};
    struct bench bench;
    bench_open(&bench, 0, "type: mixture, fields: [y], components: 2");
    for (int row = 0; row < 1000; row++)
        bench_feed(&bench, 3 * (double)random_below(&random, 2) + random_normal(&random));
    bench_step(&bench);
    const struct factor *mean = bench.instance->own->factors;
    double rows =
        component(&bench, "covariance", 1, 0) / pow(bench_get(&bench, "mean.1/alone/sd/0"), 2);
    ck_assert_double_lt(rows, 0.8 * mean->count);
    ck_assert_double_eq_tol(NORMAL_PRECISION(mean->values, 1)[0], rows, 0.05 * rows);
    bench_close(&bench);
}
END_TEST

void add_mixture_tests(TCase *tests)
{
    tcase_add_test(tests, a_lone_node_tells_its_peers_how_unsure_overlapping_modes_are);
    tcase_add_loop_test(tests, under_a_half_life_a_number_stays_with_its_mode, 0, 8);
    tcase_add_loop_test(tests, every_mode_is_found_with_no_prior, 0, 24);
    tcase_add_loop_test(tests, a_mode_that_comes_after_a_day_is_found, 0, 6);
    tcase_add_loop_test(tests, the_pace_of_rows_and_queries_hardly_matters, 0, 3);
    tcase_add_loop_test(tests, rounding_steps_are_not_modes, 0, 4);
    tcase_add_test(tests, a_reading_is_scored_and_a_field_predicted_from_another);
}
