/* What a node has from its peers, across restarts and their absence. */
#include "cluster.h"

#define GOSSIP "interval: 10s\ngossip: {listen: 'ipc:///unused'}\n"
#define LINE "pm: {type: regression, response: y, fields: [x], by: sensor"
#define MEAN "m: {type: normal, fields: [t]}"
#define BOTH GOSSIP "models: {" LINE "}, " MEAN "}\n"
#define FADING GOSSIP "models: {" LINE ", half_life: 1d}}\n"
#define DISTRUSTING                                                                                \
    "interval: 10s\ngossip: {listen: 'ipc:///unused', trust: [c]}\nmodels: {" LINE "}}\n"

static const double HOUR = 3600, DATE = 1.8e9;
static struct cluster *cluster;
static struct cluster_host *a, *b, *c;

static void feed_sensor(struct cluster_host *host, const char *sensor, double gain, int count)
{
    struct buffer lines = {0};
    for (int i = 0; i < count; i++) {
        double x = 50 * random_uniform(&cluster->random);
        buffer_format(&lines, "{\"sensor\":\"%s\",\"x\":%g,\"y\":%g}\n", sensor, x,
                      gain * x + random_normal(&cluster->random));
    }
    host_feed(host, lines.data);
    buffer_free(&lines);
}

/* a has three calibrated sensors, b has heard of them, and c has met no one. */
static void start(const char *yaml)
{
    cluster = cluster_new(1);
    cluster->summarise = true;
    a = cluster_add(cluster, "a", yaml);
    b = cluster_add(cluster, "b", yaml);
    c = cluster_add(cluster, "c", yaml);
    for (struct cluster_host *host = a; host <= c; host++)
        node_set_calendar(host->node, DATE + cluster->now, cluster->now);
    cluster_link(a, b, true);
    feed_sensor(a, "p", 2, 100);
    feed_sensor(a, "q", 2, 100);
    feed_sensor(a, "r", 2, 100);
    host_feed_normal(a, "", "t", 5, 100);
    host_feed_normal(b, "", "t", 5, 100);
    cluster_run(cluster, 300);
    cluster_link(a, b, false);
}

static void finish(void)
{
    cluster_free(cluster);
}

static void set_date(double ahead)
{
    node_set_calendar(b->node, DATE + ahead + cluster->now, cluster->now);
}

static void reboot(const char *yaml, double ahead)
{
    struct buffer saved = {0};
    struct error error;
    node_save(b->node, NULL, &saved);
    host_restart(b, "b", yaml);
    set_date(ahead);
    node_restore(b->node, saved.data, saved.length, NULL, cluster->now, &error);
    buffer_free(&saved);
}

static double predicted(struct cluster_host *host, const char *path)
{
    const cJSON *reply =
        host_ask(host, "{'command':'predict','model':'pm','values':{'sensor':'new','x':20}}");
    return item_at(reply, path) ? number_at(reply, path) : 0;
}

#define lenders(host) predicted(host, "fleet units")
#define pools_its_mean(host) host_has(host, "m parameters mean shared_with a")

START_TEST(a_reboot_with_the_peers_away_changes_no_answer)
{
    start(BOTH);
    double mean = predicted(b, "mean 0"), sd = predicted(b, "sd 0");
    ck_assert_double_eq_tol(mean, 40, 0.5);
    for (int i = 0; i < 2; i++) {
        reboot(BOTH, 0);
        ck_assert_double_eq(predicted(b, "mean 0"), mean);
        ck_assert_double_eq(predicted(b, "sd 0"), sd);
        ck_assert(pools_its_mean(b));
        host_reload(b, BOTH);
        ck_assert_double_eq(predicted(b, "sd 0"), sd);
    }
}
END_TEST

START_TEST(hearing_a_record_is_worth_a_save)
{
    start(BOTH);
    uint64_t revision = node_revision(b->node);
    cluster_link(a, b, true);
    feed_sensor(a, "p", 2, 100);
    cluster_run(cluster, 300);
    ck_assert_uint_ne(node_revision(b->node), revision);
}
END_TEST

START_TEST(it_is_not_passed_on)
{
    start(BOTH);
    reboot(BOTH, 0);
    cluster_link(b, c, true);
    cluster_run(cluster, 600);
    ck_assert_double_eq(lenders(b), 3);
    ck_assert_double_eq(lenders(c), 0);
    ck_assert_double_eq(host_get(b, "m observations"), 100);
}
END_TEST

START_TEST(only_a_line_outlasts_the_life_of_a_record)
{
    start(BOTH);
    if (_i == 1)
        reboot(BOTH, 0);
    if (_i == 2)
        reboot(BOTH, 7 * HOUR);
    else
        cluster_run(cluster, 7 * HOUR);
    ck_assert(!pools_its_mean(b));
    ck_assert_double_eq(lenders(b), 3);
    reboot(BOTH, 8 * HOUR);
    ck_assert_double_eq(lenders(b), 3);
}
END_TEST

START_TEST(it_ages_alike_whether_the_node_runs_or_not)
{
    const double away = 6 * 24 * HOUR;
    start(FADING);
    double fresh = predicted(b, "sd 0");
    reboot(FADING, 0);
    set_date(away); /* the date comes late, as on a board with no clock */
    cluster_run(cluster, 60);
    double late = predicted(b, "sd 0");
    finish();
    start(FADING);
    reboot(FADING, away);
    double down = predicted(b, "sd 0");
    finish();
    start(FADING);
    cluster_run(cluster, away);
    ck_assert_double_gt(down, 1.05 * fresh);
    ck_assert_double_eq_tol(late, down, 0.01);
    ck_assert_double_eq_tol(predicted(b, "sd 0"), down, 0.01);
}
END_TEST

/* The withdrawal of p is heard, or has itself expired. */
START_TEST(a_peer_that_returns_has_the_last_word)
{
    start(BOTH);
    reboot(BOTH, 0);
    host_ask(a, "{'command':'reset','model':'pm/p'}");
    cluster_run(cluster, _i ? 13 * HOUR : 60);
    cluster_link(a, b, true);
    cluster_run(cluster, _i ? 300 : 30);
    ck_assert_double_eq(lenders(b), 2);
    cluster_run(cluster, 600);
    ck_assert_double_eq(lenders(b), 2);
}
END_TEST

START_TEST(a_link_that_comes_and_goes_at_once_costs_nothing)
{
    start(BOTH);
    reboot(BOTH, 0);
    cluster_link(a, b, true);
    while (!host_count_events(b, "peer_up"))
        cluster_run(cluster, 0.01);
    cluster_link(a, b, false);
    cluster_run(cluster, 600);
    ck_assert_double_eq(lenders(b), 3);
}
END_TEST

START_TEST(reset_trust_and_forget_each_end_it)
{
    start(BOTH);
    reboot(BOTH, 0);
    if (_i == 0)
        host_ask(b, "{'command':'reset','model':'pm'}");
    else if (_i == 1)
        host_reload(b, DISTRUSTING);
    else if (_i == 2)
        reboot(DISTRUSTING, 0);
    else
        host_ask(b, "{'command':'forget','node':'a'}");
    cluster_run(cluster, 300);
    ck_assert_double_eq(lenders(b), 0);
    reboot(BOTH, 0);
    ck_assert_double_eq(lenders(b), 0);
}
END_TEST

TCase *borrowed_cases(void)
{
    TCase *tests = tcase_create("borrowed");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_test(tests, a_reboot_with_the_peers_away_changes_no_answer);
    tcase_add_test(tests, hearing_a_record_is_worth_a_save);
    tcase_add_test(tests, it_is_not_passed_on);
    tcase_add_loop_test(tests, only_a_line_outlasts_the_life_of_a_record, 0, 3);
    tcase_add_test(tests, it_ages_alike_whether_the_node_runs_or_not);
    tcase_add_loop_test(tests, a_peer_that_returns_has_the_last_word, 0, 2);
    tcase_add_test(tests, a_link_that_comes_and_goes_at_once_costs_nothing);
    tcase_add_loop_test(tests, reset_trust_and_forget_each_end_it, 0, 4);
    return tests;
}
