/* What is real all counts, what is absurd stays aside, and the order of fields means nothing. */
#include "bench.h"

#include "base/memory.h"
#include "model/order.h"

#include <stdlib.h>
#include <string.h>

static double peaky(struct random *random, int kind, int i)
{
    double noise = random_normal(random);
    switch (kind) {
    case 0: /* a kettle */
        return i % 240 >= 237 ? 2000 + 20 * noise : 0.5 + 0.02 * noise;
    case 1: /* one that always reads the same */
        return i % 240 >= 237 ? 2000 : 0.5 + 0.02 * noise;
    case 2: /* one that is on at first, and read so often that its peaks must be summed */
        return i % 6000 < 150 ? 2000 + 20 * noise : 0.5;
    case 3: /* rain */
        return i % 500 >= 490 ? 0.2 * ceil(-15 * log(random_uniform(random))) : 0;
    case 4: /* a duty cycle of 5% */
        return i % 400 >= 380 ? 100 + noise : 1 + 0.1 * noise;
    case 5: /* and of 95% */
        return i % 400 >= 380 ? 0 : 100 + noise;
    case 6: /* long peaks */
        return i % 6000 >= 5850 ? 2000 + 20 * noise : 0.5;
    case 7: /* a charger that reaches its limit */
        return i % 300 >= 270 ? 60 : 8 + 0.2 * noise;
    case 8: /* a lasting step to a setpoint */
        return i >= 5000 ? 5 : 20 + 0.3 * noise;
    default:
        return exp(2 * noise);
    }
}

START_TEST(what_recurs_all_counts)
{
    struct random random = {(uint64_t)_i};
    struct bench bench;
    double sum = 0, squares = 0, rows = 24000;
    bench_open(&bench, 0, "type: normal, fields: [y]");
    for (int i = 0; i < rows; i++) {
        double y = peaky(&random, _i, i);
        sum += y;
        squares += y * y;
        bench_feed(&bench, y);
    }
    ck_assert_double_eq(bench_get(&bench, "set_aside"), 0);
    ck_assert_double_eq_tol(bench_get(&bench, "mean/estimate/0"), sum / rows, 1e-6);
    ck_assert_double_eq_tol(bench_get(&bench, "covariance/estimate/0") * (rows - 1),
                            squares - sum * sum / rows, 1e-6 * squares);
    bench_close(&bench);
}
END_TEST

/* Nights of zeros, and days that rise from them. After a long first night only a third day shows
 * that they recur; otherwise the first day is already no exception. */
START_TEST(days_that_rise_slowly_all_count)
{
    struct bench bench;
    int night = _i ? 2000 : 24, days = _i ? 3 : 1;
    bench_open(&bench, 0, "type: normal, fields: [y]");
    for (int i = -night; i < 96 * days; i++)
        bench_feed(&bench,
                   i < 0 || i % 96 > 50 ? 0 : round(13000 * pow(sin(i % 96 * M_PI / 50), 2)) / 10);
    ck_assert_double_eq(bench_get(&bench, "set_aside"), 0);
    bench_close(&bench);
}
END_TEST

static const struct {
    const char *model, *estimate;
    size_t column;
} MODELS[] = {
    {"type: normal, fields: [x, y]", "mean/estimate/1", 1},
    {"type: regression, fields: [x], response: y", "slopes/estimate/0", 1},
    {"type: regression, fields: [x], response: y", "slopes/estimate/0", 0},
    {"type: mixture, fields: [x, y], components: 1", "mean.1/estimate/0", 0},
    {"type: logistic, fields: [x], response: on", "slopes/estimate/0", 0},
    {"type: poisson, fields: [n]", "rate/estimate/0", 0},
    {"type: poisson, fields: [n], exposure: y", "rate/estimate/0", 1},
    {"type: exponential, fields: [x]", "rate/estimate/0", 0},
    {"type: normal, fields: [x, y], combine: diffusion, parameters: {mean: {tolerance: 1}, "
     "covariance: {tolerance: 1}}",
     "mean/estimate/1", 1},
};

static void plain_row(const struct bench *bench, struct random *random, double *row)
{
    double x = 20 + 2 * random_normal(random), noise = random_normal(random);
    row[0] = bench->spec->fields.items[0][0] == 'n' ? round(x) : x;
    row[1] = bench->spec->response && bench->spec->response[0] == 'o' ? x + 3 * noise > 20
                                                                      : 0.5 * x + 0.2 * noise;
}

static const struct {
    double value, scatter;
    int first, length, period;
} FAULTS[] = {
    {65535, 0, 2000, 8, 9000}, {65535, 0, 100, 700, 1000}, {9999, 0, 50, 1, 50},
    {65535, 0, 0, 12, 9000},   {65535, 0, 0, 500, 1500},   {32767, 0, 1, 2, 3},
    {5000, 50, 2000, 8, 9000}, {5000, 50, 900, 200, 2000}, {5000, 50, 2, 1, 9000},
    {4e12, 0, 300, 400, 900},
};

START_TEST(a_burst_that_ends_or_a_repeated_code_stays_aside)
{
    size_t m = (size_t)_i % COUNT_OF(MODELS), f = (size_t)_i / COUNT_OF(MODELS);
    struct random random = {(uint64_t)_i};
    struct bench clean, wild;
    int bad = 0;
    bench_open(&clean, 0, MODELS[m].model);
    bench_open(&wild, 1, MODELS[m].model);
    for (int i = 0; i < 4000; i++) {
        double row[2];
        plain_row(&clean, &random, row);
        if (i >= FAULTS[f].first && (i - FAULTS[f].first) % FAULTS[f].period < FAULTS[f].length) {
            row[MODELS[m].column] =
                round(FAULTS[f].value + FAULTS[f].scatter * random_normal(&random));
            bad++;
        } else {
            instance_observe(clean.instance, row, 1);
        }
        instance_observe(wild.instance, row, 1);
    }
    ck_assert_double_eq(bench_get(&wild, "set_aside"), bad);
    ck_assert_double_eq(bench_get(&wild, "observations"), 4000 - bad);
    ck_assert_double_eq_tol(
        bench_get(&wild, MODELS[m].estimate) / bench_get(&clean, MODELS[m].estimate), 1, 1e-3);
    bench_close(&clean);
    bench_close(&wild);
}
END_TEST

START_TEST(a_stuck_value_or_a_false_start_stays_aside)
{
    static const double VALUES[] = {-127, 85, -40, 0, 6553.5, 700, 3.4e38, 888.8};
    struct random random = {(uint64_t)_i};
    struct bench bench;
    bool start = VALUES[_i] == 700;
    bench_open(&bench, 0, "type: normal, fields: [t]");
    for (int i = 0; i < 10000; i++) {
        bool bad = start ? i < 20 : VALUES[_i] > 1e30 ? i < 100 : i % 2000 >= 1980;
        bench_feed(&bench,
                   (bad ? VALUES[_i] : 20) + (!bad || start) * 0.3 * random_normal(&random));
    }
    ck_assert_double_eq(bench_get(&bench, "set_aside"), start ? 20 : 100);
    ck_assert_double_eq_tol(bench_get(&bench, "mean/estimate/0"), 20, 0.02);
    bench_close(&bench);
}
END_TEST

START_TEST(a_lasting_step_stays_in_and_widens_the_interval)
{
    struct random random = {(uint64_t)_i};
    struct bench bench;
    double sum = 0, factor = _i ? 300 : 3;
    bench_open(&bench, 0, "type: exponential, fields: [x]");
    for (int i = 0; i < 4000; i++) {
        double x = (i >= 2000 ? factor : 1) * (1 + 0.1 * random_normal(&random));
        sum += x;
        bench_feed(&bench, x);
    }
    ck_assert_double_eq(bench_get(&bench, "set_aside"), 0);
    ck_assert_double_eq_tol(bench_get(&bench, "rate/estimate/0") * sum / 4000, 1, 1e-6);
    ck_assert_double_gt(bench_get(&bench, "rate/sd/0") * sum / 4000, 2 / sqrt(4000));
    bench_close(&bench);
}
END_TEST

START_TEST(logistic_follows_all_its_rows_when_the_relation_changes)
{
    static const double SLOPES[][2] = {{-2, 3}, {4, -1}, {0, 3}, {1, 1}};
    enum { ROWS = 30000 };
    struct random random = {(uint64_t)_i};
    struct bench benches[2];
    bench_open(&benches[0], 0, "type: logistic, fields: [x], response: y");
    bench_open(&benches[1], 1, "type: logistic, fields: [x], response: y, window: 30000");
    for (int i = 0; i < ROWS; i++) {
        double x = random_normal(&random), slope = SLOPES[_i][i >= 0.4 * ROWS];
        double y = random_uniform(&random) < 1 / (1 + exp(-slope * x));
        bench_feed(&benches[0], x, y);
        bench_feed(&benches[1], x, y);
    }
    double all = bench_get(&benches[1], "slopes/estimate/0");
    ck_assert_double_eq_tol(bench_get(benches, "slopes/estimate/0"), all, _i < 3 ? 0.08 : 0.002);
    ck_assert_double_lt(bench_get(benches, "slopes/low/0"), all);
    ck_assert_double_gt(bench_get(benches, "slopes/high/0"), all);
    bench_close(&benches[0]);
    bench_close(&benches[1]);
}
END_TEST

START_TEST(any_mix_of_episodes_is_saved_whole)
{
    static const double LEVELS[] = {0, 85, 300, 2000, 65535, 1e6, 1e13};
    static const size_t LENGTHS[] = {1, 3, 9, 40, 90, 300};
    struct random random = {(uint64_t)_i};
    struct bench bench;
    size_t m = (size_t)_i % COUNT_OF(MODELS), left = 0;
    char *model =
        memory_format("%s%s", MODELS[m].model, _i % 2 ? "" : ", half_life: 200 observations");
    double level = NAN, scatter = 0;
    bench_open(&bench, 0, model);
    for (int i = 1; i <= 3000; i++, left--) {
        if (!left) {
            level =
                random_below(&random, 2) ? NAN : LEVELS[random_below(&random, COUNT_OF(LEVELS))];
            scatter = 0.05 * (double)random_below(&random, 2);
            left = LENGTHS[random_below(&random, COUNT_OF(LENGTHS))];
        }
        double row[2];
        plain_row(&bench, &random, row);
        if (!isnan(level))
            row[MODELS[m].column] =
                (m == 6 && level == 0) + round(level * (1 + scatter * random_normal(&random)));
        instance_observe(bench.instance, row, 1);
        if (i % 97)
            continue;
        double aside = bench_get(&bench, "set_aside");
        struct buffer saved = {0};
        instance_archive(bench.instance, &(struct archive){.out = &saved});
        bench_close(&bench);
        bench_open(&bench, 0, model);
        struct archive archive = {.in = saved.data, .left = saved.length};
        instance_archive(bench.instance, &archive);
        ck_assert(!archive.failed && !archive.left);
        ck_assert_double_eq(bench_get(&bench, "observations"), i - aside);
        buffer_free(&saved);
    }
    ck_assert(isfinite(bench_get(&bench, MODELS[m].estimate)));
    bench_close(&bench);
    free(model);
}
END_TEST

#define DIFFUSING ", combine: diffusion, parameters: "
static const char *const ORDERED[] = {
    "type: normal, fields: [%s]",
    "type: mixture, fields: [%s], components: 1",
    "type: regression, fields: [%s], response: y",
    "type: logistic, fields: [%s], response: y",
    "type: normal, fields: [%s]" DIFFUSING "{mean: {share: never}, covariance: {share: never}}",
    "type: logistic, fields: [%s], response: y" DIFFUSING
    "{intercept: {share: never}, slopes: {share: never}}",
    "type: categorical, fields: [k], categories: [%s]",
};

static void open_ordered(struct bench *bench, const char *model, const char *list)
{
    const char *gap = strstr(model, "%s");
    char *text = memory_format("%.*s%s%s", (int)(gap - model), model, list, gap + 2);
    bench_open(bench, 0, text);
    free(text);
}

/* One is saved among the first rows, one in the middle of a burst. */
START_TEST(evidence_goes_on_in_another_order_of_fields)
{
    const char *model = ORDERED[(size_t)_i % COUNT_OF(ORDERED)];
    int cut = (size_t)_i < COUNT_OF(ORDERED) ? 9 : 3020;
    struct random random = {(uint64_t)_i};
    struct bench old, moved, plain;
    open_ordered(&old, model, "a, b, c");
    open_ordered(&moved, model, "c, a, b");
    open_ordered(&plain, model, "c, a, b");
    bool labels = old.spec->categories.count;
    for (int i = 0; i < 4000; i++) {
        if (i == cut) {
            struct buffer saved = {0}, fingerprint = {0};
            size_t from[MATRIX_SIDE];
            model_spec_fingerprint(old.spec, &fingerprint);
            ck_assert(order_fits(moved.spec, &fingerprint, from));
            instance_archive(old.instance, &(struct archive){.out = &saved});
            instance_archive(moved.instance,
                             &(struct archive){.in = saved.data, .left = saved.length});
            estimator_reorder(moved.estimator, from);
            buffer_free(&saved);
            buffer_free(&fingerprint);
        }
        double a = random_normal(&random), b = 5 + a + random_normal(&random);
        double c = 3 * random_normal(&random), y = a - 0.2 * c + random_normal(&random) > 0;
        double label = (a > 0) + (b > 6);
        a += (i >= 3000 && i < 3040) * 4000;
        bench_feed(&plain, labels ? fmod(label + 1, 3) : c, a, b, y);
        if (i < cut)
            bench_feed(&old, labels ? label : a, b, c, y);
        else
            bench_feed(&moved, labels ? fmod(label + 1, 3) : c, a, b, y);
    }
    ck_assert_double_eq(bench_get(&moved, "set_aside"), labels ? 0 : 40);
    ck_assert_double_eq(bench_get(&plain, "set_aside"), labels ? 0 : 40);
    const cJSON *ours = cJSON_GetObjectItem(moved.report, "parameters")->child;
    const cJSON *theirs = cJSON_GetObjectItem(plain.report, "parameters")->child;
    for (; ours; ours = ours->next, theirs = theirs->next) {
        static const char *const PATHS[] = {"estimate/0", "estimate/1", "estimate/2", "sd/0"};
        for (size_t k = 0; k < COUNT_OF(PATHS); k++)
            if (!isnan(json_at(theirs, PATHS[k])))
                ck_assert_double_eq_tol(json_at(ours, PATHS[k]), json_at(theirs, PATHS[k]), 1e-3);
    }
    bench_close(&old);
    bench_close(&moved);
    bench_close(&plain);
}
END_TEST

void add_wild_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_mix_of_episodes_is_saved_whole, 0, 4 * COUNT_OF(MODELS));
    tcase_add_loop_test(tests, evidence_goes_on_in_another_order_of_fields, 0,
                        2 * COUNT_OF(ORDERED));
    tcase_add_loop_test(tests, days_that_rise_slowly_all_count, 0, 2);
    tcase_add_loop_test(tests, what_recurs_all_counts, 0, 14);
    tcase_add_loop_test(tests, a_burst_that_ends_or_a_repeated_code_stays_aside, 0,
                        COUNT_OF(MODELS) * COUNT_OF(FAULTS));
    tcase_add_loop_test(tests, a_stuck_value_or_a_false_start_stays_aside, 0, 8);
    tcase_add_loop_test(tests, a_lasting_step_stays_in_and_widens_the_interval, 0, 2);
    tcase_add_loop_test(tests, logistic_follows_all_its_rows_when_the_relation_changes, 0, 4);
}
