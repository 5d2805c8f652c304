/* Queries about the node itself: `status` and `peers`. */
#include "node/internal.h"

#include "base/work.h"
#include "combine/aside.h"
#include "node/query.h"
#include "row/diet.h"

#include <string.h>
#include <sys/param.h>

/* Seconds in which even an hourly logger has written something. */
static const double FIRST_LINE_WAIT = 3600;
/* Multiplications, some 15 ms of them, that one `status` may spend on what wild rows would change.
 */
static const double EFFECTS_WORK = 2.5e8;

static void read_model(struct model_status *status, const struct configured *model)
{
    uint64_t most = 0;
    status->spec = model->spec;
    for (const struct unit *unit; (unit = units_at(model->units, status->instances));
         status->instances++) {
        const double *row = NULL;
        uint64_t wild = instance_set_aside(unit->instance, &row);
        /* In a pause of its work, it may have set rows aside that it has yet to count. */
        status->observations += MAX(instance_rows(unit->instance), wild) - wild;
        status->set_aside += wild;
        if (wild > most) {
            most = wild;
            status->wildest = unit->value;
            status->wild_row = row;
        }
    }
    const struct node *node = model->node;
    size_t index = (size_t)(model - node->models);
    const struct refusal *refusal = router_refusal(node->router, index);
    /* Beside no observations it would read as the reason that no line was taken. */
    bool only_correcting = model->listened && model->spec->response && !status->observations &&
                           router_diet(node->router, index)->taken;
    if (refusal && !only_correcting)
        refusal_show(status->last_refusal, refusal);
}

/* A regression goes on correcting readings when its reference has gone, or lies at other nodes. */
static bool may_lack(const struct configured *model, const struct refusal *refusal,
                     uint64_t observations)
{
    const char *response = model->spec->response;
    bool absent = refusal->kind == REJECT_MISSING_FIELD || refusal->kind == REJECT_MISSING_VALUE;
    return absent && response && refusal->field && strcmp(refusal->field, response) == 0 &&
           (observations || model->node->networked);
}

/* Lines with no response are accepted for the sake of their output rows. With no prior and
 * nothing to learn from, here or elsewhere, those stay empty for good, as when the response is
 * misspelt. */
static void judge_corrections(struct node_status *status, const struct configured *model,
                              size_t index)
{
    const struct node *node = model->node;
    const struct model_status *counts = &status->models[index];
    if (!model->listened || !model->spec->response || model->spec->period > 0 || node->networked ||
        node->siblings || counts->observations || counts->set_aside ||
        router_diet(node->router, index)->taken < INTAKE_LEAST_MISSING ||
        !correction_is_blank(model->correction))
        return;
    char cause[TALLY_TEXT];
    refusal_show(cause, &(struct refusal){REJECT_MISSING_FIELD, model->spec->response,
                                          "no line has had this field, so nothing is corrected"});
    status_add_finding(
        status,
        (struct finding){FINDING_STARVED, model->spec->name, .reason = REJECT_MISSING_FIELD},
        cause);
}

/* A mistyped path or topic gives no line to reject, and no unit that could fall silent. A node
 * with only sockets may be there to be asked. */
static void judge_silence(struct node_status *status, const struct config *config)
{
    const struct line_counts *lines = &status->tally->lines;
    if (!config->model_count || lines->accepted || lines->rejected ||
        status->uptime < FIRST_LINE_WAIT)
        return;
    for (size_t i = 0; i < config->input_count; i++) {
        if (config->inputs[i].kind == INPUT_FILE || config->inputs[i].mqtt.topics.count) {
            status_add_problem(status, "no line has ever come; check the inputs' paths and topics");
            return;
        }
    }
}

/* The fleet cannot miss a node that it has never heard, so only the node itself can tell. One that
 * merely listens may have had a stranger call. */
static void judge_key(struct node_status *status, const struct config *config)
{
    if (config->gossip.peers.count && !status->gossip.peers && status->gossip.wrong_key)
        status_add_problem(status, "no peer is alive, and messages have come under another key; "
                                   "every node needs the same key file");
}

static void judge_model(struct node_status *status, const struct configured *model, size_t index)
{
    const struct diet *diet = router_diet(model->node->router, index);
    const struct refusal *refusal = &diet->refusal;
    if (intake_judge(&diet->recent, diet->taken, status->now) == INTAKE_ALL_REFUSED &&
        !may_lack(model, refusal, status->models[index].observations)) {
        char cause[TALLY_TEXT];
        refusal_show(cause, refusal);
        status_add_finding(
            status, (struct finding){FINDING_STARVED, model->spec->name, .reason = refusal->kind},
            cause);
    }
    _Static_assert(LIMIT_INSTANCES == 4096, "the message names the limit");
    if (units_crowded(model->units))
        status_add_finding(
            status,
            (struct finding){FINDING_FULL, model->spec->name, .reason = REJECT_TOO_MANY_INSTANCES},
            "it has the limit of 4096; split it with `where`, or `reset` those that are gone");
}

struct node_status node_status(const struct node *node, double now)
{
    struct node_status status = {.node = node->name,
                                 .now = now,
                                 .uptime = now - node->started,
                                 .tally = router_tally(node->router),
                                 .model_count = node->model_count,
                                 .mismatch_count = node->mismatch_count};
    status.models = arena_new(&status.arena, node->model_count, sizeof *status.models);
    for (size_t i = 0; i < node->model_count; i++) {
        read_model(&status.models[i], &node->models[i]);
        judge_model(&status, &node->models[i], i);
        judge_corrections(&status, &node->models[i], i);
    }
    judge_silence(&status, node->config);
    status.shelved = arena_new(&status.arena, node->shelf.count, sizeof *status.shelved);
    for (size_t i = 0; i < node->shelf.count; i++)
        if (strcmp(node->shelf.items[i].owner, node->name) == 0)
            status.shelved[status.shelved_count++] = node->shelf.items[i].model;
    status.mismatches = arena_new(&status.arena, node->mismatch_count, sizeof *status.mismatches);
    for (size_t i = 0; i < node->mismatch_count; i++) {
        const struct mismatch *mismatch = &node->mismatches[i];
        status.mismatches[i] =
            (struct mismatch_status){mismatch->model->spec->name, mismatch->node, mismatch->reason};
    }
    if (node->networked)
        gossip_status(node->gossip, now, &status);
    judge_key(&status, node->config);
    return status;
}

void node_add_effects(const struct node *node, struct node_status *status)
{
    double work_left = EFFECTS_WORK;
    for (size_t i = 0; i < node->model_count; i++) {
        const struct configured *model = &node->models[i];
        const char *wildest = status->models[i].wildest;
        if (!wildest || work_holds(model->spec))
            continue;
        const struct instance *instance = units_find(model->units, wildest)->instance;
        double work = aside_effect_work(instance);
        if (work > work_left)
            continue;
        work_left -= work;
        status->models[i].effect = aside_effect(instance, &status->arena);
    }
}

struct peer_status *node_peers(const struct node *node, double now, size_t *count)
{
    *count = 0;
    return node->networked ? gossip_peers(node->gossip, now, count) : NULL;
}
