#include "http/history.h"

#include "base/json.h"
#include "base/limits.h"
#include "base/memory.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    POINTS = 96,        /* shown; one more is held while a sample is taken */
    MOST_SERIES = 1024, /* 3 MB; later elements have no history */
    LONGEST_GAP = 1024, /* seconds */
};

enum { ESTIMATE, LOW, HIGH, ALONE, VALUES };

/* One element of one parameter. */
struct history_series {
    char *model, *parameter, *label;
    bool seen; /* in the newest sample */
    double points[POINTS + 1][VALUES];
};

struct history {
    double times[POINTS + 1], gap;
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
    for (size_t i = 0; i <= POINTS; i++)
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
    move_point(history, history->length, POINTS);
    if (thin)
        history->gap *= 2;
}

void history_add(struct history *history, const struct instance_result *result)
{
    for (size_t p = 0; p < result->count; p++) {
        const struct parameter_result *parameter = &result->parameters[p];
        /* Of a large covariance the diagonal will do, and leaves room for others. */
        size_t stride = parameter->count > LIMIT_FIELDS ? parameter->side + 1 : 1;
        for (size_t k = 0; k < parameter->count; k += stride) {
            struct history_series *series =
                find_or_add(history, result->name, parameter->name, parameter->labels[k]);
            if (!series)
                return;
            series->seen = true;
            double *point = series->points[history->length];
            point[ESTIMATE] = parameter->pooled.estimate[k];
            point[LOW] = parameter->pooled.low[k];
            point[HIGH] = parameter->pooled.high[k];
            point[ALONE] = parameter->alone.estimate[k];
        }
    }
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

double history_finish(struct history *history, double now)
{
    drop_unseen(history);
    if (history->length == POINTS)
        make_room(history);
    history->times[history->length++] = now;
    return history->gap;
}

static void write_series(struct buffer *out, const struct history_series *series, size_t length)
{
    json_open(out, series->label, '[');
    for (size_t i = 0; i < length; i++) {
        if (isnan(series->points[i][ESTIMATE])) {
            json_put_text(out, NULL, NULL);
            continue;
        }
        json_open(out, NULL, '[');
        for (size_t j = 0; j < VALUES; j++)
            json_put_number(out, NULL, series->points[i][j]);
        buffer_text(out, "]");
    }
    buffer_text(out, "]");
}

void history_write(struct buffer *out, const char *key, const struct history *history,
                   const struct instance_result *result, double now)
{
    json_open(out, key, '{');
    json_open(out, "ages", '[');
    for (size_t i = 0; i < history->length; i++)
        json_put_number(out, NULL, now - history->times[i]);
    buffer_text(out, "]");
    json_open(out, "parameters", '{');
    for (size_t p = 0; p < result->count; p++) {
        size_t written = 0;
        for (size_t i = 0; i < history->count; i++) {
            const struct history_series *series = history->series[i];
            if (strcmp(series->model, result->name) != 0 ||
                strcmp(series->parameter, result->parameters[p].name) != 0)
                continue;
            if (!written++)
                json_open(out, series->parameter, '{');
            write_series(out, series, history->length);
        }
        buffer_text(out, written ? "}" : "");
    }
    buffer_text(out, "}}");
}
