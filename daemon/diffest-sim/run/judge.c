#include "judge.h"

#include "base/memory.h"
#include "model/type.h"
#include "node/query.h"
#include "world.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROBES = 20 };

/* The first change's shift, if it is under way and passes this node by; else NULL. */
static const double *shift_elsewhere(const struct plan *plan, size_t node, int64_t round)
{
    const struct episode *first = NULL;
    for (size_t i = 0; i < plan->episode_count; i++) {
        const struct episode *episode = &plan->episodes[i];
        if (episode->event->type != EVENT_CHANGE)
            continue;
        if (episode->node == node)
            return NULL;
        if (!first || episode->event < first->event)
            first = episode;
    }
    return first && first->from <= round && round < first->to ? first->event->shift : NULL;
}

static void judge_element(const struct node_estimates *view, size_t i, double truth, double shift,
                          struct error_sums *score)
{
    double miss = view->estimate[i] - truth;
    if (isnan(miss)) {
        score->missing++;
        return;
    }
    mean_add(&score->squared_error, miss * miss);
    if (shift != 0)
        mean_add(&score->pull, miss / shift);
    if (!isnan(view->low[i] + view->high[i]))
        mean_add(&score->covered, view->low[i] <= truth && truth <= view->high[i]);
    if (!isnan(view->sd[i]))
        mean_add(&score->variance, view->sd[i] * view->sd[i]);
    score->narrowest = fmin(score->narrowest, view->sd[i]);
}

void judge_estimates(const struct plan *plan, int64_t round, const struct node_estimates *views,
                     struct error_sums *scores)
{
    const struct layout *layout = &plan->scenario->layout;
    for (size_t kind = 0; kind < layout->kinds.count; kind++)
        scores[kind] = (struct error_sums){.narrowest = NAN, .disagreement = NAN};
    for (size_t node = 0; node < plan->scenario->nodes.count; node++) {
        const double *truth = plan_truth(plan, node, round);
        const double *shift = shift_elsewhere(plan, node, round);
        for (size_t p = 0; views[node].running && p < layout->count; p++) {
            const struct parameter *parameter = &layout->parameters[p];
            for (size_t i = parameter->offset; i < parameter->offset + parameter->size; i++)
                judge_element(&views[node], i, truth[i], shift ? shift[i] : 0,
                              &scores[parameter->kind]);
        }
    }
}

static size_t final_owner(const struct plan *plan, size_t node, size_t parameter)
{
    return plan->owners[plan_stretch(plan, node, plan->last_round) * plan->scenario->layout.count +
                        parameter];
}

/* Numbered nodes, as large scenarios have, need no search. */
static bool find_node(const struct names *nodes, const char *name, size_t *index)
{
    struct error ignored;
    *index = strtoul(name, NULL, 10) - 1;
    return (*index < nodes->count && strcmp(nodes->items[*index], name) == 0) ||
           topology_find_node(nodes, name, index, &ignored);
}

static void judge_clusters(const struct plan *plan, size_t node, size_t p,
                           const struct parameter_result *found, struct error_sums *score)
{
    size_t own = final_owner(plan, node, p), other = 0;
    for (size_t i = 0; found && i < found->compared; i++)
        if (find_node(&plan->scenario->nodes, found->others[i].name, &other))
            mean_add(final_owner(plan, other, p) == own ? &score->found : &score->confused,
                     found->others[i].verdict == VERDICT_SHARED);
}

static void judge_gaps(const struct parameter *parameter, const struct node_estimates *view,
                       const double *central, const double *fellow, struct error_sums *score)
{
    for (size_t i = parameter->offset; i < parameter->offset + parameter->size; i++) {
        double gap = (view->estimate[i] - central[i]) / view->sd[i];
        if (isfinite(gap))
            mean_add(&score->squared_gap, gap * gap);
        if (fellow)
            score->disagreement =
                fmax(score->disagreement, fabs(view->estimate[i] - fellow[i]) / view->sd[i]);
    }
}

void judge_ending(const struct plan *plan, const struct node_estimates *views,
                  struct error_sums *scores)
{
    const struct layout *layout = &plan->scenario->layout;
    for (size_t p = 0; p < layout->count; p++) {
        const struct parameter *parameter = &layout->parameters[p];
        /* Per owner, the estimate of the first node that has its value. */
        const double **first = memory_new(plan->stretch_count, sizeof *first);
        for (size_t node = 0; node < plan->scenario->nodes.count; node++) {
            const double **fellow = &first[final_owner(plan, node, p)];
            judge_gaps(parameter, &views[node], plan->central + node * layout->width, *fellow,
                       &scores[parameter->kind]);
            judge_clusters(plan, node, p, views[node].parameters[p], &scores[parameter->kind]);
            if (!*fellow)
                *fellow = views[node].estimate;
        }
        free(first);
    }
}

bool judge_count(const struct plan *plan, int64_t round, size_t index,
                 const struct node_estimates *view)
{
    const struct scenario *scenario = plan->scenario;
    size_t due = scenario_due(scenario, round), held = due;
    for (size_t reading = 0; plan->forgotten && reading < due; reading++)
        held -= !plan_holds(plan, index, reading, round);
    double observations = view->result->observations, set_aside = view->result->set_aside;
    bool right = observations <= (double)held && (double)held <= observations + set_aside;
    bool *seen = memory_new(scenario->nodes.count, sizeof *seen);
    seen[index] = true;
    size_t other = 0;
    const struct parameter_result *first = view->parameters[0];
    for (size_t i = 0; first && i < first->compared && right; i++) {
        right = find_node(&scenario->nodes, first->others[i].name, &other) && !seen[other];
        if (right)
            seen[other] = true;
    }
    free(seen);
    return right;
}

/* Columns `from` up to `to` of a row are predicted from the rest. */
struct column_range {
    size_t from, to;
};

static struct column_range find_target(const struct layout *layout)
{
    size_t fields = layout->spec->fields.count;
    return layout->spec->response ? (struct column_range){fields, fields + 1}
                                  : (struct column_range){0, fields};
}

/* Empty if the node cannot predict yet. */
static void predict(const struct layout *layout, const double *row, const struct node *node,
                    struct prediction *prediction)
{
    struct column_range target = find_target(layout);
    double given[LIMIT_FIELDS + 1];
    struct error error;
    for (size_t column = 0; column < layout->row_width; column++)
        given[column] = column < target.from || column >= target.to ? row[column] : NAN;
    if (!node_predict(node, MODEL_NAME, given, prediction, &error))
        prediction->count = 0;
}

void judge_predictions(const struct plan *plan, size_t index, const struct node *node,
                       struct mean *inside)
{
    const struct layout *layout = &plan->scenario->layout;
    struct data_settings data = plan->scenario->data;
    data.correlation = data.common = 0;
    struct sampler sampler = {.layout = layout,
                              .data = &data,
                              .node = index,
                              .own = {random_bits(&(struct random){plan->probe_seed + index})}};
    struct column_range target = find_target(layout);
    struct prediction prediction;
    for (int probe = 0; probe < PROBES; probe++) {
        double row[LIMIT_FIELDS + 1];
        plan->scenario->world->draw(&sampler, plan_truth(plan, index, plan->last_round), row);
        sampler_finish(&sampler);
        if (!probe || target.to - target.from < layout->row_width)
            predict(layout, row, node, &prediction);
        for (size_t i = 0; i < prediction.count; i++) {
            double value =
                layout->spec->categories.count ? row[0] == (double)i : row[target.from + i];
            if (isfinite(prediction.low[i] + prediction.high[i]))
                mean_add(inside, prediction.low[i] <= value && value <= prediction.high[i]);
        }
    }
}
