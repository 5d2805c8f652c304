/* Each model against mathematics done another way. */
#include "../family/integrals.h"
#include "bench.h"

#include "base/memory.h"
#include "family/normal.h"
#include "family/wishart.h"
#include "math/special.h"
#include "math/vector.h"
#include "model/gaussian/gaussian.h"
#include "model/prior.h"

#include <stdlib.h>

static const char *const VARIATIONAL[] = {
    "type: normal, fields: [a, b, c]",
    "type: mixture, fields: [a, b, c], components: 3",
    "type: regression, fields: [a, b], response: c",
    "type: regression, fields: [a, b], response: c, intercept: false",
};

static double regression_likelihood(const struct window *window, const struct factor *factor)
{
    size_t d = factor->dimension;
    double mean[3], covariance[9], precision, sum = 0;
    double log_precision = wishart_precision(factor->noise->values, 1, &precision);
    normal_solve(factor->values, d, mean, covariance);
    for (size_t i = 0; i < window->count; i++) {
        double row[4] = {1}, *design = factor->anchor ? row : row + 1;
        window_row(window, i, row + 1);
        if (factor->anchor)
            vector_add(row + 1, factor->anchor + 1, -1, 2);
        double square =
            pow(row[3] - vector_dot(design, mean, d), 2) + matrix_quadratic(covariance, design, d);
        sum += 0.5 * (log_precision - LOG_TWO_PI - precision * square);
    }
    return sum;
}

/* With the entropy of the assignments, in a mixture. */
static double gaussian_likelihood(const struct window *window, const struct evidence *posterior)
{
    size_t count = posterior->components ? posterior->components : 1;
    const double *weights =
        posterior->components ? posterior->factors[2 * count].values : (double[]){1};
    double densities[FAMILY_SIZE], whole = special_digamma(vector_sum(weights, count));
    for (size_t c = 0; c < count; c++)
        gaussian_density(densities + c * cluster_size(window->width), &posterior->factors[2 * c],
                         special_digamma(weights[c]) - whole);
    return kernel_assign(window, densities, count, (struct kernel_output){0});
}

/* The paper's: the window's expected log likelihood, less each factor's divergence from its prior.
 */
static double free_energy(const struct model_spec *spec, const struct window *window,
                          const struct evidence *prior, const struct evidence *posterior)
{
    double energy = spec->response ? regression_likelihood(window, posterior->factors)
                                   : gaussian_likelihood(window, posterior);
    for (size_t i = 0; i < posterior->factor_count; i++) {
        const struct factor *factor = &posterior->factors[i];
        energy -= family_divergence(factor->family, factor->values, prior->factors[i].values,
                                    factor->dimension);
    }
    return energy;
}

START_TEST(the_free_energy_never_falls_within_a_step)
{
    struct random random = {(uint64_t)_i};
    struct bench bench;
    bench_open(&bench, 0, VARIATIONAL[(size_t)_i % COUNT_OF(VARIATIONAL)]);
    const struct model_type *type = bench.spec->type;
    struct evidence *prior = prior_new(bench.spec, bench.spec->components);
    struct evidence *posterior = prior_new(bench.spec, bench.spec->components);
    struct window window = {.width = 3};
    struct model model;
    model_init(&model, bench.spec, NULL);
    for (int step = 0; step < 4; step++) {
        window.count = 0;
        for (int i = 0; i < 40; i++) {
            double mode = 2.0 * (double)random_below(&random, 3) + step;
            double row[] = {mode + random_normal(&random), 50 - mode + random_normal(&random),
                            mode + random_normal(&random)};
            window_add(&window, row, 1);
            model_observe(&model, row, 1);
        }
        evidence_copy(prior, posterior);
        if (!step)
            type->start(&model, &window, prior, posterior);
        double last = -INFINITY;
        for (int pass = 0; pass < 12; pass++) {
            type->iterate(&model, &window, prior, posterior, 1);
            double energy = free_energy(bench.spec, &window, prior, posterior);
            ck_assert_double_finite(energy);
            ck_assert_double_ge(energy, last - 1e-8);
            last = energy;
        }
    }
    model_free(&model);
    window_free(&window);
    evidence_release(prior);
    evidence_release(posterior);
    bench_close(&bench);
}
END_TEST

static const struct {
    const char *model;
    double rows[12];
    size_t count;
    const char *parameter;
    double estimate, variance, low, high; /* the ends are SciPy's quantiles */
} CLOSED[] = {
    {"type: poisson, fields: [k], exposure: t, parameters: {rate: {share: never, prior: {shape: 2, "
     "rate: 1}}}",
     {3, 1, 5, 2, 1, 0.5, 4, 1.5},
     4,
     "rate",
     15.0 / 6,
     15.0 / 36,
     1.39923102,
     3.91493685},
    {"type: exponential, fields: [t], parameters: {rate: {share: never}}",
     {0.5, 3, 1, 2.5, 1},
     5,
     "rate",
     5.0 / 8,
     5.0 / 64,
     0.20293580,
     1.28019858},
    {"type: bernoulli, fields: [b], parameters: {probability: {share: never, prior: "
     "{concentration: [1, 2]}}}",
     {1, 0, 1, 0, 0, 1, 0},
     7,
     "probability",
     0.4,
     0.24 / 11,
     0.13699566,
     0.70070494},
    {"type: categorical, fields: [c], categories: [x, y, z], parameters: {probabilities: {share: "
     "never, prior: {concentration: 1}}}",
     {0, 1, 0, 2, 0, 1, 2},
     7,
     "probabilities",
     0.4,
     0.24 / 11,
     0.13699566,
     0.70070494},
    {"type: normal, fields: [y]", {1, 5, 2, 4, 3}, 5, "mean", 3, 0.5, 1.03675684, 4.96324316},
    {"type: normal, fields: [y]",
     {1, 5, 2, 4, 3},
     5,
     "covariance",
     2.5,
     3.125,
     0.89740130,
     20.64330496},
    {"type: regression, fields: [x], response: y",
     {1, 2, 3, 4, 5, 5, 2, 4, 4, 5},
     5,
     "slopes",
     0.7,
     1.1 / 30,
     0.09060793,
     1.30939207},
};

static void check_closed(struct bench *bench, const char *parameter, const char *key,
                         double expected)
{
    char *path = memory_format("%s/%s/0", parameter, key);
    ck_assert_double_eq_tol(bench_get(bench, path), expected, 1e-6);
    free(path);
}

START_TEST(conjugate_models_match_their_closed_form)
{
    /* The first four have one factor, so that one row a step is plain Bayes under either rule. */
    size_t index = (size_t)_i % COUNT_OF(CLOSED);
    char *model =
        memory_format("%s%s", CLOSED[index].model,
                      (size_t)_i < COUNT_OF(CLOSED) ? "" : ", combine: diffusion, window: 1");
    struct bench bench;
    bench_open(&bench, 0, model);
    instance_observe(bench.instance, CLOSED[index].rows, CLOSED[index].count);
    check_closed(&bench, CLOSED[index].parameter, "estimate", CLOSED[index].estimate);
    check_closed(&bench, CLOSED[index].parameter, "sd", sqrt(CLOSED[index].variance));
    check_closed(&bench, CLOSED[index].parameter, "low", CLOSED[index].low);
    check_closed(&bench, CLOSED[index].parameter, "high", CLOSED[index].high);
    bench_close(&bench);
    free(model);
}
END_TEST

enum { ROWS = 10000 };

/* Newton's method for an intercept and one slope, over all rows at once. */
static void batch_logistic(double (*rows)[2], double *fit, double *sd)
{
    for (int pass = 0; pass < 25; pass++) {
        double g[2] = {0}, a = 0, b = 0, c = 0;
        for (int i = 0; i < ROWS; i++) {
            double x = rows[i][0], p = 1 / (1 + exp(-fit[0] - fit[1] * x)), w = p * (1 - p);
            g[0] += rows[i][1] - p, g[1] += (rows[i][1] - p) * x;
            a += w, b += w * x, c += w * x * x;
        }
        double determinant = a * c - b * b;
        fit[0] += (c * g[0] - b * g[1]) / determinant;
        fit[1] += (a * g[1] - b * g[0]) / determinant;
        sd[0] = sqrt(c / determinant), sd[1] = sqrt(a / determinant);
    }
}

START_TEST(logistic_matches_a_batch_fit)
{
    static double rows[ROWS][2];
    struct random random = {(uint64_t)_i};
    double fit[2] = {0}, sd[2];
    for (int i = 0; i < ROWS; i++) {
        double z = random_normal(&random);
        rows[i][0] = 60 + 10 * z;
        rows[i][1] = random_uniform(&random) < 1 / (1 + exp(_i % 4 - 1.5 * z));
    }
    struct bench bench;
    bench_open(&bench, 0, "type: logistic, fields: [x], response: y");
    instance_observe(bench.instance, rows[0], ROWS);
    batch_logistic(rows, fit, sd);
    ck_assert_double_eq_tol(bench_get(&bench, "intercept/estimate/0"), fit[0], sd[0] / 5);
    ck_assert_double_eq_tol(bench_get(&bench, "slopes/estimate/0"), fit[1], sd[1] / 5);
    ck_assert_double_ge(bench_get(&bench, "slopes/sd/0"), 0.95 * sd[1]);
    bench_close(&bench);
}
END_TEST

START_TEST(unix_time_is_an_ordinary_regressor)
{
    struct random random = {1};
    struct bench bench;
    bench_open(&bench, 0,
               _i ? "type: regression, fields: [t], response: p, combine: diffusion, parameters: "
                    "{intercept: {share: never}, slopes: {share: never}, noise: {share: never}}"
                  : "type: regression, fields: [t], response: p");
    for (int i = 0; i < 3000; i++)
        bench_feed(&bench, 1.8e9 + i, 101325 + 0.01 * i + 0.1 * random_normal(&random));
    ck_assert_double_eq_tol(bench_get(&bench, "slopes/estimate/0"), 0.01, 1e-5);
    ck_assert_double_eq_tol(bench_get(&bench, "noise/estimate/0"), 0.01, 0.001);
    struct error error;
    struct prediction prediction;
    ck_assert(instance_predict(bench.instance, (double[]){1.8e9 + 3000, NAN}, &prediction, &error));
    ck_assert_double_eq_tol(prediction.low[0], 101355 - 0.196, 0.02);
    bench_close(&bench);
}
END_TEST

void unit_add(Suite *suite)
{
    TCase *tests = tcase_create("models");
    tcase_add_loop_test(tests, the_free_energy_never_falls_within_a_step, 0, 16);
    tcase_add_loop_test(tests, conjugate_models_match_their_closed_form, 0, COUNT_OF(CLOSED) + 4);
    tcase_add_loop_test(tests, logistic_matches_a_batch_fit, 0, 8);
    tcase_add_loop_test(tests, unix_time_is_an_ordinary_regressor, 0, 2);
    add_mixture_tests(tests);
    add_stream_tests(tests);
    add_wild_tests(tests);
    tcase_set_timeout(tests, 120);
    suite_add_tcase(suite, tests);
}
