/* The lecture's estimator, seen between the local step and the combining, where a replay cannot
 * look. Four nodes on a line each sense two of three coefficients. */
#include "../unit.h"

#include "base/random.h"
#include "combine/estimator.h"
#include "config/config.h"
#include "math/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NODES = 4, SIDE = 3, STEPS = 40, IDENTIFIED = 5 };

static const char CONFIG[] =
    "models: {m: {type: regression, response: y, fields: [a, b, c], intercept: false,"
    " noise_variance: 1, combine: diffusion, combine_weights: metropolis, window: 1,"
    " parameters: {slopes: {share: always}}}}";
static const char *const NAMES[NODES] = {"1", "2", "3", "4"};
static const unsigned DEGREES[NODES] = {1, 2, 2, 1};
static const double THIRDS[NODES][NODES] = {{2, 1, 0, 0}, {1, 1, 1, 0}, {0, 1, 1, 1}, {0, 0, 1, 2}};

struct sums {
    double p[SIDE * SIDE], z[SIDE];
};

/* P(t+1) = t/(t+1) sum W P(t) + h h'/(t+1), and z likewise with h y. */
static struct sums recur(const struct sums *all, size_t node, const double *row, double t)
{
    struct sums next = {0};
    for (size_t a = 0; a < SIDE; a++) {
        next.z[a] = row[a] * row[SIDE] / (t + 1);
        for (size_t j = 0; j < NODES; j++)
            next.z[a] += t / (t + 1) * THIRDS[node][j] / 3 * all[j].z[a];
    }
    for (size_t cell = 0; cell < (size_t)SIDE * SIDE; cell++) {
        next.p[cell] = row[cell / SIDE] * row[cell % SIDE] / (t + 1);
        for (size_t j = 0; j < NODES; j++)
            next.p[cell] += t / (t + 1) * THIRDS[node][j] / 3 * all[j].p[cell];
    }
    return next;
}

/* The posterior has mean inverse(P) z and covariance inverse(t P). */
static void check_posterior(struct instance *instance, struct sums sums, double t)
{
    double inverse[SIDE * SIDE];
    ck_assert_uint_eq(matrix_root(sums.p, sums.p, SIDE), SIDE);
    matrix_solve(sums.p, sums.z, SIDE);
    matrix_invert(inverse, sums.p, SIDE);
    struct instance_result *result = instance_result(instance, "", false, t);
    const struct marginals *found = &result_parameter(result, "slopes")->pooled;
    for (size_t a = 0; a < SIDE; a++) {
        ck_assert_double_eq_tol(found->estimate[a], sums.z[a], 1e-7);
        ck_assert_double_eq_tol(found->sd[a], sqrt(inverse[a * (SIDE + 1)] / t), 1e-7);
    }
    result_free(result);
}

static void tell_neighbours(struct estimator **estimators, size_t node, struct buffer *body,
                            double now)
{
    struct error error;
    struct source source = {
        NAMES[node], "m", "", evidence_decode(body->data, body->length, &error), 0, DEGREES[node]};
    ck_assert_ptr_nonnull(source.evidence);
    for (size_t j = 0; j < NODES; j++)
        if (j != node && THIRDS[node][j] > 0)
            ck_assert_int_eq(estimator_hear(estimators[j], &source, now, &error), HEARING_USED);
    evidence_release(source.evidence);
    buffer_free(body);
}

START_TEST(posterior_before_combining_is_the_recursion)
{
    struct error error;
    struct config *config = config_parse(CONFIG, strlen(CONFIG), "test", &error);
    ck_assert_msg(config, "%s", error.text);
    struct estimator *estimators[NODES];
    struct instance *instances[NODES];
    for (size_t i = 0; i < NODES; i++) {
        estimators[i] = estimator_new(config->models, NAMES[i]);
        instances[i] = instance_new(estimators[i], "");
    }
    struct random random = {1};
    struct sums sums[NODES] = {0}, next[NODES];
    for (int t = 1; t <= STEPS; t++) {
        struct buffer bodies[NODES] = {0};
        for (size_t i = 0; i < NODES; i++) {
            double row[SIDE + 1];
            for (size_t a = 0; a <= SIDE; a++)
                row[a] = a == i % SIDE ? 0 : random_normal(&random);
            row[SIDE] += row[0] - 2 * row[1] + row[2] / 2;
            next[i] = recur(sums, i, row, t - 1);
            instance_observe(instances[i], row, 1);
            estimator_step(estimators[i],
                           &(struct step){.now = t, .interval = 1, .degree = DEGREES[i]});
            ck_assert(instance_publish(instances[i], &bodies[i]));
            if (t >= IDENTIFIED)
                check_posterior(instances[i], next[i], t);
        }
        memcpy(sums, next, sizeof sums);
        for (size_t i = 0; i < NODES; i++)
            tell_neighbours(estimators, i, &bodies[i], t);
    }
    for (size_t i = 0; i < NODES; i++) {
        instance_free(instances[i]);
        estimator_free(estimators[i]);
    }
    config_free(config);
}
END_TEST

void unit_add(Suite *suite)
{
    TCase *lecture = tcase_create("lecture");
    tcase_add_test(lecture, posterior_before_combining_is_the_recursion);
    suite_add_tcase(suite, lecture);
}
