/* Asking changes nothing, yet sees everything. */
#include "cluster.h"
#include "every_model.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define GOSSIP "gossip: {listen: 'ipc:///unused'}\n"

static const char *const MODELS[] = {
    "type: normal, fields: [x, y]",
    "type: mixture, fields: [modes], components: 2",
    "type: regression, response: y, fields: [x]",
    "type: logistic, response: flag, fields: [x]",
    "type: poisson, fields: [count], exposure: wait",
    "type: exponential, fields: [wait]",
    "type: bernoulli, fields: [flag]",
    "type: categorical, fields: [flag], categories: ['0', '1']",
};

/* What `diffusion` needs to be told, for each of the above. */
static const char *const TOLERANCES[] = {
    "mean: {tolerance: 1}, covariance: {tolerance: 1}",
    "mean: {tolerance: 1}, covariance: {tolerance: 1}",
    "intercept: {tolerance: 1}, slopes: {tolerance: 1}, noise: {tolerance: 1}",
    "intercept: {tolerance: 1}, slopes: {tolerance: 1}",
    "rate: {tolerance: 1}",
    "rate: {tolerance: 1}",
    "probability: {tolerance: 1}",
    "probabilities: {tolerance: 1}",
};

static const char *const RULES[] = {"pool", "diffusion", "none"};
static const char *const OPTIONS[] = {"", ", by: probe, half_life: 10m"};

static const char *const QUERIES[] = {
    "{'command':'get'}",
    "{'command':'get','model':'m/right'}",
    "{'command':'why'}",
    "{'command':'status'}",
    "{'command':'peers'}",
    "{'command':'predict','model':'m','values':{}}",
    "{'command':'predict','model':'m','values':{'x':1}}",
    "{'command':'predict','model':'m/left','values':{'x':1}}",
    ("{'command':'score','model':'m','values':{'probe':'left','x':1,'y':2,'modes':9,'flag':1,"
     "'count':2,'wait':0.5}}"),
};

/* Runs two nodes, and appends all that they show in the end. Returns the digest of their packets.
 */
static uint64_t run(const char *yaml, uint64_t seed, bool queried, struct buffer *out)
{
    struct random events = {seed}, queries = {~seed};
    struct cluster *cluster = cluster_new(seed);
    struct cluster_host *hosts[] = {cluster_add(cluster, "a", yaml),
                                    cluster_add(cluster, "b", yaml)};
    cluster_link(hosts[0], hosts[1], true);
    for (int i = 0; i < 60; i++) {
        struct buffer lines = {0};
        every_model_lines(&lines, &events, 1 + (int)random_below(&events, 30));
        host_feed(hosts[random_below(&events, 2)], lines.data);
        buffer_free(&lines);
        double pause = random_uniform(&events) * (i % 10 ? 2 : 100);
        for (int half = 0; half < 2; half++) {
            while (queried && random_below(&queries, 2))
                host_ask(hosts[0], QUERIES[random_below(&queries, COUNT_OF(QUERIES))]);
            cluster_run(cluster, pause / 2);
        }
    }
    host_feed(hosts[0], "{\"probe\":\"left\",\"x\":0,\"y\":1,\"modes\":0,\"flag\":1,\"count\":1,"
                        "\"wait\":1}\n");
    /* Nor does it matter which instance is asked for first. */
    if (queried)
        host_ask(hosts[0], "{'command':'get','model':'m/left'}");
    for (size_t h = 0; h < COUNT_OF(hosts); h++) {
        for (size_t q = 0; q < COUNT_OF(QUERIES); q++) {
            char *text = cJSON_PrintUnformatted(host_ask(hosts[h], QUERIES[q]));
            buffer_text(out, text);
            free(text);
        }
        buffer_text(out, hosts[h]->log.data);
        node_save(hosts[h]->node, NULL, out);
    }
    uint64_t digest = cluster->digest;
    cluster_free(cluster);
    return digest;
}

START_TEST(queries_change_no_packet_snapshot_or_answer)
{
    size_t model = (size_t)_i % COUNT_OF(MODELS), rest = (size_t)_i / COUNT_OF(MODELS);
    size_t rule = rest % COUNT_OF(RULES);
    char *yaml = memory_format(GOSSIP "models: {m: {%s, combine: %s, parameters: {%s}%s}}",
                               MODELS[model], RULES[rule], rule == 1 ? TOLERANCES[model] : "",
                               OPTIONS[rest / COUNT_OF(RULES)]);
    struct buffer quiet = {0}, queried = {0};
    ck_assert_uint_eq(run(yaml, (uint64_t)_i, false, &quiet),
                      run(yaml, (uint64_t)_i, true, &queried));
    assert_mentions(quiet.data, "log_density");
    ck_assert_uint_eq(quiet.length, queried.length);
    ck_assert_msg(!memcmp(quiet.data, queried.data, quiet.length), "%s", yaml);
    buffer_free(&quiet);
    buffer_free(&queried);
    free(yaml);
}
END_TEST

START_TEST(a_query_sees_the_row_before_it_and_the_silence_since)
{
    struct cluster *cluster = cluster_new(1);
    struct cluster_host *a = cluster_add(
        cluster, "a", "models: {m: {type: normal, fields: [x], half_life: 1h, outliers: keep}}");
    host_feed_normal(a, "", "x", 0, 99);
    cluster_run(cluster, 2);
    ck_assert_double_eq_tol(host_get(a, "m parameters mean estimate 0"), 0, 1e-6);
    host_feed(a, "{\"x\":2}\n");
    ck_assert_double_eq_tol(host_get(a, "m parameters mean estimate 0"), 0.02, 1e-6);
    double effective = host_get(a, "m effective_observations");
    cluster_run(cluster, 3 * 3600);
    ck_assert(node_settled(a->node));
    ck_assert_double_lt(host_get(a, "m effective_observations"), effective / 3);
    cluster_free(cluster);
}
END_TEST

/* One record among many is too slight a change to be urgent. */
START_TEST(verdicts_follow_a_slight_change_with_no_query)
{
    struct cluster *cluster = cluster_new(2);
    for (size_t i = 0; i < CLUSTER_MOST; i++) {
        struct cluster_host *host = cluster_add(cluster, (char[]){(char)('a' + i), 0},
                                                GOSSIP "models: {m: {type: normal, fields: [x]}}");
        if (i)
            cluster_link(cluster->hosts, host, true);
        host_feed_normal(host, "", "x", 5, i + 1 < CLUSTER_MOST ? 200 : 0);
    }
    cluster_run(cluster, 1000);
    host_feed_normal(&cluster->hosts[CLUSTER_MOST - 1], "", "x", 5, 200);
    cluster_run(cluster, 20);
    host_feed_normal(&cluster->hosts[CLUSTER_MOST - 1], "", "x", 9, 2000);
    cluster_run(cluster, 100);
    const cJSON *why = host_ask(cluster->hosts, "{'command':'why'}");
    ck_assert_str_eq(text_at(why, "models m mean nodes h verdict"), "differs");
    cluster_free(cluster);
}
END_TEST

START_TEST(get_and_why_give_one_verdict_and_only_steps_move_it)
{
    struct cluster *cluster = cluster_new(3);
    struct cluster_host *a =
        cluster_add(cluster, "a", "models: {m: {type: normal, fields: [x], by: p}}");
    host_feed_normal(a, "\"p\":1,", "x", 5, 100);
    host_feed_normal(a, "\"p\":2,", "x", 5, 100);
    cluster_run(cluster, 100);
    host_feed_normal(a, "\"p\":2,", "x", 9, 100);
    ck_assert_double_lt(host_get(a, "m/1 parameters mean shared_with a/2"), 0.05);
    for (int concluded = 0; concluded < 2; concluded++) {
        ck_assert_int_eq(host_has(a, "m/1 parameters mean not_shared a/2"), concluded);
        ck_assert_str_eq(
            text_at(host_ask(a, "{'command':'why'}"), "models m/1 mean nodes a/2 verdict"),
            concluded ? "differs" : "shared");
        node_conclude(a->node, cluster->now);
    }
    cluster_free(cluster);
}
END_TEST

TCase *query_cases(void)
{
    TCase *cases = tcase_create("queries");
    tcase_add_loop_test(cases, queries_change_no_packet_snapshot_or_answer, 0,
                        COUNT_OF(MODELS) * COUNT_OF(RULES) * COUNT_OF(OPTIONS));
    tcase_add_test(cases, a_query_sees_the_row_before_it_and_the_silence_since);
    tcase_add_test(cases, verdicts_follow_a_slight_change_with_no_query);
    tcase_add_test(cases, get_and_why_give_one_verdict_and_only_steps_move_it);
    return cases;
}
