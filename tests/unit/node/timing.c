/* When a node wakes, and what time does to it. */
#include "cluster.h"

#include "node/query.h"

#include <math.h>

#define MODEL "models: {m: {type: normal, fields: [x]}}\n"
#define GOSSIP "gossip: {listen: 'ipc:///unused'}\n"

START_TEST(a_lone_idle_node_never_wakes)
{
    struct cluster *cluster = cluster_new(1);
    struct cluster_host *a = cluster_add(cluster, "a", MODEL);
    ck_assert(isinf(node_deadline(a->node)));
    host_feed_normal(a, "", "x", 5, 100);
    ck_assert_double_le(node_deadline(a->node), cluster->now + 1);
    ck_assert(!node_settled(a->node));
    cluster_run(cluster, 600);
    ck_assert(node_settled(a->node));
    ck_assert(isinf(node_deadline(a->node)));
    cluster_free(cluster);
}
END_TEST

static size_t count_problems(const struct cluster_host *host)
{
    struct node_status status = node_status(host->node, host->cluster->now);
    size_t count = status.problem_count;
    status_free(&status);
    return count;
}

START_TEST(a_node_whose_files_or_topics_never_give_a_line_is_unhealthy)
{
    static const char *const configs[] = {
        MODEL "inputs: [file: a]", MODEL "inputs: [mqtt: {broker: h, topics: a}]", MODEL,
        MODEL "inputs: [mqtt: {broker: h, publish: a}]", "models: {}\ninputs: [file: a]"};
    struct cluster *cluster = cluster_new(1);
    struct cluster_host *a = cluster_add(cluster, "a", configs[_i]);
    cluster_run(cluster, 3500);
    ck_assert_uint_eq(count_problems(a), 0);
    cluster_run(cluster, 200);
    ck_assert_uint_eq(count_problems(a), _i < 2);
    host_feed_normal(a, "", "x", 5, 2);
    ck_assert_uint_eq(count_problems(a), 0);
    cluster_free(cluster);
}
END_TEST

START_TEST(a_flood_of_lines_gets_one_step_an_interval)
{
    struct cluster *cluster = cluster_new(2);
    struct cluster_host *a = cluster_add(cluster, "a", MODEL);
    for (int i = 0; i < 200; i++) {
        host_feed_normal(a, "", "x", 5, 2);
        cluster_run(cluster, 0.05);
    }
    ck_assert_uint_ge(a->ticks, 10);
    ck_assert_uint_le(a->ticks, 11);
    cluster_free(cluster);
}
END_TEST

START_TEST(idle_peers_wake_for_heartbeats_and_have_nothing_to_save)
{
    struct cluster *cluster = cluster_new(3);
    struct cluster_host *a = cluster_add(cluster, "a", MODEL GOSSIP);
    struct cluster_host *b = cluster_add(cluster, "b", MODEL GOSSIP);
    cluster_link(a, b, true);
    host_feed_normal(a, "", "x", 5, 100);
    host_feed_normal(b, "", "x", 5, 100);
    cluster_run(cluster, 600);
    uint64_t revision = node_revision(a->node);
    a->ticks = 0;
    cluster_run(cluster, 3600);
    ck_assert_double_le((double)a->ticks, 3 * 3600 / node_heartbeat(a->node));
    ck_assert_uint_eq(node_revision(a->node), revision);
    ck_assert(!node_wants_save(a->node));
    cluster_free(cluster);
}
END_TEST

START_TEST(silence_ages_old_readings_but_not_those_that_end_it)
{
    struct cluster *cluster = cluster_new(4);
    struct cluster_host *a = cluster_add(
        cluster, "a", "models: {m: {type: normal, fields: [x], half_life: 1h, outliers: keep}}");
    host_feed_normal(a, "", "x", 0, 400);
    cluster_run(cluster, 2 * 3600);
    host_feed_normal(a, "", "x", 1, 100);
    cluster_run(cluster, 2);
    /* Two half-lives leave 400 readings the weight of 100. */
    ck_assert_double_eq_tol(host_get(a, "m parameters mean alone estimate 0"), 0.5, 0.02);
    cluster_free(cluster);
}
END_TEST

static uint64_t digest_of_a_run(uint64_t seed)
{
    struct cluster *cluster = cluster_new(seed);
    struct cluster_host *a = cluster_add(cluster, "a", MODEL GOSSIP);
    struct cluster_host *b = cluster_add(cluster, "b", MODEL GOSSIP);
    cluster_link(a, b, true);
    for (int i = 0; i < 50; i++) {
        host_feed_normal(i % 2 ? a : b, "", "x", 5, 3);
        cluster_run(cluster, 1);
    }
    uint64_t digest = cluster->digest;
    cluster_free(cluster);
    return digest;
}

START_TEST(the_seed_decides_every_byte)
{
    ck_assert_uint_eq(digest_of_a_run(5), digest_of_a_run(5));
    ck_assert_uint_ne(digest_of_a_run(5), digest_of_a_run(6));
}
END_TEST

TCase *timing_cases(void)
{
    TCase *cases = tcase_create("timing");
    tcase_add_test(cases, a_lone_idle_node_never_wakes);
    tcase_add_loop_test(cases, a_node_whose_files_or_topics_never_give_a_line_is_unhealthy, 0, 5);
    tcase_add_test(cases, a_flood_of_lines_gets_one_step_an_interval);
    tcase_add_test(cases, idle_peers_wake_for_heartbeats_and_have_nothing_to_save);
    tcase_add_test(cases, silence_ages_old_readings_but_not_those_that_end_it);
    tcase_add_test(cases, the_seed_decides_every_byte);
    return cases;
}
