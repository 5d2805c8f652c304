#include "works.h"

#include "base/memory.h"

#include <stdlib.h>

static struct works works;

START_TEST(formulas_rest_on_each_other_and_when_selects)
{
    works_start(&works, "c: {formula: d / 2, range: [0, 9]}, d: {formula: a / b}",
                "type: normal, fields: [c], when: lit and a != 7", false);
    works_feed(&works, 2, "a,b,lit\n8,2,on\n8,2,off\n7,1,1\n1,0,1\n,1,1\n99,1,1\noff,1,1\n");
    ck_assert_str_eq(works_rows(&works), "@ 2|");
    ck_assert_uint_eq(works_rejected(&works, REJECT_UNMATCHED), 2);
    ck_assert_uint_eq(works_rejected(&works, REJECT_MISSING_VALUE), 2);
    ck_assert_uint_eq(works_rejected(&works, REJECT_OUT_OF_RANGE), 1);
    ck_assert_uint_eq(works_rejected(&works, REJECT_NOT_A_NUMBER), 1);
    works_stop(&works);
}
END_TEST

START_TEST(hour_and_weekday_are_those_of_the_local_time_or_of_arrival)
{
    works_start(&works, "h: {formula: hour}, w: {formula: weekday}",
                "type: normal, fields: [h, w, x]", false);
    works_feed(&works, 0, "t,x\n2024-03-03T23:59:59Z,0\n2024-03-04T00:30:00+02:00,0\n");
    works_set_calendar(&works, 5 * 3600);
    works_feed(&works, 2, "x\n0\n");
    ck_assert_str_eq(works_rows(&works), "@1709510399 23 7 0|@1709505000 0 1 0|@ 5 4 0|");
    works_stop(&works);
}
END_TEST

START_TEST(a_list_in_by_joins_the_names)
{
    works_start(&works, "", "type: normal, fields: [x], by: [site, id]", false);
    works_feed(&works, 2, "site,id,x\nroof,5.0,1\nroof,,2\nyard,5,3\n");
    ck_assert_str_eq(works_rows(&works), "roof/5@ 1|yard/5@ 3|");
    works_stop(&works);
}
END_TEST

START_TEST(a_counter_makes_no_spike)
{
    static const struct {
        const char *per, *lines, *rows;
    } cases[] = {
        /* A reset or a wrap, a 0 while it starts, and a gap. */
        {"", "0,100\n60,105\n120,2\n180,7\n", "@60 5|@180 5|"},
        {"", "0,100\n60,105\n120,0\n180,0\n240,120\n300,125\n", "@60 5|@180 0|@300 5|"},
        {"", "0,0\n60,5\n3660,305\n3720,310\n", "@60 5|@3720 5|"},
        {", per: 1m", "0,0\n60,5\n3660,305\n3690,310\n", "@60 5|@3660 5|@3690 10|"},
        /* A level that only falls gives no gains of 0 where it pauses. */
        {"", "0,9\n60,8\n120,7\n180,6\n240,6\n300,0\n360,1\n", "@360 1|"},
        /* A late line, a repeated one, and a clock that is set back. */
        {", per: 1m", "0,0\n120,10\n60,5\n120,10\n180,15\n", "@120 5|@180 5|"},
        {", per: 1m", "900,0\n0,5\n60,10\n120,15\n180,20\n", "@180 5|"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *fields = memory_format("rate: {increase_of: total%s}", cases[i].per);
        works_start(&works, fields, "type: normal, fields: [rate]", false);
        works_feed(&works, 0, "t,total\n");
        for (const char *at = cases[i].lines; *at; at++) {
            works_feed(&works, 0, "%c", *at);
            works_restart(&works);
        }
        ck_assert_str_eq(works_rows(&works), cases[i].rows);
        works_stop(&works);
        free(fields);
    }
}
END_TEST

START_TEST(each_unit_has_its_own_counter_which_runs_on_where_when_fails)
{
    works_start(&works, "step: {increase_of: total}",
                "type: poisson, fields: [step], by: id, when: day", false);
    works_feed(&works, 2, "id,total,day\na,0,1\nb,100,1\na,50,0\na,51,1\nb,102,1\n");
    ck_assert_str_eq(works_rows(&works), "a@ 1|b@ 2|");
    ck_assert_uint_eq(router_tally(works.router)->lines.rejected, 1);
    works_stop(&works);
}
END_TEST

START_TEST(lines_that_arrive_together_give_no_rate)
{
    works_start(&works, "rate: {increase_of: total, per: 1s}", "type: normal, fields: [rate]",
                false);
    works_feed(&works, 2, "total\n0\n10\n20\n");
    for (int total = 30; total <= 50; total += 10) {
        works_wait(&works, total == 30 ? 1 : 10);
        works_feed(&works, 2, "%d\n%d\n", total, total);
    }
    ck_assert_str_eq(works_rows(&works), "@ 1|@ 1|");
    works_stop(&works);
}
END_TEST

START_TEST(mistakes_have_their_place)
{
    static const char *const cases[][3] = {
        {"a: {formula: b +}", "", "test:1:23: formula: at the end"},
        {"a: {formula: b}, b: {formula: 2 * a}", "", "\"a\" is worked out from itself"},
        {"a: {increase_of: a}", "", "from itself"},
        {"a: {formula: b, increase_of: c}", "", "has one of"},
        {"a: {per: 1h}", "", "increase_of"},
        {"a: {formula: b}", "by: a", "this takes text"},
        {"x: {formula: 1}", "", "use no field"},
        {"", "when: x <", "test:2:47: when: at the end"},
        {"", "grace: 1h", "period"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *yaml = memory_format("fields: {%s}\nmodels: {m: {type: normal, fields: [x], %s}}",
                                   cases[i][0], cases[i][1]);
        struct error error;
        ck_assert(!config_parse(yaml, strlen(yaml), "test", &error));
        ck_assert_msg(strstr(error.text, cases[i][2]), "%s", error.text);
        free(yaml);
    }
}
END_TEST

void derived_add(TCase *tests)
{
    tcase_add_test(tests, formulas_rest_on_each_other_and_when_selects);
    tcase_add_test(tests, hour_and_weekday_are_those_of_the_local_time_or_of_arrival);
    tcase_add_test(tests, a_list_in_by_joins_the_names);
    tcase_add_test(tests, a_counter_makes_no_spike);
    tcase_add_test(tests, each_unit_has_its_own_counter_which_runs_on_where_when_fails);
    tcase_add_test(tests, lines_that_arrive_together_give_no_rate);
    tcase_add_test(tests, mistakes_have_their_place);
}
