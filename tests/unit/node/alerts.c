/* Alerts about a node's own units, from lines to the reply. */
#include "cluster.h"

#include "node/query.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROBES "models: {m: {type: normal, fields: [y], by: unit}}\n"
#define TOLERANT                                                                                   \
    "models: {m: {type: normal, fields: [y], by: unit, parameters: {mean: {tolerance: 3}}}}\n"

enum { HOUR = 3600, DAY = 24 * HOUR, MONDAY = 1600041600 };

/* A unit's reading at so many seconds into the log, less its noise. NAN for none, and INFINITY for
 * a reading of exactly 0. */
typedef double world(int unit, double time);

static struct cluster *cluster;
static struct cluster_host *host;
static double reached;

static void setup(void)
{
    cluster = cluster_new(1);
    host = cluster_add(cluster, "a", PROBES);
    reached = 0;
}

static void teardown(void)
{
    cluster_free(cluster);
}

/* Feeds stamped lines, at once as a backlog or else as they are made. */
static void play(world *reading, int units, double pace, double until, bool live)
{
    struct stream *stream = stream_new(node_router(host->node),
                                       &(struct line_settings){.time = {(char *[]){"t"}, 1}}, NULL);
    while (reached < until) {
        struct buffer lines = {0};
        buffer_text(&lines, "");
        for (int unit = 0; unit < units; unit++) {
            struct random noise = {(uint64_t)reached * 1000 + (uint64_t)unit};
            double value = reading(unit, reached) + 0.3 * random_normal(&noise);
            if (!isnan(value))
                buffer_format(&lines, "{\"t\":%.0f,\"unit\":\"%d\",\"y\":%.3f}\n", MONDAY + reached,
                              unit, isinf(value) ? 0 : value);
        }
        node_advance(host->node, cluster->now);
        stream_feed(stream, lines.data, lines.length);
        buffer_free(&lines);
        if (live)
            cluster_run(cluster, pace);
        reached += pace;
    }
    stream_free(stream);
    cluster_run(cluster, 10);
}

/* Such as "silent 0, odd 2". */
static const char *listed(bool history)
{
    static char text[512];
    struct alert_list list = node_alerts(host->node, history);
    size_t length = 0;
    *text = '\0';
    for (size_t i = 0; i < list.count && length < 400; i++)
        length +=
            (size_t)sprintf(text + length, "%s%s %s", i ? ", " : "",
                            alert_kind_names[list.items[i]->kind], list.items[i]->subject.instance);
    free(list.items);
    return text;
}

static double first(const char *key)
{
    const cJSON *reply = host_ask(host, "{'command':'alerts','history':true}");
    return number_at(item_at(reply, "alerts 0"), key);
}

static void restart_as(const char *yaml)
{
    struct buffer saved = {0};
    struct error error;
    node_save(host->node, NULL, &saved);
    host_restart(host, "a", yaml);
    ck_assert_int_eq(node_restore(host->node, saved.data, saved.length, NULL, cluster->now, &error),
                     RESTORE_DONE);
    buffer_free(&saved);
}

static void restart(void)
{
    restart_as(PROBES);
}

static double sound(int unit, double time)
{
    (void)unit, (void)time;
    return 4;
}

static double lapsing(int unit, double time)
{
    bool lapse = time >= 2 * DAY && time < 2 * DAY + 9 * HOUR;
    return lapse && unit == 0 ? NAN : lapse && unit == 1 ? INFINITY : 4;
}

START_TEST(a_backlog_gives_the_dates_that_live_readings_do)
{
    host_reload(host,
                "interval: 1m\nmodels: {m: {type: normal, fields: [y], by: unit, combine: none}}");
    play(lapsing, 4, 600, 3 * DAY, _i);
    ck_assert_str_eq(listed(false), "");
    ck_assert_str_eq(listed(true), "silent 0, stuck 1");
    ck_assert_double_eq(first("raised"), MONDAY + 2 * DAY - 600 + 12 * 600);
    ck_assert_double_eq(first("cleared"), MONDAY + 2 * DAY + 9 * HOUR);
    const cJSON *reply = host_ask(host, "{'command':'alerts','history':true}");
    ck_assert_double_eq(number_at(reply, "alerts 1 raised"), MONDAY + 2 * DAY + 17 * 600);
    ck_assert_str_eq(text_at(reply, "alerts 1 message"),
                     "a m/1 has had its y stuck at 0 since 2020-09-16 00:00");
    ck_assert_uint_eq(host_count_events(host, "raised"), 2);
    ck_assert_uint_eq(host_count_events(host, "cleared"), 2);
}
END_TEST

START_TEST(readings_that_are_read_again_do_not_double_the_history)
{
    host_reload(host, "models: {m: {type: normal, fields: [y], by: unit, combine: none}}");
    for (int turn = 0; turn < 2; turn++) {
        host_ask(host, "{'command':'reset','model':'m'}");
        reached = 0;
        play(lapsing, 4, 600, _i ? 3 * DAY : 2 * DAY + 8 * HOUR, false);
        ck_assert_str_eq(listed(true), "silent 0, stuck 1");
    }
}
END_TEST

static int chosen;

static double chosen_alone(int unit, double time)
{
    return unit != chosen || (unit % 2 && time > 2 * DAY) ? NAN : 4;
}

START_TEST(a_backlog_sorted_by_unit_shows_its_silent_units)
{
    for (chosen = 0; chosen < 4; chosen++) {
        reached = 0;
        play(chosen_alone, 4, 600, 3 * DAY, false);
    }
    ck_assert_str_eq(listed(true), "silent 1, silent 3");
}
END_TEST

START_TEST(a_unit_with_a_slow_clock_is_not_silent)
{
    for (int minute = 0; minute < 100; minute++) {
        for (chosen = 0; chosen <= 2; chosen += 2) {
            reached = 60 * minute + (chosen ? 0 : DAY);
            play(chosen_alone, 4, 60, reached + 1, false);
        }
    }
    ck_assert_str_eq(listed(true), "");
}
END_TEST

START_TEST(alerts_return_when_a_slip_in_the_configuration_is_undone)
{
    static const char slip[] = "models: {m: {type: normal, fields: [y], by: unti}}";
    play(lapsing, 4, 600, 2 * DAY + 8 * HOUR, false);
    ck_assert_str_eq(listed(false), "silent 0, stuck 1, odd 1");
    host_reload(host, slip);
    ck_assert_str_eq(listed(false), "");
    (_i ? restart_as(slip) : host_reload(host, slip));
    (_i ? restart() : host_reload(host, PROBES));
    ck_assert_str_eq(listed(false), "silent 0, stuck 1");
    ck_assert_double_eq(number_at(host_ask(host, "{'command':'alerts'}"), "units watched"), 4);
    play(lapsing, 4, 600, 3 * DAY, false);
    ck_assert_str_eq(listed(false), "odd 1");
}
END_TEST

static double resting(int unit, double time)
{
    double hour = fmod(time, DAY) / HOUR, day = floor(time / DAY);
    bool night = hour < 6 + fmod(day, 2) || hour > 18, weekend = fmod(day, 7) >= 5;
    bool dead = time > 17 * DAY + 8 * HOUR;
    bool rests[] = {night, night, weekend, weekend, night || weekend, fmod(hour, 2) > 0.7};
    return !rests[unit] && !dead ? 50 : unit % 2 ? INFINITY : NAN;
}

static int habit;

static double resting_alone(int unit, double time)
{
    return resting(habit + unit, time);
}

START_TEST(nights_weekends_and_cycles_are_normal_but_a_stop_by_day_is_told)
{
    habit = _i;
    double pace = habit == 5 ? 60 : habit < 2 ? 600 : 1800;
    play(resting_alone, 1, pace, 17 * DAY + 8 * HOUR, false);
    ck_assert_str_eq(listed(true), "");
    if (habit % 2)
        play(resting_alone, 1, pace, 17 * DAY + 18 * HOUR, false);
    else
        cluster_run(cluster, 9 * HOUR);
    ck_assert_str_eq(listed(true), habit % 2 ? "stuck 0" : "silent 0");
}
END_TEST

static double dying_young(int unit, double time)
{
    return unit == 0 && time > 5 * HOUR ? NAN : 4;
}

START_TEST(peers_that_go_on_show_that_a_first_rest_is_no_night)
{
    play(dying_young, 5, 60, 6 * HOUR, false);
    ck_assert_str_eq(listed(false), "silent 0");
    restart();
    host_reload(host, PROBES);
    ck_assert_str_eq(listed(false), "silent 0");
    ck_assert_ptr_nonnull(
        item_at(host_ask(host, "{'command':'accept','model':'a/m/0'}"), "accepted"));
    ck_assert_str_eq(listed(false), "");
    ck_assert(!host_has(host, "m/0"));
    ck_assert_double_eq(number_at(host_ask(host, "{'command':'alerts'}"), "units watched"), 4);
}
END_TEST

START_TEST(a_wild_stamp_a_stopped_daemon_and_a_set_clock_silence_nobody)
{
    play(sound, 4, 60, 2 * DAY, false);
    reached += 400 * DAY;
    play(sound, 1, 60, reached + 1, false);
    reached -= 400 * DAY;
    play(sound, 4, 60, reached + HOUR, false);
    restart();
    reached += 3 * DAY;
    play(sound, 4, 60, reached + HOUR, false);
    reached += 20 * 365.0 * DAY;
    play(sound, 4, 60, reached + HOUR, false);
    ck_assert_str_eq(listed(true), "");
}
END_TEST

START_TEST(readings_with_no_time_fall_silent_by_the_nodes_clock)
{
    for (int i = 0; i < 200; i++) {
        node_set_calendar(host->node, cluster->now + (i < 100 ? 0 : MONDAY), cluster->now);
        host_feed_normal(host, "\"unit\":\"p\",", "y", 4, 3);
        ck_assert_double_eq(number_at(host_ask(host, "{'command':'alerts'}"), "units watched"),
                            i >= 16);
        cluster_run(cluster, 1);
    }
    ck_assert_str_eq(listed(true), "");
    cluster_run(cluster, 120);
    ck_assert_str_eq(listed(false), "silent p");
    host_feed_normal(host, "\"unit\":\"p\",", "y", 4, 1);
    ck_assert_str_eq(listed(false), "");
}
END_TEST

static double three_warm(int unit, double time)
{
    (void)time;
    return unit < 3 ? 6 : 4;
}

static double two_makes(int unit, double time)
{
    (void)time;
    return unit % 2 ? 6 : 4;
}

static double naturally_spread(int unit, double time)
{
    (void)time;
    return 4 + random_normal(&(struct random){(uint64_t)unit});
}

START_TEST(only_a_minority_beyond_the_tolerance_is_odd)
{
    world *worlds[] = {three_warm, two_makes, naturally_spread, three_warm};
    if (_i == 3)
        host_reload(host, TOLERANT);
    play(worlds[_i], 100, 60, 3 * HOUR, false);
    ck_assert_str_eq(listed(true), _i ? "" : "odd 0, odd 1, odd 2");
    if (!_i)
        ck_assert_double_eq_tol(first("size"), 2, 0.1);
}
END_TEST

static double third;

static double trio(int unit, double time)
{
    (void)time;
    return unit == 2 ? third : 4;
}

START_TEST(one_of_three_is_odd_only_when_it_is_far_out)
{
    third = _i ? 7 : 4.5;
    play(trio, 3, 60, 10 * HOUR, false);
    ck_assert_str_eq(listed(true), _i ? "odd 2" : "");
}
END_TEST

static double spreading(int unit, double time)
{
    return unit == 0 ? 6 + time / DAY : time > 10 * HOUR ? 8 : 4;
}

START_TEST(getting_worse_company_and_a_restart_do_not_clear_it)
{
    play(spreading, 10, 60, 10 * HOUR, false);
    double raised = first("raised");
    restart();
    play(spreading, 10, 60, 2 * DAY, false);
    ck_assert_str_eq(listed(true), "odd 0");
    ck_assert_double_eq(first("raised"), raised);
}
END_TEST

static double mended(int unit, double time)
{
    return unit == 0 && time > DAY && time < DAY + 3 * HOUR ? 6 : 4;
}

START_TEST(a_late_fault_is_odd_until_the_unit_comes_back)
{
    host_reload(host, "models: {m: {type: normal, fields: [y], by: unit, half_life: 6h}}");
    play(mended, 10, 60, DAY + 3 * HOUR, false);
    ck_assert_str_eq(listed(false), "odd 0");
    play(mended, 10, 60, 4 * DAY, false);
    ck_assert_str_eq(listed(false), "");
    ck_assert_str_eq(listed(true), "odd 0");
}
END_TEST

static double second_make_late(int unit, double time)
{
    return unit < 10 ? 4 : unit < 12 || time > 2 * HOUR ? 6 : NAN;
}

START_TEST(the_first_of_a_second_make_are_cleared_when_the_rest_come)
{
    play(second_make_late, 20, 60, 2 * HOUR, false);
    ck_assert_str_eq(listed(false), "odd 11, odd 10");
    play(second_make_late, 20, 60, 4 * HOUR, false);
    ck_assert_str_eq(listed(false), "");
}
END_TEST

static double worse_again(int unit, double time)
{
    return unit ? 4 : time > 6 * HOUR ? 16 : 6;
}

START_TEST(an_accepted_difference_is_news_only_when_it_grows)
{
    play(worse_again, 10, 60, 3 * HOUR, false);
    ck_assert_ptr_nonnull(
        item_at(host_ask(host, "{'command':'accept','model':'a/m'}"), "accepted"));
    assert_mentions(text_at(host_ask(host, "{'command':'accept','model':'a/m'}"), "error"),
                    "no alert");
    restart();
    play(worse_again, 10, 60, 6 * HOUR, false);
    ck_assert_str_eq(listed(false), "");
    play(worse_again, 10, 60, 12 * HOUR, false);
    ck_assert_str_eq(listed(false), "odd 0");

    struct alert change;
    uint64_t sequence = 0;
    for (; node_alert_change(host->node, sequence, &change); sequence++)
        ck_assert_uint_eq(sequence == 1 ? change.cleared_sequence : change.raised_sequence,
                          sequence + 1);
    ck_assert_uint_eq(sequence, 3);
    host_reload(host, "models: {other: {type: normal, fields: [y]}}");
    ck_assert_str_eq(listed(false), "");
}
END_TEST

static double cycling(int unit, double time)
{
    return fmod(time + 600 * unit, 2 * HOUR) < 1000 ? 100 : INFINITY;
}

START_TEST(machines_in_different_parts_of_their_first_cycle_are_not_odd)
{
    play(cycling, 8, 10, 6 * HOUR, false);
    ck_assert_str_eq(listed(true), "");
}
END_TEST

static double drifting_apart(int unit, double time)
{
    return time > 5 * HOUR && unit >= 5 ? 4.3 : 4;
}

START_TEST(many_units_that_part_together_have_not_left)
{
    play(drifting_apart, 8, 60, 20 * HOUR, true);
    ck_assert_uint_eq(host_count_events(host, "joined"), 2 * 8);
    ck_assert_uint_eq(host_count_events(host, "left"), 0);
    ck_assert(host_has(host, "m/0 parameters mean not_shared a/7"));
}
END_TEST

static double passing(int unit, double time)
{
    return unit == 3 && time > HOUR ? NAN : 4;
}

START_TEST(a_name_that_came_and_went_is_not_counted_for_ever)
{
    play(passing, 4, 600, 12 * HOUR, false);
    ck_assert(number_at(host_ask(host, "{'command':'alerts'}"), "units learning") == 1);
    play(passing, 4, 600, 2 * DAY, false);
    ck_assert(number_at(host_ask(host, "{'command':'alerts'}"), "units learning") == 0);
    ck_assert(number_at(host_ask(host, "{'command':'alerts'}"), "units watched") == 3);
}
END_TEST

/* Two logs take turns of `turn` lines. From its third day, y repeats one value if `sticks`. */
static void play_two_logs(int turn, bool sticks)
{
    static const char *const fields[] = {"x", "y"};
    struct line_settings timed = {.time = {(char *[]){"t"}, 1}};
    struct stream *streams[2];
    for (int log = 0; log < 2; log++)
        streams[log] = stream_new(node_router(host->node), &timed, NULL);
    for (int start = 0; start < 6000; start += turn) {
        for (int log = 0; log < 2; log++) {
            struct buffer lines = {0};
            for (int i = start; i < start + turn; i++)
                buffer_format(&lines, "{\"t\":%d,\"%s\":%d}\n", MONDAY + 60 * i, fields[log],
                              sticks && log && 60 * i > 2 * DAY ? 3 : 1 + i / 3 % 7);
            stream_feed(streams[log], lines.data, lines.length);
            buffer_free(&lines);
        }
    }
    for (int log = 0; log < 2; log++)
        stream_free(streams[log]);
    cluster_run(cluster, 10);
}

START_TEST(a_log_that_runs_ahead_of_another_makes_it_neither_stuck_nor_silent)
{
    static const int turns[] = {1, 5, 50, 500, 1000};
    bool sticks = _i % 2;
    host = cluster_add(cluster, "b", "models: {m: {type: normal, fields: [x, y], period: 1m}}\n");
    play_two_logs(turns[_i / 2], sticks);
    struct alert_list list = node_alerts(host->node, true);
    ck_assert_uint_eq(list.count, sticks);
    if (sticks)
        ck_assert(list.items[0]->kind == ALERT_STUCK && !strcmp(list.items[0]->parameter, "y"));
    free(list.items);
}
END_TEST

TCase *alert_cases(void)
{
    TCase *tests = tcase_create("alerts");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, setup, teardown);
    tcase_add_loop_test(tests, a_backlog_gives_the_dates_that_live_readings_do, 0, 2);
    tcase_add_loop_test(tests, nights_weekends_and_cycles_are_normal_but_a_stop_by_day_is_told, 0,
                        6);
    tcase_add_loop_test(tests, alerts_return_when_a_slip_in_the_configuration_is_undone, 0, 2);
    tcase_add_loop_test(tests, readings_that_are_read_again_do_not_double_the_history, 0, 2);
    tcase_add_test(tests, a_backlog_sorted_by_unit_shows_its_silent_units);
    tcase_add_test(tests, a_unit_with_a_slow_clock_is_not_silent);
    tcase_add_test(tests, peers_that_go_on_show_that_a_first_rest_is_no_night);
    tcase_add_test(tests, a_wild_stamp_a_stopped_daemon_and_a_set_clock_silence_nobody);
    tcase_add_test(tests, readings_with_no_time_fall_silent_by_the_nodes_clock);
    tcase_add_loop_test(tests, only_a_minority_beyond_the_tolerance_is_odd, 0, 4);
    tcase_add_loop_test(tests, one_of_three_is_odd_only_when_it_is_far_out, 0, 2);
    tcase_add_test(tests, getting_worse_company_and_a_restart_do_not_clear_it);
    tcase_add_test(tests, a_late_fault_is_odd_until_the_unit_comes_back);
    tcase_add_test(tests, the_first_of_a_second_make_are_cleared_when_the_rest_come);
    tcase_add_test(tests, an_accepted_difference_is_news_only_when_it_grows);
    tcase_add_test(tests, machines_in_different_parts_of_their_first_cycle_are_not_odd);
    tcase_add_test(tests, many_units_that_part_together_have_not_left);
    tcase_add_test(tests, a_name_that_came_and_went_is_not_counted_for_ever);
    tcase_add_loop_test(tests, a_log_that_runs_ahead_of_another_makes_it_neither_stuck_nor_silent,
                        0, 10);
    return tests;
}
