#include "../unit.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

START_TEST(figures_have_the_digits_that_the_margin_supports)
{
    ck_assert_str_eq(figure_value(0.523456, 0.02).text, "0.523");
    ck_assert_str_eq(figure_value(101325.4321, 1.5).text, "101325.4");
    ck_assert_str_eq(figure_value(-0.0004, 0.5).text, "0.00");
    ck_assert_str_eq(figure_value(3.14159e-12, 2e-13).text, "3.14e-12");
    ck_assert_str_eq(figure_value(3.14159, 0).text, "3.142");
    ck_assert_str_eq(figure_value(NAN, 1).text, "-");
    ck_assert_str_eq(figure_count(1234567).text, "1,234,567");
    ck_assert_str_eq(figure_bytes(81234).text, "81 kB");
    ck_assert_str_eq(figure_duration(12000).text, "3h 20m");
    ck_assert_str_eq(figure_duration(86400).text, "1d");
}
END_TEST

START_TEST(rounding_moves_a_value_by_a_small_part_of_its_margin)
{
    struct random random = {1};
    for (int i = 0; i < 10000; i++) {
        double margin = pow(10, 60 * random_uniform(&random) - 30);
        double value = margin * random_normal(&random) * pow(10, 12 * random_uniform(&random) - 2);
        double shown = strtod(figure_value(value, margin).text, NULL);
        ck_assert_msg(fabs(shown - value) <= 0.051 * margin, "%g within %g", value, margin);
    }
}
END_TEST

START_TEST(any_bytes_can_be_made_printable)
{
    ck_assert(text_is_printable("k\u00fchl \u51b7 \U0001f9ca"));
    static const char *const unsafe[] = {"\033[2J", "\xc2\x9b", "\xc0\xaf", "\xed\xa0\x80",
                                         "\xe2\x80"};
    for (size_t i = 0; i < COUNT_OF(unsafe); i++)
        ck_assert(!text_is_printable(unsafe[i]));
    struct random random = {2};
    for (int i = 0; i < 1000; i++) {
        char text[9] = "";
        memcpy(text, &(uint64_t){random_bits(&random)}, 8);
        text_make_printable(text);
        ck_assert(text_is_printable(text));
    }
}
END_TEST

/* Renders one model. The JSON has ' for ". */
static char *render(const char *parameters)
{
    char *text = memory_format("{'node':'a','models':{'m':{'type':'normal','observations':1440,"
                               "'effective_observations':190.2,'parameters':{%s}}}}",
                               parameters);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    cJSON *reply = cJSON_Parse(text);
    ck_assert_ptr_nonnull(reply);
    struct buffer out = {0};
    reply_table(&out, reply);
    cJSON_Delete(reply);
    free(text);
    return out.data;
}

START_TEST(pooled_stands_beside_alone)
{
    char *text = render("'mean':{'labels':['t\\u001b'],'estimate':[4.1],'low':[3.9],'high':[4.3],"
                        "'alone':{'estimate':[4.52],'low':[3.5],'high':[5.5]},"
                        "'shared_with':{'b':0.98,'c':0.03},'not_shared':{'c':'differs'}},"
                        "'covariance':{'labels':['t,t'],'estimate':[4],'low':[1],'high':[9],"
                        "'alone':null,'shared_with':{'b':0.01,'c':0},"
                        "'not_shared':{'b':'differs','c':'differs'}}");
    ck_assert_str_eq(
        text, "m on a: normal, 1,440 readings, worth 190 independent\n"
              "  parameter            pooled  95% interval  alone  95% interval  shared with\n"
              "  mean        t?         4.10  3.90 to 4.30   4.52  3.50 to 5.50  b\n"
              "  covariance  sd of t     2.0  1.0 to 3.0        -  -             none of 2\n");
    free(text);
}
END_TEST

static const char *const sharing[][3] = {
    {"'b':1,'c':1,'d':1,'e':0.2", "", "all 4\n"},
    {"'b':1,'c':1,'d':1,'e':1,'f':0", "'f':'differs'", "all but f\n"},
    {"'b':1,'c':1,'d':1,'e':1,'f':0,'g':0,'h':0,'i':0",
     "'f':'differs','g':'differs','h':'differs','i':'undecided'", "4 of 8\n"},
    {"'b':0.9", "'b':'undecided'", "undecided\n"}};

START_TEST(sharing_is_told_in_a_few_words)
{
    char *mean =
        memory_format("'mean':{'labels':['t'],'estimate':[1],'shared_with':{%s},'not_shared':{%s}}",
                      sharing[_i][0], sharing[_i][1]);
    char *text = render(mean);
    ck_assert_msg(strstr(text, sharing[_i][2]), "%s", text);
    free(text);
    free(mean);
}
END_TEST

START_TEST(no_estimate_is_said_in_words)
{
    char *text = render("'mean':{'labels':['t'],'estimate':null,'alone':null,'shared_with':{}}");
    ck_assert_ptr_nonnull(strstr(text, "too few readings"));
    free(text);
}
END_TEST

START_TEST(names_in_a_row_stay_text)
{
    static const char *const lines[] = {
        "2020-06-11T10:00:00.250Z,n 1,pm,\"'=a,\"\"b\"\"\\\",-5,,101325.432,101324.5,101326.5\n",
        "{\"time\":\"2020-06-11T10:00:00.250Z\",\"node\":\"n 1\",\"model\":\"pm\","
        "\"instance\":\"=a,\\\"b\\\"\\\\\",\"field\":\"-5\",\"value\":null,"
        "\"expected\":101325.432,\"low\":101324.5,\"high\":101326.5}\n",
        "pm,field=-5,instance=\\=a\\,\"b\"\\\\,node=n\\ 1 "
        "expected=101325.432,low=101324.5,high=101326.5 1591869600250000000\n"};
    struct output_row row = {1591869600.25, "n 1",        "pm",     "=a,\"b\"\\", "-5",
                             NAN,           101325.43211, 101324.5, 101326.5,     false};
    struct buffer out = {0};
    report_row(&out, (enum rows_format)_i, &row);
    ck_assert_str_eq(out.data, lines[_i]);
    buffer_free(&out);
}
END_TEST

START_TEST(a_row_has_the_date_that_the_c_library_gives)
{
    struct buffer out = {0};
    for (time_t time = -2000000000; time < 2100000000; time += 86400 - 7) {
        char date[32];
        struct tm parts;
        size_t length = strftime(date, sizeof date, "%FT%TZ,", gmtime_r(&time, &parts));
        buffer_clear(&out);
        report_row(&out, ROWS_CSV, &(struct output_row){.time = (double)time});
        if (strncmp(out.data, date, length) != 0)
            ck_abort_msg("%s is written as %s", date, out.data);
    }
    buffer_free(&out);
}
END_TEST

void unit_add(Suite *suite)
{
    TCase *tests = tcase_create("report");
    tcase_add_test(tests, figures_have_the_digits_that_the_margin_supports);
    tcase_add_test(tests, rounding_moves_a_value_by_a_small_part_of_its_margin);
    tcase_add_test(tests, any_bytes_can_be_made_printable);
    tcase_add_test(tests, pooled_stands_beside_alone);
    tcase_add_loop_test(tests, sharing_is_told_in_a_few_words, 0, COUNT_OF(sharing));
    tcase_add_test(tests, no_estimate_is_said_in_words);
    tcase_add_loop_test(tests, names_in_a_row_stay_text, ROWS_CSV, ROWS_INFLUX + 1);
    tcase_add_test(tests, a_row_has_the_date_that_the_c_library_gives);
    suite_add_tcase(suite, tests);
}
