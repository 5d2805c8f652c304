/* The test behind `odd`, bad summaries, and what alerts cost a large fleet. */
#include "../../../daemon/diffest-sim/network/network.h"
#include "../unit.h"
#include "alert/book.h"
#include "alert/majority.h"
#include "alert/summary.h"
#include "base/memory.h"
#include "combine/estimator.h"
#include "config/config.h"
#include "node/query.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const size_t FLEETS[] = {4, 6, 10, 33, 100};

static size_t count_odd(const struct measure *measures, size_t count)
{
    struct majority majority = majority_find(measures, count);
    size_t odd = 0;
    for (size_t i = 0; i < count; i++)
        odd += fabs(measures[i].value - majority.centre) >
               majority_bound(&majority, measures[i].error);
    return odd;
}

START_TEST(natural_spread_is_seldom_odd_and_a_quarter_cannot_hide)
{
    enum { RUNS = 1000 };
    struct random random = {7};
    size_t count = FLEETS[_i], alarms = 0, found = 0;
    for (size_t run = 0; run < RUNS; run++) {
        struct measure measures[100];
        for (size_t i = 0; i < count; i++)
            measures[i] = (struct measure){random_normal(&random), 0.01};
        alarms += count_odd(measures, count) > 0;
        for (size_t i = 0; i < count / 4; i++)
            measures[i].value += 100;
        found += count_odd(measures, count) == count / 4;
    }
    ck_assert_uint_le(alarms, RUNS / 100);
    ck_assert_uint_ge(found, RUNS - RUNS / 100);
}
END_TEST

START_TEST(a_summary_is_evidence_of_nothing_and_is_refused_when_cut_or_unprintable)
{
    struct alert alert = {.subject = {"a", "m", "p"}, ALERT_ODD, .cleared = NAN, .message = "warm"};
    struct order order = {1, "b", NULL};
    struct buffer body = {0};
    struct error error;
    summary_encode(
        &(struct summary){.alerts = &alert, .alert_count = 1, .orders = &order, .order_count = 1},
        &body);
    struct evidence *evidence = evidence_decode(body.data, body.length, &error);
    ck_assert_ptr_null(evidence_name(evidence, 0));
    evidence_release(evidence);
    struct summary *summary = summary_decode(body.data, body.length, &error);
    ck_assert_str_eq(summary->alerts->message, "warm");
    ck_assert_ptr_null(summary->orders->unit);
    summary_free(summary);
    for (size_t length = 0; length < body.length; length++)
        ck_assert_ptr_null(summary_decode(body.data, length, &error));
    memcpy(strstr(body.data, "warm"), "\\n\\n", 4);
    ck_assert_ptr_null(summary_decode(body.data, body.length, &error));
    buffer_free(&body);
}
END_TEST

START_TEST(the_largest_of_a_kind_is_first_on_other_nodes_and_after_a_restart)
{
    struct alert alerts[] = {
        {{"a", "m", "slight"}, ALERT_OFF, .size = -700, .share = 0.07, .raised = 1},
        {{"a", "m", "severe"}, ALERT_OFF, .size = -95, .share = 0.95, .raised = 2},
        {{"a", "m", "warm"}, ALERT_ODD, .size = 2, .raised = 1},
        {{"a", "m", "frozen"}, ALERT_ODD, .size = -9, .raised = 2},
        {{"a", "m", "older"}, ALERT_STUCK, .size = 0, .raised = 1},
        {{"a", "m", "newer"}, ALERT_STUCK, .size = 85, .raised = 2}};
    const char *expected[] = {"older", "newer", "severe", "slight", "frozen", "warm"};
    for (size_t i = 0; i < COUNT_OF(alerts); i++) {
        alerts[i].cleared = NAN;
        alerts[i].message = "faulty";
    }
    struct buffer body = {0}, saved = {0};
    struct book heard = {0}, restored = {0};
    struct error error;
    summary_encode(&(struct summary){.alerts = alerts, .alert_count = COUNT_OF(alerts)}, &body);
    struct summary *summary = summary_decode(body.data, body.length, &error);
    for (size_t i = 0; i < summary->alert_count; i++)
        book_raise(&heard, &summary->alerts[i]);
    book_archive(&heard, &(struct archive){.out = &saved});
    book_archive(&restored, &(struct archive){.in = saved.data, .left = saved.length});
    struct alert_list list = {0};
    book_list(&restored, false, &list);
    ck_assert_uint_eq(list.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ck_assert_str_eq(list.items[i]->subject.instance, expected[i]);
    free(list.items);
    book_free(&heard);
    book_free(&restored);
    summary_free(summary);
    buffer_free(&body);
    buffer_free(&saved);
}
END_TEST

struct outbreak {
    size_t victim, raised;
    bool starved;
};

static void count_raised(void *context, size_t index, const struct node_event *event)
{
    (void)index;
    ((struct outbreak *)context)->raised += event->kind == NODE_RAISED;
}

static bool afflict(void *context, size_t index, struct node *node, double now)
{
    const struct outbreak *outbreak = context;
    struct node_status status = {0};
    if (index != outbreak->victim)
        return false;
    if (outbreak->starved)
        status_add_finding(&status, (struct finding){FINDING_REJECTING, .subject = "in"}, "bad");
    node_review_health(node, &status, now);
    status_free(&status);
    return true;
}

/* A day of 100 alerts, each raised and cleared, on a grid. */
static double bytes_of_a_day(size_t count, bool summarise, double *slowest)
{
    /* A packet takes a round for each hop, so a round is as short as a relay's own wait. */
    enum { SECOND = 4, DAY = 86400 * SECOND, ALERTS = 100, SETTLED = 600 * SECOND };
    static const char yaml[] = "gossip: {listen: 'ipc:///unused'}\nmodels: {}\n";
    struct error error;
    struct arena arena = {0};
    struct config *config = config_parse(yaml, strlen(yaml), "test.yaml", &error);
    struct names names = {arena_new(&arena, count, sizeof(char *)), count};
    const struct config **configs = arena_new(&arena, count, sizeof(struct config *));
    for (size_t i = 0; i < count; i++) {
        names.items[i] = arena_keep(&arena, memory_format("gateway-%zu", i));
        configs[i] = config;
    }
    struct topology *topology = topology_new(&arena, count);
    topology_shape(topology, SHAPE_GRID, 0, &(struct random){1});
    struct outbreak outbreak = {0};
    struct network *network = network_new(&(struct network_setup){
        topology, &names, configs, 1.0 / SECOND, .summarise = summarise, .seed = 1, .feed = afflict,
        .event = count_raised, .context = &outbreak});
    for (size_t i = 0; i < count; i++)
        network_start(network, i, NULL);
    network_wait(network, SETTLED);
    uint64_t before = network_traffic(network).bytes;
    for (size_t i = 0; i < ALERTS; i++) {
        int64_t start = SETTLED + (int64_t)i * (DAY / ALERTS), round = start;
        outbreak.victim = i * count / ALERTS;
        outbreak.starved = true;
        outbreak.raised = 0;
        network_play(network, round);
        while (summarise && outbreak.raised < count && round < start + 300 * SECOND)
            network_wait(network, ++round);
        *slowest = fmax(*slowest, (double)(round - start) / SECOND);
        ck_assert_uint_eq(outbreak.raised, summarise ? count : 1);
        outbreak.starved = false;
        network_play(network, start + 400 * SECOND);
    }
    network_wait(network, SETTLED + DAY);
    double bytes = (double)(network_traffic(network).bytes - before) / (double)count;
    network_free(network);
    config_free(config);
    arena_free(&arena);
    return bytes;
}

/* DIFFESTD_NODES=1000 measures the figures of docs/results.md. */
START_TEST(an_alert_reaches_every_node_within_a_minute_and_costs_little)
{
    const char *wanted = getenv("DIFFESTD_NODES");
    size_t count = wanted ? strtoul(wanted, NULL, 10) : 9;
    double slowest = 0, idle = bytes_of_a_day(count, false, &slowest);
    double cost = bytes_of_a_day(count, true, &slowest) - idle;
    if (wanted)
        fprintf(stderr, "slowest %.0f s; %.0f bytes a node and day, on %.0f\n", slowest, cost,
                idle);
    ck_assert_double_le(slowest, 60);
    ck_assert_double_lt(cost, 1e6);
}
END_TEST

void unit_add(Suite *suite)
{
    TCase *tests = tcase_create("alert");
    tcase_set_timeout(tests, 1800);
    tcase_add_loop_test(tests, natural_spread_is_seldom_odd_and_a_quarter_cannot_hide, 0,
                        COUNT_OF(FLEETS));
    tcase_add_test(tests, a_summary_is_evidence_of_nothing_and_is_refused_when_cut_or_unprintable);
    tcase_add_test(tests, the_largest_of_a_kind_is_first_on_other_nodes_and_after_a_restart);
    tcase_add_test(tests, an_alert_reaches_every_node_within_a_minute_and_costs_little);
    suite_add_tcase(suite, tests);
}
