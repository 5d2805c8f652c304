/* What an instance says, as JSON. */
#include "report/json.h"

#include "base/work.h"
#include "model/type.h"

static void put_marginals(struct buffer *out, const struct marginals *marginals, size_t count)
{
    json_put_numbers(out, "estimate", marginals->estimate, count);
    json_put_numbers(out, "sd", marginals->sd, count);
    json_put_numbers(out, "low", marginals->low, count);
    json_put_numbers(out, "high", marginals->high, count);
}

static void put_fleet(struct buffer *out, struct fleet_basis fleet)
{
    if (!fleet.units)
        return;
    json_open(out, "fleet", '{');
    json_put_count(out, "units", fleet.units);
    json_put_count(out, "makes", fleet.makes);
    json_put_count(out, "left_out", fleet.left_out);
    buffer_text(out, "}");
}

static void open_parameter(struct buffer *out, const struct parameter_result *parameter)
{
    work_pause(NULL);
    json_open(out, parameter->name, '{');
    json_put_texts(out, "labels", parameter->labels, parameter->count);
}

static void put_latest(struct buffer *out, const struct latest_result *latest)
{
    json_open(out, "latest", '{');
    json_put_number(out, "time", latest->time);
    json_put_number(out, "value", latest->value);
    json_put_number(out, "expected", latest->expected);
    json_put_number(out, "low", latest->low);
    json_put_number(out, "high", latest->high);
    buffer_text(out, "}");
    json_open(out, "follows", '{');
    for (size_t i = 0; i < latest->count; i++)
        json_put_number(out, latest->follows[i].name, latest->follows[i].share);
    buffer_text(out, "}");
}

void report_estimates(struct buffer *out, const char *key, const struct instance_result *result)
{
    json_open(out, key, '{');
    json_put_text(out, "type", result->type);
    json_put_number(out, "observations", result->observations);
    json_put_number(out, "effective_observations", result->effective_observations);
    json_put_number(out, "set_aside", result->set_aside);
    put_fleet(out, result->fleet);
    if (result->latest)
        put_latest(out, result->latest);
    json_open(out, "parameters", '{');
    for (size_t p = 0; p < result->count; p++) {
        const struct parameter_result *parameter = &result->parameters[p];
        open_parameter(out, parameter);
        put_marginals(out, &parameter->pooled, parameter->count);
        if (result->has_alone) {
            json_open(out, "alone", '{');
            put_marginals(out, &parameter->alone, parameter->count);
            buffer_text(out, "}");
        } else {
            json_put_text(out, "alone", NULL);
        }
        json_put_numbers(out, "spread", parameter->spread, parameter->count);
        if (parameter->with_set_aside)
            json_put_numbers(out, "with_set_aside", parameter->with_set_aside, parameter->count);
        json_open(out, "shared_with", '{');
        for (size_t i = 0; i < parameter->compared; i++)
            json_put_number(out, parameter->others[i].name, parameter->others[i].probability);
        buffer_text(out, "}");
        /* Only the exceptions, which keeps a large and healthy fleet's reply short. */
        json_open(out, "not_shared", '{');
        for (size_t i = 0; i < parameter->compared; i++)
            if (parameter->others[i].verdict != VERDICT_SHARED)
                json_put_text(out, parameter->others[i].name,
                              verdict_name(parameter->others[i].verdict));
        buffer_text(out, "}}");
    }
    buffer_text(out, "}}");
}

static void put_verdict(struct buffer *out, enum verdict verdict, double seconds)
{
    json_put_text(out, "verdict", verdict_name(verdict));
    json_put_seconds(out, "seconds", seconds);
}

static void put_explanation(struct buffer *out, const struct comparison *other, size_t count)
{
    work_pause(NULL);
    json_open(out, other->name, '{');
    put_verdict(out, other->verdict, other->seconds);
    json_put_number(out, "probability", other->probability);
    json_put_numbers(out, "difference", other->difference, count);
    json_put_number(out, "standard_errors", other->standard_errors);
    buffer_text(out, "}");
}

void report_why(struct buffer *out, const char *key, const struct instance_result *result)
{
    json_open(out, key, '{');
    for (size_t p = 0; p < result->count; p++) {
        const struct parameter_result *parameter = &result->parameters[p];
        open_parameter(out, parameter);
        put_verdict(out, parameter->verdict, parameter->seconds);
        json_open(out, "nodes", '{');
        for (size_t i = 0; i < parameter->compared; i++)
            if (parameter->others[i].explained)
                put_explanation(out, &parameter->others[i], parameter->count);
        buffer_text(out, "}");
        if (result->abridged) {
            json_put_count(out, "compared", parameter->compared);
            json_put_count(out, "sharing", parameter->sharing);
        }
        buffer_text(out, "}");
    }
    buffer_text(out, "}");
}

static void put_source(struct buffer *out, const char *name, size_t group,
                       const struct marginals *own, size_t count)
{
    json_open(out, NULL, '{');
    json_put_text(out, "name", name);
    json_put_count(out, "group", group);
    put_marginals(out, own, count);
    buffer_text(out, "}");
}

void report_fleet(struct buffer *out, const char *key, const struct instance_result *result)
{
    json_open(out, key, '{');
    for (size_t p = 0; p < result->count; p++) {
        const struct parameter_result *parameter = &result->parameters[p];
        open_parameter(out, parameter);
        json_open(out, "nodes", '[');
        put_source(out, result->source, parameter->group,
                   result->has_alone ? &parameter->alone : &parameter->pooled, parameter->count);
        for (size_t i = 0; i < parameter->compared; i++) {
            const struct comparison *other = &parameter->others[i];
            if (other->explained)
                put_source(out, other->name, other->group, &other->own, parameter->count);
        }
        buffer_text(out, "]}");
    }
    buffer_text(out, "}");
}

void report_prediction(struct buffer *out, const char *model, const struct prediction *prediction)
{
    json_put_texts(out, "labels", prediction->labels, prediction->count);
    json_put_numbers(out, "mean", prediction->mean, prediction->count);
    json_put_numbers(out, "sd", prediction->sd, prediction->count);
    json_put_numbers(out, "low", prediction->low, prediction->count);
    json_put_numbers(out, "high", prediction->high, prediction->count);
    put_fleet(out, prediction->fleet);
    json_put_text(out, "model", model);
}

void report_score(struct buffer *out, const char *model, const struct score *score)
{
    json_put_number(out, "log_density", score->log_density);
    json_put_number(out, "tail_probability", score->tail_probability);
    if (score->component)
        json_put_count(out, "component", score->component);
    put_fleet(out, score->fleet);
    json_put_text(out, "model", model);
}
