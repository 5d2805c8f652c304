/* A summary as JSON. */
#include "summary.h"

#include "base/json.h"
#include "base/memory.h"

/* Each point that is not known is null by itself. */
static void put_curve(struct buffer *out, const char *key, const double *values, size_t points)
{
    json_open(out, key, '[');
    for (size_t i = 0; i < points; i++)
        json_put_number(out, NULL, values[i]);
    buffer_text(out, "]");
}

static void put_accuracy(struct buffer *out, const struct accuracy *accuracy, size_t points)
{
    json_open(out, accuracy->kind, '{');
    json_put_number(out, "rmse", accuracy->rmse);
    json_put_number(out, "median_rmse", accuracy->median_rmse);
    json_put_number(out, "sd", accuracy->sd);
    json_put_number(out, "coverage", accuracy->coverage);
    json_put_number(out, "missing", accuracy->missing);
    json_put_number(out, "sharers_found", accuracy->sharers_found);
    json_put_number(out, "strangers_joined", accuracy->strangers_joined);
    json_put_number(out, "gap_to_central", accuracy->gap_to_central);
    json_put_number(out, "disagreement", accuracy->disagreement);
    json_open(out, "over_time", '{');
    put_curve(out, "median_rmse", accuracy->median, points);
    put_curve(out, "lower_quartile", accuracy->lower_quartile, points);
    put_curve(out, "upper_quartile", accuracy->upper_quartile, points);
    put_curve(out, "least_sd", accuracy->least_sd, points);
    put_curve(out, "coverage", accuracy->covers, points);
    buffer_text(out, "}}");
}

static void put_network(struct buffer *out, const struct rule_summary *rule)
{
    json_put_number(out, "predictive_coverage", rule->predictive_coverage);
    json_put_number(out, "bytes_per_node", rule->bytes_per_node);
    json_put_number(out, "busiest_node_bytes", rule->busiest_node_bytes);
    json_put_number(out, "packets_per_node", rule->packets_per_node);
    json_open(out, "events_per_node", '{');
    json_put_number(out, "joined", rule->joined);
    json_put_number(out, "left", rule->left);
    json_put_number(out, "left_unchanged", rule->left_unchanged);
    buffer_text(out, "}");
    if (rule->changed) {
        json_open(out, "changes", '{');
        json_put_number(out, "noticed", rule->noticed);
        json_put_number(out, "median_delay", rule->median_delay);
        json_put_number(out, "delay_95", rule->delay_95);
        json_put_number(out, "rejoined", rule->rejoined);
        json_put_number(out, "pull", rule->pull);
        buffer_text(out, "}");
    }
    json_open(out, "audit", '{');
    for (size_t i = 0; i < COUNT_OF(rule->audit); i++)
        json_put_number(out, rule->audit[i].fault, rule->audit[i].count);
    buffer_text(out, "}");
}

void summary_write_json(const struct run_summary *summary, struct buffer *out)
{
    const struct scenario *scenario = summary->scenario;
    json_open(out, NULL, '{');
    json_put_text(out, "title", scenario->title);
    json_put_count(out, "nodes", scenario->nodes.count);
    json_put_count(out, "readings", scenario->readings);
    json_put_count(out, "runs", scenario->runs);
    json_put_count(out, "seed", scenario->seed);
    put_curve(out, "checkpoints", summary->checkpoints, scenario->checkpoints);
    json_open(out, "rules", '{');
    for (const struct rule_summary *rule = summary->rules; rule < summary->end; rule++) {
        json_open(out, rule->name, '{');
        json_open(out, "parameters", '{');
        for (size_t k = 0; k < summary->kind_count; k++)
            put_accuracy(out, &rule->kinds[k], scenario->checkpoints);
        buffer_text(out, "}");
        if (rule != summary->central)
            put_network(out, rule);
        buffer_text(out, "}");
    }
    buffer_text(out, "}}\n");
}
