#include "summary.h"

#include "base/memory.h"

#include <stdlib.h>

/* The runs of one contender. */
struct summary_series {
    const struct scenario *scenario;
    const struct outcomes *outcomes;
    size_t contender;
    double *values; /* room for one per run */
    struct arena *arena;
};

static const struct outcome *outcome_of(const struct summary_series *series, size_t run)
{
    return outcomes_at(series->outcomes,
                       run * series->scenario->contender_count + series->contender);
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
        ->moments[checkpoint * series->scenario->layout.kinds.count + kind];
}

static void add_curves(const struct summary_series *series, size_t kind, struct accuracy *accuracy)
{
    size_t points = series->scenario->checkpoints;
    accuracy->median = arena_new(series->arena, 5 * points, sizeof(double));
    accuracy->lower_quartile = accuracy->median + points;
    accuracy->upper_quartile = accuracy->median + 2 * points;
    accuracy->least_sd = accuracy->median + 3 * points;
    accuracy->covers = accuracy->median + 4 * points;
    for (size_t checkpoint = 0; checkpoint < series->scenario->checkpoints; checkpoint++) {
        double least = NAN;
        struct mean covered = {0};
        for (size_t run = 0; run < series->scenario->runs; run++) {
            struct moment moment = moment_of(series, run, checkpoint, kind);
            series->values[run] = moment.rmse;
            least = fmin(least, moment.narrowest);
            merge(&covered, moment.covered);
        }
        accuracy->median[checkpoint] = quantile(series, 0.5);
        accuracy->lower_quartile[checkpoint] = quantile(series, 0.25);
        accuracy->upper_quartile[checkpoint] = quantile(series, 0.75);
        accuracy->least_sd[checkpoint] = least;
        accuracy->covers[checkpoint] = mean_value(covered);
    }
}

static void summarise_kind(const struct summary_series *series, size_t kind,
                           struct accuracy *accuracy)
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
    accuracy->kind = series->scenario->layout.kinds.items[kind];
    accuracy->rmse = sqrt(mean_value(total.squared_error));
    accuracy->median_rmse = quantile(series, 0.5);
    accuracy->sd = sqrt(mean_value(total.variance));
    accuracy->coverage = mean_value(total.covered);
    accuracy->missing = total.missing / (total.missing + total.squared_error.count);
    accuracy->sharers_found = mean_value(total.found);
    accuracy->strangers_joined = mean_value(total.confused);
    accuracy->gap_to_central = sqrt(mean_value(total.squared_gap));
    accuracy->disagreement = total.disagreement;
    add_curves(series, kind, accuracy);
}

/* The most that unchanged nodes followed the change at any checkpoint, averaged over the runs. */
static double largest_pull(const struct summary_series *series)
{
    double largest = NAN;
    for (size_t checkpoint = 0; checkpoint < series->scenario->checkpoints; checkpoint++)
        for (size_t kind = 0; kind < series->scenario->layout.kinds.count; kind++) {
            struct mean pull = {0};
            for (size_t run = 0; run < series->scenario->runs; run++)
                if (!isnan(moment_of(series, run, checkpoint, kind).pull))
                    mean_add(&pull, moment_of(series, run, checkpoint, kind).pull);
            largest = fmax(largest, fabs(mean_value(pull)));
        }
    return largest;
}

static void add_changes(const struct summary_series *series, struct rule_summary *rule)
{
    struct mean noticed = {0}, rejoined = {0};
    for (size_t run = 0; run < series->scenario->runs; run++) {
        const struct outcome *outcome = outcome_of(series, run);
        merge(&noticed, outcome->noticed);
        merge(&rejoined, outcome->rejoined);
        series->values[run] = outcome->delay;
    }
    rule->changed = noticed.count > 0;
    rule->noticed = mean_value(noticed);
    rule->median_delay = quantile(series, 0.5);
    rule->delay_95 = quantile(series, 0.95);
    rule->rejoined = mean_value(rejoined);
    rule->pull = largest_pull(series);
}

static void add_network(const struct summary_series *series, struct rule_summary *rule)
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
    rule->predictive_coverage = mean_value(total.predicted);
    rule->bytes_per_node = (double)total.traffic.bytes / nodes;
    rule->busiest_node_bytes = (double)total.traffic.busiest;
    rule->packets_per_node = (double)total.traffic.packets / nodes;
    rule->joined = total.joined / nodes;
    rule->left = total.left / nodes;
    rule->left_unchanged = total.false_left / nodes;
    add_changes(series, rule);
    rule->audit[0] = (struct fault_count){"miscounted", total.miscounted};
    rule->audit[1] = (struct fault_count){"estimates_lost", total.relapses};
    rule->audit[2] = (struct fault_count){"unsettled", unsettled};
}

struct run_summary summary_of(const struct scenario *scenario, const struct outcomes *outcomes)
{
    struct run_summary summary = {.scenario = scenario};
    summary.checkpoints = arena_new(&summary.arena, scenario->checkpoints, sizeof(double));
    for (size_t i = 0; i < scenario->checkpoints; i++)
        summary.checkpoints[i] = (double)scenario_due(scenario, scenario_checkpoint(scenario, i));
    summary.rules = arena_new(&summary.arena, scenario->contender_count + 1, sizeof *summary.rules);
    summary.end = summary.rules + scenario->contender_count;
    summary.central = summary.end - !scenario->contenders[scenario->contender_count - 1].config;
    struct summary_series series = {scenario, outcomes, 0,
                                    arena_new(&summary.arena, scenario->runs, sizeof(double)),
                                    &summary.arena};
    for (; series.contender < scenario->contender_count; series.contender++) {
        struct rule_summary *rule = &summary.rules[series.contender];
        rule->name = scenario->contenders[series.contender].name;
        summary.kind_count = 0;
        for (size_t p = 0; p < scenario->layout.count; p++) {
            const struct parameter *parameter = &scenario->layout.parameters[p];
            if (!parameter->known && parameter->component <= 1)
                summarise_kind(&series, parameter->kind, &rule->kinds[summary.kind_count++]);
        }
        if (rule != summary.central)
            add_network(&series, rule);
    }
    return summary;
}
