/* Relay, the horizon, repair, ageing and withdrawal. */
#include "network.h"

#include "base/memory.h"
#include "gossip/store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEARTBEAT = 30, HOUR = 3600 };

static void publish_all(struct test_network *network, int value)
{
    for (size_t i = 0; i < network->count; i++)
        station_set(&network->stations[i], value + (int)i, GOSSIP_LARGE);
}

static bool publishes(const struct station *station)
{
    return station->gossip && station->reading.source && station->reading.value >= 0;
}

/* How many sources of the origin's name are nearer, computed directly. */
static size_t nearer(const struct test_network *network, const struct station *station,
                     const unsigned distances[NODES], size_t origin)
{
    const struct station *all = network->stations;
    uint64_t rank = record_rank(record_id(all[origin].name, "m", "", false), distances[origin]);
    size_t count = 0;
    for (size_t i = 0; i < network->count; i++)
        count += &all[i] != station && publishes(&all[i]) &&
                 all[i].reading.names[0] == all[origin].reading.names[0] &&
                 record_rank(record_id(all[i].name, "m", "", false), distances[i]) < rank;
    return count;
}

/* It holds the newest records of its nearest sources, and no more than its horizon. The last place
 * is not certain, since its own record takes a place at each relay. */
static void assert_holds_nearest(const struct test_network *network, size_t at)
{
    const struct station *station = &network->stations[at];
    unsigned distances[NODES];
    network_distances(network, at, distances);
    size_t held[2] = {0};
    for (size_t i = 0; i < network->count; i++) {
        const struct station *origin = &network->stations[i];
        int value = station_value(station, origin->name);
        held[origin->reading.names[0] - 'a'] += value != NOT_HEARD;
        int expected = i != at && publishes(origin) ? origin->reading.value : NOT_HEARD;
        if (value != expected && (value != NOT_HEARD || nearer(network, station, distances, i) + 1 <
                                                            station->settings.horizon))
            ck_abort_msg("%s holds %d of %s at %u hops, not %d", station->name, value, origin->name,
                         distances[i], expected);
    }
    ck_assert(held[0] <= station->settings.horizon && held[1] <= station->settings.horizon);
}

static void assert_converged(const struct test_network *network)
{
    for (size_t at = 0; at < network->count; at++)
        assert_holds_nearest(network, at);
}

START_TEST(a_change_takes_under_an_interval_for_each_hop)
{
    struct test_network *network = network_new(40, (uint64_t)_i);
    network_random(network, 10);
    network_start(network);
    publish_all(network, 0);
    network_run(network, 20);
    assert_converged(network);
    unsigned distances[NODES];
    network_distances(network, 7, distances);
    double changed = network->now;
    station_set(&network->stations[7], 99, GOSSIP_LARGE);
    network_run(network, 20);
    for (size_t i = 0; i < network->count; i++) {
        const struct heard *heard = station_heard(&network->stations[i], "n7");
        ck_assert(gossip_settled(network->stations[i].gossip));
        if (i == 7)
            continue;
        ck_assert_double_lt(heard->when - changed, distances[i]);
        ck_assert_double_eq_tol(heard->age, heard->when - changed, 0.3);
    }
    network_free(network);
}
END_TEST

static void shake(struct test_network *network, int value)
{
    struct random *random = &network->random;
    struct station *station = &network->stations[random_below(random, network->count)];
    size_t fault = random_below(random, 10);
    if (fault == 0)
        station_start(station);
    if (fault == 1 && station->reading.source)
        station_withdraw(station);
    if (fault == 2) {
        size_t cut = random_below(random, network->count);
        for (size_t i = 0; i < network->count; i++)
            network_link(network, cut, i, false);
    }
    if (fault > 2 || (fault == 0 && value % 2))
        station_set(station, value, GOSSIP_LARGE);
}

START_TEST(every_mix_of_faults_converges_after_healing)
{
    struct test_network *network = network_new(12, (uint64_t)_i);
    network_random(network, (size_t)_i % 4 * 6);
    void *links = memory_copy(network->hears, 1, sizeof network->hears);
    network->loss = 0.3;
    network->duplication = 0.2;
    network->jitter = _i % 3 * 1.5;
    network_start(network);
    for (int step = 0; step < 100; step++) {
        shake(network, step);
        network_run(network, 8 * random_uniform(&network->random));
        if (step % 33 == 0)
            memcpy(network->hears, links, sizeof network->hears);
    }
    network->loss = _i % 2 * 0.3;
    network_run(network, (_i % 2 ? 30 : 4) * HEARTBEAT);
    assert_converged(network);
    for (size_t i = 0; i < network->count; i++)
        ck_assert_uint_eq(network->stations[i].events[GOSSIP_NAME_CLASH], 0);
    free(links);
    network_free(network);
}
END_TEST

static uint64_t total_bytes(const struct test_network *network)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < network->count; i++)
        bytes += network->stations[i].link_bytes;
    return bytes;
}

START_TEST(each_node_keeps_the_nearest_of_each_name_and_then_rests)
{
    struct test_network *network = network_new(60, (uint64_t)_i);
    network_random(network, 30);
    for (size_t i = 0; i < network->count; i++) {
        network->stations[i].settings.horizon = 8;
        network->stations[i].reading.names[0] = i % 5 ? 'a' : 'b';
    }
    network->loss = _i % 2 * 0.2;
    network_start(network);
    publish_all(network, 0);
    network_run(network, (_i % 2 ? 8 : 1) * HEARTBEAT);
    assert_converged(network);
    for (size_t i = 0; i < network->count; i += 3)
        station_withdraw(&network->stations[i]);
    station_start(&network->stations[3]);
    network_run(network, (_i % 2 ? 8 : 1) * HEARTBEAT);
    assert_converged(network);

    network->loss = 0;
    network_run(network, 3 * HEARTBEAT);
    uint64_t before = total_bytes(network);
    network_run(network, 10 * HEARTBEAT);
    ck_assert_uint_lt(total_bytes(network) - before, 11 * network->count * 3 * 200);
    network_free(network);
}
END_TEST

START_TEST(a_record_stays_while_any_of_its_names_wants_it)
{
    struct test_network *network = network_new(5, 1);
    struct station *all = network->stations;
    all[0].settings.horizon = 1;
    memcpy(all[3].reading.names, "ab", 3);
    memcpy(all[4].reading.names, "ba", 3);
    network_line(network);
    network_start(network);
    publish_all(network, 0);
    network_run(network, 10);
    ck_assert_uint_eq(all->heard.count, 2);
    ck_assert_int_eq(station_value(all, "n1") + station_value(all, "n3"), 4);
    all->settings.horizon = 64;
    station_configure(all);
    network_run(network, 3);
    ck_assert_uint_eq(all->heard.count, 4);
    all->settings.horizon = 1;
    station_configure(all);
    ck_assert_uint_eq(all->heard.count, 2);
    network_free(network);
}
END_TEST

START_TEST(a_full_mesh_does_not_relay)
{
    struct test_network *network = network_new(12, 1);
    for (size_t i = 0; i < 144; i++)
        network_link(network, i / 12, i % 12, true);
    network->stations[0].reading.padding = 20000;
    network_start(network);
    network_run(network, 10);
    uint64_t before = total_bytes(network);
    station_set(network->stations, 1, GOSSIP_LARGE);
    network_run(network, 2);
    assert_converged(network);
    ck_assert_uint_lt(total_bytes(network) - before, 1.5 * 11 * 20000);
    network_free(network);
}
END_TEST

START_TEST(large_records_span_messages_under_loss)
{
    struct test_network *network = network_new(3, (uint64_t)_i);
    struct station *all = network->stations;
    const size_t frame = strlen("{\"names\":\"a\",\"pad\":\"\",\"value\":0}");
    const size_t sizes[] = {MESSAGE_PIECE, MESSAGE_PIECE + 1, 2 * MESSAGE_PIECE, GOSSIP_BODY_BYTES};
    all->reading.padding = sizes[_i] - frame;
    network->loss = 0.3;
    network->jitter = 0.5;
    network_line(network);
    network_start(network);
    publish_all(network, 0);
    network_run(network, 10 * HEARTBEAT);
    assert_converged(network);
    all->reading.padding = GOSSIP_BODY_BYTES;
    station_set(all, 1, GOSSIP_LARGE);
    network_run(network, 10 * HEARTBEAT);
    ck_assert(station_has_problem(all, "longer than"));
    ck_assert_int_eq(station_value(all + 2, "n0"), NOT_HEARD);
    network_free(network);
}
END_TEST

START_TEST(the_byte_budget_keeps_the_nearest)
{
    struct test_network *network = network_new(11, 1);
    struct station *all = network->stations;
    for (size_t i = 1; i < network->count; i++)
        all[i].reading.padding = 1000000;
    network_line(network);
    network_start(network);
    publish_all(network, 0);
    network_run(network, 2 * HEARTBEAT);
    ck_assert_double_le(station_status(all, "record_bytes"), GOSSIP_STORE_BYTES);
    ck_assert_int_eq(station_value(all, "n8"), 8);
    ck_assert_int_eq(station_value(all, "n9"), NOT_HEARD);
    station_withdraw(all + 2);
    network_run(network, HEARTBEAT);
    ck_assert_int_eq(station_value(all, "n9"), 9);
    ck_assert(gossip_settled(all->gossip));
    network_free(network);
}
END_TEST

START_TEST(the_count_of_records_is_limited)
{
    struct test_network *network = network_new(2, 1);
    struct station *all = network->stations;
    all[1].settings.horizon = 100000;
    network_line(network);
    network_start(network);
    for (int i = 0; i < MESSAGE_HELD + 10; i++) {
        char instance[TEXT];
        (void)snprintf(instance, TEXT, "%d", i);
        struct gossip_source *source =
            gossip_source_new(all->gossip, "m", instance, GOSSIP_RELAYED, &all->reading);
        gossip_source_update(all->gossip, source, GOSSIP_LARGE, 1, 0);
    }
    network_run(network, HEARTBEAT);
    ck_assert_uint_eq(all[1].heard.count, GOSSIP_RECORDS);
    ck_assert(gossip_settled(all[0].gossip) && gossip_settled(all[1].gossip));
    network_free(network);
}
END_TEST

START_TEST(each_kind_has_its_handlers_and_an_unknown_one_is_only_relayed)
{
    struct test_network *network = network_new(3, 1);
    struct station *all = network->stations;
    all[0].second_kind = all[2].second_kind = true;
    network_line(network);
    network_start(network);
    station_set(all, 7, GOSSIP_LARGE);
    struct gossip_source *source =
        gossip_source_new(all->gossip, "second/m", "", GOSSIP_RELAYED, &all->reading);
    gossip_source_update(all->gossip, source, GOSSIP_LARGE, 1, 0);
    network_run(network, HEARTBEAT);
    station_configure(all + 1);
    const struct heard *heard = index_find(&all[2].heard, record_id("n0", "second/m", "", false));
    ck_assert(heard && heard->value == -7);
    ck_assert_int_eq(station_value(all + 2, "n0"), 7);
    ck_assert_uint_eq(all[1].heard.count, 1);

    gossip_source_withdraw(all->gossip, source, network->now);
    network_run(network, HEARTBEAT);
    ck_assert_uint_eq(all[2].heard.count, 1);
    ck_assert_int_eq(station_value(all + 2, "n0"), 7);
    network_free(network);
}
END_TEST

START_TEST(the_dead_age_out_and_the_living_do_not)
{
    struct test_network *network = network_new(4, 1);
    struct station *all = network->stations;
    network_line(network);
    network_start(network);
    publish_all(network, 0);
    network_run(network, 10);
    station_stop(all);
    network_run(network, 5 * HOUR);
    station_start(all + 3);
    network_run(network, 10);
    ck_assert_double_eq_tol(station_heard(all + 3, "n0")->age, 5 * HOUR + 10, 5);
    network_run(network, HOUR);
    for (size_t i = 1; i < 4; i++)
        ck_assert_int_eq(station_value(all + i, "n0"), NOT_HEARD);
    network_run(network, 24 * HOUR);
    ck_assert_int_eq(station_value(all + 3, "n1"), 1);
    network_free(network);
}
END_TEST

START_TEST(a_withdrawal_outlives_what_it_withdraws)
{
    struct test_network *network = network_new(4, 1);
    struct station *all = network->stations;
    network_line(network);
    network_start(network);
    publish_all(network, 0);
    network_run(network, 10);
    network_link(network, 1, 2, false);
    station_withdraw(all);
    network_run(network, 2);
    station_stop(all);
    network_run(network, 5 * HOUR);
    ck_assert_int_eq(station_value(all + 3, "n0"), 0);
    network_link(network, 1, 2, true);
    network_run(network, 2 * HEARTBEAT);
    for (size_t i = 1; i < 4; i++)
        ck_assert_int_eq(station_value(all + i, "n0"), NOT_HEARD);
    network_free(network);
}
END_TEST

START_TEST(trust_limits_what_is_used_but_not_what_is_relayed)
{
    struct test_network *network = network_new(4, 1);
    struct station *all = network->stations;
    const char *const trust[] = {"n9", "n3", "n0"};
    all[1].settings.trust = trust;
    all[1].settings.trust_count = 2;
    network_line(network);
    network_start(network);
    publish_all(network, 0);
    network_run(network, 10);
    ck_assert_uint_eq(all[0].heard.count, 3);
    ck_assert_uint_eq(all[1].heard.count, 1);
    ck_assert_int_eq(station_value(all + 1, "n3"), 3);
    all[1].settings.trust = trust + 2;
    all[1].settings.trust_count = 1;
    station_configure(all + 1);
    ck_assert_uint_eq(all[1].heard.count, 1);
    ck_assert_int_eq(station_value(all + 1, "n0"), 0);
    network_free(network);
}
END_TEST

START_TEST(one_way_links_live_on_repetition)
{
    struct test_network *network = network_new(5, (uint64_t)_i);
    for (size_t i = 0; i < network->count; i++) {
        network->stations[i].settings.one_way = true;
        network->hears[i][(i + 1) % network->count] = true;
    }
    network->loss = _i ? 0.3 : 0;
    network_start(network);
    publish_all(network, 0);
    network_run(network, _i ? 3 * HOUR : 5);
    assert_converged(network);
    ck_assert(_i || gossip_settled(network->stations[0].gossip));
    network_free(network);
}
END_TEST

START_TEST(one_hop_records_stop_at_neighbours_and_go_with_their_origin)
{
    struct test_network *network = network_new(4, 1);
    struct station *all = network->stations, *origin = all + 1;
    network_line(network);
    network_start(network);
    publish_all(network, 0);
    network_run(network, 10);
    station_withdraw(origin);
    for (int session = 0; session < 2; session++) {
        origin->reading.source =
            gossip_source_new(origin->gossip, "m", "", GOSSIP_ONE_HOP, &origin->reading);
        for (int value = 0; value < 100; value++) {
            station_set(origin, value, GOSSIP_SMALL);
            network_run(network, 1);
            ck_assert_int_eq(station_value(all + 2, "n1"), value);
        }
        ck_assert_uint_eq(station_heard(all, "n1")->degree, 2);
        ck_assert_int_eq(station_value(all + 3, "n1"), NOT_HEARD);
        network->loss = 1;
        station_set(origin, 500, GOSSIP_SMALL);
        network_run(network, 1);
        network->loss = 0;
        network_run(network, HEARTBEAT + 3);
        ck_assert_int_eq(station_value(all, "n1"), 500);
        if (!session)
            station_start(origin);
    }
    station_stop(origin);
    network_run(network, 3 * HEARTBEAT);
    ck_assert_int_eq(station_value(all, "n1"), NOT_HEARD);
    network_free(network);
}
END_TEST

START_TEST(the_same_seed_sends_the_same_bytes)
{
    struct test_network *runs[2];
    for (size_t i = 0; i < 2; i++) {
        runs[i] = network_new(6, 3);
        runs[i]->loss = 0.2;
        runs[i]->stations[2].taped = true;
        network_random(runs[i], 4);
        network_start(runs[i]);
        publish_all(runs[i], 0);
        network_run(runs[i], 100);
    }
    const struct buffer *a = &runs[0]->stations[2].tape, *b = &runs[1]->stations[2].tape;
    ck_assert(a->length > 0 && a->length == b->length && memcmp(a->data, b->data, a->length) == 0);
    network_free(runs[0]);
    network_free(runs[1]);
}
END_TEST

TCase *relay_cases(void)
{
    TCase *cases = tcase_create("relay");
    tcase_add_loop_test(cases, a_change_takes_under_an_interval_for_each_hop, 0, 3);
    tcase_add_loop_test(cases, every_mix_of_faults_converges_after_healing, 0, 12);
    tcase_add_loop_test(cases, each_node_keeps_the_nearest_of_each_name_and_then_rests, 0, 4);
    tcase_add_test(cases, a_record_stays_while_any_of_its_names_wants_it);
    tcase_add_test(cases, a_full_mesh_does_not_relay);
    tcase_add_loop_test(cases, large_records_span_messages_under_loss, 0, 4);
    tcase_add_test(cases, the_byte_budget_keeps_the_nearest);
    tcase_add_test(cases, the_count_of_records_is_limited);
    tcase_add_test(cases, each_kind_has_its_handlers_and_an_unknown_one_is_only_relayed);
    tcase_add_test(cases, the_dead_age_out_and_the_living_do_not);
    tcase_add_test(cases, a_withdrawal_outlives_what_it_withdraws);
    tcase_add_test(cases, trust_limits_what_is_used_but_not_what_is_relayed);
    tcase_add_loop_test(cases, one_way_links_live_on_repetition, 0, 3);
    tcase_add_test(cases, one_hop_records_stop_at_neighbours_and_go_with_their_origin);
    tcase_add_test(cases, the_same_seed_sends_the_same_bytes);
    return cases;
}
