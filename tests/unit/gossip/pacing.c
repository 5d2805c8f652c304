/* How often records are published, and what that costs. */
#include "network.h"

enum { HOUR = 3600, DAY = 24 * HOUR };

static struct test_network *running_pair(void)
{
    struct test_network *network = network_new(2, 1);
    network_line(network);
    network_start(network);
    network_run(network, 10);
    return network;
}

static void trickle(struct station *station, int seconds, int gap, enum gossip_change change)
{
    for (int second = 0; second < seconds; second += gap) {
        station_set(station, station->reading.value + 1, change);
        network_run(station->network, gap);
    }
}

START_TEST(a_trickle_is_cheap_and_its_end_is_not_lost)
{
    struct test_network *network = running_pair();
    struct station *a = network->stations;
    int gap = _i ? 60 : 1;
    trickle(a, DAY, gap, GOSSIP_SMALL);
    ck_assert_uint_ge(a->reading.published, 24);
    ck_assert_uint_le(a->reading.published, 60);
    network_run(network, 2 * gap);
    ck_assert_int_eq(station_value(a + 1, "n0"), a->reading.value);
    network_free(network);
}
END_TEST

START_TEST(a_burst_and_its_refinements_are_complete_within_intervals)
{
    struct test_network *network = running_pair();
    struct station *a = network->stations;
    trickle(a, 2 * HOUR, 1, GOSSIP_SMALL);
    for (int burst = 0; burst < 3; burst++) {
        trickle(a, 3, 1, GOSSIP_SMALL);
        for (int refinement = 0; refinement < 4; refinement++) {
            network_run(network, 1);
            ck_assert_int_eq(station_value(a + 1, "n0"), a->reading.value);
            a->reading.value++;
            gossip_source_update(a->gossip, a->reading.source, GOSSIP_SMALL, a->reading.rows,
                                 network->now);
        }
        network_run(network, 100);
    }
    network_free(network);
}
END_TEST

START_TEST(large_changes_go_at_once_but_not_without_limit)
{
    struct test_network *network = running_pair();
    struct station *a = network->stations;
    for (int i = 0; i < 40; i++) {
        trickle(a, 1, 1, GOSSIP_LARGE);
        ck_assert_int_eq(station_value(a + 1, "n0"), a->reading.value);
    }
    trickle(a, HOUR, 1, GOSSIP_LARGE);
    ck_assert_uint_le(a->reading.published, 100);
    ck_assert_int_ge(station_value(a + 1, "n0"), a->reading.value - 125);
    network_free(network);
}
END_TEST

START_TEST(nothing_to_share_sends_nothing_and_withdraws)
{
    struct test_network *network = running_pair();
    struct station *a = network->stations;
    const int values[] = {-1, 3, -1, 4};
    for (size_t i = 0; i < 4; i++) {
        station_set(a, values[i], GOSSIP_LARGE);
        network_run(network, 1);
        ck_assert_int_eq(station_value(a + 1, "n0"), values[i]);
        ck_assert(gossip_settled(a->gossip));
    }
    network_free(network);
}
END_TEST

/* Bodies of 600 bytes, a small change at each reading, and 40 large ones that grow rarer. */
START_TEST(a_day_of_fifteen_nodes_costs_under_five_megabytes_each)
{
    struct test_network *network = network_new(15, 1);
    network_random(network, 12);
    network_start(network);
    for (int minute = 0, large = 0; minute < DAY / 60; minute++) {
        bool is_large = minute >= large * large * 0.9;
        large += is_large;
        for (size_t i = 0; i < network->count; i++) {
            network->stations[i].reading.padding = 570;
            station_set(&network->stations[i], minute, is_large ? GOSSIP_LARGE : GOSSIP_SMALL);
            network_run(network, 4);
        }
    }
    uint64_t bytes = 0;
    for (size_t i = 0; i < network->count; i++)
        bytes += network->stations[i].link_bytes;
    ck_assert_uint_lt(bytes / network->count, 5000000);
    network_free(network);
}
END_TEST

TCase *pacing_cases(void)
{
    TCase *cases = tcase_create("pacing");
    tcase_add_loop_test(cases, a_trickle_is_cheap_and_its_end_is_not_lost, 0, 2);
    tcase_add_test(cases, a_burst_and_its_refinements_are_complete_within_intervals);
    tcase_add_test(cases, large_changes_go_at_once_but_not_without_limit);
    tcase_add_test(cases, nothing_to_share_sends_nothing_and_withdraws);
    tcase_add_test(cases, a_day_of_fifteen_nodes_costs_under_five_megabytes_each);
    return cases;
}
