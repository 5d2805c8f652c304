/* Heartbeats, replays, restarts and namesakes. */
#include "network.h"

#include <string.h>

enum { HEARTBEAT = 30, HOUR = 3600 };

/* A running line in which node i has published i. */
static struct test_network *running_line(size_t count, uint64_t seed)
{
    struct test_network *network = network_new(count, seed);
    network_line(network);
    network_start(network);
    network->stations[0].taped = true;
    for (size_t i = 0; i < count; i++)
        station_set(&network->stations[i], (int)i, GOSSIP_LARGE);
    network_run(network, 10 * HEARTBEAT);
    return network;
}

START_TEST(a_dead_link_is_stale_within_three_heartbeats_and_recovers)
{
    struct test_network *network = running_line(2, 1);
    struct station *a = network->stations, *b = a + 1;
    network_run(network, 7 * _i);
    ck_assert(station_sees(a, "n1", "alive"));
    network_link(network, 0, 1, false);
    station_set(b, 7, GOSSIP_LARGE);
    network_run(network, 3 * HEARTBEAT);
    ck_assert(station_sees(a, "n1", "stale"));
    ck_assert_int_eq(station_value(a, "n1"), 1);
    network_link(network, 0, 1, true);
    network_run(network, HEARTBEAT + 5);
    ck_assert(station_sees(a, "n1", "alive"));
    ck_assert_int_eq(station_value(a, "n1"), 7);
    ck_assert_uint_eq(a->events[GOSSIP_PEER_CAME], 2);
    ck_assert_uint_eq(a->events[GOSSIP_PEER_WENT], 1);
    network_free(network);
}
END_TEST

START_TEST(a_half_open_link_is_shown_at_both_ends)
{
    struct test_network *network = running_line(2, 1);
    struct station *a = network->stations, *b = a + 1;
    network->hears[0][1] = false;
    network_run(network, 3 * HEARTBEAT);
    ck_assert(!station_sees(a, "n1", "alive"));
    ck_assert(station_sees(b, "n0", "stale"));
    network_run(network, HEARTBEAT);
    ck_assert(station_sees(a, "n1", "one-way"));
    network_run(network, 10 * HEARTBEAT);
    double before = station_status(a, "messages_sent");
    network_run(network, HOUR);
    ck_assert_double_le(station_status(a, "messages_sent") - before, 2.1 * HOUR / HEARTBEAT);
    ck_assert(gossip_settled(a->gossip));
    network_free(network);
}
END_TEST

START_TEST(loss_does_not_make_peers_flap)
{
    struct test_network *network = running_line(2, 1);
    network->loss = 0.3;
    network_run(network, 1000 * HEARTBEAT);
    ck_assert_uint_le(network->stations[0].events[GOSSIP_PEER_WENT], 2);
    network_free(network);
}
END_TEST

START_TEST(a_replay_changes_nothing_and_keeps_no_one_alive)
{
    struct test_network *network = running_line(2, 1);
    struct station *a = network->stations, *b = a + 1;
    a->taped = false;
    station_set(a, 5, GOSSIP_LARGE);
    network_run(network, 2);
    station_stop(a);
    unsigned times = station_heard(b, "n0")->times;
    for (int i = 0; i < 3 * HEARTBEAT; i++) {
        station_replay(b, &a->tape);
        network_run(network, 1);
    }
    ck_assert(station_sees(b, "n0", "stale"));
    ck_assert_uint_eq(station_replay(b, &a->tape), 0);
    ck_assert_uint_eq(station_heard(b, "n0")->times, times);
    ck_assert_int_eq(station_value(b, "n0"), 5);

    station_start(b);
    network_run(network, 1);
    ck_assert_uint_eq(station_replay(b, &a->tape), 0);
    network_run(network, 5);
    ck_assert_int_eq(station_value(b, "n0"), NOT_HEARD);
    ck_assert_uint_eq(gossip_degree(b->gossip), 0);
    network_free(network);
}
END_TEST

START_TEST(its_own_messages_are_no_namesake)
{
    struct test_network *network = running_line(2, 1);
    struct station *a = network->stations;
    a->taped = false;
    for (int session = 0; session < 2; session++) {
        station_replay(a, &a->tape);
        network_run(network, 5);
        ck_assert_uint_eq(gossip_degree(a->gossip), 1);
        station_start(a);
    }
    ck_assert_uint_eq(a->events[GOSSIP_NAME_CLASH], 0);
    network_free(network);
}
END_TEST

START_TEST(a_restarted_node_overtakes_its_old_records)
{
    struct test_network *network = running_line(4, (uint64_t)_i);
    struct station *a = network->stations, *far = a + 3;
    for (int value = 10; value < 20; value++) {
        station_set(a, value, GOSSIP_LARGE);
        network_run(network, 0.1 + _i);
        station_start(a);
        if (value % 3 == 0)
            station_start(a + 1);
        station_set(a, value + 100, GOSSIP_UNCHANGED);
        network_run(network, 8);
        ck_assert_int_eq(station_value(far, "n0"), value + 100);
        ck_assert_int_eq(station_value(a, "n3"), 3);
    }
    ck_assert_uint_eq(gossip_degree(a[1].gossip), 2);
    for (size_t i = 0; i < 4; i++)
        ck_assert_uint_eq(a[i].events[GOSSIP_NAME_CLASH] + a[i].events[GOSSIP_PEER_WENT], 0);
    network_free(network);
}
END_TEST

START_TEST(evidence_lost_in_a_restart_is_withdrawn)
{
    struct test_network *network = running_line(3, 1);
    struct station *a = network->stations;
    station_start(a);
    network_run(network, 6);
    ck_assert_int_eq(station_value(a + 2, "n0"), NOT_HEARD);
    station_start(a);
    network_run(network, 6);
    station_set(a, 8, GOSSIP_SMALL);
    network_run(network, 6);
    ck_assert_int_eq(station_value(a + 2, "n0"), 8);
    ck_assert_uint_eq(a->events[GOSSIP_NAME_CLASH], 0);
    network_free(network);
}
END_TEST

START_TEST(evidence_restored_at_the_first_step_is_never_withdrawn)
{
    struct test_network *network = running_line(2, 1);
    struct station *a = network->stations;
    station_start(a);
    network_run(network, 1.5);
    ck_assert_int_eq(station_value(a + 1, "n0"), 0);
    station_set(a, 8, GOSSIP_UNCHANGED);
    network_run(network, 3);
    ck_assert_int_eq(station_value(a + 1, "n0"), 8);
    network_free(network);
}
END_TEST

/* At the ends of a line: as neighbours or one apart with no records, and far apart with them. */
START_TEST(namesakes_are_both_told_until_one_goes)
{
    size_t count = (size_t)_i;
    struct test_network *network = network_new(count, 1);
    struct station *a = network->stations, *twin = a + count - 1;
    memcpy(twin->name, a->name, TEXT);
    network_line(network);
    network_start(network);
    if (count > 3) {
        station_set(a, 1, GOSSIP_LARGE);
        station_set(twin, 2, GOSSIP_LARGE);
    }
    network_run(network, HEARTBEAT);
    for (int i = 0; i < 100; i++) {
        ck_assert(station_has_problem(a, "also named n0"));
        ck_assert(station_has_problem(twin, "also named n0"));
        network_run(network, HEARTBEAT);
    }
    ck_assert_uint_eq(a->events[GOSSIP_NAME_CLASH], 1);
    ck_assert_uint_le(a->reading.published, 50);
    ck_assert_uint_le(a[1].heard.count, 1);
    station_stop(twin);
    network_run(network, 12 * HEARTBEAT);
    ck_assert(!station_has_problem(a, ""));
    if (count > 3)
        ck_assert_int_eq(station_value(a + count - 2, "n0"), 1);
    network_free(network);
}
END_TEST

START_TEST(nodes_need_not_share_an_interval)
{
    struct test_network *network = network_new(2, 1);
    struct station *quick = network->stations, *slow = quick + 1;
    quick->settings.interval = 0.1;
    slow->settings.interval = 600;
    network_line(network);
    network_start(network);
    station_set(slow, 1, GOSSIP_LARGE);
    network_run(network, 2 * HOUR);
    ck_assert_int_eq(station_value(quick, "n1"), 1);
    ck_assert_uint_eq(quick->events[GOSSIP_PEER_WENT] + slow->events[GOSSIP_PEER_WENT], 0);
    network_free(network);
}
END_TEST

TCase *liveness_cases(void)
{
    TCase *cases = tcase_create("liveness");
    tcase_add_loop_test(cases, a_dead_link_is_stale_within_three_heartbeats_and_recovers, 0, 5);
    tcase_add_test(cases, a_half_open_link_is_shown_at_both_ends);
    tcase_add_test(cases, loss_does_not_make_peers_flap);
    tcase_add_test(cases, a_replay_changes_nothing_and_keeps_no_one_alive);
    tcase_add_test(cases, its_own_messages_are_no_namesake);
    tcase_add_loop_test(cases, a_restarted_node_overtakes_its_old_records, 0, 4);
    tcase_add_test(cases, evidence_lost_in_a_restart_is_withdrawn);
    tcase_add_test(cases, evidence_restored_at_the_first_step_is_never_withdrawn);
    tcase_add_loop_test(cases, namesakes_are_both_told_until_one_goes, 2, 7);
    tcase_add_test(cases, nodes_need_not_share_an_interval);
    return cases;
}
