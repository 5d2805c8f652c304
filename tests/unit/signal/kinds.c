/* How a node with more units than one panel holds sorts them by kind. */
#include "gateway.h"

#include "signal/signal_state.h"

#include <math.h>
#include <stdio.h>

enum { MOST = 144 };

/* The names say nothing of who is whose kin. */
struct fleet {
    struct gateway gateway;
    struct random random;
    size_t count, hour, kinds[MOST];
    double climates[MOST], faults[MOST], readings[MOST];
};

static void open_fleet(struct fleet *fleet, size_t count, size_t kinds, int seed)
{
    *fleet = (struct fleet){.random = {(uint64_t)seed}, .count = count};
    open_gateway(&fleet->gateway);
    for (size_t i = 0; i < MOST; i++)
        fleet->kinds[i] = i % kinds;
}

static void run(struct fleet *fleet, size_t hours)
{
    for (; hours--; fleet->hour++) {
        size_t before = fleet->gateway.verdicts;
        for (size_t c = 0; c < MOST; c++)
            fleet->climates[c] = 0.6 * fleet->climates[c] + random_normal(&fleet->random);
        for (size_t i = 0; i < fleet->count; i++)
            fleet->readings[i] = 500 + fleet->climates[fleet->kinds[i]] + fleet->faults[i] +
                                 0.1 * random_normal(&fleet->random);
        close_hour(&fleet->gateway, (double)fleet->hour, fleet->readings, 0, fleet->count);
        signal_step(fleet->gateway.signal, 0, 0, true);
        ck_assert_uint_eq(fleet->gateway.verdicts - before, fleet->count);
    }
}

static const struct seated_unit *unit_of(const struct fleet *fleet, size_t i)
{
    char name[24];
    snprintf(name, sizeof name, "%zu", i);
    return seating_find(&fleet->gateway.signal->seating, NULL, name);
}

static struct signal_view view_of(const struct fleet *fleet, size_t i)
{
    struct signal_view view;
    signal_view(fleet->gateway.signal, unit_of(fleet, i)->instance, &view);
    return view;
}

static void assert_sorted(const struct fleet *fleet)
{
    const struct seated_panel *homes[MOST];
    size_t wrong = 0;
    for (size_t i = 0; i < fleet->count; i++) {
        homes[i] = unit_of(fleet, i)->home;
        for (size_t j = 0; j < i; j++)
            wrong += (homes[i] == homes[j]) != (fleet->kinds[i] == fleet->kinds[j]);
        struct signal_verdict verdict = view_of(fleet, i).verdict;
        ck_assert_msg(!verdict.off.stands, "%zu is off", i);
        /* Without its kin, a unit's interval would be some 5 wide. */
        ck_assert_double_lt(verdict.expectation.high - verdict.expectation.low, 2);
        ck_assert_double_eq_tol(verdict.expectation.expected, fleet->readings[i], 0.7);
    }
    ck_assert_uint_eq(wrong, 0);
}

START_TEST(each_kind_gets_a_narrow_panel_of_its_own)
{
    struct fleet fleet;
    open_fleet(&fleet, 144, 12, _i);
    run(&fleet, 70);
    restart(&fleet.gateway);
    run(&fleet, 20);
    restart(&fleet.gateway);
    run(&fleet, 22);
    assert_sorted(&fleet);
    for (size_t i = 0; i < fleet.count; i++) {
        struct signal_view view = view_of(&fleet, i);
        ck_assert(view.verdict.judged && isfinite(view.level));
        ck_assert_uint_eq(panel_width(unit_of(&fleet, i)->home->panel), 12 + GUEST_SEATS);
    }
    signal_free(fleet.gateway.signal);
}

/* The first panel is settled with three kinds in it, before there is any other. */
START_TEST(units_that_come_one_by_one_find_their_kinds)
{
    struct fleet fleet;
    open_fleet(&fleet, 30, 3, _i);
    for (; fleet.count < 72; fleet.count++)
        run(&fleet, 4);
    run(&fleet, TRAIL);
    assert_sorted(&fleet);
    signal_free(fleet.gateway.signal);
}

START_TEST(a_newcomer_is_placed_once_it_is_known_and_always_has_an_expected_value)
{
    struct fleet fleet;
    open_fleet(&fleet, 60, 2, 1);
    run(&fleet, 90);
    fleet.count++;
    run(&fleet, 50);
    fleet.count++;
    for (size_t hour = 0; hour < 90; hour++) {
        run(&fleet, 1);
        if (hour == 10)
            restart(&fleet.gateway);
        ck_assert(isfinite(view_of(&fleet, 60).verdict.expectation.expected));
        ck_assert(hour < 30 || isfinite(view_of(&fleet, 61).verdict.expectation.expected));
        if (hour == 50)
            ck_assert(!unit_of(&fleet, 60)->home->unsettled &&
                      unit_of(&fleet, 61)->home->unsettled);
    }
    assert_sorted(&fleet);
    signal_free(fleet.gateway.signal);
}

/* Of a second kind there are two units or four, and one of those is faulty. */
START_TEST(a_few_strays_and_a_unit_in_alert_stay_where_they_are_known)
{
    size_t strays = _i ? 4 : 2;
    struct fleet fleet;
    open_fleet(&fleet, MOST_HOMES, 1, 1);
    for (size_t i = 0; i < strays; i++)
        fleet.kinds[i] = 1;
    run(&fleet, 100);
    fleet.faults[0] = _i ? 5 : 0;
    run(&fleet, 10);
    fleet.count++;
    run(&fleet, TRAIL + 2);
    ck_assert_int_eq(view_of(&fleet, 0).verdict.off.stands, _i);
    for (size_t i = 0; i < strays; i++)
        ck_assert_int_eq(unit_of(&fleet, i)->home == unit_of(&fleet, 9)->home, !_i || !i);
    signal_free(fleet.gateway.signal);
}

START_TEST(units_that_are_like_no_other_still_have_company)
{
    struct fleet fleet;
    size_t lonely = 0;
    open_fleet(&fleet, 70, 70, 1);
    run(&fleet, TRAIL + 2);
    for (size_t i = 0; i < fleet.count; i++)
        lonely += unit_of(&fleet, i)->home->homes < 8;
    ck_assert_uint_lt(lonely, 8);
    signal_free(fleet.gateway.signal);
}

/* The second panel has seen only a warmer season. */
START_TEST(panels_of_different_ages_tell_levels_on_one_scale)
{
    struct fleet fleet;
    open_fleet(&fleet, MOST_HOMES, 1, 1);
    run(&fleet, 100);
    fleet.count += 20;
    for (size_t hour = 0; hour < 120; hour++) {
        for (size_t i = 0; i < fleet.count; i++)
            fleet.faults[i] = 0.03 * (double)hour + (i == 60);
        run(&fleet, 1);
    }
    ck_assert_double_eq_tol(view_of(&fleet, 60).level, 1, 0.1);
    ck_assert_double_eq_tol(view_of(&fleet, 61).level, 0, 0.1);
    signal_free(fleet.gateway.signal);
}

START_TEST(units_come_and_go_across_panels_and_restarts)
{
    struct random random = {(uint64_t)_i};
    struct gateway ours, peers[3];
    const char *names[] = {"b", "c", "d"};
    double readings[150];
    open_gateway(&ours);
    for (size_t p = 0; p < 3; p++)
        open_gateway(&peers[p]);
    for (size_t hour = 0; hour < 96; hour++) {
        size_t count = 1 + random_below(&random, 150), before = ours.verdicts;
        for (size_t i = 0; i < 150; i++)
            readings[i] = (double)hour + random_normal(&random);
        char gone[24];
        snprintf(gone, sizeof gone, "%zu", random_below(&random, 150));
        signal_drop(ours.signal, gone);
        for (size_t p = 0; p < 3 && p * 10 <= hour; p++) {
            close_hour(&peers[p], (double)hour, readings, 0, 70);
            tell(&peers[p], names[p], &ours);
        }
        close_hour(&ours, (double)hour, readings, 0, count);
        signal_step(ours.signal, 0, 0, true);
        ck_assert_uint_ge(ours.verdicts - before, count);
        if (hour % 20 == 19)
            restart(&ours);
    }
    signal_free(ours.signal);
    for (size_t p = 0; p < 3; p++)
        signal_free(peers[p].signal);
}

void add_kinds(Suite *suite)
{
    TCase *tcase = tcase_create("kinds");
    tcase_add_loop_test(tcase, each_kind_gets_a_narrow_panel_of_its_own, 0, 2);
    tcase_add_loop_test(tcase, units_that_come_one_by_one_find_their_kinds, 0, 2);
    tcase_add_test(tcase, a_newcomer_is_placed_once_it_is_known_and_always_has_an_expected_value);
    tcase_add_loop_test(tcase, a_few_strays_and_a_unit_in_alert_stay_where_they_are_known, 0, 2);
    tcase_add_test(tcase, units_that_are_like_no_other_still_have_company);
    tcase_add_test(tcase, panels_of_different_ages_tell_levels_on_one_scale);
    tcase_add_loop_test(tcase, units_come_and_go_across_panels_and_restarts, 0, 2);
    suite_add_tcase(suite, tcase);
}
