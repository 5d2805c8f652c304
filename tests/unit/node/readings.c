/* Ingest, `score` and `predict` take one path, so they agree on what a line means. */
#include "cluster.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static const char config[] =
    "fields: {acc.0: {missing: [85], range: [-40, 100]}}\n"
    "models:\n"
    "  m: {type: regression, response: y, fields: [acc.0], by: id.n, where: {room: [cellar, 2]}}\n";

static struct cluster *cluster;
static struct cluster_host *asked, *fed;

static void start(void)
{
    cluster = cluster_new(1);
    asked = cluster_add(cluster, "asked", config);
    fed = cluster_add(cluster, "fed", config);
    static const char *const units[] = {"7", "12345678901234567891"};
    for (int i = 0; i < 100; i++) {
        char *line = memory_format("{\"acc\":[%d],\"y\":%g,\"id.n\":%s,\"room\":2}\n", i % 9,
                                   i % 9 + random_normal(&cluster->random), units[i % 2]);
        host_feed(asked, line);
        free(line);
    }
}

static void finish(void)
{
    cluster_free(cluster);
}

/* The reply as text, which the caller frees. */
static char *ask(const char *command, const char *values)
{
    char *request = memory_format("{'command':'%s','model':'m','values':%s}", command, values);
    char *reply = cJSON_PrintUnformatted(host_ask(asked, request));
    free(request);
    return reply;
}

/* On an input of its own, since an input learns from its earlier lines what a comma means. */
static bool is_ingested(const char *line)
{
    struct stream *stream = stream_new(node_router(fed->node), NULL, NULL);
    stream_feed(stream, line, strlen(line));
    stream_finish(stream);
    bool accepted = stream_counts(stream).accepted;
    stream_free(stream);
    return accepted;
}

static struct scorer *start_scorer(struct buffer *out)
{
    const char *request = "{\"command\":\"score_lines\",\"model\":\"m\"}";
    return control_scorer(asked->node, request, strlen(request), out);
}

static bool feed_scorer(struct scorer *scorer, const char *text)
{
    struct error error;
    return scorer_feed(scorer, text, strlen(text), &error);
}

/* `plain` is the same reading written simply, or NULL if the line is to be refused. */
static void check_agreement(const char *line, const char *plain)
{
    ck_assert_msg(is_ingested(line) == (plain != NULL), "ingest of %s", line);
    static const char *const commands[] = {"score", "predict"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char *reply = ask(commands[i], line), *expected = plain ? ask(commands[i], plain) : NULL;
        ck_assert_msg(!strstr(reply, "\"error\"") == (plain != NULL), "%s: %s", line, reply);
        ck_assert_msg(!plain || strcmp(reply, expected) == 0, "%s: %s", line, reply);
        free(reply);
        free(expected);
    }

    struct buffer out = {0};
    struct scorer *scorer = start_scorer(&out);
    ck_assert(feed_scorer(scorer, line) && feed_scorer(scorer, "\n"));
    cJSON *streamed = cJSON_Parse(out.data);
    char *text = ask("score", line);
    cJSON *single = cJSON_Parse(text);
    cJSON_DeleteItemFromObject(streamed, "line");
    cJSON_DeleteItemFromObject(streamed, "reading");
    ck_assert_msg(cJSON_Compare(streamed, single, true), "%s: %s", line, out.data);
    cJSON_Delete(streamed);
    cJSON_Delete(single);
    free(text);
    scorer_free(scorer);
    buffer_free(&out);
}

START_TEST(an_element_of_an_array_is_a_field_to_all)
{
    check_agreement("{\"acc\":[1],\"y\":2,\"id\":{\"n\":7},\"room\":2}",
                    "{'acc.0':1,'y':2,'id.n':7}");
}
END_TEST

/* A value as a sensor may write it, and what it means; NULL if it spoils the line. */
struct spelling {
    const char *written, *meant;
};

#define PICK(random, items) ((items)[random_below(random, COUNT_OF(items))])

START_TEST(all_agree_on_lines_of_any_shape)
{
    static const struct spelling regressors[] = {
        {"3", "3"},       {"\"3.5\"", "3.5"}, {"\" 2e0 \"", "2"},   {"true", "1"},
        {"\"off\"", "0"}, {"\"1,5\"", "1.5"}, {"\"\\u0034\"", "4"}, {"85", NULL},
        {"-50", NULL},    {"\"damp\"", NULL}, {"\"1,234\"", NULL},  {"[1]", NULL}};
    static const struct spelling responses[] = {{"4", "4"},   {"\"-1\"", "-1"}, {"0.25", "0.25"},
                                                {"5e0", "5"}, {"true", NULL},   {"1e70", NULL}};
    static const struct spelling units[] = {{"7", "7"},
                                            {"7.0", "7"},
                                            {"\" 7\"", "7"},
                                            {"null", NULL},
                                            {"12345678901234567891", "'12345678901234567891'"}};
    static const struct spelling rooms[] = {
        {"\"cellar\"", ""}, {"2", ""}, {"2.0", ""}, {"\"2\"", ""}, {"\"Cellar\"", NULL}};
    static const char *const arrays[][2] = {{"\"acc.0\":", ""},
                                            {"\"acc\" : [ ", ", 9, {}]"},
                                            {"\"acc\":{\"1\":8,\"0\":", "}"},
                                            {"\"\\u0061cc\":[", "]"}};
    static const char *const objects[][2] = {{"\"id.n\":", ""},
                                             {"\"id\":{\"n\":", ",\"y\":99}"},
                                             {"\"idle\":{\"n\":8},\"id\":{\"n\":", "}"}};
    struct random random = {.state = 11};
    size_t good = 0;
    for (int i = 0; i < 400; i++) {
        struct spelling x = PICK(&random, regressors), y = PICK(&random, responses),
                        unit = PICK(&random, units), room = PICK(&random, rooms);
        const char *const *array = PICK(&random, arrays), *const *object = PICK(&random, objects);
        char *parts[] = {memory_format("%s%s%s", array[0], x.written, array[1]),
                         memory_format("\"y\":%s", y.written),
                         memory_format("%s%s%s", object[0], unit.written, object[1]),
                         memory_format("\"room\":%s", room.written)};
        size_t first = random_below(&random, 4);
        char *line = memory_format("{%s,%s, %s,%s}", parts[first], parts[(first + 1) % 4],
                                   parts[(first + 2) % 4], parts[(first + 3) % 4]);
        char *plain =
            x.meant && y.meant && unit.meant && room.meant
                ? memory_format("{'acc.0':%s,'y':%s,'id.n':%s}", x.meant, y.meant, unit.meant)
                : NULL;
        check_agreement(line, plain);
        good += plain != NULL;
        for (size_t j = 0; j < COUNT_OF(parts); j++)
            free(parts[j]);
        free(line);
        free(plain);
    }
    ck_assert(good > 50 && good < 350);
}
END_TEST

START_TEST(scored_lines_keep_their_header_through_a_reload_and_count_for_nothing)
{
    struct buffer out = {0};
    struct scorer *scorer = start_scorer(&out);
    uint64_t revision = node_revision(asked->node);
    ck_assert(feed_scorer(scorer, "id.n,acc.0,y\n7,1,2\n7,1,2,3,4\n7,5"));
    ck_assert_uint_eq(node_revision(asked->node), revision);
    assert_mentions(out.data, "{\"line\":3,\"error\":\"more cells");
    host_reload(asked, config);
    buffer_clear(&out);
    ck_assert(feed_scorer(scorer, ",5\n"));
    assert_mentions(out.data, "\"tail_probability\"");
    assert_mentions(out.data, "\"reading\":\"7,5,5\"}");
    host_reload(asked, "models: {}\n");
    ck_assert(!feed_scorer(scorer, "7,1,2\n"));
    scorer_free(scorer);
    buffer_free(&out);
}
END_TEST

TCase *readings_cases(void)
{
    TCase *cases = tcase_create("readings");
    tcase_add_checked_fixture(cases, start, finish);
    tcase_add_test(cases, an_element_of_an_array_is_a_field_to_all);
    tcase_add_test(cases, all_agree_on_lines_of_any_shape);
    tcase_add_test(cases, scored_lines_keep_their_header_through_a_reload_and_count_for_nothing);
    return cases;
}
