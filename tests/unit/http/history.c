/* The status page's history, over more time than a system test has. */
#include "http/history.h"
#include "../replies.h"
#include "../unit.h"
#include "base/json.h"
#include "base/memory.h"

#include <stdlib.h>

static struct instance_result *result_for(const char *model, double estimate)
{
    static const char *label = "x";
    struct instance_result *result = memory_new(1, sizeof *result);
    double *value = result_numbers(result, &estimate, 1);
    result->name = model;
    result->parameters = arena_new(&result->arena, 1, sizeof *result->parameters);
    result->parameters[result->count++] = (struct parameter_result){
        "mean", &label, 1, .pooled = {value, value, value, value}, .alone.estimate = value};
    return result;
}

static double add(struct history *history, const char *model, double now)
{
    struct instance_result *result = result_for(model, now);
    history_add(history, result);
    result_free(result);
    return history_finish(history, now);
}

static cJSON *history_report(const struct history *history, const char *model, double now)
{
    struct buffer text = {0};
    struct instance_result *result = result_for(model, 0);
    history_write(&text, NULL, history, result, now);
    result_free(result);
    return read_back(&text);
}

START_TEST(a_week_leaves_about_a_day_with_each_value_at_its_time)
{
    struct history *history = history_new();
    double now = 0;
    while (now < 7 * 86400)
        now += add(history, "m", now);
    cJSON *report = history_report(history, "m", now);
    const cJSON *ages = json_get(report, "ages");
    ck_assert_int_le(cJSON_GetArraySize(ages), 100);
    ck_assert_double_eq_tol(json_first(ages)->valuedouble, 86400, 20000);
    const cJSON *point =
        json_first(json_get(json_get(json_get(report, "parameters"), "mean"), "x"));
    JSON_EACH (age, ages) {
        ck_assert_double_eq(json_first(point)->valuedouble, now - age->valuedouble);
        point = point->next;
    }
    cJSON_Delete(report);
    history_free(history);
}
END_TEST

START_TEST(instances_that_are_gone_make_room_for_new_ones)
{
    struct history *history = history_new();
    for (int i = 0; i <= 2000; i++) {
        char *model = memory_format("m/%d", i);
        add(history, model, i);
        free(model);
    }
    cJSON *first = history_report(history, "m/0", 2000);
    cJSON *last = history_report(history, "m/2000", 2000);
    ck_assert_ptr_null(json_first(json_get(first, "parameters")));
    ck_assert_ptr_nonnull(json_first(json_get(last, "parameters")));
    cJSON_Delete(first);
    cJSON_Delete(last);
    history_free(history);
}
END_TEST

void unit_add(Suite *suite)
{
    TCase *cases = tcase_create("history");
    tcase_add_test(cases, a_week_leaves_about_a_day_with_each_value_at_its_time);
    tcase_add_test(cases, instances_that_are_gone_make_room_for_new_ones);
    suite_add_tcase(suite, cases);
}
