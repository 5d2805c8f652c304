/* What a node says of itself, as JSON. */
#include "report/json.h"

#include "report/alerts.h"

void report_error(struct buffer *out, const char *text)
{
    json_open(out, NULL, '{');
    json_put_message(out, "error", text);
    buffer_text(out, "}");
}

static void put_if_any(struct buffer *out, const char *key, const char *text)
{
    if (text && *text)
        json_put_text(out, key, text);
}

void report_event(struct buffer *out, const struct node_event *event)
{
    static const char *const kinds[] = {
        [NODE_JOINED] = "joined",         [NODE_LEFT] = "left",
        [NODE_MISMATCH] = "mismatch",     [NODE_RESET] = "reset",
        [NODE_PEER_UP] = "peer_up",       [NODE_PEER_DOWN] = "peer_down",
        [NODE_NAME_CLASH] = "name_clash", [NODE_RAISED] = "raised",
        [NODE_CLEARED] = "cleared"};
    json_open(out, NULL, '{');
    json_put_text(out, "event", kinds[event->kind]);
    if (event->alert) {
        const struct alert *alert = event->alert;
        report_alert(out, alert);
        json_put_count(out, "sequence",
                       alert->cleared_sequence ? alert->cleared_sequence : alert->raised_sequence);
        buffer_text(out, "}");
        return;
    }
    put_if_any(out, "model", event->model);
    put_if_any(out, "peer", event->peer);
    put_if_any(out, "parameter", event->parameter);
    if (event->parameter)
        json_put_count(out, "others", event->others);
    json_put_text(out, "node", event->node);
    json_put_text(out, "message", event->message);
    buffer_text(out, "}");
}

static void put_lines(struct buffer *out, const struct tally *tally)
{
    enum { COUNTS, LINES, CAUSES, PARTS };
    static const char *const keys[PARTS] = {"reasons", "last_rejected", "causes"};
    json_open(out, "lines", '{');
    json_put_count(out, "accepted", tally->lines.accepted);
    json_put_count(out, "rejected", tally->lines.rejected);
    json_open(out, "partly_used", '{');
    json_put_count(out, "count", tally->partly.count);
    json_put_text(out, "cause", tally->partly.cause);
    json_put_text(out, "last", tally->partly.line);
    buffer_text(out, "}");
    for (size_t part = 0; part < PARTS; part++) {
        json_open(out, keys[part], '{');
        for (enum rejection kind = 0; kind < REJECTION_KINDS; kind++) {
            const struct rejected *rejected = &tally->kinds[kind];
            if (rejected->count && part == COUNTS)
                json_put_count(out, rejection_name(kind), rejected->count);
            else if (rejected->count)
                json_put_text(out, rejection_name(kind),
                              part == LINES ? rejected->line : rejected->cause);
        }
        buffer_text(out, "}");
    }
    buffer_text(out, "}");
}

static void put_model(struct buffer *out, const struct model_status *model)
{
    static const char *const rules[] = {
        [RULE_POOL] = "pool", [RULE_DIFFUSION] = "diffusion", [RULE_NONE] = "none"};
    const struct model_spec *spec = model->spec;
    json_open(out, spec->name, '{');
    json_put_text(out, "type", model_type_name(spec->type));
    json_put_text(out, "combine", rules[spec->rule]);
    json_open(out, "fields", '[');
    for (size_t i = 0; i < model_row_width(spec); i++)
        json_put_text(out, NULL, model_row_field(spec, i));
    put_if_any(out, NULL, spec->by);
    buffer_text(out, "]");
    put_if_any(out, "by", spec->by);
    json_open(out, "where_fields", '[');
    for (size_t i = 0; i < spec->where_count; i++)
        json_put_text(out, NULL, spec->where[i].field);
    buffer_text(out, "]");
    json_put_count(out, "instances", model->instances);
    json_put_count(out, "observations", model->observations);
    json_put_count(out, "set_aside", model->set_aside);
    if (model->wildest) {
        json_open(out, "last_set_aside", '{');
        if (spec->by)
            json_put_text(out, spec->by, model->wildest);
        for (size_t i = 0; model->wild_row && i < model_row_width(spec); i++)
            json_put_number(out, model_row_field(spec, i), model->wild_row[i]);
        buffer_text(out, "}");
    }
    if (model->effect.parameter) {
        json_open(out, "set_aside_effect", '{');
        json_put_text(out, "parameter", model->effect.parameter);
        json_put_text(out, "label", model->effect.label);
        json_put_number(out, "without", model->effect.without);
        json_put_number(out, "with", model->effect.with);
        buffer_text(out, "}");
    }
    put_if_any(out, "last_refusal", model->last_refusal);
    buffer_text(out, "}");
}

static void put_gossip(struct buffer *out, const struct gossip_status *gossip)
{
    json_open(out, "gossip", '{');
    json_put_bool(out, "enabled", gossip->enabled);
    json_put_count(out, "peers", gossip->peers);
    json_put_count(out, "nodes", gossip->nodes);
    json_put_count(out, "bytes_sent", gossip->bytes_sent);
    json_put_count(out, "bytes_received", gossip->bytes_received);
    json_put_count(out, "rejected", gossip->rejected);
    json_open(out, "rejected_by_reason", '{');
    for (size_t i = 0; i < gossip->reason_count; i++)
        json_put_count(out, gossip->reasons[i].reason, gossip->reasons[i].count);
    buffer_text(out, "}");
    if (gossip->enabled) {
        json_put_count(out, "records", gossip->records);
        json_put_count(out, "record_bytes", gossip->record_bytes);
        json_put_count(out, "messages_sent", gossip->messages_sent);
        json_put_count(out, "messages_received", gossip->messages_received);
        json_put_count(out, "duplicates", gossip->duplicates);
        json_put_count(out, "unproven", gossip->unproven);
        json_put_message(out, "last_rejection", gossip->last_rejection);
        json_put_seconds(out, "skew", gossip->skew);
        json_put_bool(out, "name_clash", gossip->name_clash);
    }
    buffer_text(out, "}");
}

static void put_input(struct buffer *out, const struct input_status *input)
{
    static const char *const kinds[] = {
        [SOURCE_SOCKET] = "socket", [SOURCE_FILE] = "file", [SOURCE_MQTT] = "mqtt"};
    json_open(out, NULL, '{');
    json_put_text(out, "kind", kinds[input->kind]);
    json_put_message(out, "path", input->path);
    json_put_count(out, "accepted", input->lines.accepted);
    json_put_count(out, "rejected", input->lines.rejected);
    json_put_message(out, "problem", input->problem);
    switch (input->kind) {
    case SOURCE_SOCKET:
        json_put_count(out, "clients", input->clients);
        break;
    case SOURCE_FILE:
        json_put_count(out, "files", input->files);
        json_put_count(out, "behind", input->behind);
        json_put_count(out, "gaps", input->gaps);
        json_put_message(out, "last_gap", input->last_gap);
        json_put_message(out, "note", input->note);
        break;
    case SOURCE_MQTT:
        json_put_text(out, "state", input->connected ? "connected" : "connecting");
        json_put_count(out, "retained", input->retained);
        json_put_count(out, "published", input->published);
        json_put_count(out, "dropped", input->dropped);
        break;
    }
    buffer_text(out, "}");
}

static void put_outputs(struct buffer *out, const struct node_status *status)
{
    json_open(out, "outputs", '[');
    for (size_t i = 0; i < status->output_count; i++) {
        const struct output_status *output = &status->outputs[i];
        json_open(out, NULL, '{');
        json_put_text(out, "kind", output->kind);
        json_put_message(out, "path", output->path);
        json_put_count(out, "written", output->written);
        json_put_count(out, "waiting", output->waiting);
        json_put_count(out, "dropped", output->dropped);
        json_put_message(out, "problem", output->problem);
        buffer_text(out, "}");
    }
    buffer_text(out, "]");
}

static void put_findings(struct buffer *out, const struct node_status *status)
{
    static const char *const kinds[] = {
        [FINDING_REJECTING] = "rejecting", [FINDING_STARVED] = "starved", [FINDING_FULL] = "full"};
    json_open(out, "findings", '[');
    for (size_t i = 0; i < status->finding_count; i++) {
        const struct finding *finding = &status->findings[i];
        json_open(out, NULL, '{');
        json_put_text(out, "kind", kinds[finding->kind]);
        json_put_message(out, finding->kind == FINDING_REJECTING ? "input" : "model",
                         finding->subject);
        json_put_text(out, "reason", rejection_name(finding->reason));
        buffer_text(out, "}");
    }
    buffer_text(out, "]");
}

void report_status(struct buffer *out, const char *key, const struct node_status *status)
{
    json_open(out, key, '{');
    json_put_text(out, "node", status->node);
    json_put_text(out, "version", PACKAGE_VERSION);
    json_put_seconds(out, "uptime", status->uptime);
    json_put_bool(out, "healthy", !status->problem_count);
    json_open(out, "problems", '[');
    for (size_t i = 0; i < status->problem_count; i++)
        json_put_message(out, NULL, status->problems[i]);
    buffer_text(out, "]");
    put_findings(out, status);
    put_lines(out, status->tally);
    json_open(out, "models", '{');
    for (size_t i = 0; i < status->model_count; i++)
        put_model(out, &status->models[i]);
    buffer_text(out, "}");
    json_put_texts(out, "shelved", status->shelved, status->shelved_count);
    json_open(out, "mismatches", '[');
    for (size_t i = 0; i < status->mismatch_count; i++) {
        json_open(out, NULL, '{');
        json_put_text(out, "model", status->mismatches[i].model);
        json_put_text(out, "node", status->mismatches[i].node);
        json_put_text(out, "reason", status->mismatches[i].reason);
        buffer_text(out, "}");
    }
    buffer_text(out, "]");
    put_gossip(out, &status->gossip);
    json_open(out, "inputs", '[');
    for (size_t i = 0; i < status->input_count; i++)
        put_input(out, &status->inputs[i]);
    buffer_text(out, "]");
    put_outputs(out, status);
    json_open(out, "state", '{');
    json_put_message(out, "path", status->state.path);
    json_put_seconds(out, "last_save", status->state.last_save);
    json_put_bool(out, "unsaved", status->state.unsaved);
    json_put_message(out, "error", status->state.error);
    json_put_message(out, "note", status->state.note);
    buffer_text(out, "}");
    json_put_message(out, "reload_error", status->reload_error);
    buffer_text(out, "}");
}

void report_peers(struct buffer *out, const char *key, const char *node,
                  const struct peer_status *peers, size_t peer_count,
                  const struct link_status *links, size_t link_count)
{
    json_open(out, key, '{');
    json_put_text(out, "node", node);
    json_open(out, "nodes", '[');
    for (size_t i = 0; i < peer_count; i++) {
        json_open(out, NULL, '{');
        json_put_text(out, "node", peers[i].node);
        json_put_text(out, "state", peer_state_name(peers[i].state));
        json_put_count(out, "hops", peers[i].hops);
        json_put_seconds(out, "last_heard", peers[i].last_heard);
        json_put_seconds(out, "skew", peers[i].skew);
        json_put_count(out, "records", peers[i].records);
        json_put_count(out, "bytes", peers[i].bytes);
        json_put_bool(out, "trusted", peers[i].trusted);
        buffer_text(out, "}");
    }
    buffer_text(out, "]");
    json_open(out, "links", '[');
    for (size_t i = 0; i < link_count; i++) {
        json_open(out, NULL, '{');
        json_put_text(out, "address", links[i].address);
        json_put_text(out, "direction", links[i].out ? "out" : "in");
        json_put_text(out, "state", links[i].state);
        json_put_text(out, "node", links[i].node);
        json_put_seconds(out, "last_heard", links[i].last_heard);
        json_put_count(out, "bytes_sent", links[i].bytes_sent);
        json_put_count(out, "bytes_received", links[i].bytes_received);
        buffer_text(out, "}");
    }
    buffer_text(out, "]}");
}
