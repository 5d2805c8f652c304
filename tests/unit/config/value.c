#include "suite.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/suggest.h"
#include "config/value.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static struct tree scalar(const char *text)
{
    return (struct tree){.kind = TREE_SCALAR, .text = (char *)text, .place = {"f", 1, 1}};
}

static const struct {
    const char *text;
    double seconds; /* NAN: refused */
} durations[] = {{"250ms", 0.25},    {"30s", 30},     {"5m", 300},   {"1.5h", 5400},
                 {"3 days", 259200}, {"0", 0},        {"10", NAN},   {"5M", NAN},
                 {"1h30m", NAN},     {"-1s", NAN},    {"1,5h", NAN}, {"infs", NAN},
                 {"0x10s", NAN},     {"1e308d", NAN}, {"s", NAN}};

START_TEST(a_duration_needs_a_unit)
{
    struct tree tree = scalar(durations[_i].text);
    struct error error;
    double seconds;
    bool ok = value_duration(&tree, 0, INFINITY, &seconds, &error);
    ck_assert_int_eq(ok, !isnan(durations[_i].seconds));
    if (ok)
        ck_assert_double_eq(seconds, durations[_i].seconds);
}
END_TEST

START_TEST(any_printed_number_reads_back)
{
    struct random random = {1};
    for (int i = 0; i < 1000; i++) {
        double written = random_normal(&random) * pow(10, 30 * random_normal(&random)), read;
        char text[32];
        snprintf(text, sizeof text, "%.17g", written);
        struct tree tree = scalar(text);
        struct error error;
        ck_assert(value_number(&tree, -INFINITY, INFINITY, &read, &error));
        ck_assert_double_eq(read, written);
    }
}
END_TEST

START_TEST(one_slip_of_the_finger_finds_the_name_meant)
{
    static const char *const names[] = {"interval", "save_interval", "inputs",  "fields",
                                        "models",   "gossip",        "control", "half_life"};
    struct random random = {2};
    for (int i = 0; i < 1000; i++) {
        const char *meant = names[random_below(&random, COUNT_OF(names))];
        int at = (int)random_below(&random, strlen(meant) - 1);
        char typed[32], expected[48];
        if (i % 3 == 0)
            snprintf(typed, sizeof typed, "%.*s%s", at, meant, meant + at + 1);
        else if (i % 3 == 1)
            snprintf(typed, sizeof typed, "%.*sq%s", at, meant, meant + at);
        else
            snprintf(typed, sizeof typed, "%.*s%c%c%s", at, meant, meant[at + 1], meant[at],
                     meant + at + 2);
        struct error error;
        suggest_unknown(&error, "key", typed, names, COUNT_OF(names));
        snprintf(expected, sizeof expected, "did you mean \"%s\"?", meant);
        ck_assert_msg(strstr(error.text, expected), "%s", error.text);
    }
}
END_TEST

START_TEST(a_far_name_gets_the_list)
{
    struct error error;
    suggest_unknown(&error, "key", "zebra", (const char *const[]){"hold", "keep"}, 2);
    ck_assert_str_eq(error.text, "unknown key \"zebra\"; expected one of: hold, keep");
}
END_TEST

TCase *value_tests(void)
{
    TCase *tests = tcase_create("value");
    tcase_add_loop_test(tests, a_duration_needs_a_unit, 0, COUNT_OF(durations));
    tcase_add_test(tests, any_printed_number_reads_back);
    tcase_add_test(tests, one_slip_of_the_finger_finds_the_name_meant);
    tcase_add_test(tests, a_far_name_gets_the_list);
    return tests;
}
