#include "../unit.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/random.h"
#include "formula/formula.h"

#include <math.h>
#include <string.h>

/* The first name in the text is 2, the second 3 and the third 0. */
static double evaluate(const char *text)
{
    static const double values[] = {2, 3, 0};
    static const uint8_t places[LIMIT_OPERANDS] = {0, 1, 2};
    struct error error;
    struct formula *formula = formula_new(text, &error);
    ck_assert_msg(formula, "%s: %s", text, error.text);
    double result = formula_evaluate(formula, values, places);
    formula_free(formula);
    return result;
}

START_TEST(formulas_mean_what_people_expect)
{
    static const struct {
        const char *text;
        double result;
    } cases[] = {
        {"a + b * 4", 14},
        {"1 / 2", 0.5},
        {"a - -b", 5},
        {"a --b", 5},
        {"-a^2", -4},
        {"a^b^2", 512},
        {"a^-1", 0.5},
        {"9007199254740992 * 4096", 0x1p65},
        {".5e1 + 1.", 6},
        {"(a < b) * 10 + (a >= b)", 10},
        {"a == 2 and b != 2", 1},
        {"a and b and c", 0},
        {"a > 5 and b > 5 or not c", 1},
        {"not a > b", 1},
        {"not not a", 1},
        {"not (a and 0)", 1},
        {"0 or 7", 1},
        {"min(a, b, 1) + max(a, b)", 4},
        {"sqrt(abs(-a * 8)) + log(exp(b)) + sin(0) + cos(0)", 8},
        {"`air temp, °C` * sensor.b", 6},
        {"`and` + android + order", 5},
        {"os.exit + log", 5},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(fabs(evaluate(cases[i].text) - cases[i].result) < 1e-12, "%s", cases[i].text);
    ck_assert(isinf(evaluate("a / 0")));
    ck_assert(isnan(evaluate("min(log(-a), 1)")) && isnan(evaluate("max(1, sqrt(-a))")));
}
END_TEST

static void assert_refused(const char *text, const char *message)
{
    struct error error;
    ck_assert_msg(!formula_new(text, &error), "%s", text);
    ck_assert_msg(strstr(error.text, message), "%s: %s", text, error.text);
}

START_TEST(a_mistake_is_named_with_its_place)
{
    static const char *const cases[][2] = {
        {"", "at the end, expected a number"},
        {"é + * b", "at character 5, expected a number"},
        {"air temp", "at character 5, expected an operator; a name that is not"},
        {"(a + b", "at the end, expected an operator or \")\""},
        {"a = 1", "write =="},
        {"a && b", "write \"and\""},
        {"0 < a < 5", "at character 7, join two comparisons"},
        {"tan(a)", "the functions are"},
        {"min(a)", "two values or more"},
        {"log(a, 2)", "takes one value"},
        {"`a + b", "never closed"},
        {"0x10", "decimal number"},
        {"1e999", "decimal number"},
        {"a % 2", "expected an operator"},
        {"a and", "at the end"},
        {"\"text\"", "at character 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}
END_TEST

static const char *nest(struct buffer *text, size_t depth)
{
    buffer_clear(text);
    for (size_t i = 0; i < depth; i++)
        buffer_text(text, "not 1 > -max(a, ");
    buffer_text(text, "1");
    for (size_t i = 0; i < depth; i++)
        buffer_text(text, ")");
    return text->data;
}

START_TEST(the_limits_can_be_reached_and_not_passed)
{
    struct buffer text = {0};
    ck_assert_double_eq(evaluate(nest(&text, LIMIT_BRACKETS)), 0);
    assert_refused(nest(&text, LIMIT_BRACKETS + 1), "brackets");
    buffer_clear(&text);
    for (size_t i = 0; i < LIMIT_OPERANDS; i++)
        buffer_format(&text, "%sx%zu", i ? "+" : "", i);
    ck_assert_double_eq(evaluate(text.data), 2 * LIMIT_OPERANDS - 1);
    buffer_text(&text, "+y");
    assert_refused(text.data, "names");
    buffer_clear(&text);
    while (text.length <= LIMIT_FORMULA)
        buffer_text(&text, "1+");
    assert_refused(text.data, "bytes");
    buffer_free(&text);
}
END_TEST

/* Lua would end the process at an error of types. */
START_TEST(whatever_is_accepted_can_be_evaluated)
{
    static const char *const tokens[] = {"a", "b",  "1",   "0",  "(",   ")",    "-",    "*", "^",
                                         "<", "==", "and", "or", "not", "min(", "abs(", ","};
    struct random random = {1};
    struct buffer text = {0};
    size_t accepted = 0;
    for (int round = 0; round < 40000; round++) {
        buffer_clear(&text);
        for (uint64_t left = 1 + random_bits(&random) % 7; left; left--)
            buffer_format(&text, "%s ", tokens[random_bits(&random) % COUNT_OF(tokens)]);
        struct error error;
        struct formula *formula = formula_new(text.data, &error);
        ck_assert_msg(formula || !strstr(error.text, "intricate"), "%s", text.data);
        if (formula)
            formula_evaluate(formula, (double[]){2, 0}, (uint8_t[]){0, 1});
        accepted += formula != NULL;
        formula_free(formula);
    }
    ck_assert_uint_gt(accepted, 1000);
    buffer_free(&text);
}
END_TEST

void unit_add(Suite *suite)
{
    TCase *tests = tcase_create("formula");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, formulas_mean_what_people_expect);
    tcase_add_test(tests, a_mistake_is_named_with_its_place);
    tcase_add_test(tests, the_limits_can_be_reached_and_not_passed);
    tcase_add_test(tests, whatever_is_accepted_can_be_evaluated);
    suite_add_tcase(suite, tests);
}
