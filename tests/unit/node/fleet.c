/* The whole fleet's alerts on a hub at the end of a line of nodes. */
#include "cluster.h"

#include "node/query.h"

#include <stdio.h>
#include <stdlib.h>

#define GOSSIP "gossip: {listen: 'ipc:///unused', horizon: 4}\n"
#define HUB GOSSIP "models: {}\n"
#define PROBE GOSSIP "models: {m: {type: normal, fields: [y], by: unit}}\n"

static struct cluster *cluster;
static struct cluster_host *hub, *far;

/* The node at `older`, if not 0, sends no summary. */
static void line_up(size_t older)
{
    cluster = cluster_new(3);
    for (size_t i = 0; i < CLUSTER_MOST; i++) {
        cluster->summarise = !older || i != older;
        far = cluster_add(cluster, (char[]){(char)('a' + i), 0}, i ? PROBE : HUB);
        if (i)
            cluster_link(far, far - 1, true);
    }
    hub = cluster->hosts;
    cluster_run(cluster, 30);
}

static void teardown(void)
{
    cluster_free(cluster);
}

/* Such as "down c, odd h". */
static const char *listed(const struct cluster_host *host)
{
    static char text[512];
    struct alert_list list = node_alerts(host->node, false);
    size_t length = 0;
    *text = '\0';
    for (size_t i = 0; i < list.count && length < 400; i++)
        length +=
            (size_t)sprintf(text + length, "%s%s %s", i ? ", " : "",
                            alert_kind_names[list.items[i]->kind], list.items[i]->subject.node);
    free(list.items);
    return text;
}

static void warm_the_far_node(void)
{
    for (struct cluster_host *host = hub + 1; host <= far; host++)
        host_feed_normal(host, "\"unit\":\"p\",", "y", host == far ? 9 : 4, 200);
    cluster_run(cluster, 60);
}

static void restart_hub(void)
{
    struct buffer saved = {0};
    struct error error;
    node_save(hub->node, NULL, &saved);
    host_restart(hub, "a", HUB);
    node_restore(hub->node, saved.data, saved.length, NULL, cluster->now, &error);
    buffer_free(&saved);
}

START_TEST(an_alert_passes_the_horizon_and_is_accepted_from_afar)
{
    line_up(0);
    cluster->loss = 0.2 * _i;
    warm_the_far_node();
    cluster->loss = 0;
    cluster_run(cluster, 100 * _i);
    ck_assert_str_eq(listed(hub), "odd h");
    ck_assert_double_eq(number_at(host_ask(hub, "{'command':'alerts'}"), "units watched"), 7);
    restart_hub();
    cluster_run(cluster, 600);
    ck_assert_str_eq(listed(hub), "odd h");
    ck_assert_uint_eq(host_count_events(hub, "raised") + host_count_events(hub, "cleared"), 0);

    assert_mentions(text_at(host_ask(hub, "{'command':'accept','model':'g/m/p'}"), "error"),
                    "no alert");
    assert_mentions(text_at(host_ask(hub, "{'command':'get','model':'h/m/p'}"), "error"),
                    "ask there");
    assert_mentions(text_at(host_ask(far, "{'command':'get','model':'h/m/p'}"), "error"),
                    "leave out");
    static const char *const misnamed[] = {
        "{'command':'accept','model':'m/p'}", "{'command':'accept','model':'p'}",
        "{'command':'forget','node':'h/m/p'}", "{'command':'forget','node':'p'}"};
    for (size_t i = 0; i < sizeof misnamed / sizeof *misnamed; i++)
        assert_mentions(text_at(host_ask(hub, misnamed[i]), "error"), "`accept h/m/p`");
    assert_mentions(text_at(host_ask(hub, "{'command':'forget','node':'hm/p'}"), "error"),
                    "no node");
    ck_assert_str_eq(text_at(host_ask(hub, "{'command':'accept','model':'h/m/p'}"), "accepted"),
                     "h/m/p");
    cluster_run(cluster, 60);
    for (struct cluster_host *host = hub; host <= far; host++)
        ck_assert_str_eq(listed(host), "");
    ck_assert_uint_eq(host_count_events(hub, "cleared"), 1);
}
END_TEST

START_TEST(a_far_node_is_down_until_it_is_forgotten_or_returns)
{
    line_up(_i ? 3 : 0);
    warm_the_far_node();
    cluster_link(far, far - 1, false);
    cluster_run(cluster, 200);
    ck_assert_str_eq(listed(hub), "down h, odd h");
    restart_hub();
    cluster_run(cluster, 600);
    ck_assert_str_eq(listed(hub), "down h, odd h");
    ck_assert(host_has(far - 1, "m/p parameters mean shared_with h/p"));

    ck_assert_str_eq(text_at(host_ask(hub, "{'command':'forget','node':'h'}"), "forgot"), "h");
    cluster_run(cluster, 60);
    ck_assert_str_eq(listed(hub), "");
    ck_assert_str_eq(listed(far - 1), "");
    ck_assert(!host_has(far - 1, "m/p parameters mean shared_with h/p"));

    cluster_link(far, far - 1, true);
    cluster_run(cluster, 60);
    ck_assert_str_eq(listed(hub), "odd h");
    ck_assert(host_has(far - 1, "m/p parameters mean shared_with h/p"));
}
END_TEST

START_TEST(a_partition_is_one_alert_and_a_link_with_a_way_round_is_none)
{
    line_up(0);
    cluster_link(hub + 2, hub + 3, false);
    cluster_run(cluster, 200);
    ck_assert_uint_eq(host_count_events(hub, "raised"), 1);
    ck_assert_double_eq(number_at(host_ask(hub, "{'command':'alerts'}"), "alerts 0 size"), 5);
    ck_assert_str_eq(listed(far), "down a, down b, down c");
    cluster_link(hub, far, true);
    cluster_run(cluster, 600);
    for (struct cluster_host *host = hub; host <= far; host++)
        ck_assert_str_eq(listed(host), "");
    ck_assert_uint_eq(host_count_events(hub, "raised"), 1);
}
END_TEST

START_TEST(a_node_that_runs_on_does_not_stay_forgotten)
{
    line_up(0);
    host_ask(hub, "{'command':'forget','node':'h'}");
    cluster_run(cluster, 600);
    cluster_link(far, far - 1, false);
    cluster_run(cluster, 200);
    ck_assert_str_eq(listed(hub), "down h");
}
END_TEST

START_TEST(a_lasting_problem_is_unhealthy_and_a_brief_alert_is_still_told)
{
    line_up(0);
    struct node_status troubled = {0}, starved = {0}, sound = {0};
    status_add_problem(&troubled, "the disk is full");
    status_add_finding(&starved, (struct finding){.kind = FINDING_FULL, .subject = "m"}, "");
    node_review_health(far->node, &troubled, cluster->now);
    cluster_run(cluster, 40);
    ck_assert_str_eq(listed(hub), "");
    node_review_health(far->node, &troubled, cluster->now);
    cluster_run(cluster, 10);
    ck_assert_str_eq(listed(hub), "unhealthy h");
    node_review_health(far->node, &starved, cluster->now);
    ck_assert_str_eq(listed(far), "starved h");
    node_review_health(far->node, &sound, cluster->now);
    cluster_run(cluster, 10);
    ck_assert_uint_eq(host_count_events(hub, "raised"), 2);
    ck_assert_uint_eq(host_count_events(hub, "cleared"), 2);
    status_free(&troubled);
    status_free(&starved);
}
END_TEST

START_TEST(a_starved_models_alert_does_not_come_and_go_with_the_reason)
{
    line_up(0);
    for (int review = 0; review < 6; review++) {
        struct node_status status = {0};
        struct finding input = {FINDING_REJECTING, "log", .reason = REJECT_MISSING_FIELD};
        struct finding model = {FINDING_STARVED, "m",
                                .reason = review % 2 ? input.reason : REJECT_BAD_TIME};
        status_add_finding(&status, input, "");
        status_add_finding(&status, model, "");
        node_review_health(far->node, &status, cluster->now);
        status_free(&status);
        cluster_run(cluster, 40);
    }
    ck_assert_uint_eq(host_count_events(far, "raised"), 2);
    ck_assert_uint_eq(host_count_events(far, "cleared"), 0);
}
END_TEST

TCase *fleet_cases(void)
{
    TCase *tests = tcase_create("fleet");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, NULL, teardown);
    tcase_add_loop_test(tests, an_alert_passes_the_horizon_and_is_accepted_from_afar, 0, 2);
    tcase_add_loop_test(tests, a_far_node_is_down_until_it_is_forgotten_or_returns, 0, 2);
    tcase_add_test(tests, a_partition_is_one_alert_and_a_link_with_a_way_round_is_none);
    tcase_add_test(tests, a_node_that_runs_on_does_not_stay_forgotten);
    tcase_add_test(tests, a_lasting_problem_is_unhealthy_and_a_brief_alert_is_still_told);
    tcase_add_test(tests, a_starved_models_alert_does_not_come_and_go_with_the_reason);
    return tests;
}
