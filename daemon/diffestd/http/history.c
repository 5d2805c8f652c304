#include "http/history.h"

#include "base/json.h"
#include "base/limits.h"
#include "base/memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    POINTS = 96,
    MOST_SERIES = 1024, /* 3 MB; later elements have no history */
    LONGEST_GAP = 1024, /* seconds */
};

enum { ESTIMATE, LOW, HIGH, ALONE, VALUES };

/* One element of one parameter. */
struct history_series {
    char *model, *parameter, *label;
    bool seen; /* in the newest sample */
    double points[POINTS][VALUES];
};

struct history {
    double times[POINTS], gap;
    size_t length;
    struct history_series *series[MOST_SERIES];
    size_t count, cursor;
};

struct history *history_new(void)
{
    struct history *history = memory_new(1, sizeof *history);
    history->gap = 1;
    return history;
}

static void series_free(struct history_series *series)
{
    free(series->model);
    free(series->parameter);
    free(series->label);
    free(series);
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->count; i++)
        series_free(history->series[i]);
    free(history);
}

/* Elements come in the same order each time, so the search starts after the last one found. */
static struct history_series *find_or_add(struct history *history, const char *model,
                                          const char *parameter, const char *label)
{
    for (size_t i = 0; i < history->count; i++) {
        history->cursor = (history->cursor + 1) % history->count;
        struct history_series *series = history->series[history->cursor];
        if (strcmp(series->model, model) == 0 && strcmp(series->parameter, parameter) == 0 &&
            strcmp(series->label, label) == 0)
            return series;
    }
    if (history->count == MOST_SERIES)
        return NULL;
    struct history_series *series = memory_new(1, sizeof *series);
    series->model = memory_text(model);
    series->parameter = memory_text(parameter);
    series->label = memory_text(label);
    for (size_t i = 0; i < POINTS; i++)
        series->points[i][ESTIMATE] = NAN;
    return history->series[history->count++] = series;
}

static void move_point(struct history *history, size_t to, size_t from)
{
    history->times[to] = history->times[from];
    for (size_t i = 0; i < history->count; i++)
        memcpy(history->series[i]->points[to], history->series[i]->points[from],
               sizeof history->series[i]->points[to]);
}

static void make_room(struct history *history)
{
    bool thin = history->gap < LONGEST_GAP;
    history->length = thin ? POINTS / 2 : POINTS - 1;
    for (size_t i = 0; i < history->length; i++)
        move_point(history, i, thin ? 2 * i + 1 : i + 1);
    if (thin)
        history->gap *= 2;
}

static const cJSON *first_of(const cJSON *object, const char *key)
{
    return json_first(json_get(object, key));
}

/* Returns false once the table is full. */
static bool add_parameter(struct history *history, const char *model, const cJSON *parameter)
{
    const cJSON *values[VALUES] = {
        [ESTIMATE] = first_of(parameter, "estimate"),
        [LOW] = first_of(parameter, "low"),
        [HIGH] = first_of(parameter, "high"),
        [ALONE] = first_of(json_get(parameter, "alone"), "estimate"),
    };
    /* Only a covariance has so many elements. Its diagonal will do, and leaves room for others. */
    const cJSON *labels = json_get(parameter, "labels");
    int count = cJSON_GetArraySize(labels), index = 0;
    int stride = count > LIMIT_FIELDS ? (int)lround(sqrt(count)) + 1 : 1;
    JSON_EACH (label, labels) {
        if (index++ % stride == 0) {
            struct history_series *series =
                find_or_add(history, model, parameter->string, label->valuestring);
            if (!series)
                return false;
            series->seen = true;
            for (size_t i = 0; i < VALUES; i++)
                series->points[history->length][i] = values[i] ? values[i]->valuedouble : NAN;
        }
        for (size_t i = 0; i < VALUES; i++)
            values[i] = values[i] ? values[i]->next : NULL;
    }
    return true;
}

static void add_models(struct history *history, const cJSON *get)
{
    JSON_EACH (model, json_get(get, "models"))
        JSON_EACH (parameter, json_get(model, "parameters"))
            if (!add_parameter(history, model->string, parameter))
                return;
}

static void drop_unseen(struct history *history)
{
    size_t kept = 0;
    for (size_t i = 0; i < history->count; i++) {
        struct history_series *series = history->series[i];
        if (series->seen) {
            series->seen = false;
            history->series[kept++] = series;
        } else {
            series_free(series);
        }
    }
    history->count = kept;
}

double history_add(struct history *history, const cJSON *get, double now)
{
    if (history->length == POINTS)
        make_room(history);
    add_models(history, get);
    drop_unseen(history);
    history->times[history->length++] = now;
    return history->gap;
}

static cJSON *report_series(const struct history_series *series, size_t length)
{
    cJSON *points = cJSON_CreateArray();
    for (size_t i = 0; i < length; i++) {
        bool known = !isnan(series->points[i][ESTIMATE]);
        cJSON *point = known ? cJSON_CreateArray() : cJSON_CreateNull();
        for (size_t j = 0; known && j < VALUES; j++)
            cJSON_AddItemToArray(point, json_number(series->points[i][j]));
        cJSON_AddItemToArray(points, point);
    }
    return points;
}

cJSON *history_report(const struct history *history, const char *model, double now)
{
    cJSON *report = cJSON_CreateObject();
    cJSON *ages = cJSON_AddArrayToObject(report, "ages");
    for (size_t i = 0; i < history->length; i++)
        cJSON_AddItemToArray(ages, json_number(now - history->times[i]));
    cJSON *parameters = cJSON_AddObjectToObject(report, "parameters");
    for (size_t i = 0; i < history->count; i++) {
        const struct history_series *series = history->series[i];
        if (strcmp(series->model, model) != 0)
            continue;
        cJSON *parameter = json_get(parameters, series->parameter);
        if (!parameter)
            parameter = cJSON_AddObjectToObject(parameters, series->parameter);
        cJSON_AddItemToObject(parameter, series->label, report_series(series, history->length));
    }
    return report;
}
