/* Models with more instances than are compared with each other, and ids that a radio made up. */
#include "cluster.h"

#include "base/limits.h"
#include "base/memory.h"
#include "node/query.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MODEL "models: {m: {type: normal, fields: [x], by: id}}\n"
#define GOSSIP "gossip: {listen: 'ipc:///unused'}\n"

/* Three circles. With so many rows, a standard error is 0.1. */
enum { UNITS = 600, ROWS = 100 };
static const double ERROR = 0.1;

static struct cluster *cluster;
static struct cluster_host *host;
static struct buffer lines;

static void start(const char *yaml)
{
    cluster = cluster_new(1);
    host = cluster_add(cluster, "a", yaml);
}

static void finish(void)
{
    cluster_free(cluster);
    buffer_free(&lines);
}

static void send_lines(struct cluster_host *to)
{
    host_feed(to, lines.data);
    buffer_clear(&lines);
}

static void add_rows(size_t unit, uint64_t draw, double level, double sd, size_t count)
{
    struct random random = {draw << 32 | unit};
    for (size_t i = 0; i < count; i++)
        buffer_format(&lines, "%zu,%.3f\n", unit, level + sd * random_normal(&random));
}

struct fleet {
    size_t groups;
    double apart; /* in standard errors */
};

static double level_of(struct fleet fleet, size_t unit)
{
    return 20 + fleet.apart * ERROR * (double)(unit % fleet.groups);
}

static void feed_fleet(struct cluster_host *to, struct fleet fleet, size_t count, bool backwards)
{
    buffer_text(&lines, "id,x\n");
    for (size_t i = 0; i < count; i++) {
        size_t unit = backwards ? count - 1 - i : i;
        add_rows(unit, 1, level_of(fleet, unit), 1, ROWS);
    }
    send_lines(to);
}

static struct instance_result *result_of(const struct cluster_host *from, size_t unit)
{
    struct query query = {.node = from->node, .now = cluster->now};
    struct error error;
    char *name = memory_format("m/%zu", unit);
    ck_assert(query_narrow(&query, name, &error));
    free(name);
    return query_next(&query);
}

START_TEST(circles_pool_as_well_as_the_whole_fleet_could)
{
    /* The most error, in standard errors. Whoever knew the groups would have 0.04, 0.07 and 0.26,
     * and nobody can do better than about 0.7 for two groups that overlap. */
    static const struct {
        struct fleet fleet;
        double most;
    } CASES[] = {{{1, 0}, 0.15}, {{3, 12}, 0.15}, {{40, 15}, 0.33}, {{2, 2}, 0.8}};
    struct fleet fleet = CASES[_i].fleet;
    start(MODEL);
    feed_fleet(host, fleet, UNITS, false);
    add_rows(UNITS, 1, 20, 1000, ROWS); /* its error spans every group */
    send_lines(host);
    double squares = 0, covered = 0;
    for (size_t unit = 0; unit < UNITS; unit++) {
        struct instance_result *result = result_of(host, unit);
        const struct marginals *mean = &result->parameters->pooled;
        double level = level_of(fleet, unit);
        squares += pow(*mean->estimate - level, 2);
        covered += *mean->low < level && level < *mean->high;
        ck_assert_uint_le(result->parameters->compared, LIMIT_COMPANY);
        result_free(result);
    }
    ck_assert_double_lt(sqrt(squares / UNITS), CASES[_i].most * ERROR);
    ck_assert_double_gt(covered / UNITS, 0.9);
}
END_TEST

START_TEST(a_spread_too_slight_to_see_is_covered)
{
    enum { COUNT = 250 };
    double levels[COUNT], covered = 0;
    start(MODEL);
    buffer_text(&lines, "id,x\n");
    for (size_t unit = 0; unit < COUNT; unit++) {
        levels[unit] = 20 + 0.2 * ERROR * random_normal(&cluster->random);
        add_rows(unit, (uint64_t)_i, levels[unit], 1, ROWS);
    }
    send_lines(host);
    for (size_t unit = 0; unit < COUNT; unit++) {
        struct instance_result *result = result_of(host, unit);
        const struct marginals *mean = &result->parameters->pooled;
        covered += *mean->low < levels[unit] && levels[unit] < *mean->high;
        result_free(result);
    }
    ck_assert_double_gt(covered / COUNT, 0.9);
}
END_TEST

START_TEST(neither_the_order_of_arrival_nor_a_step_changes_an_answer)
{
    struct fleet fleet = {7, 8};
    start(MODEL);
    feed_fleet(host, fleet, UNITS, false);
    cluster_run(cluster, 20);
    struct cluster_host *other = cluster_add(cluster, "a", MODEL);
    feed_fleet(other, fleet, UNITS, true);
    for (size_t unit = 0; unit < UNITS; unit++) {
        struct instance_result *one = result_of(host, unit), *two = result_of(other, unit);
        const struct parameter_result *mean = one->parameters;
        ck_assert_double_eq_tol(*mean->pooled.estimate, *two->parameters->pooled.estimate, 1e-6);
        ck_assert_double_eq_tol(*mean->pooled.sd, *two->parameters->pooled.sd, 1e-6);
        ck_assert_uint_eq(mean->compared, two->parameters->compared);
        for (size_t i = 0; i < mean->compared; i++)
            ck_assert(result_comparison(two->parameters, mean->others[i].name));
        result_free(one);
        result_free(two);
    }
}
END_TEST

START_TEST(a_small_model_compares_all_pairs)
{
    start(MODEL);
    feed_fleet(host, (struct fleet){1, 0}, LIMIT_ALL_PAIRS, false);
    struct instance_result *result = result_of(host, 3);
    ck_assert_uint_eq(result->parameters->compared, LIMIT_ALL_PAIRS - 1);
    result_free(result);
}
END_TEST

START_TEST(units_that_fail_alike_leave_the_fleet_and_are_odd)
{
    start(MODEL);
    feed_fleet(host, (struct fleet){1, 0}, UNITS, false);
    cluster_run(cluster, 20);
    for (size_t unit = 0; unit < 3; unit++)
        add_rows(unit, 2, 23, 1, ROWS);
    send_lines(host);
    cluster_run(cluster, 30);
    const cJSON *alerts = json_get(host_ask(host, "{'command':'alerts'}"), "alerts");
    ck_assert_int_eq(cJSON_GetArraySize(alerts), 3);
    JSON_EACH (alert, alerts)
        ck_assert(!strcmp(text_at(alert, "kind"), "odd") &&
                  strlen(text_at(alert, "instance")) == 1);
    size_t left = 0;
    JSON_EACH (event, host->events)
        left += !strcmp(text_at(event, "event"), "left") &&
                !strcmp(text_at(event, "parameter"), "mean");
    ck_assert_uint_eq(left, 3);
    ck_assert_double_gt(host_get(host, "m/0 parameters mean shared_with a/1"), 0.7);
    const cJSON *parted = item_at(host_ask(host, "{'command':'get','model':'m/0'}"),
                                  "models m/0 parameters mean not_shared");
    ck_assert_int_ge(cJSON_GetArraySize(parted), LIMIT_COMPANY / 2);

    /* Any two can be compared on request. */
    ck_assert(!host_has(host, "m/300 parameters mean shared_with a/1"));
    const cJSON *why = host_ask(host, "{'command':'why','model':'m/300','node':'a/1'}");
    ck_assert_double_eq_tol(number_at(why, "models m/300 mean nodes a/1 difference 0"), 1.5, 0.4);
}
END_TEST

START_TEST(peers_hear_of_the_units_that_their_horizon_keeps)
{
    start(GOSSIP MODEL);
    struct cluster_host *near = cluster_add(cluster, "b", GOSSIP MODEL),
                        *wide =
                            cluster_add(cluster, "c",
                                        "gossip: {listen: 'ipc:///unused', horizon: 1024}\n" MODEL);
    cluster_link(host, near, true);
    cluster_link(host, wide, true);
    cluster_run(cluster, 5);
    feed_fleet(host, (struct fleet){1, 0}, UNITS, false);
    host_feed_normal(near, "\"id\":0,", "x", 20, ROWS);
    host_feed_normal(wide, "\"id\":0,", "x", 20, ROWS);
    cluster_run(cluster, 20);
    struct instance_result *few = result_of(near, 0), *many = result_of(wide, 0);
    ck_assert_uint_eq(few->parameters->sharing, 64);
    ck_assert_uint_eq(many->parameters->compared, LIMIT_PUBLISHED + 1);
    result_free(few);
    result_free(many);
}
END_TEST

static void add_line(const char *id, size_t number, size_t round)
{
    buffer_format(&lines, "%s%zu,%zu\n", id, number, round * 10 + (round + number) * 7 % 5);
}

START_TEST(invented_ids_keep_no_real_sensor_out)
{
    static const char *const CONFIGS[] = {
        MODEL,
        "fields: {d: {increase_of: x}}\nmodels: {m: {type: normal, fields: [d], by: id}}",
        "models: {m: {type: normal, fields: [x], by: id, period: 1m}}",
    };
    enum { ROUNDS = 40, LATE = 3 };
    /* Each id comes once, or in a burst. The first flood fills the roster. */
    size_t repeats = _i % 2 ? 5 : 1, invented = 0;
    char *yaml = memory_format("interval: 1m\n%s", CONFIGS[_i / 2]);
    start(yaml);
    free(yaml);
    buffer_text(&lines, "id,x\n");
    for (size_t round = 0; round < ROUNDS; round++) {
        add_line("early", 0, round);
        for (size_t i = 0; i < (round == 1 ? LIMIT_ROSTER + 100 : 10); i++, invented++)
            for (size_t again = 0; again < repeats; again++)
                add_line("p", invented, again);
        if (round >= LATE)
            add_line("late", 0, round);
        send_lines(host);
        cluster_run(cluster, 60);
    }
    const cJSON *late = host_ask(host, "{'command':'get','model':'m/late0'}");
    double lost = ROUNDS - LATE - number_at(late, "models m/late0 observations");
    ck_assert(item_at(late, "models m/late0 parameters mean shared_with a/early0"));
    ck_assert_double_le(lost, repeats == 1 ? 3 : 20);
    ck_assert_double_eq(number_at(host_ask(host, "{'command':'alerts'}"), "units watched"), 2);
}
END_TEST

TCase *large_cases(void)
{
    TCase *tests = tcase_create("large");
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, circles_pool_as_well_as_the_whole_fleet_could, 0, 4);
    tcase_add_loop_test(tests, a_spread_too_slight_to_see_is_covered, 1, 4);
    tcase_add_test(tests, neither_the_order_of_arrival_nor_a_step_changes_an_answer);
    tcase_add_test(tests, a_small_model_compares_all_pairs);
    tcase_add_test(tests, units_that_fail_alike_leave_the_fleet_and_are_odd);
    tcase_add_test(tests, peers_hear_of_the_units_that_their_horizon_keeps);
    tcase_add_loop_test(tests, invented_ids_keep_no_real_sensor_out, 0, 6);
    return tests;
}
