#include "summary.h"

#include "base/json.h"
#include "base/memory.h"

#include <stdlib.h>

/* The runs of one contender. */
struct summary_series {
    const struct scenario *scenario;
    const struct outcomes *outcomes;
    size_t contender;
    double *values; /* room for one per run */
};

static const struct outcome *outcome_of(const struct summary_series *series, size_t run)
{
    return outcomes_at(series->outcomes, run, series->contender);
}

static void merge(struct mean *total, struct mean part)
{
    total->sum += part.sum;
    total->count += part.count;
}

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    if (isnan(a) || isnan(b))
        return !isnan(b) - !isnan(a);
    return COMPARE(a, b);
}

/* Of the series' values that are not NAN; the least with that share at or below it. */
static double quantile(const struct summary_series *series, double share)
{
    size_t count = series->scenario->runs;
    qsort(series->values, count, sizeof(double), compare_numbers);
    while (count > 0 && isnan(series->values[count - 1]))
        count--;
    return count ? series->values[(size_t)fmax(ceil(share * (double)count) - 1, 0)] : NAN;
}

static struct moment moment_of(const struct summary_series *series, size_t run, size_t checkpoint,
                               size_t kind)
{
    return outcome_of(series, run)
        ->moments[checkpoint * series->scenario->anatomy.kinds.count + kind];
}

static void add_curves(const struct summary_series *series, size_t kind, cJSON *object)
{
    static const struct {
        const char *key;
        double share;
    } quantiles[] = {{"median_rmse", 0.5}, {"lower_quartile", 0.25}, {"upper_quartile", 0.75}};
    cJSON *curves = cJSON_AddObjectToObject(object, "over_time"), *lists[COUNT_OF(quantiles)];
    for (size_t i = 0; i < COUNT_OF(quantiles); i++)
        lists[i] = cJSON_AddArrayToObject(curves, quantiles[i].key);
    cJSON *narrowest = cJSON_AddArrayToObject(curves, "least_sd");
    for (size_t checkpoint = 0; checkpoint < series->scenario->checkpoints; checkpoint++) {
        double least = NAN;
        for (size_t run = 0; run < series->scenario->runs; run++) {
            struct moment moment = moment_of(series, run, checkpoint, kind);
            series->values[run] = moment.rmse;
            least = fmin(least, moment.narrowest);
        }
        for (size_t i = 0; i < COUNT_OF(quantiles); i++)
            cJSON_AddItemToArray(lists[i], json_number(quantile(series, quantiles[i].share)));
        cJSON_AddItemToArray(narrowest, json_number(least));
    }
}

static cJSON *summarise_kind(const struct summary_series *series, size_t kind)
{
    struct error_sums total = {.disagreement = NAN};
    for (size_t run = 0; run < series->scenario->runs; run++) {
        const struct error_sums *score = &outcome_of(series, run)->scores[kind];
        merge(&total.squared_error, score->squared_error);
        merge(&total.variance, score->variance);
        merge(&total.covered, score->covered);
        merge(&total.squared_gap, score->squared_gap);
        merge(&total.found, score->found);
        merge(&total.confused, score->confused);
        total.missing += score->missing;
        total.disagreement = fmax(total.disagreement, score->disagreement);
        series->values[run] = sqrt(mean_value(score->squared_error));
    }
    cJSON *object = cJSON_CreateObject();
    json_add_number(object, "rmse", sqrt(mean_value(total.squared_error)));
    json_add_number(object, "median_rmse", quantile(series, 0.5));
    json_add_number(object, "sd", sqrt(mean_value(total.variance)));
    json_add_number(object, "coverage", mean_value(total.covered));
    json_add_number(object, "missing", total.missing / (total.missing + total.squared_error.count));
    json_add_number(object, "sharers_found", mean_value(total.found));
    json_add_number(object, "strangers_joined", mean_value(total.confused));
    json_add_number(object, "gap_to_central", sqrt(mean_value(total.squared_gap)));
    json_add_number(object, "disagreement", total.disagreement);
    add_curves(series, kind, object);
    return object;
}

/* The most that unchanged nodes followed the change at any checkpoint, averaged over the runs. */
static double largest_pull(const struct summary_series *series)
{
    double largest = NAN;
    for (size_t checkpoint = 0; checkpoint < series->scenario->checkpoints; checkpoint++)
        for (size_t kind = 0; kind < series->scenario->anatomy.kinds.count; kind++) {
            struct mean pull = {0};
            for (size_t run = 0; run < series->scenario->runs; run++)
                if (!isnan(moment_of(series, run, checkpoint, kind).pull))
                    mean_add(&pull, moment_of(series, run, checkpoint, kind).pull);
            largest = fmax(largest, fabs(mean_value(pull)));
        }
    return largest;
}

static void add_changes(const struct summary_series *series, cJSON *object)
{
    struct mean noticed = {0}, rejoined = {0};
    for (size_t run = 0; run < series->scenario->runs; run++) {
        const struct outcome *outcome = outcome_of(series, run);
        merge(&noticed, outcome->noticed);
        merge(&rejoined, outcome->rejoined);
        series->values[run] = outcome->delay;
    }
    if (noticed.count == 0)
        return;
    cJSON *changes = cJSON_AddObjectToObject(object, "changes");
    json_add_number(changes, "noticed", mean_value(noticed));
    json_add_number(changes, "median_delay", quantile(series, 0.5));
    json_add_number(changes, "delay_95", quantile(series, 0.95));
    json_add_number(changes, "rejoined", mean_value(rejoined));
    json_add_number(changes, "pull", largest_pull(series));
}

static void add_network(const struct summary_series *series, cJSON *object)
{
    struct outcome total = {0};
    double unsettled = 0;
    for (size_t run = 0; run < series->scenario->runs; run++) {
        const struct outcome *outcome = outcome_of(series, run);
        merge(&total.predicted, outcome->predicted);
        total.traffic.bytes += outcome->traffic.bytes;
        total.traffic.packets += outcome->traffic.packets;
        if (outcome->traffic.busiest > total.traffic.busiest)
            total.traffic.busiest = outcome->traffic.busiest;
        total.joined += outcome->joined;
        total.left += outcome->left;
        total.false_left += outcome->false_left;
        total.miscounted += outcome->miscounted;
        total.relapses += outcome->relapses;
        unsettled += outcome->unsettled;
    }
    double nodes = (double)(series->scenario->runs * series->scenario->nodes.count);
    json_add_number(object, "predictive_coverage", mean_value(total.predicted));
    json_add_number(object, "bytes_per_node", (double)total.traffic.bytes / nodes);
    json_add_number(object, "busiest_node_bytes", (double)total.traffic.busiest);
    json_add_number(object, "packets_per_node", (double)total.traffic.packets / nodes);
    cJSON *events = cJSON_AddObjectToObject(object, "events_per_node");
    json_add_number(events, "joined", total.joined / nodes);
    json_add_number(events, "left", total.left / nodes);
    json_add_number(events, "left_unchanged", total.false_left / nodes);
    add_changes(series, object);
    cJSON *audit = cJSON_AddObjectToObject(object, "audit");
    json_add_number(audit, "miscounted", total.miscounted);
    json_add_number(audit, "estimates_lost", total.relapses);
    json_add_number(audit, "unsettled", unsettled);
}

static cJSON *summarise_contender(const struct summary_series *series)
{
    const struct anatomy *anatomy = &series->scenario->anatomy;
    cJSON *object = cJSON_CreateObject(), *kinds = cJSON_AddObjectToObject(object, "parameters");
    for (size_t p = 0; p < anatomy->count; p++) {
        const struct parameter *parameter = &anatomy->parameters[p];
        if (!parameter->known && parameter->component <= 1)
            cJSON_AddItemToObject(kinds, anatomy->kinds.items[parameter->kind],
                                  summarise_kind(series, parameter->kind));
    }
    if (series->scenario->contenders[series->contender].config)
        add_network(series, object);
    return object;
}

cJSON *summary_new(const struct scenario *scenario, const struct outcomes *outcomes)
{
    cJSON *summary = cJSON_CreateObject();
    cJSON_AddStringToObject(summary, "title", scenario->title);
    json_add_number(summary, "nodes", (double)scenario->nodes.count);
    json_add_number(summary, "readings", (double)scenario->readings);
    json_add_number(summary, "runs", (double)scenario->runs);
    json_add_number(summary, "seed", (double)scenario->seed);
    cJSON *checkpoints = cJSON_AddArrayToObject(summary, "checkpoints");
    for (size_t i = 0; i < scenario->checkpoints; i++)
        cJSON_AddItemToArray(checkpoints, json_number((double)scenario_due(
                                              scenario, scenario_checkpoint(scenario, i))));
    cJSON *rules = cJSON_AddObjectToObject(summary, "rules");
    struct summary_series series = {scenario, outcomes, 0,
                                    memory_new(scenario->runs, sizeof(double))};
    for (; series.contender < scenario->contender_count; series.contender++)
        cJSON_AddItemToObject(rules, scenario->contenders[series.contender].name,
                              summarise_contender(&series));
    free(series.values);
    return summary;
}
