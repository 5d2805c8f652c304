#include "judge.h"

#include "base/json.h"
#include "base/memory.h"
#include "node/control.h"
#include "report/reply.h"
#include "report/report.h"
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
    const struct anatomy *anatomy = &plan->scenario->anatomy;
    for (size_t kind = 0; kind < anatomy->kinds.count; kind++)
        scores[kind] = (struct error_sums){.narrowest = NAN, .disagreement = NAN};
    for (size_t node = 0; node < plan->scenario->nodes.count; node++) {
        const double *truth = plan_truth(plan, node, round);
        const double *shift = shift_elsewhere(plan, node, round);
        for (size_t p = 0; views[node].running && p < anatomy->count; p++) {
            const struct parameter *parameter = &anatomy->parameters[p];
            for (size_t i = parameter->offset; i < parameter->offset + parameter->size; i++)
                judge_element(&views[node], i, truth[i], shift ? shift[i] : 0,
                              &scores[parameter->kind]);
        }
    }
}

static size_t final_owner(const struct plan *plan, size_t node, size_t parameter)
{
    return plan->owners[plan_stretch(plan, node, plan->last_round) * plan->scenario->anatomy.count +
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

static void judge_clusters(const struct plan *plan, size_t node, size_t p, const cJSON *object,
                           struct error_sums *score)
{
    size_t own = final_owner(plan, node, p), other = 0;
    for (const cJSON *peer = reply_members(object, "shared_with"); peer; peer = peer->next)
        if (find_node(&plan->scenario->nodes, peer->string, &other))
            mean_add(final_owner(plan, other, p) == own ? &score->found : &score->confused,
                     peer->valuedouble > REPORT_SHARED);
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
                  const double *central, struct error_sums *scores)
{
    const struct anatomy *anatomy = &plan->scenario->anatomy;
    for (size_t p = 0; p < anatomy->count; p++) {
        const struct parameter *parameter = &anatomy->parameters[p];
        /* Per owner, the estimate of the first node that has its value. */
        const double **first = memory_new(plan->stretch_count, sizeof *first);
        for (size_t node = 0; node < plan->scenario->nodes.count; node++) {
            const double **fellow = &first[final_owner(plan, node, p)];
            judge_gaps(parameter, &views[node], central + node * anatomy->width, *fellow,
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
    double observations = reply_number(view_model(view), "observations");
    double set_aside = fmax(reply_number(view_model(view), "set_aside"), 0);
    bool right = observations <= (double)held && (double)held <= observations + set_aside;
    bool *seen = memory_new(scenario->nodes.count, sizeof *seen);
    seen[index] = true;
    size_t other = 0;
    for (const cJSON *peer = reply_members(view->parameters[0], "shared_with"); peer && right;
         peer = peer->next) {
        right = find_node(&scenario->nodes, peer->string, &other) && !seen[other];
        if (right)
            seen[other] = true;
    }
    free(seen);
    return right;
}

/* Columns `from` up to `to` of a row are predicted from the rest. */
struct target {
    size_t from, to;
};

static struct target find_target(const struct anatomy *anatomy)
{
    size_t fields = anatomy->spec->fields.count;
    return anatomy->spec->response ? (struct target){fields, fields + 1}
                                   : (struct target){0, fields};
}

static cJSON *ask_prediction(const struct anatomy *anatomy, const double *row, struct node *node,
                             double now)
{
    struct target target = find_target(anatomy);
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "command", "predict");
    cJSON_AddStringToObject(request, "model", MODEL_NAME);
    cJSON *values = cJSON_AddObjectToObject(request, "values");
    for (size_t column = 0; column < anatomy->row_width; column++)
        if (column < target.from || column >= target.to)
            json_add_number(values, model_row_field(anatomy->spec, column), row[column]);
    char *line = cJSON_PrintUnformatted(request);
    enum control_action action;
    cJSON *reply = control_answer(node, line, line ? strlen(line) : 0, false, now, &action);
    cJSON_free(line);
    cJSON_Delete(request);
    return reply;
}

static void judge_prediction(const struct anatomy *anatomy, const double *row, const cJSON *reply,
                             struct mean *inside)
{
    struct target target = find_target(anatomy);
    size_t categories = anatomy->spec->categories.count;
    size_t count = categories ? categories : target.to - target.from;
    struct element *elements = reply_elements(reply, "mean", count);
    for (size_t i = 0; i < count; i++) {
        double value = categories ? row[0] == (double)i : row[target.from + i];
        if (!isnan(elements[i].low + elements[i].high))
            mean_add(inside, elements[i].low <= value && value <= elements[i].high);
    }
    free(elements);
}

void judge_predictions(const struct plan *plan, size_t index, struct node *node, double now,
                       struct mean *inside)
{
    const struct anatomy *anatomy = &plan->scenario->anatomy;
    struct texture texture = plan->scenario->texture;
    texture.correlation = texture.common = 0;
    struct sampler sampler = {.anatomy = anatomy,
                              .texture = &texture,
                              .node = index,
                              .own = {random_bits(&(struct random){plan->probe_seed + index})}};
    struct target target = find_target(anatomy);
    cJSON *reply = NULL;
    for (int probe = 0; probe < PROBES; probe++) {
        double row[LIMIT_FIELDS + 1];
        plan->scenario->world->draw(&sampler, plan_truth(plan, index, plan->last_round), row);
        sampler_finish(&sampler);
        if (!reply || target.to - target.from < anatomy->row_width) {
            cJSON_Delete(reply);
            reply = ask_prediction(anatomy, row, node, now);
        }
        judge_prediction(anatomy, row, reply, inside);
    }
    cJSON_Delete(reply);
}
