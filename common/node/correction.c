/* The output rows of a model with a response. Each row gets a forecast that was made before it was
 * learned from. Making one may regroup the whole model, so they are all made at once, and kept. */
#include "node/internal.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/work.h"
#include "combine/forecast.h"
#include "input/lookup.h"

#include <stdlib.h>

/* A backlog is read between two steps, so forecasts are also made anew when a unit's evidence has
 * grown by this part. */
static const double GROWTH = 0.25;
/* Each unit's forecast costs as much as hundreds of rows. Up to this many, forecasts follow every
 * step; beyond, they wait for more steps and rows, or for the whole model to grow by GROWTH. */
static const double FEW_UNITS = 16;

struct kept_forecast {
    struct forecast *forecast; /* or NULL */
    uint64_t room;             /* for rows with a response, before the unit has outgrown it */
};

struct correction {
    struct lookup names;
    struct arena arena; /* of those */
    /* One for each name, and then one for the units that have come since. */
    struct kept_forecast *kept;
    uint64_t steps, learned; /* since they were made */
    double rows;             /* that they rest on */
    bool made, outgrown;
};

static void forget_forecasts(struct correction *correction)
{
    for (size_t i = 0; correction->made && i <= correction->names.count; i++)
        forecast_free(correction->kept[i].forecast);
    free(correction->kept);
    lookup_free(&correction->names);
    arena_free(&correction->arena);
    *correction = (struct correction){0};
}

static void make_forecasts(struct configured *model)
{
    struct correction *correction = model->correction;
    struct row_sink sink = units_sink(model->units);
    sink.flush(sink.context);
    forget_forecasts(correction);
    size_t count, *order = units_in_turn(model->units, &count);
    correction->kept = memory_new(count + 1, sizeof *correction->kept);
    for (size_t i = 0; i < count; i++) {
        const struct unit *unit = units_at(model->units, i);
        lookup_add(&correction->names, span_of(arena_text(&correction->arena, unit->value)));
        correction->rows += (double)instance_rows(unit->instance);
        correction->kept[i].room = (uint64_t)(GROWTH * (double)instance_rows(unit->instance));
    }
    for (size_t i = 0; i < count; i++) {
        const struct instance *instance = units_at(model->units, order[i])->instance;
        work_pause(NULL);
        instance_turn_to(instance);
        correction->kept[order[i]].forecast = forecast_new(model->estimator, instance);
    }
    free(order);
    if (model->spec->by)
        correction->kept[count].forecast = forecast_new(model->estimator, NULL);
    correction->made = true;
}

static bool is_due(const struct correction *correction)
{
    double units = (double)correction->names.count, many = units / FEW_UNITS;
    return !correction->made || (correction->steps && (double)correction->steps >= many) ||
           (correction->outgrown &&
            (double)correction->learned >= fmin(units * many * many, GROWTH * correction->rows));
}

static void forecast_row(struct configured *model, const struct row *row, double time)
{
    struct correction *correction = model->correction;
    const struct node *node = model->node;
    double value = row->numbers[model->spec->fields.count];
    bool filed = router_origin(node->router, (size_t)(model - node->models)) == LINES_FILED;
    if (is_due(correction))
        make_forecasts(model);

    size_t place = lookup_follow(&correction->names, row->unit);
    struct kept_forecast *kept =
        &correction->kept[place == LOOKUP_NONE ? correction->names.count : place];
    struct prediction prediction;
    prediction.mean[0] = prediction.low[0] = prediction.high[0] = NAN;
    if (kept->forecast)
        forecast_predict(kept->forecast, row->numbers, &prediction);
    if (!isnan(value)) {
        correction->learned++;
        correction->outgrown |= !kept->room;
        kept->room -= kept->room > 0;
    }
    char instance[LIMIT_NAME + 1];
    memcpy(instance, row->unit.at, row->unit.length);
    instance[row->unit.length] = '\0';
    event_row(model, (struct output_row){.time = row_clock_time(router_clock(node->router), time),
                                         .instance = model->spec->by ? instance : NULL,
                                         .field = model->spec->response,
                                         .value = value,
                                         .expected = prediction.mean[0],
                                         .low = prediction.low[0],
                                         .high = prediction.high[0],
                                         .undated = filed && isnan(time)});
}

static const struct refusal *answer(void *context, const struct row *row, double time)
{
    struct configured *model = context;
    const struct refusal *refusal =
        units_sight(model->units, row->unit, isnan(row->numbers[model->spec->fields.count]) != 0);
    if (!refusal)
        forecast_row(model, row, time);
    return refusal;
}

void correction_trace(struct configured *model, const struct row *row)
{
    if (model->listened || !model->spec->response)
        return;
    for (size_t i = 0; i < model->spec->fields.count; i++)
        if (isnan(row->numbers[i]))
            return;
    if (!model->correction)
        model->correction = memory_new(1, sizeof *model->correction);
    forecast_row(model, row, row->time);
}

void correction_start(struct configured *model, struct row_sink *sink)
{
    if (!model->listened || !model->spec->response)
        return;
    model->correction = memory_new(1, sizeof *model->correction);
    sink->answer = answer;
}

void correction_step(struct correction *correction)
{
    if (correction)
        correction->steps++;
}

bool correction_is_blank(const struct correction *correction)
{
    bool blank = correction && correction->made;
    for (size_t i = 0; blank && i <= correction->names.count; i++)
        blank = !correction->kept[i].forecast;
    return blank;
}

void correction_reset(struct correction *correction)
{
    if (correction)
        forget_forecasts(correction);
}

void correction_free(struct correction *correction)
{
    correction_reset(correction);
    free(correction);
}
