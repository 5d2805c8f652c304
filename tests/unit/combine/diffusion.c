#include "../model/bench.h"

#include "base/memory.h"

#include <stdlib.h>

static void close_all(struct bench *benches, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bench_close(&benches[i]);
}

/* Three nodes hold Gamma(1, 1), Gamma(6, 2) and Gamma(300, 3); the last is beyond the tolerance. */
START_TEST(weights_follow_their_rule_within_the_cluster)
{
    static const struct {
        const char *name;
        double weight;
    } RULES[] = {{"uniform", 1.0 / 2}, {"metropolis", 1.0 / 5}, {"evidence", 2.0 / 3}};
    char *model = memory_format(
        "type: poisson, fields: [k], combine: diffusion, window: 1, combine_weights: %s, "
        "parameters: {rate: {tolerance: 5}}",
        RULES[_i].name);
    struct bench benches[3];
    for (int n = 0; n < 3; n++) {
        bench_open(&benches[n], n, model);
        benches[n].degree = n == 1 ? 4 : 2;
        for (int i = 0; i <= n; i++)
            bench_feed(&benches[n], n == 2 ? 100 : 1 + 2 * n);
    }
    bench_round(benches, 3);
    double weight = RULES[_i].weight, expected = (1 + 5 * weight) / (1 + weight);
    ck_assert_double_eq_tol(bench_get(benches, "rate/estimate/0"), expected, 1e-12);
    ck_assert_double_eq(bench_get(benches, "rate/shared_with/n1"), 1);
    ck_assert_double_eq(bench_get(benches, "rate/shared_with/n2"), 0);
    /* A message is used once. */
    bench_step(benches);
    ck_assert_double_eq_tol(bench_get(benches, "rate/estimate/0"), expected, 1e-12);
    close_all(benches, 3);
    free(model);
}
END_TEST

START_TEST(nothing_is_said_until_the_window_fills)
{
    struct random random = {1};
    struct bench bench;
    bench_open(&bench, 0,
               "type: normal, fields: [y], combine: diffusion, parameters: {mean: {share: never}, "
               "covariance: {share: never}}");
    for (int i = 1; i <= 2000; i++) {
        bench_feed(&bench, random_normal(&random));
        if (i < 60)
            ck_assert_int_eq(!isnan(bench_get(&bench, "mean/estimate/0")), i >= 50);
    }
    /* Each row was counted 50 times, and the interval must not believe it. */
    ck_assert_double_eq_tol(bench_get(&bench, "mean/sd/0") * sqrt(2000), 1, 0.1);
    bench_close(&bench);
}
END_TEST

START_TEST(one_block_is_averaged_while_another_stays)
{
    struct random random = {(uint64_t)_i};
    struct bench benches[2];
    for (int n = 0; n < 2; n++)
        bench_open(&benches[n], n,
                   "type: regression, fields: [x], response: y, combine: diffusion, window: 5, "
                   "parameters: {intercept: {tolerance: 1}, slopes: {tolerance: 0.2}, noise: "
                   "{share: never}}");
    for (int i = 0; i < 1000; i++) {
        for (int n = 0; n < 2; n++) {
            double x = 30 + 20 * n + 5 * random_normal(&random);
            bench_feed(&benches[n], x, 10 * n + 0.5 * x + random_normal(&random));
        }
        bench_round(benches, 2);
    }
    ck_assert_double_eq(bench_get(benches, "intercept/shared_with/n1"), 0);
    ck_assert_double_eq_tol(bench_get(benches, "slopes/estimate/0"),
                            bench_get(benches + 1, "slopes/estimate/0"), 1e-6);
    for (int n = 0; n < 2; n++)
        ck_assert_double_eq_tol(bench_get(benches + n, "intercept/estimate/0"), 10 * n, 0.8);
    close_all(benches, 2);
}
END_TEST

START_TEST(components_are_matched_whatever_their_numbers)
{
    struct random random = {1};
    struct bench benches[2];
    for (int n = 0; n < 2; n++) {
        char *model = memory_format(
            "type: mixture, fields: [y], components: 2, combine: diffusion, parameters: "
            "{covariance: "
            "{tolerance: 0.1}, mean: {tolerance: 1, prior: {mean: [[%d], [%d]], variance: 9}}}",
            9 * n, 9 - 9 * n);
        bench_open(&benches[n], n, model);
        free(model);
    }
    for (int i = 0; i < 300; i++) {
        for (int n = 0; n < 2; n++)
            bench_feed(&benches[n],
                       9.0 * (double)random_below(&random, 2) + random_normal(&random));
        bench_round(benches, 2);
    }
    ck_assert_double_eq_tol(bench_get(benches, "mean.1/estimate/0"), 0, 0.2);
    ck_assert_double_eq_tol(bench_get(benches, "mean.1/estimate/0"),
                            bench_get(benches + 1, "mean.2/estimate/0"), 1e-6);
    close_all(benches, 2);
}
END_TEST

void add_diffusion_tests(TCase *tests)
{
    tcase_add_loop_test(tests, weights_follow_their_rule_within_the_cluster, 0, 3);
    tcase_add_test(tests, nothing_is_said_until_the_window_fills);
    tcase_add_loop_test(tests, one_block_is_averaged_while_another_stays, 0, 3);
    tcase_add_test(tests, components_are_matched_whatever_their_numbers);
}
