/* Requests and replies. */
#include "cluster.h"

#include "../replies.h"
#include "base/limits.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static struct cluster *cluster;
static struct cluster_host *a;

static void start(void)
{
    cluster = cluster_new(1);
    a = cluster_add(cluster, "a",
                    "fields: {t: {missing: [85], range: [-40, 100]}}\n"
                    "models:\n"
                    "  fridge: {type: normal, fields: [t], by: probe, where: {room: [cellar, 2]}}\n"
                    "  line: {type: regression, response: y, fields: [air.x]}\n"
                    "  faults: {type: poisson, fields: [n], exposure: hours}\n"
                    "  door: {type: categorical, fields: [state], categories: [open, shut]}\n");
    host_feed_normal(a, "\"room\":\"cellar\",\"probe\":7,", "t", 4, 100);
    struct buffer lines = {0};
    for (int i = 0; i < 100; i++)
        buffer_format(&lines,
                      "{\"air\":{\"x\":%d},\"y\":%g,\"n\":%d,\"hours\":2,\"state\":\"%s\"}\n",
                      i % 10, 1 + 2 * (i % 10) + 0.1 * random_normal(&cluster->random), i % 5,
                      i % 4 ? "shut" : "open");
    host_feed(a, lines.data);
    buffer_free(&lines);
}

static void finish(void)
{
    cluster_free(cluster);
}

static const struct {
    const char *request, *cause;
} refusals[] = {
    {"", "one JSON object"},
    {"get", "one JSON object"},
    {"['get']", "one JSON object"},
    {"{'command':'get'} junk", "one JSON object"},
    {"{}", "no \"command\""},
    {"{'command':7}", "must be a string"},
    {"{'command':'stats'}", "status"},
    {"{'command':'\xff\x1b[2J'}", "??[2J"},
    {"{'command':'get','command':'save'}", "twice"},
    {"{'command':'get','modle':'line'}", "model"},
    {"{'command':'status','model':'line'}", "takes no"},
    {"{'command':'reset'}", "needs \"model\""},
    {"{'command':'reset','model':'frige'}", "fridge"},
    {"{'command':'get','model':'fridge/8'}", "unknown probe"},
    {"{'command':'get','model':'line/1'}", "no `by`"},
    {"{'command':'why','model':'line','node':'b'}", "no evidence from \"b\""},
    {"{'command':'predict','model':'line'}", "air.x"},
    {"{'command':'predict','model':'line','values':[1]}", "must be an object"},
    {"{'command':'predict','model':'line','values':{'air.z':1}}", "air.x"},
    {"{'command':'predict','model':'line','values':{'air.x':'damp'}}", "air.x is not a"},
    {"{'command':'predict','model':'line','values':{'air.x':1e999}}", "air.x is not a"},
    {"{'command':'predict','model':'fridge'}", "give probe"},
    {"{'command':'score','model':'line','values':{'air.x':1}}", "value for y"},
    {"{'command':'score','model':'faults','values':{'n':-1,'hours':1}}", "negative"},
    {"{'command':'score','model':'door','values':{'state':'ajar'}}", "unknown category"},
    {"{'command':'score','model':'fridge/7','values':{'t':85}}", "missing"},
    {"{'command':'score','model':'fridge/7','values':{'t':-50}}", "range"},
    {"{'command':'score','model':'fridge/7','values':{'t':4,'room':'attic'}}", "`where`"},
    {"{'command':'predict','model':'fridge/7','values':{'room':'attic'}}", "`where`"},
    {"{'command':'score','model':'fridge/7','values':{'t':4,'probe':8}}", "probe 8"},
};

START_TEST(a_bad_request_names_its_cause_and_changes_nothing)
{
    uint64_t revision = node_revision(a->node);
    const char *error = text_at(host_ask(a, refusals[_i].request), "error");
    assert_mentions(error, refusals[_i].cause);
    ck_assert_uint_eq(node_revision(a->node), revision);
}
END_TEST

START_TEST(huge_and_deep_requests_are_refused)
{
    char *request = memory_new(LIMIT_REQUEST + 2, 1);
    memset(request, '[', LIMIT_REQUEST);
    ck_assert(item_at(host_ask(a, request), "error"));
    request[LIMIT_REQUEST] = '[';
    const char *error = text_at(host_ask(a, request), "error");
    assert_mentions(error, "limit");
    free(request);
}
END_TEST

static const struct {
    const char *request;
    enum control_action action;
    bool open;
} rights[] = {
    {"{\"command\":\"get\",\"model\":null}\r\n", CONTROL_REPLY, true},
    {"{\"command\":\"status\"}", CONTROL_STATUS, true},
    {"{\"command\":\"peers\"}", CONTROL_PEERS, true},
    {"{\"command\":\"watch\"}", CONTROL_WATCH, true},
    {"{\"command\":\"save\"}", CONTROL_SAVE, false},
    {"{\"command\":\"reload\"}", CONTROL_RELOAD, false},
    {"{\"command\":\"reset\",\"model\":\"line\"}", CONTROL_SAVE, false},
};

START_TEST(changes_need_privilege)
{
    const char *request = rights[_i].request;
    for (int privileged = 0; privileged < 2; privileged++) {
        ck_assert_double_eq(host_get(a, "line observations"), 100);
        enum control_action action;
        cJSON *reply =
            node_reply(a->node, request, strlen(request), privileged, cluster->now, &action);
        bool allowed = privileged || rights[_i].open;
        ck_assert(!json_get(reply, "error") == allowed);
        ck_assert_int_eq(action, allowed ? rights[_i].action : CONTROL_REPLY);
        cJSON_Delete(reply);
    }
}
END_TEST

START_TEST(get_takes_a_model_or_an_instance)
{
    host_feed_normal(a, "\"room\":2,\"probe\":\"a/b\",", "t", 4, 10);
    const cJSON *reply = host_ask(a, "{'command':'get','model':'fridge'}");
    ck_assert_str_eq(text_at(reply, "node"), "a");
    ck_assert_int_eq(cJSON_GetArraySize(item_at(reply, "models")), 2);
    reply = host_ask(a, "{'command':'get','model':'fridge/a/b'}");
    ck_assert_int_eq(cJSON_GetArraySize(item_at(reply, "models")), 1);
    ck_assert_double_eq(number_at(reply, "models fridge/a/b observations"), 10);
}
END_TEST

START_TEST(why_counts_instead_of_listing_when_instances_are_many)
{
    for (int i = 0; i < LIMIT_EXPLAINED; i++) {
        char *more = memory_format("\"room\":2,\"probe\":\"p%d\",", i);
        host_feed_normal(a, more, "t", i ? 20 : 4, 100);
        free(more);
    }
    cluster_run(a->cluster, 10);
    const cJSON *reply = host_ask(a, "{'command':'why','model':'fridge'}");
    ck_assert(!item_at(reply, "models fridge/7 mean nodes a/p0"));
    ck_assert_double_eq(number_at(reply, "models fridge/7 mean compared"), LIMIT_EXPLAINED);
    ck_assert_double_eq(number_at(reply, "models fridge/7 mean sharing"), 1);
    reply = host_ask(a, "{'command':'why','model':'fridge/7'}");
    ck_assert_double_eq_tol(number_at(reply, "models fridge/7 mean nodes a/p1 difference 0"), 16,
                            1e-3);
}
END_TEST

START_TEST(predict_and_score_read_values_as_inputs_do)
{
    const cJSON *reply = host_ask(a, "{'command':'predict','model':'line','values':{'air.x':'4'}}");
    double mean = number_at(reply, "mean 0");
    ck_assert_double_eq_tol(mean, 9, 0.05);
    reply = host_ask(a, "{'command':'predict','model':'line','values':{'air':{'x':4}}}");
    ck_assert_double_eq(number_at(reply, "mean 0"), mean);
    reply = host_ask(a, "{'command':'predict','model':'faults','values':{'hours':10}}");
    ck_assert_double_eq_tol(number_at(reply, "mean 0"), 10, 0.3);

    reply = host_ask(a, "{'command':'score','model':'fridge',"
                        "'values':{'probe':7,'T':4.1,'room':2.0,'rssi':-60}}");
    ck_assert_str_eq(text_at(reply, "model"), "fridge/7");
    ck_assert_double_gt(number_at(reply, "tail_probability"), 0.8);
    reply = host_ask(a, "{'command':'score','model':'fridge/7','values':{'t':10}}");
    ck_assert_double_lt(number_at(reply, "tail_probability"), 1e-4);
    ck_assert_double_eq(host_get(a, "fridge/7 observations"), 100);
}
END_TEST

START_TEST(status_shows_rejected_lines_and_wild_readings)
{
    host_feed(a, "{\"n\":-3,\"hours\":1}\n{\"room\":2,\"probe\":7,\"t\":99}\n");
    const cJSON *status = host_ask(a, "{'command':'status'}");
    ck_assert(cJSON_IsTrue(item_at(status, "healthy")));
    ck_assert_double_eq(number_at(status, "lines accepted"), 201);
    ck_assert_double_eq(json_get(item_at(status, "lines reasons"), "invalid value")->valuedouble,
                        1);
    assert_mentions(item_at(status, "lines last_rejected")->child->valuestring, "-3");
    ck_assert_double_eq(number_at(status, "models fridge last_set_aside t"), 99);
    ck_assert_double_eq(number_at(status, "gossip bytes_sent"), 0);
}
END_TEST

TCase *control_cases(void)
{
    TCase *cases = tcase_create("control");
    tcase_add_checked_fixture(cases, start, finish);
    tcase_add_loop_test(cases, a_bad_request_names_its_cause_and_changes_nothing, 0,
                        COUNT_OF(refusals));
    tcase_add_test(cases, huge_and_deep_requests_are_refused);
    tcase_add_loop_test(cases, changes_need_privilege, 0, COUNT_OF(rights));
    tcase_add_test(cases, get_takes_a_model_or_an_instance);
    tcase_add_test(cases, why_counts_instead_of_listing_when_instances_are_many);
    tcase_add_test(cases, predict_and_score_read_values_as_inputs_do);
    tcase_add_test(cases, status_shows_rejected_lines_and_wild_readings);
    return cases;
}
