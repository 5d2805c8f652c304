/* Long replies come in pieces, and long work pauses for queries. */
#include "cluster.h"
#include "every_model.h"

#include "base/memory.h"
#include "base/work.h"
#include "node/internal.h"
#include "report/json.h"

#include <stdlib.h>
#include <string.h>

static const char TWO_MODELS[] = "models:\n"
                                 "  a: {type: normal, fields: [x], by: id}\n"
                                 "  b: {type: normal, fields: [x], by: id}\n";
enum { UNITS = 300 };

static struct cluster_host *add_units(struct cluster *cluster)
{
    struct cluster_host *host = cluster_add(cluster, "n", TWO_MODELS);
    struct buffer lines = {0};
    for (int i = 0; i < 4 * UNITS; i++)
        buffer_format(&lines, "{\"id\":\"u%d\",\"x\":%d}\n", i % UNITS, i % 7);
    host_feed(host, lines.data);
    buffer_free(&lines);
    return host;
}

/* Returns the number of entries whose names start so. None may come twice. */
static int count_entries(const cJSON *models, const char *prefix)
{
    int count = 0;
    JSON_EACH (entry, models) {
        ck_assert_ptr_eq(json_get(models, entry->string), entry);
        count += strncmp(entry->string, prefix, strlen(prefix)) == 0;
    }
    return count;
}

START_TEST(a_reply_outlasts_what_happens_between_its_pieces)
{
    enum { EVICTION, RESET, RELOAD, REMOVAL };
    struct cluster *cluster = cluster_new(1);
    struct cluster_host *host = add_units(cluster);
    struct error error;
    struct answer *answer = answer_estimates((struct query){.node = host->node}, NULL, &error);
    struct buffer text = {0}, piece = {0};
    ck_assert_int_eq(answer_continue(answer, 0, &text), ANSWER_MORE);
    char *begun = memory_format("%s}}", text.data);
    cJSON *first = cJSON_Parse(begun);
    int listed = count_entries(json_get(first, "models"), "a/");
    ck_assert(listed > 0 && listed < UNITS);

    if (_i == EVICTION) {
        /* One that is listed moves to the end of the table, and another leaves it. */
        char *name = json_first(json_get(first, "models"))->string;
        char *line = memory_format("{\"id\":\"%s\",\"x\":1}\n", name + 2);
        ck_assert(node_reset(host->node, name, 0, &error));
        host_feed(host, line);
        ck_assert(node_reset(host->node, "b/u5", 0, &error));
        free(line);
    } else if (_i == RESET) {
        ck_assert(node_reset(host->node, "a", 0, &error));
    } else {
        host_reload(host, _i == RELOAD ? "models: {b: {type: normal, fields: [x], by: id},"
                                         " a: {type: normal, fields: [x], by: id}}"
                                       : "models: {b: {type: normal, fields: [x], by: id}}");
    }
    for (enum answer_state state = ANSWER_MORE; state != ANSWER_DONE; buffer_clear(&piece)) {
        state = answer_continue(answer, 0, &piece);
        buffer_append(&text, piece.data, piece.length);
    }
    cJSON *reply = cJSON_ParseWithOpts(text.data, NULL, true);
    ck_assert_int_eq(count_entries(json_get(reply, "models"), "a/"),
                     _i == RESET || _i == REMOVAL ? listed : UNITS);
    ck_assert_int_eq(count_entries(json_get(reply, "models"), "b/"), UNITS - (_i == EVICTION));
    cJSON_Delete(reply);
    cJSON_Delete(first);
    free(begun);
    answer_free(answer);
    buffer_free(&text);
    buffer_free(&piece);
    cluster_free(cluster);
}
END_TEST

/* These stand in for the daemon's, and ask something at one pause in `every`. */
static struct {
    struct cluster_host *host;
    size_t every, calls, answered, waited;
    uint64_t settled; /* lines whose feeding has returned */
    bool reloading;   /* so each model has just those */
    const void *subject;
    bool paused;
} pauses;

struct working working;

bool work_yields(void)
{
    return working.slicing;
}

bool work_paused(void)
{
    return pauses.paused;
}

bool work_holds(const void *subject)
{
    return pauses.paused && subject == pauses.subject;
}

/* Returns whether it was answered whole. */
static bool ask_in_pause(const char *line)
{
    struct buffer text = {0};
    struct answer *answer = NULL;
    double now = pauses.host->cluster->now;
    bool done = control_answer(pauses.host->node, line, strlen(line), true, now, &text, &answer) !=
                CONTROL_LATER;
    done = done && (!answer || answer_continue(answer, now, &text) == ANSWER_DONE);
    answer_free(answer);
    buffer_free(&text);
    return done;
}

void work_pause(const void *subject)
{
    working.work++;
    working.free += !subject;
    if (!pauses.host || pauses.paused || pauses.calls++ % pauses.every)
        return;
    pauses.paused = true;
    pauses.subject = subject;
    const struct config *config = pauses.host->config;
    for (size_t i = 0; i < config->model_count; i++) {
        const struct model_spec *spec = &config->models[i];
        char *get = memory_format("{\"command\":\"get\",\"model\":\"%s\"}", spec->name);
        ck_assert(ask_in_pause(get) == (spec != subject));
        *(spec == subject ? &pauses.waited : &pauses.answered) += 1;
        free(get);
    }
    ck_assert(ask_in_pause("{\"command\":\"get\"}") == !subject);
    ck_assert(ask_in_pause("{\"command\":\"alerts\"}"));
    ck_assert(!ask_in_pause("{\"command\":\"reset\",\"model\":\"normal\"}"));
    struct node_status status = node_status(pauses.host->node, pauses.host->cluster->now);
    node_add_effects(pauses.host->node, &status);
    struct line_counts lines = status.tally->lines;
    line_counts_settle(&lines);
    ck_assert_uint_eq(lines.accepted, pauses.settled);
    for (size_t i = 0; pauses.reloading && i < status.model_count; i++)
        ck_assert_uint_eq(status.models[i].observations, pauses.settled);
    status_free(&status);
    pauses.paused = false;
}

static void live_a_while(size_t every, struct buffer *snapshot)
{
    struct cluster *cluster = cluster_new(3);
    struct cluster_host *host = cluster_add(cluster, "n", every_model);
    struct random random = {4};
    pauses.host = every ? host : NULL;
    pauses.every = every;
    pauses.settled = 0;
    for (int round = 0; round < 6; round++) {
        struct buffer lines = {0};
        every_model_lines(&lines, &random, 400);
        host_feed(host, lines.data);
        pauses.settled += 400;
        buffer_free(&lines);
        if (round % 2)
            host_ask(host, "{'command':'get'}");
        cluster_run(cluster, 2);
    }
    node_save(host->node, NULL, snapshot);
    pauses.host = NULL;
    cluster_free(cluster);
}

START_TEST(queries_in_pauses_change_nothing_and_wait_only_for_the_model_in_hand)
{
    struct buffer quiet = {0}, queried = {0};
    live_a_while(0, &quiet);
    live_a_while(17, &queried);
    ck_assert(pauses.waited > 10 && pauses.answered > pauses.waited);
    ck_assert(quiet.length == queried.length && !memcmp(quiet.data, queried.data, quiet.length));
    buffer_free(&quiet);
    buffer_free(&queried);
}
END_TEST

static void count_visit(void *visits, const struct instance_result *result)
{
    *(int *)visits += result->observations == 4;
}

START_TEST(a_visit_makes_way_only_where_a_circle_ends)
{
    struct cluster *cluster = cluster_new(1);
    int visits = 0, pieces = 1;
    struct answer *answer = answer_visit(add_units(cluster)->node, count_visit, &visits);
    working.slicing = true;
    while (answer_continue(answer, 0, &(struct buffer){0}) == ANSWER_MORE)
        pieces++;
    working.slicing = false;
    ck_assert_int_eq(visits, 2L * UNITS);
    /* Each model has two circles of 150, and a piece holds at most 128. */
    ck_assert_int_eq(pieces, 8);
    answer_free(answer);
    cluster_free(cluster);
}
END_TEST

START_TEST(many_alerts_come_in_pieces_as_they_stood_when_asked_for)
{
    enum { ALERTS = 3000 };
    struct cluster *cluster = cluster_new(1);
    struct node *node = cluster_add(cluster, "n", TWO_MODELS)->node;
    node->book.listener = NULL;
    for (int i = 0; i < ALERTS; i++) {
        char *unit = memory_format("u%04d", i);
        book_raise(&node->book, &(struct alert){{"n", "a", unit}, ALERT_SILENT, .message = "gone"});
        free(unit);
    }
    struct buffer whole = {0}, text = {0}, piece = {0};
    node_write_alerts(node, false, &whole);
    struct answer *answer = answer_alerts(node, false);
    book_free(&node->book);
    for (enum answer_state state = ANSWER_MORE; state != ANSWER_DONE; buffer_clear(&piece)) {
        state = answer_continue(answer, 0, &piece);
        ck_assert_uint_lt(piece.length, whole.length);
        buffer_append(&text, piece.data, piece.length);
    }
    ck_assert(!strcmp(text.data, whole.data));
    answer_free(answer);
    buffer_free(&whole);
    buffer_free(&text);
    buffer_free(&piece);
    cluster_free(cluster);
}
END_TEST

START_TEST(a_reload_works_only_on_the_model_that_changes_and_others_are_answered_meanwhile)
{
    const char *yaml = "models: {a: {type: normal, fields: [x], by: id, outliers: keep},"
                       " b: {type: normal, fields: [x], by: id}}";
    struct cluster *cluster = cluster_new(1);
    struct cluster_host *host = cluster_add(cluster, "n", TWO_MODELS);
    host_feed(host, "id,x\nu,1\nv,2\nw,3\n");
    struct config *old = host->config;
    struct error error;
    host->config = config_parse(yaml, strlen(yaml), "test", &error);
    pauses.host = host;
    pauses.every = 1;
    pauses.settled = 3;
    pauses.answered = pauses.waited = 0;
    pauses.reloading = true;
    node_prepare_reload(host->node, host->config);
    pauses.reloading = false;
    pauses.host = NULL;
    ck_assert(pauses.waited > 0 && pauses.answered == pauses.waited);
    working.work = 0;
    node_reload(host->node, host->config, NULL, cluster->now);
    config_free(old);
    host_reload(host, yaml);
    ck_assert_uint_eq(working.work, 0);
    cluster_free(cluster);
}
END_TEST

TCase *pause_cases(void)
{
    TCase *cases = tcase_create("pauses");
    tcase_add_loop_test(cases, a_reply_outlasts_what_happens_between_its_pieces, 0, 4);
    tcase_add_test(cases, queries_in_pauses_change_nothing_and_wait_only_for_the_model_in_hand);
    tcase_add_test(cases,
                   a_reload_works_only_on_the_model_that_changes_and_others_are_answered_meanwhile);
    tcase_add_test(cases, a_visit_makes_way_only_where_a_circle_ends);
    tcase_add_test(cases, many_alerts_come_in_pieces_as_they_stood_when_asked_for);
    return cases;
}
