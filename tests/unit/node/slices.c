/* Long work stops half way and goes on in the next tick. */
#include "cluster.h"

#include "base/memory.h"
#include "input/settings.h"

#include <stdlib.h>
#include <string.h>

enum { UNITS = 300 }; /* two circles */

/* Ticks until nothing is due at the cluster's time, with a request after each tick. Returns the
 * most work that one of them did. */
static size_t tick_in_slices(struct cluster_host *host, const char *request)
{
    size_t most = 0;
    while (node_deadline(host->node) <= host->cluster->now) {
        working.work = 0;
        node_tick(host->node, host->cluster->now);
        most = working.work > most ? working.work : most;
        host->ticks++;
        if (request)
            host_ask(host, request);
    }
    return most;
}

static const char *const SLICED[] = {
    "models: {a: {type: normal, fields: [x], by: id}, b: {type: normal, fields: [x], by: id}}",
    "models: {a: {type: normal, fields: [x], by: id, combine: diffusion, window: 2,"
    " parameters: {mean: {tolerance: 1}, covariance: {tolerance: 1}}}}"};

/* The first is unlike the rest. */
static void feed_units(struct cluster_host *host, int units)
{
    struct random random = {5};
    struct buffer lines = {0};
    for (int i = 0; i < 32 * units; i++)
        buffer_format(&lines, "{\"id\":\"u%d\",\"x\":%.3f}\n", i % units,
                      random_normal(&random) + 9 * !(i % units));
    host_feed(host, lines.data);
    buffer_free(&lines);
}

static struct cluster_host *add_sliced(struct cluster *cluster, int which)
{
    struct cluster_host *host = cluster_add(cluster, "n", SLICED[which]);
    feed_units(host, which ? 40 : UNITS);
    return host;
}

START_TEST(a_step_in_slices_does_a_part_in_each_and_ends_as_a_whole_one_does)
{
    size_t most[2] = {0};
    char *told[2];
    struct buffer saved[2] = {0};
    for (int sliced = 0; sliced < 2; sliced++) {
        struct cluster *cluster = cluster_new(1);
        struct cluster_host *host = add_sliced(cluster, _i);
        working.slicing = sliced;
        most[sliced] = tick_in_slices(host, NULL);
        for (int second = 0; second < 10; second++) {
            cluster->now++;
            tick_in_slices(host, "{'command':'get','model':'a/u1'}");
        }
        working.slicing = false;
        char *events = cJSON_PrintUnformatted(host->events),
             *why = cJSON_PrintUnformatted(host_ask(host, "{'command':'why','model':'a/u2'}"));
        told[sliced] = memory_format("%s%s", events, why);
        node_save(host->node, NULL, &saved[sliced]);
        free(events);
        free(why);
        cluster_free(cluster);
    }
    ck_assert_uint_lt(3 * most[1], most[0]);
    ck_assert(!strcmp(told[0], told[1]));
    ck_assert(saved[0].length == saved[1].length &&
              !memcmp(saved[0].data, saved[1].data, saved[0].length));
    for (int i = 0; i < 2; i++) {
        free(told[i]);
        buffer_free(&saved[i]);
    }
}
END_TEST

START_TEST(a_step_outlasts_what_happens_between_its_slices)
{
    enum { ROWS, EVICTION, RESET, RELOAD };
    struct cluster *cluster = cluster_new(1);
    struct cluster_host *host = add_sliced(cluster, 0);
    working.slicing = true;
    /* Each instance is summed up in a slice, and then the first circle is regrouped. */
    for (int i = 0; i <= UNITS; i++)
        node_tick(host->node, cluster->now);
    ck_assert(node_deadline(host->node) <= cluster->now && !node_settled(host->node));
    struct error error;
    if (_i == RELOAD)
        host_reload(host, "models: {b: {type: normal, fields: [x], by: id}}");
    else if (_i != ROWS)
        ck_assert(node_reset(host->node, _i == RESET ? "a" : "a/u7", cluster->now, &error));
    host_feed_normal(host, "\"id\":\"new\",", "x", 0, 40);
    ck_assert_double_eq(host_get(host, "b/new observations"), 40);
    tick_in_slices(host, NULL);
    working.slicing = false;
    cluster_settle(cluster);
    const cJSON *models = item_at(host_ask(host, "{'command':'get'}"), "models");
    ck_assert_str_eq(text_at(models, "b/u0 parameters mean not_shared n/u7"), "differs");
    ck_assert_int_gt(cJSON_GetArraySize(item_at(models, "b/new parameters mean shared_with")), 0);
    cluster_free(cluster);
}
END_TEST

START_TEST(units_that_come_between_slices_do_not_prolong_the_step)
{
    struct cluster *cluster = cluster_new(1);
    struct cluster_host *host = cluster_add(cluster, "n", SLICED[0]);
    feed_units(host, 3);
    working.slicing = true;
    for (int slices = 0; node_deadline(host->node) <= cluster->now; slices++) {
        ck_assert_int_lt(slices, 30);
        node_tick(host->node, cluster->now);
        feed_units(host, 4 + slices);
    }
    working.slicing = false;
    cluster_free(cluster);
}
END_TEST

START_TEST(records_are_made_in_slices_and_sent_as_they_would_be_at_once)
{
    enum { FEW = 20 };
    const char *yaml = "gossip: {listen: 'ipc:///unused'}\n"
                       "models: {a: {type: normal, fields: [x], by: id}}";
    uint64_t digests[2];
    for (int sliced = 0; sliced < 2; sliced++) {
        struct cluster *cluster = cluster_new(1);
        struct cluster_host *host = cluster_add(cluster, "n", yaml);
        cluster_link(host, cluster_add(cluster, "peer", yaml), true);
        cluster_settle(cluster);
        feed_units(host, FEW);
        size_t before = host->ticks;
        working.slicing = sliced;
        tick_in_slices(host, NULL);
        working.slicing = false;
        /* Each instance is summed up in one slice, and published in another. */
        ck_assert(sliced == (host->ticks - before > 2 * (size_t)FEW));
        ck_assert_uint_gt(cluster->in_flight.length, 0);
        digests[sliced] = cluster->digest;
        cluster_free(cluster);
    }
    ck_assert_uint_eq(digests[0], digests[1]);
}
END_TEST

START_TEST(a_batch_lets_queries_in_between_mixtures)
{
    struct cluster *cluster = cluster_new(1);
    struct cluster_host *host =
        cluster_add(cluster, "n", "models: {a: {type: mixture, fields: [x], by: id}}");
    working.free = 0;
    feed_units(host, 20);
    ck_assert_uint_ge(working.free, 20);
    cluster_free(cluster);
}
END_TEST

START_TEST(the_history_of_a_signal_is_closed_in_slices)
{
    enum { SENSORS = 8, PERIODS = 600 };
    struct cluster *cluster = cluster_new(1);
    struct cluster_host *host =
        cluster_add(cluster, "n", "models: {s: {type: signal, fields: [x], by: id, period: 1m}}");
    struct line_settings timed = {.time = {.items = (char *[]){"t"}, .count = 1}};
    struct stream *stream = stream_new(node_router(host->node), &timed, NULL);
    struct buffer lines = {0};
    for (int i = 0; i < SENSORS * PERIODS; i++)
        buffer_format(&lines, "{\"id\":%d,\"t\":%d,\"x\":%d}\n", i % SENSORS,
                      1500000000 + i / SENSORS * 60, i % 7);
    node_set_calendar(host->node, 1.7e9, cluster->now);
    stream_feed(stream, lines.data, lines.length);
    stream_free(stream);
    working.slicing = true;
    node_tick(host->node, cluster->now += 30);
    double first = host_get(host, "s/0 observations");
    ck_assert(first > 0 && first < 0.5 * PERIODS);
    tick_in_slices(host, NULL);
    working.slicing = false;
    ck_assert_double_eq(host_get(host, "s/0 observations"), PERIODS);
    buffer_free(&lines);
    cluster_free(cluster);
}
END_TEST

TCase *slice_cases(void)
{
    TCase *cases = tcase_create("slices");
    tcase_add_loop_test(cases, a_step_in_slices_does_a_part_in_each_and_ends_as_a_whole_one_does, 0,
                        2);
    tcase_add_loop_test(cases, a_step_outlasts_what_happens_between_its_slices, 0, 4);
    tcase_add_test(cases, units_that_come_between_slices_do_not_prolong_the_step);
    tcase_add_test(cases, records_are_made_in_slices_and_sent_as_they_would_be_at_once);
    tcase_add_test(cases, a_batch_lets_queries_in_between_mixtures);
    tcase_add_test(cases, the_history_of_a_signal_is_closed_in_slices);
    return cases;
}
