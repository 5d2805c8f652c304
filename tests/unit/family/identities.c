/* One suite for every family in the table. It knows each only through its descriptor. */
#include "../unit.h"
#include "integrals.h"

#include "base/random.h"
#include "family/family.h"
#include "math/vector.h"

#include <math.h>

enum { DRAWS = 6, MOST = 16 };

struct specimen {
    const struct family *family;
    size_t d, count; /* of numbers on the wire */
    struct random random;
};

/* A member of the family, from the logarithms of its numbers on the wire. */
static bool member(const struct specimen *subject, const double *logs, double *h)
{
    double packed[MOST];
    for (size_t i = 0; i < subject->count; i++)
        packed[i] = exp(logs[i]);
    return subject->family->unpack(h, packed, subject->count, subject->d);
}

static void draw(struct specimen *subject, double *h, double *logs)
{
    for (size_t i = 0; i < subject->count; i++)
        logs[i] = (i ? 1 : 2.5) + 0.3 * random_normal(&subject->random);
    ck_assert(member(subject, logs, h));
}

/* Finds a dimension that the family allows, and its longest form on the wire. */
static struct specimen choose(int index)
{
    struct specimen subject = {FAMILIES[index / DRAWS], 0, 0, {(uint64_t)index}};
    double logs[MOST] = {2}, h[FAMILY_SIZE];
    for (size_t tries = 0; tries < 3; tries++) {
        subject.d = 1 + ((size_t)index + tries) % 3;
        for (subject.count = MOST; subject.count; subject.count--)
            if (member(&subject, logs, h) && subject.family->freedom(subject.d))
                return subject;
    }
    ck_abort_msg("%s unpacks nothing", subject.family->name);
    return subject;
}

static void sum(const struct specimen *subject, double *out, const double *a, const double *b,
                double weight)
{
    vector_copy(out, a, subject->family->size(subject->d));
    subject->family->add(out, b, weight, subject->d);
}

static double divergence(const struct specimen *subject, const double *q, const double *p)
{
    return family_divergence(subject->family, q, p, subject->d);
}

#define TWO_MEMBERS                                                                                \
    struct specimen subject = choose(_i);                                                          \
    const struct family *family = subject.family;                                                  \
    double a[FAMILY_SIZE], b[FAMILY_SIZE], logs[MOST] = {0};                                       \
    size_t d = subject.d;                                                                          \
    draw(&subject, b, logs);                                                                       \
    draw(&subject, a, logs)

START_TEST(expectations_are_the_gradient_of_the_log_partition)
{
    TWO_MEMBERS;
    const struct integrals *of = family_integrals(family);
    double up[FAMILY_SIZE], down[FAMILY_SIZE], expected = of->expect(a, b, d);
    sum(&subject, up, a, b, 1e-5);
    sum(&subject, down, a, b, -1e-5);
    double slope = (of->log_partition(up, d) - of->log_partition(down, d)) / 2e-5;
    ck_assert_double_eq_tol(slope, expected, 1e-5 * (1 + fabs(expected)));
}
END_TEST

START_TEST(divergence_is_positive_and_zero_only_at_itself)
{
    TWO_MEMBERS;
    ck_assert_double_gt(family_divergence(family, a, b, d), 1e-6);
    ck_assert_double_eq_tol(family_divergence(family, a, a, d), 0, 1e-10);
    ck_assert_double_gt(family_conflict(family, a, b, d), 0);
    ck_assert_double_eq_tol(family_conflict(family, a, a, d), 0, 1e-10);
}
END_TEST

START_TEST(adding_commutes_and_can_be_undone)
{
    TWO_MEMBERS;
    double ab[FAMILY_SIZE], ba[FAMILY_SIZE];
    sum(&subject, ab, a, b, 1);
    sum(&subject, ba, b, a, 1);
    ck_assert_double_eq_tol(divergence(&subject, ab, ba), 0, 1e-9);
    ck_assert_double_eq_tol(family->peak(ab, d), family->peak(ba, d), 1e-8);
    family->add(ab, b, -1, d);
    ck_assert_double_eq_tol(divergence(&subject, ab, a), 0, 1e-9);
}
END_TEST

START_TEST(the_wire_and_reordering_lose_nothing)
{
    TWO_MEMBERS;
    double packed[FAMILY_SIZE], turned[2][FAMILY_SIZE];
    size_t from[] = {1 % d, 2 % d, 0};
    family->reorder(turned[0], a, from, d);
    family->reorder(turned[1], b, from, d);
    ck_assert_double_eq_tol(divergence(&subject, turned[0], turned[1]), divergence(&subject, a, b),
                            1e-7);
    size_t count = family->pack(packed, a, d);
    ck_assert(!family->unpack(b, packed, MOST, d));
    ck_assert(family->unpack(b, packed, count, d));
    ck_assert_double_eq_tol(divergence(&subject, a, b), 0, 1e-9);
}
END_TEST

START_TEST(more_evidence_narrows_and_spread_widens)
{
    TWO_MEMBERS;
    double mean[2][MATRIX_CELLS], variance[2][MATRIX_CELLS], many[FAMILY_SIZE];
    sum(&subject, many, a, a, 999);
    ck_assert_double_eq_tol(family->amount(many, a, d), 1000, 1e-6);
    ck_assert(family->moments(many, d, false, mean[0], variance[0]));
    /* A spread of one thousandth doubles the variance of a thousand units. */
    double blur = family->widen(family, many, a, 1e-3, d);
    ck_assert_double_eq_tol(blur, -0.5 * (double)family->freedom(d) * M_LN2, 1e-6);
    ck_assert(family->moments(many, d, false, mean[1], variance[1]));
    ck_assert_double_eq_tol(family->distance(mean[0], mean[1], d), 0, 1e-8);
    for (size_t k = 0; k < family->elements(d); k++) {
        ck_assert_double_eq_tol(variance[1][k] / variance[0][k], 2, 0.01);
        struct interval interval =
            family->interval(k, d, mean[0][k], variance[0][k], (struct small_sample){INFINITY, 0});
        ck_assert_double_eq_tol((interval.high - mean[0][k]) / sqrt(variance[0][k]), 1.96, 0.06);
        ck_assert_double_eq_tol((mean[0][k] - interval.low) / sqrt(variance[0][k]), 1.96, 0.06);
    }
    vector_clear(b, family->size(d));
    ck_assert(!family->moments(b, d, false, mean[0], variance[0]));
}
END_TEST

/* The paper's equation 11 against a search for the least weighted divergence, its equation 10. */
START_TEST(the_weighted_average_minimises_the_divergences)
{
    TWO_MEMBERS;
    double average[FAMILY_SIZE] = {0}, found[FAMILY_SIZE], least = INFINITY;
    double weight = random_uniform(&subject.random);
    family->add(average, a, weight, d);
    family->add(average, b, 1 - weight, d);
    for (double step = 0.1; step > 1e-6;) {
        bool improved = false;
        for (size_t move = 0; move < 2 * subject.count; move++) {
            double old = logs[move / 2], total = INFINITY;
            logs[move / 2] += move % 2 ? step : -step;
            if (member(&subject, logs, found))
                total = weight * divergence(&subject, found, a) +
                        (1 - weight) * divergence(&subject, found, b);
            improved |= total < least - 1e-13;
            if (total < least)
                least = total;
            else
                logs[move / 2] = old;
        }
        step /= improved ? 1 : 2;
    }
    member(&subject, logs, found);
    ck_assert_double_lt(divergence(&subject, found, average), 1e-6);
}
END_TEST

void unit_add(Suite *suite)
{
    int cases = 0;
    while (FAMILIES[cases / DRAWS])
        cases += DRAWS;
    TCase *tests = tcase_create("identities");
    tcase_add_loop_test(tests, expectations_are_the_gradient_of_the_log_partition, 0, cases);
    tcase_add_loop_test(tests, divergence_is_positive_and_zero_only_at_itself, 0, cases);
    tcase_add_loop_test(tests, adding_commutes_and_can_be_undone, 0, cases);
    tcase_add_loop_test(tests, the_wire_and_reordering_lose_nothing, 0, cases);
    tcase_add_loop_test(tests, more_evidence_narrows_and_spread_widens, 0, cases);
    tcase_add_loop_test(tests, the_weighted_average_minimises_the_divergences, 0, cases);
    tcase_set_timeout(tests, 120);
    suite_add_tcase(suite, tests);
}
