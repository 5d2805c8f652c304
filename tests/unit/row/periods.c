#include "works.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

#define MEAN "type: normal, fields: [x], period: 1m"
#define LINE "type: regression, fields: [x], response: y, by: id, period: 1m"

/* By this calendar, the tests' times are history. */
static const double years_later = 1e9;

static struct works works;

static void assert_rows(const char *rows)
{
    ck_assert_str_eq(works_rows(&works), rows);
}

START_TEST(a_period_waits_for_each_field_and_a_late_line_is_rejected)
{
    works_start(&works, "", LINE, false);
    works_feed(&works, 0, "t,id,y\n0,a,1\n0,b,5\n30,a,3\n60,a,9\n");
    works_feed(&works, 0, "{\"t\":10,\"x\":7}\n");
    assert_rows("");
    works_feed(&works, 0, "{\"t\":60,\"x\":8}\n");
    assert_rows("a@0 7 2|");
    works_feed(&works, 0, "59,b,7\n60,b,0\n59,a,0\n{\"t\":59,\"x\":0}\n");
    assert_rows("b@0 7 6|");
    ck_assert_uint_eq(works_rejected(&works, REJECT_LATE), 2);
    works_stop(&works);
}
END_TEST

START_TEST(a_silent_input_holds_up_the_others_only_for_the_grace)
{
    works_start(&works, "", MEAN ", grace: 5m", _i);
    works_feed(&works, 0, "t,x\n0,1\n");
    works_feed(&works, 1, "t,x\n0,3\n");
    works_wait(&works, 60);
    works_feed(&works, 0, "60,5\n");
    works_wait(&works, 200);
    assert_rows("");
    works_wait(&works, 101);
    assert_rows(_i ? "@0 2|[0:1]" : "@0 2|");
    works_wait(&works, 60);
    assert_rows(_i ? "@60 5|[60:1]" : "@60 5|");
    works_feed(&works, 0, "421,6\n480,0\n");
    assert_rows(_i ? "@420 6|[420:1]" : "@420 6|");
    works_stop(&works);
}
END_TEST

START_TEST(lines_with_no_time_close_by_the_calendar_and_are_never_late)
{
    works_start(&works, "", MEAN, _i);
    works_set_calendar(&works, 6030);
    works_feed(&works, 2, "x\n1\n3\n");
    works_wait(&works, 29);
    assert_rows("");
    works_wait(&works, 2);
    assert_rows(_i ? "@ 2|[6000:1]" : "@ 2|");
    works_set_calendar(&works, 10);
    works_feed(&works, 2, "4\n");
    works_wait(&works, 51);
    assert_rows(_i ? "@ 4|[0:1]" : "@ 4|");
    works_stop(&works);
}
END_TEST

START_TEST(formulas_see_a_line_where_they_can_and_otherwise_averages)
{
    works_start(&works, "xx: {formula: x * x}, xy: {formula: x * y}",
                "type: normal, fields: [xx, xy], period: 1m", false);
    works_feed(&works, 0, "t,x\n0,1\n1,3\n");
    works_feed(&works, 1, "t,y\n0,10\n1,30\n");
    router_finish(works.router);
    assert_rows("@0 5 40|");
    works_stop(&works);
}
END_TEST

START_TEST(when_judges_a_whole_line_alone_and_parts_by_their_averages)
{
    works_start(&works, "", LINE ", when: x > 0", false);
    works_feed(&works, 0, "t,id,x,y\n0,a,0,0\n1,a,4,8\n");
    works_feed(&works, 1, "t,x\n0,0\n1,4\n60,0\n");
    works_feed(&works, 1,
               "{\"t\":0,\"id\":\"b\",\"y\":0}\n{\"t\":1,\"id\":\"b\",\"y\":8}\n"
               "{\"t\":60,\"id\":\"b\",\"y\":1}\n");
    router_finish(works.router);
    assert_rows("a@0 4 8|b@0 2 4|");
    works_stop(&works);
}
END_TEST

START_TEST(counts_add_up_and_of_outcomes_the_last_stands)
{
    static const char *const cases[][3] = {
        {"type: poisson, fields: [x], exposure: y", "0,1,2\n1,2,3\n2,-1,1\n", "@0 3 5|"},
        {"type: logistic, fields: [y], response: x", "0,off,2\n1,on,3\n", "@0 2.5 1|"},
        {"type: categorical, fields: [x], categories: [p, q, r]", "0,p,0\n1,r,0\n", "@0 2|"},
    };
    char *model = memory_format("%s, period: 1m", cases[_i][0]);
    works_start(&works, "", model, false);
    works_feed(&works, 0, "t,x,y\n%s", cases[_i][1]);
    router_finish(works.router);
    assert_rows(cases[_i][2]);
    works_stop(&works);
    free(model);
}
END_TEST

START_TEST(a_wild_stamp_costs_no_other_reading)
{
    works_start(&works, "", MEAN, _i);
    works_feed(&works, 0, "t,x\n0,1\n");
    works_feed(&works, 0, "900000000,9\n");
    works_feed(&works, 0, "30,3\n60,4\n");
    works_wait(&works, 1000);
    assert_rows(_i ? "@0 2|[0:1]@60 4|[60:1]" : "@0 2|@60 4|@900000000 9|");
    ck_assert_uint_eq(router_tally(works.router)->partly.count, _i);
    works_feed(&works, 0, "1000,5\n1020,0\n");
    assert_rows(_i ? "@960 5|[960:1]" : "@960 5|");
    works_stop(&works);
}
END_TEST

START_TEST(a_clock_that_returns_from_the_future_is_believed_at_once)
{
    works_start(&works, "", MEAN, true);
    works_feed(&works, 0, "t,x\n900000000,7\n900000060,8\n900000120,9\n");
    assert_rows("@900000000 7|[900000000:1]@900000060 8|[900000060:1]");
    works_feed(&works, 0, "0,1\n");
    ck_assert_uint_eq(works_rejected(&works, REJECT_LATE), 0);
    works_wait(&works, 60);
    works_feed(&works, 0, "60,2\n");
    assert_rows("@0 1|[0:1]");
    works_stop(&works);
}
END_TEST

START_TEST(history_sorted_by_unit_loses_nothing_and_its_last_period_closes)
{
    works_start(&works, "", MEAN ", by: id", _i);
    works_set_calendar(&works, years_later);
    works_feed(&works, 0, "t,id,x\n0,a,1\n60,a,2\n120,a,3\n180,a,4\n");
    works_feed(&works, 0, "0,b,5\n60,b,6\n120,b,7\n180,b,8\n");
    works_wait(&works, 2);
    assert_rows(_i ? "a@0 1|b@0 5|[0:2]a@60 2|b@60 6|[60:2]a@120 3|b@120 7|[120:2]"
                     "a@180 4|b@180 8|[180:2]"
                   : "a@0 1|a@60 2|a@120 3|b@0 5|b@60 6|b@120 7|a@180 4|b@180 8|");
    works_stop(&works);
}
END_TEST

START_TEST(history_with_the_newest_first_does_not_wait_out_the_grace)
{
    works_start(&works, "", MEAN ", grace: 1h", _i);
    works_set_calendar(&works, years_later);
    works_feed(&works, 0, "t,x\n180,4\n120,3\n60,2\n0,1\n");
    works_wait(&works, 2);
    assert_rows(_i ? "@0 1|[0:1]@60 2|[60:1]@120 3|[120:1]" : "@0 1|@60 2|@120 3|");
    works_stop(&works);
}
END_TEST

START_TEST(history_can_be_sent_a_file_at_a_time_beside_live_lines)
{
    works_start(&works, "", LINE, false);
    works_set_calendar(&works, 6000);
    works_feed(&works, 0, "{\"t\":6000,\"x\":1}\nt,id,y\n6000,a,1\n6060,a,0\n");
    works_feed(&works, 0, "{\"t\":6060,\"x\":0}\n");
    assert_rows("a@6000 1 1|");
    works_feed(&works, 1, "t,id,y\n0,a,2\n60,a,3\n120,a,0\n");
    works_wait(&works, 30);
    works_feed(&works, 1, "{\"t\":0,\"x\":4}\n{\"t\":60,\"x\":5}\n{\"t\":120,\"x\":0}\n");
    assert_rows("a@0 4 2|a@60 5 3|");
    works_stop(&works);
}
END_TEST

START_TEST(open_periods_are_bounded_and_a_loss_is_told)
{
    works_start(&works, "", LINE, false);
    works_feed(&works, 1, "t,x\n0,1\n");
    works_feed(&works, 0, "t,id,y\n");
    for (int i = 0; i < LIMIT_OPEN_PERIODS + 3; i++) {
        ck_assert((stream_portion(works.streams[0], 99) == 0) == (i > LIMIT_OPEN_PERIODS / 2));
        works_feed(&works, 0, "%d,a,2\n", 60 * i);
    }
    assert_rows("a@0 1 2|");
    ck_assert_uint_eq(router_tally(works.router)->partly.count, 2);
    works_wait(&works, 2);
    ck_assert_uint_eq(stream_portion(works.streams[0], 99), 99);
    works_stop(&works);
}
END_TEST

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Units that close apart keep only their own order. The caller frees the text. */
static char *finish_in_order(void)
{
    router_finish(works.router);
    ck_assert_uint_eq(router_tally(works.router)->lines.rejected, 0);
    char *rows = memory_text(works_rows(&works)), *items[4096];
    size_t count = 0;
    for (char *rest = rows; !works.together && rest;)
        items[count++] = strsep(&rest, "|");
    qsort(items, count, sizeof *items, compare_texts);
    for (size_t i = 0; i < count; i++)
        buffer_format(&works.log, "%s|", items[i]);
    char *result = memory_text(count ? works.log.data : rows);
    free(rows);
    works_stop(&works);
    return result;
}

/* Both inputs have the unit `a`, at their own times. */
static char *play_live(struct random *random, bool together, struct buffer files[2])
{
    works_start(&works, "", LINE, together);
    for (int time = 0; time < 20000; time++, works_wait(&works, 1)) {
        if (random_bits(random) % 12)
            continue;
        size_t kind = time ? random_bits(random) % 4 : 0, file = kind / 2;
        char *line = kind == 3 ? memory_format("{\"t\":%d,\"x\":%d}\n", time, time % 7)
                               : memory_format("{\"t\":%d,\"id\":\"%c\",\"y\":%d}\n", time,
                                               "aba"[kind], time % 11);
        works_feed(&works, file, "%s", line);
        buffer_text(&files[file], line);
        free(line);
    }
    return finish_in_order();
}

START_TEST(merged_backlogs_with_restarts_give_what_live_lines_do)
{
    struct random random = {1 + (uint64_t)_i};
    struct buffer files[2] = {{0}};
    char *live = play_live(&random, _i % 2, files);
    works_start(&works, "", LINE, _i % 2);
    works_set_calendar(&works, years_later);
    size_t done[2] = {0};
    stream_set_backlog(works.streams[0], true);
    stream_set_backlog(works.streams[1], true);
    while (done[0] < files[0].length || done[1] < files[1].length) {
        size_t i = random_bits(&random) % 2, most = random_bits(&random) % 2000;
        size_t left = files[i].length - done[i];
        size_t portion = stream_portion(works.streams[i], most < left ? most : left);
        stream_feed(works.streams[i], files[i].data + done[i], portion);
        done[i] += portion;
        stream_set_backlog(works.streams[i], done[i] < files[i].length);
        if (random_bits(&random) % 16 == 0)
            works_restart(&works);
        if (random_bits(&random) % 16 == 0)
            works_wait(&works, 500);
    }
    char *merged = finish_in_order();
    ck_assert_uint_gt(strlen(live), 2000);
    ck_assert_msg(strcmp(live, merged) == 0, "the rows differ");
    free(live);
    free(merged);
    buffer_free(&files[0]);
    buffer_free(&files[1]);
}
END_TEST

START_TEST(a_restricted_stream_feeds_only_its_model)
{
    works_start(&works, "", "type: normal, fields: [x]", false);
    stream_restrict(works.streams[2], "other");
    works_feed(&works, 2, "x\n1\n");
    stream_restrict(works.streams[2], "m");
    works_feed(&works, 2, "2\n");
    assert_rows("@ 2|");
    works_stop(&works);
}
END_TEST

void periods_add_tests(TCase *tests)
{
    tcase_add_test(tests, a_period_waits_for_each_field_and_a_late_line_is_rejected);
    tcase_add_loop_test(tests, a_silent_input_holds_up_the_others_only_for_the_grace, 0, 2);
    tcase_add_loop_test(tests, lines_with_no_time_close_by_the_calendar_and_are_never_late, 0, 2);
    tcase_add_test(tests, formulas_see_a_line_where_they_can_and_otherwise_averages);
    tcase_add_test(tests, when_judges_a_whole_line_alone_and_parts_by_their_averages);
    tcase_add_loop_test(tests, counts_add_up_and_of_outcomes_the_last_stands, 0, 3);
    tcase_add_loop_test(tests, a_wild_stamp_costs_no_other_reading, 0, 2);
    tcase_add_test(tests, a_clock_that_returns_from_the_future_is_believed_at_once);
    tcase_add_loop_test(tests, history_sorted_by_unit_loses_nothing_and_its_last_period_closes, 0,
                        2);
    tcase_add_loop_test(tests, history_with_the_newest_first_does_not_wait_out_the_grace, 0, 2);
    tcase_add_test(tests, history_can_be_sent_a_file_at_a_time_beside_live_lines);
    tcase_add_test(tests, open_periods_are_bounded_and_a_loss_is_told);
    tcase_add_loop_test(tests, merged_backlogs_with_restarts_give_what_live_lines_do, 0, 12);
    tcase_add_test(tests, a_restricted_stream_feeds_only_its_model);
}
