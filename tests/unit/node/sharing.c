/* What nodes learn from each other. */
#include "cluster.h"

#include <string.h>

#define GOSSIP "gossip: {listen: 'ipc:///unused'}\n"
#define PLAIN GOSSIP "models: {m: {type: normal, fields: [x]}}\n"
#define ALWAYS "models: {m: {type: normal, fields: [x], parameters: {mean: {share: always}}}}\n"
#define BY GOSSIP "models: {m: {type: normal, fields: [x], by: probe}}\n"
#define MEAN "m parameters mean "

static struct cluster *cluster;
static struct cluster_host *a, *b, *c;

static void finish(void)
{
    cluster_free(cluster);
}

/* a -- b -- c */
static void start_line(uint64_t seed, const char *ends, const char *middle)
{
    cluster = cluster_new(seed);
    a = cluster_add(cluster, "a", ends);
    b = cluster_add(cluster, "b", middle);
    c = cluster_add(cluster, "c", ends);
    cluster_link(a, b, true);
    cluster_link(b, c, true);
    cluster_run(cluster, 5);
}

static void feed_line(double mean_a, double mean_b, double mean_c)
{
    host_feed_normal(a, "", "x", mean_a, 200);
    host_feed_normal(b, "", "x", mean_b, 200);
    host_feed_normal(c, "", "x", mean_c, 200);
    cluster_settle(cluster);
}

START_TEST(equal_nodes_pool_across_one_that_differs)
{
    start_line(1, PLAIN, PLAIN);
    feed_line(5, 9, 5);
    ck_assert_double_gt(host_get(a, MEAN "shared_with c"), 0.5);
    ck_assert_double_lt(host_get(a, MEAN "shared_with b"), 0.05);
    ck_assert_double_lt(host_get(a, MEAN "sd 0"), host_get(a, MEAN "alone sd 0"));
    ck_assert_double_eq_tol(host_get(b, MEAN "estimate 0"), 9, 0.05);
    ck_assert_double_eq(host_get(a, "m observations"), 200);

    const cJSON *why = host_ask(a, "{'command':'why','model':'m','node':'b'}");
    ck_assert_double_eq_tol(number_at(why, "models m mean nodes b difference 0"), 4, 1e-3);
    ck_assert(!item_at(why, "models m mean nodes c"));
    const cJSON *peers = host_ask(a, "{'command':'peers'}");
    ck_assert_str_eq(text_at(peers, "nodes 0 state"), "alive");
    ck_assert_str_eq(text_at(peers, "nodes 1 state"), "relayed");
}
END_TEST

START_TEST(a_hub_with_no_models_relays_despite_loss)
{
    start_line((uint64_t)_i, GOSSIP ALWAYS, GOSSIP "models: {}");
    cluster->loss = 0.3;
    host_feed_normal(a, "", "x", 5, 200);
    host_feed_normal(c, "", "x", 5.1, 200);
    cluster_run(cluster, 1800);
    ck_assert_double_eq_tol(host_get(a, MEAN "estimate 0"), 5.05, 0.02);
    ck_assert_double_eq_tol(host_get(c, MEAN "estimate 0"), 5.05, 0.02);
}
END_TEST

START_TEST(diffusion_goes_one_hop)
{
    const char *yaml = GOSSIP "models: {m: {type: normal, fields: [x], combine: diffusion, "
                              "parameters: {mean: {share: always}, covariance: {share: never}}}}";
    start_line(2, yaml, yaml);
    feed_line(5, 5, 5);
    ck_assert_double_eq(host_get(a, MEAN "shared_with b"), 1);
    ck_assert(!host_has(a, MEAN "shared_with c"));
}
END_TEST

START_TEST(combine_none_neither_tells_nor_hears)
{
    start_line(3, PLAIN, GOSSIP "models: {m: {type: normal, fields: [x], combine: none}}");
    feed_line(5, 5, 5);
    ck_assert(host_has(a, MEAN "shared_with c"));
    ck_assert(!host_has(a, MEAN "shared_with b"));
    ck_assert(!host_has(b, MEAN "shared_with a"));
}
END_TEST

START_TEST(trust_can_be_given_and_taken_at_a_reload)
{
    const char *wary = "gossip: {listen: 'ipc:///unused', trust: [c]}\n" ALWAYS;
    start_line(4, GOSSIP ALWAYS, wary);
    feed_line(5, 5, 5);
    ck_assert(host_has(b, MEAN "shared_with c") && !host_has(b, MEAN "shared_with a"));
    ck_assert(host_has(c, MEAN "shared_with a"));
    host_reload(b, GOSSIP ALWAYS);
    ck_assert(host_has(b, MEAN "shared_with a"));
    host_reload(b, wary);
    ck_assert(!host_has(b, MEAN "shared_with a"));
}
END_TEST

START_TEST(a_mismatch_is_shown_once_and_never_pooled)
{
    start_line(5, PLAIN, GOSSIP "models: {m: {type: normal, fields: [y]}}");
    for (int i = 0; i < 5; i++) {
        host_feed_normal(a, "", "x", 5, 200);
        host_feed_normal(b, "", "y", 5, 200);
        cluster_settle(cluster);
    }
    ck_assert(!host_has(a, MEAN "shared_with b"));
    ck_assert_str_eq(text_at(host_ask(a, "{'command':'status'}"), "mismatches 0 node"), "b");
    ck_assert_uint_eq(host_count_events(a, "mismatch"), 1);

    host_reload(b, PLAIN);
    cluster_settle(cluster);
    ck_assert(!item_at(host_ask(a, "{'command':'status'}"), "mismatches 0"));
}
END_TEST

START_TEST(reset_withdraws_evidence)
{
    start_line(6, PLAIN, PLAIN);
    feed_line(5, 5, 5);
    ck_assert(host_has(a, MEAN "shared_with c"));
    ck_assert_str_eq(text_at(host_ask(c, "{'command':'reset','model':'m'}"), "reset"), "m");
    ck_assert(node_wants_save(c->node));
    ck_assert_double_eq(host_get(c, "m observations"), 0);
    cluster_settle(cluster);
    ck_assert(!host_has(a, MEAN "shared_with c"));

    host_feed_normal(c, "", "x", 7, 100);
    cluster_settle(cluster);
    const cJSON *why = host_ask(a, "{'command':'why'}");
    ck_assert_double_eq_tol(number_at(why, "models m mean nodes c difference 0"), 2, 1e-3);
}
END_TEST

START_TEST(instances_are_shared_and_reset_singly_but_phantoms_stay_home)
{
    start_line(7, BY, PLAIN);
    host_feed_normal(a, "\"probe\":\"left\",", "x", 5, 100);
    host_feed_normal(a, "\"probe\":\"right\",", "x", 5, 100);
    host_feed_normal(a, "\"probe\":\"phantom\",", "x", 5, 2);
    host_feed_normal(b, "", "x", 5, 100);
    cluster_settle(cluster);
    ck_assert(host_has(a, "m/left parameters mean shared_with a/right"));
    ck_assert(host_has(b, MEAN "shared_with a/left"));
    ck_assert(!host_has(b, MEAN "shared_with a/phantom"));

    host_ask(a, "{'command':'reset','model':'m/left'}");
    cluster_settle(cluster);
    ck_assert(!host_has(a, "m/left") && !host_has(b, MEAN "shared_with a/left"));
    ck_assert(host_has(b, MEAN "shared_with a/right"));
}
END_TEST

START_TEST(a_lone_nodes_models_pool_under_one_name)
{
    cluster = cluster_new(8);
    a = cluster_add(
        cluster, "a",
        "models:\n"
        "  m: {type: normal, fields: [x], parameters: {mean: {name: air, share: always}}}\n"
        "  n: {type: normal, fields: [y], parameters: {mean: {name: air, share: always}}}");
    host_feed_normal(a, "", "x", 5, 400);
    host_feed_normal(a, "", "y", 5.1, 400);
    cluster_settle(cluster);
    ck_assert_double_eq_tol(host_get(a, MEAN "estimate 0"), 5.05, 0.02);
    ck_assert_double_eq_tol(host_get(a, "n parameters mean estimate 0"), 5.05, 0.02);
    ck_assert_uint_eq(cluster->digest, 0);
    host_ask(a, "{'command':'reset','model':'n'}");
    ck_assert_double_eq_tol(host_get(a, MEAN "estimate 0"), 5, 1e-6);
}
END_TEST

START_TEST(peers_that_come_and_go_are_events)
{
    start_line(9, PLAIN, PLAIN);
    ck_assert_uint_eq(host_count_events(b, "peer_up"), 2);
    cluster_link(a, b, false);
    cluster_run(cluster, 4 * node_heartbeat(b->node));
    ck_assert_uint_eq(host_count_events(b, "peer_down"), 1);
    ck_assert_str_eq(text_at(b->events, "2 peer"), "a");
    assert_mentions(b->log.data, text_at(b->events, "2 message"));
}
END_TEST

START_TEST(a_node_that_shifts_says_within_a_half_life_that_it_left)
{
    const char *yaml =
        GOSSIP "models: {m: {type: normal, fields: [x], half_life: 200 observations}}";
    start_line(10, yaml, yaml);
    for (int i = 0; i < 300; i++) {
        host_feed_normal(a, "", "x", random_normal(&cluster->random) + (i < 200 ? 5 : 8), 1);
        host_feed_normal(b, "", "x", random_normal(&cluster->random) + 5, 1);
        host_feed_normal(c, "", "x", random_normal(&cluster->random) + 5, 1);
        cluster_run(cluster, 1);
    }
    bool left = false;
    JSON_EACH (event, a->events)
        left |= strcmp(text_at(event, "event"), "left") == 0 &&
                strcmp(text_at(event, "parameter"), "mean") == 0;
    ck_assert_msg(left, "%s", a->log.data);
    assert_mentions(a->log.data, "m: mean left");
}
END_TEST

START_TEST(two_nodes_with_one_name_are_both_unhealthy)
{
    start_line(11, PLAIN, PLAIN);
    host_restart(b, "a", PLAIN);
    host_feed_normal(a, "", "x", 5, 200);
    host_feed_normal(b, "", "x", 7, 200);
    cluster_run(cluster, 300);
    for (struct cluster_host *host = a; host <= b; host++) {
        ck_assert(cJSON_IsFalse(item_at(host_ask(host, "{'command':'status'}"), "healthy")));
        ck_assert_uint_ge(host_count_events(host, "name_clash"), 1);
        ck_assert_double_eq(host_get(host, "m observations"), 200);
    }
}
END_TEST

START_TEST(a_reload_can_switch_gossip_off_and_on)
{
    start_line(12, GOSSIP ALWAYS, GOSSIP ALWAYS);
    feed_line(5, 5, 5);
    host_reload(a, ALWAYS);
    ck_assert(!host_has(a, MEAN "shared_with b"));
    host_feed_normal(a, "", "x", 7, 200);
    cluster_run(cluster, 10);
    host_reload(a, GOSSIP ALWAYS);
    cluster_run(cluster, 120);
    ck_assert(host_has(a, MEAN "shared_with c"));
    const cJSON *why = host_ask(c, "{'command':'why'}");
    ck_assert_double_eq_tol(number_at(why, "models m mean nodes a difference 0"), 1, 1e-3);
}
END_TEST

START_TEST(a_reload_repeats_no_event_and_remembers_since_when)
{
    const char *yaml = GOSSIP "models:\n"
                              "  m: {type: normal, fields: [x]}\n"
                              "  modes: {type: mixture, fields: [y], components: auto}";
    const char *changed =
        GOSSIP "models:\n"
               "  modes: {type: mixture, fields: [y], components: auto, half_life: 300d}\n"
               "  m: {type: normal, fields: [x], half_life: 300d}";
    start_line(13, yaml, yaml);
    for (int i = 0; i < 60; i++)
        host_feed_normal(&cluster->hosts[i % 3], "", "y", 12 * (i % 2), 20);
    feed_line(5, 9, 5);
    cluster_run(cluster, 1000);
    size_t events = (size_t)cJSON_GetArraySize(a->events);
    host_reload(a, _i ? changed : yaml);
    cluster_run(cluster, 60);
    ck_assert_msg((size_t)cJSON_GetArraySize(a->events) == events, "%s", a->log.data);
    const cJSON *why = host_ask(a, "{'command':'why'}");
    ck_assert_str_eq(text_at(why, "models m mean nodes b verdict"), "differs");
    ck_assert_double_gt(number_at(why, "models m mean nodes b seconds"), 1000);
    ck_assert_double_gt(number_at(why, "models modes mean.2 seconds"), 1000);
}
END_TEST

TCase *sharing_cases(void)
{
    TCase *cases = tcase_create("sharing");
    tcase_add_checked_fixture(cases, NULL, finish);
    tcase_add_test(cases, equal_nodes_pool_across_one_that_differs);
    tcase_add_loop_test(cases, a_hub_with_no_models_relays_despite_loss, 0, 5);
    tcase_add_test(cases, diffusion_goes_one_hop);
    tcase_add_test(cases, combine_none_neither_tells_nor_hears);
    tcase_add_test(cases, trust_can_be_given_and_taken_at_a_reload);
    tcase_add_test(cases, a_mismatch_is_shown_once_and_never_pooled);
    tcase_add_test(cases, reset_withdraws_evidence);
    tcase_add_test(cases, instances_are_shared_and_reset_singly_but_phantoms_stay_home);
    tcase_add_test(cases, a_lone_nodes_models_pool_under_one_name);
    tcase_add_test(cases, peers_that_come_and_go_are_events);
    tcase_add_test(cases, a_node_that_shifts_says_within_a_half_life_that_it_left);
    tcase_add_test(cases, two_nodes_with_one_name_are_both_unhealthy);
    tcase_add_test(cases, a_reload_can_switch_gossip_off_and_on);
    tcase_add_loop_test(cases, a_reload_repeats_no_event_and_remembers_since_when, 0, 2);
    return cases;
}
