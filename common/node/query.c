/* Queries about models: `get`, `why` and the fleet. */
#include "node/internal.h"

#include "base/json.h"
#include "base/limits.h"
#include "base/memory.h"
#include "config/suggest.h"

#include <stdlib.h>
#include <string.h>

char *query_name(const struct model_spec *spec, const char *value)
{
    return spec->by ? memory_format("%s/%s", spec->name, value) : memory_text(spec->name);
}

static bool unknown_model(const struct node *node, const char *name, struct error *error)
{
    if (!node->model_count)
        return error_set(error, "this node has no models");
    const char **names = memory_new(node->model_count, sizeof *names);
    for (size_t i = 0; i < node->model_count; i++)
        names[i] = node->models[i].spec->name;
    suggest_unknown(error, "model", name, names, node->model_count);
    free(names);
    return false;
}

bool query_unit(struct selection *selection, const char *value, struct error *error)
{
    const struct configured *model = selection->model;
    if (!model->spec->by)
        return error_set(error, "model %s has no `by`, so it has no instance \"%s\"",
                         model->spec->name, value);
    selection->unit = units_find(model->units, value);
    if (selection->unit)
        return true;
    const char *values[LIMIT_INSTANCES];
    size_t count = 0;
    for (const struct unit *unit; (unit = units_at(model->units, count));)
        values[count++] = unit->value;
    if (!count)
        return error_set(error, "model %s has had no readings yet", model->spec->name);
    return suggest_unknown(error, model->spec->by, value, values, count);
}

bool query_select(struct node *node, const char *name, struct selection *selection,
                  struct error *error)
{
    const char *slash = strchrnul(name, '/');
    char *model = memory_format("%.*s", (int)(slash - name), name);
    *selection = (struct selection){.model = node_model(node, model)};
    if (!selection->model)
        unknown_model(node, model, error);
    free(model);
    return selection->model && (!*slash || query_unit(selection, slash + 1, error));
}

struct question {
    cJSON *(*ask)(const struct question *question, struct instance *instance);
    /* If not NULL, asked instead of a whole model that has over LIMIT_EXPLAINED instances. */
    cJSON *(*abridge)(const struct question *question, struct instance *instance);
    bool printed;
    const char *other;
    double now;
};

/* As text, an answer takes about a tenth of the memory. */
static cJSON *print_answer(cJSON *tree)
{
    char *text = cJSON_PrintUnformatted(tree);
    cJSON_Delete(tree);
    cJSON *raw = cJSON_CreateRaw(text);
    cJSON_free(text);
    return raw;
}

static void add_answers(cJSON *answers, const struct selection *selection,
                        const struct question *question)
{
    const struct configured *model = selection->model;
    bool abridged =
        question->abridge && !selection->unit && units_at(model->units, LIMIT_EXPLAINED);
    const struct unit *unit;
    for (size_t i = 0; (unit = units_at(model->units, i)); i++) {
        if (selection->unit && unit != selection->unit)
            continue;
        char *name = query_name(model->spec, unit->value);
        cJSON *tree = (abridged ? question->abridge : question->ask)(question, unit->instance);
        cJSON_AddItemToObject(answers, name, question->printed ? print_answer(tree) : tree);
        free(name);
    }
}

static cJSON *answer(struct node *node, const char *only, const struct question *question,
                     struct error *error)
{
    struct selection selection = {0};
    if (only && !query_select(node, only, &selection, error))
        return NULL;
    node_advance(node, question->now);
    cJSON *reply = cJSON_CreateObject();
    cJSON_AddStringToObject(reply, "node", node->name);
    cJSON *answers = cJSON_AddObjectToObject(reply, "models");
    if (only)
        add_answers(answers, &selection, question);
    for (size_t i = 0; !only && i < node->model_count; i++)
        add_answers(answers, &(struct selection){.model = &node->models[i]}, question);
    return reply;
}

static cJSON *ask_report(const struct question *question, struct instance *instance)
{
    return instance_report(instance, question->now);
}

static void add_sharing_counts(cJSON *to, const cJSON *parameter)
{
    double compared = 0, sharing = 0;
    JSON_EACH (other, json_get(parameter, "shared_with")) {
        compared++;
        sharing += other->valuedouble > 0.5;
    }
    json_add_number(to, "compared", compared);
    json_add_number(to, "sharing", sharing);
}

static cJSON *ask_brief_report(const struct question *question, struct instance *instance)
{
    cJSON *report = instance_report(instance, question->now);
    JSON_EACH (parameter, json_get(report, "parameters")) {
        add_sharing_counts(parameter, parameter);
        cJSON_DeleteItemFromObjectCaseSensitive(parameter, "shared_with");
    }
    return report;
}

static cJSON *ask_brief_why(const struct question *question, struct instance *instance)
{
    cJSON *why = instance_why(instance, "", question->now);
    cJSON *report = instance_report(instance, question->now);
    JSON_EACH (parameter, why)
        add_sharing_counts(parameter, json_get(json_get(report, "parameters"), parameter->string));
    cJSON_Delete(report);
    return why;
}

static cJSON *ask_why(const struct question *question, struct instance *instance)
{
    return instance_why(instance, question->other, question->now);
}

static cJSON *ask_fleet(const struct question *question, struct instance *instance)
{
    return instance_fleet(instance, question->now);
}

cJSON *node_get(struct node *node, const char *only, double now, struct error *error)
{
    return answer(node, only, &(struct question){.ask = ask_report, .now = now}, error);
}

cJSON *node_get_printed(struct node *node, const char *only, double now, struct error *error)
{
    return answer(node, only, &(struct question){.ask = ask_report, .printed = true, .now = now},
                  error);
}

cJSON *node_get_brief(struct node *node, double now)
{
    return answer(node, NULL, &(struct question){.ask = ask_brief_report, .now = now}, NULL);
}

cJSON *node_verdicts(struct node *node, double now)
{
    return answer(node, NULL, &(struct question){.ask = ask_why, .other = "", .now = now}, NULL);
}

cJSON *node_fleet(struct node *node, const char *only, double now, struct error *error)
{
    return answer(node, only, &(struct question){.ask = ask_fleet, .now = now}, error);
}

static bool compares_any(const cJSON *why)
{
    JSON_EACH (model, json_get(why, "models"))
        JSON_EACH (parameter, model)
            if (json_first(json_get(parameter, "nodes")))
                return true;
    return false;
}

cJSON *node_why(struct node *node, const char *only, const char *other, double now,
                struct error *error)
{
    struct question question = {.ask = ask_why,
                                .abridge = other ? NULL : ask_brief_why,
                                .printed = !other,
                                .other = other,
                                .now = now};
    cJSON *why = answer(node, only, &question, error);
    if (!why || !other || compares_any(why))
        return why;
    cJSON_Delete(why);
    error_set(error, "no evidence from \"%s\" to compare with; `peers` lists the known nodes",
              other);
    return NULL;
}
