/* Streams as sensors make them: smooth, wild, stuck, and drifting. */
#include "bench.h"

#include "base/memory.h"
#include "combine/instance.h"

#include <stdlib.h>
#include <string.h>

START_TEST(intervals_allow_for_serial_correlation)
{
    struct random random = {(uint64_t)_i};
    double rho = _i ? 0.95 : 0, effective = 0;
    int covered = 0, runs = 200, rows = 2000;
    for (int run = 0; run < runs; run++) {
        struct bench bench;
        double level = random_normal(&random);
        bench_open(&bench, 0, "type: normal, fields: [y]");
        for (int i = 0; i < rows; i++)
            bench_feed(&bench, level = rho * level + sqrt(1 - rho * rho) * random_normal(&random));
        covered += bench_get(&bench, "mean/low/0") < 0 && bench_get(&bench, "mean/high/0") > 0;
        effective += bench_get(&bench, "effective_observations") / runs;
        bench_close(&bench);
    }
    ck_assert_int_ge(covered, 0.91 * runs);
    ck_assert_double_eq_tol(effective / (rows * (1 - rho) / (1 + rho)), 1, 0.15);
}
END_TEST

static double short_and_smooth(struct random *random, double *level, int row)
{
    *level = row ? 0.8 * *level + 0.6 * random_normal(random) : random_normal(random);
    return *level;
}

/* Too slow and too faint to show between neighbouring rows. */
static double wandering(struct random *random, double *level, int row)
{
    *level = row % 1000 ? *level : 0.1 * random_normal(random);
    return *level + random_normal(random);
}

static double cycling(struct random *random, double *level, int row)
{
    *level = sin(row / 3.0);
    return *level + 0.1 * random_normal(random);
}

START_TEST(intervals_suit_the_shape_of_a_stream)
{
    static const struct {
        double (*next)(struct random *random, double *level, int row);
        int rows;
        double covered, most_sd;
    } CASES[] = {
        {short_and_smooth, 30, 0.9, 1}, {wandering, 6000, 0.73, 0.1}, {cycling, 3000, 0.9, 0.025}};
    struct random random = {1};
    double covered = 0, sd = 0, level = 0;
    int runs = CASES[_i].rows < 100 ? 1000 : 100;
    for (int run = 0; run < runs; run++) {
        struct bench bench;
        bench_open(&bench, 0, "type: normal, fields: [y]");
        for (int i = 0; i < CASES[_i].rows; i++)
            bench_feed(&bench, CASES[_i].next(&random, &level, i));
        covered += bench_get(&bench, "mean/low/0") < 0 && bench_get(&bench, "mean/high/0") > 0;
        sd += bench_get(&bench, "mean/sd/0");
        bench_close(&bench);
    }
    ck_assert_double_ge(covered / runs, CASES[_i].covered);
    ck_assert_double_lt(sd / runs, CASES[_i].most_sd);
}
END_TEST

/* Of independent rows, a few streams look correlated by chance. That must cost them little. */
START_TEST(chance_findings_hardly_widen_an_interval)
{
    enum { RUNS = 300, ROWS = 200 };
    struct random random = {1};
    double means = 0, noises = 0;
    for (int run = 0; run < RUNS; run++) {
        struct bench bench;
        bench_open(&bench, 0,
                   _i ? "type: normal, fields: [a, b, c, d]" : "type: normal, fields: [a]");
        for (int i = 0; i < ROWS; i++)
            bench_feed(&bench, random_normal(&random), random_normal(&random),
                       random_normal(&random), random_normal(&random));
        const struct factor *factors = instance_current(bench.instance)->own->factors;
        means += (factors[0].inflation.long_run - 1) / RUNS;
        noises += (factors[1].inflation.long_run - 1) / RUNS;
        bench_close(&bench);
    }
    ck_assert_double_lt(means, _i ? 0.012 : 0.05);
    ck_assert_double_lt(noises, _i ? 0.008 : 0.03);
}
END_TEST

/* The jump itself would pass for roughness, and hide how smooth the rest is. */
START_TEST(a_step_does_not_hide_serial_correlation)
{
    struct random random = {1};
    struct bench bench;
    double level = 0;
    bench_open(&bench, 0, "type: normal, fields: [y]");
    for (int i = 0; i < 400; i++)
        bench_feed(&bench, short_and_smooth(&random, &level, i) + 12 * (i >= 200));
    double inflation = instance_current(bench.instance)->own->factors->inflation.lag_one;
    ck_assert_double_eq_tol(inflation, (1 + 0.8) / (1 - 0.8), 2.5);
    bench_close(&bench);
}
END_TEST

static const char *const SCREENED[] = {"type: normal, fields: [x, y]",
                                       "type: regression, fields: [x], response: y",
                                       "type: mixture, fields: [x, y], components: 1"};

START_TEST(a_wild_reading_is_set_aside_wherever_it_comes)
{
    static const int PLACES[] = {0, 1, 15, 16, 17, 18, 40, 999};
    const char *model = SCREENED[(size_t)_i % COUNT_OF(SCREENED)];
    struct bench clean, wild;
    struct random random = {(uint64_t)_i};
    bench_open(&clean, 0, model);
    bench_open(&wild, 1, model);
    for (int i = 0; i < 1000; i++) {
        double x = random_normal(&random), y = 4 + 0.2 * random_normal(&random);
        if (i == PLACES[(size_t)_i / COUNT_OF(SCREENED)])
            bench_feed(&wild, x, 85);
        bench_feed(&wild, x, y);
        bench_feed(&clean, x, y);
    }
    ck_assert_double_eq(bench_get(&wild, "set_aside"), 1);
    ck_assert_double_eq(bench_get(&clean, "set_aside"), 0);
    cJSON_ReplaceItemInObject(clean.report, "set_aside",
                              cJSON_Duplicate(cJSON_GetObjectItem(wild.report, "set_aside"), true));
    cJSON *parameter;
    cJSON_ArrayForEach (parameter, cJSON_GetObjectItem(wild.report, "parameters")) {
        ck_assert(cJSON_HasObjectItem(parameter, "with_set_aside"));
        cJSON_DeleteItemFromObject(parameter, "with_set_aside");
    }
    ck_assert(cJSON_Compare(clean.report, wild.report, true));
    bench_close(&clean);
    bench_close(&wild);
}
END_TEST

START_TEST(a_wild_regressor_or_a_wild_start_is_set_aside)
{
    struct random random = {(uint64_t)_i};
    struct bench bench;
    bool line = _i % 2;
    int first = _i / 2 * 100, wild = line ? 2 : 5;
    bench_open(&bench, 0, SCREENED[line]);
    for (int i = 0; i < 500; i++) {
        double x = random_normal(&random);
        bench_feed(&bench, i >= first && i < first + wild ? 85 : x, 2 * x + random_normal(&random));
    }
    ck_assert_double_eq(bench_get(&bench, "set_aside"), wild);
    bench_close(&bench);
}
END_TEST

START_TEST(a_flicker_of_one_step_is_not_wild_in_any_units)
{
    static const double LEVELS[][2] = {
        {21.0625, 21.125}, {1000, 1010}, {0.0625, 0.125}, {337, 338}};
    struct bench bench;
    bench_open(&bench, 0, "type: normal, fields: [y]");
    for (int i = 0; i < 1000; i++)
        bench_feed(&bench, LEVELS[_i][i % 40 == 39]);
    ck_assert_double_eq(bench_get(&bench, "set_aside"), 0);
    bench_close(&bench);
}
END_TEST

START_TEST(a_step_is_taken_in_whole)
{
    struct random random = {(uint64_t)_i};
    struct bench bench;
    bench_open(&bench, 0, SCREENED[_i]);
    for (int i = 0; i < 20101; i++)
        bench_feed(&bench, random_normal(&random), (i >= 20000) * 60 + random_normal(&random));
    ck_assert_double_eq(bench_get(&bench, "observations"), 20101);
    bench_close(&bench);
}
END_TEST

static const char *const ANY[] = {
    "type: normal, fields: [a, b, c]",
    "type: mixture, fields: [a, b, c], components: 3",
    "type: mixture, fields: [a, b, c], components: auto, window: 64",
    "type: regression, fields: [a, b], response: c",
    "type: regression, fields: [a, b], response: c, intercept: false",
    "type: logistic, fields: [a, b], response: c, window: 100",
    "type: normal, fields: [a, b, c], combine: diffusion, window: 1, parameters: {mean: "
    "{tolerance: 1}, covariance: {tolerance: 1}}",
    "type: mixture, fields: [a, b, c], components: 2, combine: diffusion, parameters: {mean: "
    "{tolerance: 1}, covariance: {tolerance: 1}}",
    "type: regression, fields: [a, b], response: c, combine: diffusion, parameters: {intercept: "
    "{tolerance: 1}, slopes: {share: always}, noise: {tolerance: 1}}",
    "type: logistic, fields: [a, b], response: c, combine: diffusion, parameters: {intercept: "
    "{tolerance: 1}, slopes: {tolerance: 1}}",
};
enum { SHAPES = 6 };

static void awkward_row(struct random *random, size_t shape, int i, double *row)
{
    double x = random_normal(random), on = (double)(i / 70 % 2);
    const double rows[SHAPES][3] = {{0, 0, 0},
                                    {1e9, -3.3, 1},
                                    {x, 2 * x, x > 0},
                                    {on * x, 5, on},
                                    {1e-50 * x, 1e50 * random_normal(random), on},
                                    {i, (double)i * i, i % 2}};
    memcpy(row, rows[shape], sizeof *rows);
}

START_TEST(awkward_rows_give_finite_estimates)
{
    struct random random = {(uint64_t)_i};
    size_t index = (size_t)_i / SHAPES;
    char *model = memory_format("%s%s", ANY[index % COUNT_OF(ANY)],
                                index < COUNT_OF(ANY) ? "" : ", half_life: 10 observations");
    struct bench benches[3];
    for (int n = 0; n < 3; n++)
        bench_open(&benches[n], n, model);
    for (int i = 0; i < 400; i++) {
        for (int n = 0; n < 3; n++) {
            double row[3];
            awkward_row(&random, ((size_t)_i + (n == 2)) % SHAPES, i, row);
            instance_observe(benches[n].instance, row, 1);
        }
        if (i % 20 == 19)
            bench_round(benches, 3);
    }
    bench_get(benches, "observations");
    int known = 0;
    const cJSON *parameters = cJSON_GetObjectItem(benches->report, "parameters"), *parameter;
    cJSON_ArrayForEach (parameter, parameters) {
        /* A mixture's spare components may be empty. */
        if (strchr(parameter->string, '.') && isnan(json_at(parameter, "estimate/0")))
            continue;
        ck_assert_msg(json_at(parameter, "low/0") <= json_at(parameter, "high/0") ||
                          !(benches->spec->intercept || (size_t)_i % SHAPES),
                      "%s: %s", model, cJSON_PrintUnformatted(parameter));
        known++;
    }
    ck_assert_int_ge(known, 2);
    for (int n = 0; n < 3; n++)
        bench_close(&benches[n]);
    free(model);
}
END_TEST

START_TEST(a_restored_instance_goes_on_as_the_original)
{
    struct random random = {(uint64_t)_i};
    struct bench benches[2];
    struct buffer saved = {0};
    char *model = memory_format("%s, half_life: 300 observations", ANY[(size_t)_i % COUNT_OF(ANY)]);
    int cut = (size_t)_i < COUNT_OF(ANY) ? 9 : 2500;
    bench_open(&benches[0], 0, model);
    bench_open(&benches[1], 0, model);
    for (int i = 0; i < 5000; i++) {
        if (i == cut) {
            instance_archive(benches[0].instance, &(struct archive){.out = &saved});
            struct archive archive = {.in = saved.data, .left = saved.length};
            instance_archive(benches[1].instance, &archive);
            ck_assert(!archive.failed && !archive.left);
        }
        double a = i % 997 == 3 ? 1e4 : random_normal(&random), b = random_normal(&random),
               c = a + random_normal(&random) > 0;
        for (int n = 0; n <= (i >= cut); n++)
            bench_feed(&benches[n], a, b, c);
    }
    ck_assert_double_eq(bench_get(&benches[0], "observations"),
                        bench_get(&benches[1], "observations"));
    ck_assert(cJSON_Compare(benches[0].report, benches[1].report, true));
    bench_close(&benches[0]);
    bench_close(&benches[1]);
    buffer_free(&saved);
    free(model);
}
END_TEST

/* Or all that still counts would come to lie in a few batches, which could show no wandering. */
START_TEST(under_a_half_life_batches_stay_short)
{
    struct random random = {1};
    struct bench bench;
    bench_open(&bench, 0, "type: normal, fields: [y], half_life: 100 observations");
    for (int i = 0; i < 20000; i++)
        bench_feed(&bench, random_normal(&random));
    ck_assert_double_lt(bench.instance->model.sample.series.length, 25);
    bench_close(&bench);
}
END_TEST

START_TEST(nothing_winds_up_at_night)
{
    struct random random = {1};
    struct bench bench;
    bench_open(&bench, 0,
               "type: regression, fields: [sun], response: watts, half_life: 50 observations");
    for (int i = 0; i < 101000; i++) {
        double sun = i < 500 || i >= 100500 ? random_uniform(&random) : 0;
        bench_feed(&bench, sun, (i < 500 ? 300 : 250) * sun + random_normal(&random));
        if (i % 1000 == 999)
            ck_assert_double_lt(fabs(bench_get(&bench, "slopes/estimate/0")), 320);
    }
    ck_assert_double_eq_tol(bench_get(&bench, "slopes/estimate/0"), 250, 1.5);
    ck_assert_double_eq(bench_get(&bench, "set_aside"), 0);
    bench_close(&bench);
}
END_TEST

START_TEST(silence_widens_the_interval_and_keeps_the_estimate)
{
    struct random random = {1};
    struct bench bench;
    bench_open(&bench, 0, "type: normal, fields: [y], half_life: 1h");
    for (int i = 0; i < 20000; i++) {
        instance_age(bench.instance, 1);
        bench_feed(&bench, 4 + random_normal(&random));
    }
    double mean = bench_get(&bench, "mean/estimate/0"), sd = bench_get(&bench, "mean/sd/0");
    ck_assert_double_eq_tol(sd, sqrt(M_LN2 / 7200), 0.002);
    instance_age(bench.instance, 4 * 3600);
    ck_assert_double_eq(bench_get(&bench, "mean/estimate/0"), mean);
    ck_assert_double_eq_tol(bench_get(&bench, "mean/sd/0") / sd, 4, 0.3);
    instance_age(bench.instance, 1e12);
    ck_assert_double_eq(bench_get(&bench, "mean/estimate/0"), mean);
    ck_assert_double_eq_tol(bench_get(&bench, "covariance/estimate/0"), 1, 0.1);
    for (int i = 1; i <= 100; i++) {
        bench_feed(&bench, 400 + random_normal(&random));
        /* The first rows after it are worth no more than they would be at the start. */
        ck_assert_double_le(bench_get(&bench, "effective_observations"), i + 0.01);
    }
    ck_assert_double_eq_tol(bench_get(&bench, "mean/estimate/0"), 400, 0.4);
    bench_close(&bench);
}
END_TEST

void add_stream_tests(TCase *tests)
{
    tcase_add_loop_test(tests, intervals_allow_for_serial_correlation, 0, 2);
    tcase_add_loop_test(tests, chance_findings_hardly_widen_an_interval, 0, 2);
    tcase_add_test(tests, a_step_does_not_hide_serial_correlation);
    tcase_add_loop_test(tests, intervals_suit_the_shape_of_a_stream, 0, 3);
    tcase_add_loop_test(tests, a_wild_reading_is_set_aside_wherever_it_comes, 0,
                        8 * COUNT_OF(SCREENED));
    tcase_add_loop_test(tests, a_wild_regressor_or_a_wild_start_is_set_aside, 0, 4);
    tcase_add_loop_test(tests, a_flicker_of_one_step_is_not_wild_in_any_units, 0, 4);
    tcase_add_loop_test(tests, a_step_is_taken_in_whole, 0, COUNT_OF(SCREENED));
    tcase_add_loop_test(tests, awkward_rows_give_finite_estimates, 0, 2 * SHAPES * COUNT_OF(ANY));
    tcase_add_loop_test(tests, a_restored_instance_goes_on_as_the_original, 0, 2 * COUNT_OF(ANY));
    tcase_add_test(tests, under_a_half_life_batches_stay_short);
    tcase_add_test(tests, nothing_winds_up_at_night);
    tcase_add_test(tests, silence_widens_the_interval_and_keeps_the_estimate);
}
