#include "base/memory.h"
#include "client.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct figure count_at(const cJSON *object, const char *key)
{
    return figure_count(reply_number(object, key));
}

static void write_health(struct buffer *out, const cJSON *reply)
{
    sheet_line(out, "%s is %s (diffestd %s, up %s)", reply_text(reply, "node"),
               cJSON_IsFalse(json_get(reply, "healthy")) ? "UNHEALTHY" : "healthy",
               reply_text(reply, "version"), figure_duration(reply_number(reply, "uptime")).text);
    JSON_EACH (item, json_get(reply, "problems"))
        sheet_line(out, "  %s", cJSON_IsString(item) ? item->valuestring : "");
    const cJSON *lines = json_get(reply, "lines");
    if (cJSON_IsTrue(json_get(reply, "healthy")) && reply_members(reply, "models") &&
        reply_number(lines, "accepted") == 0)
        sheet_line(out, "  but it has had no reading yet");
}

static void add_note(struct sheet *sheet, const char *title, const char *text)
{
    if (*text) {
        sheet_cell(sheet, "%s", "");
        sheet_cell(sheet, "  %4s: %s", title, text);
    }
}

/* One row per reason, with the last line that it turned away if the reply has one. */
static void write_reasons(struct buffer *out, const cJSON *counts, const char *key)
{
    struct sheet sheet = {.layout = "rl"};
    for (const cJSON *reason = reply_members(counts, key); reason; reason = reason->next) {
        if (reason->valuedouble <= 0)
            continue;
        char *words = memory_text(reason->string);
        for (char *gap = words; (gap = strchr(gap, '_'));)
            *gap = ' ';
        sheet_cell(&sheet, "%s", figure_count(reason->valuedouble).text);
        sheet_cell(&sheet, "%s", words);
        free(words);
        add_note(&sheet, "last", reply_text(json_get(counts, "last_rejected"), reason->string));
        add_note(&sheet, "why", reply_text(json_get(counts, "causes"), reason->string));
    }
    sheet_finish(&sheet, out);
}

static void describe_input(struct buffer *notes, const cJSON *input)
{
    static const char *const counted[][2] = {
        {"clients", "client"}, {"files", "file"}, {"gaps", "gap"}};
    for (size_t i = 0; i < COUNT_OF(counted); i++) {
        double count = reply_number(input, counted[i][0]);
        if (count > 0)
            buffer_format(notes, "; %s %s", figure_count(count).text, counted[i][count == 1]);
    }
    if (*reply_text(input, "state"))
        buffer_format(notes, "; %s", reply_text(input, "state"));
    if (*reply_text(input, "last_gap"))
        buffer_format(notes, " (%s)", reply_text(input, "last_gap"));
    if (reply_number(input, "files") == 0)
        buffer_text(notes, "; no such file yet");
    if (reply_number(input, "behind") > 0)
        buffer_format(notes, "; %s unread", figure_bytes(reply_number(input, "behind")).text);
    if (*reply_text(input, "note"))
        buffer_format(notes, "; %s", reply_text(input, "note"));
    if (*reply_text(input, "problem"))
        buffer_format(notes, "; %s", reply_text(input, "problem"));
}

static void write_partly_used(struct buffer *out, const cJSON *partly)
{
    if (!(reply_number(partly, "count") > 0))
        return;
    struct sheet sheet = {.layout = "rl"};
    sheet_cell(&sheet, "%s", count_at(partly, "count").text);
    sheet_cell(&sheet, "with a value that some model could not use");
    add_note(&sheet, "last", reply_text(partly, "last"));
    add_note(&sheet, "why", reply_text(partly, "cause"));
    buffer_text(out, "\nPartly used lines\n");
    sheet_finish(&sheet, out);
}

static void write_outputs(struct buffer *out, const cJSON *outputs)
{
    if (!json_first(outputs))
        return;
    struct sheet sheet = {.layout = "llrrr"};
    sheet_heading(&sheet, "output||written|waiting|dropped");
    JSON_EACH (output, outputs) {
        sheet_cell(&sheet, "%s", reply_text(output, "kind"));
        sheet_cell(&sheet, "%s", reply_text(output, "path"));
        sheet_cell(&sheet, "%s", count_at(output, "written").text);
        sheet_cell(&sheet, "%s", count_at(output, "waiting").text);
        sheet_cell(&sheet, "%s", count_at(output, "dropped").text);
    }
    buffer_text(out, "\nRows\n");
    sheet_finish(&sheet, out);
}

static void write_inputs(struct buffer *out, const cJSON *reply)
{
    struct sheet sheet = {.layout = "llrrl"};
    sheet_heading(&sheet, "input||accepted|rejected|");
    JSON_EACH (input, json_get(reply, "inputs")) {
        struct buffer notes = {0};
        describe_input(&notes, input);
        sheet_cell(&sheet, "%s", reply_text(input, "kind"));
        sheet_cell(&sheet, "%s", reply_text(input, "path"));
        sheet_cell(&sheet, "%s", count_at(input, "accepted").text);
        sheet_cell(&sheet, "%s", count_at(input, "rejected").text);
        sheet_cell(&sheet, "%s", notes.length ? notes.data + 2 : "");
        buffer_free(&notes);
    }
    const cJSON *lines = json_get(reply, "lines");
    buffer_format(out, "\nLines: %s accepted, %s rejected\n", count_at(lines, "accepted").text,
                  count_at(lines, "rejected").text);
    sheet_finish(&sheet, out);
    if (reply_number(lines, "rejected") > 0) {
        buffer_text(out, "\nRejected lines\n");
        write_reasons(out, lines, "reasons");
    }
    write_partly_used(out, json_get(lines, "partly_used"));
}

static void write_models(struct buffer *out, const cJSON *reply)
{
    if (!reply_members(reply, "models"))
        return;
    struct sheet sheet = {.layout = "llrrrl"};
    sheet_heading(&sheet, "model|type|instances|readings|set aside|");
    for (const cJSON *model = reply_members(reply, "models"); model; model = model->next) {
        struct buffer last = {0};
        for (const cJSON *field = reply_members(model, "last_set_aside"); field;
             field = field->next) {
            buffer_format(&last, "%s %s=", last.length ? "" : "last:", field->string);
            if (cJSON_IsString(field))
                buffer_text(&last, field->valuestring);
            else
                buffer_format(&last, "%.10g", field->valuedouble);
        }
        const cJSON *effect = json_get(model, "set_aside_effect");
        if (effect)
            buffer_format(&last, "; with them %s (%s) would be %.4g, not %.4g",
                          reply_text(effect, "parameter"), reply_text(effect, "label"),
                          reply_number(effect, "with"), reply_number(effect, "without"));
        sheet_cell(&sheet, "%s", model->string);
        sheet_cell(&sheet, "%s", reply_text(model, "type"));
        sheet_cell(&sheet, "%s", count_at(model, "instances").text);
        sheet_cell(&sheet, "%s", count_at(model, "observations").text);
        sheet_cell(&sheet, "%s", count_at(model, "set_aside").text);
        sheet_cell(&sheet, "%s", last.length ? last.data : "");
        buffer_free(&last);
    }
    buffer_text(out, "\nModels\n");
    sheet_finish(&sheet, out);
    for (const cJSON *model = reply_members(reply, "models"); model; model = model->next)
        if (reply_number(model, "observations") == 0 && *reply_text(model, "last_refusal"))
            sheet_line(out, "%s has taken no line: %s", model->string,
                       reply_text(model, "last_refusal"));
}

static void write_gossip(struct buffer *out, const cJSON *reply)
{
    const cJSON *gossip = json_get(reply, "gossip");
    if (!cJSON_IsTrue(json_get(gossip, "enabled"))) {
        buffer_text(out, "\nGossip: off; this node works alone\n");
    } else {
        double peers = reply_number(gossip, "peers"), nodes = reply_number(gossip, "nodes");
        buffer_format(out,
                      "\nGossip: %s peer%s alive, evidence from %s node%s, %s sent, %s received",
                      figure_count(peers).text, peers == 1 ? "" : "s", figure_count(nodes).text,
                      nodes == 1 ? "" : "s", figure_bytes(reply_number(gossip, "bytes_sent")).text,
                      figure_bytes(reply_number(gossip, "bytes_received")).text);
        buffer_text(out, reply_number(gossip, "rejected") > 0 ? "; messages rejected:\n" : "\n");
        write_reasons(out, gossip, "rejected_by_reason");
        double skew = reply_number(gossip, "skew");
        if (fabs(skew) > 0)
            sheet_line(out, "  this machine's clock is %s %s the fleet's, which dates its readings",
                       figure_duration(fabs(skew)).text, skew > 0 ? "ahead of" : "behind");
    }
    JSON_EACH (mismatch, json_get(reply, "mismatches"))
        sheet_line(out, "  %s is not pooled with %s: %s", reply_text(mismatch, "model"),
                   reply_text(mismatch, "node"), reply_text(mismatch, "reason"));
}

static void write_state(struct buffer *out, const cJSON *state)
{
    double age = reply_number(state, "last_save");
    sheet_line(out, "State: %s%s%s in %s%s", isnan(age) ? "not written since the start," : "saved ",
               isnan(age) ? "" : figure_duration(age).text, isnan(age) ? "" : " ago",
               reply_text(state, "path"),
               cJSON_IsTrue(json_get(state, "unsaved")) ? "; there are unsaved changes" : "");
    if (*reply_text(state, "note"))
        sheet_line(out, "  %s", reply_text(state, "note"));
}

void render_status(struct buffer *out, const cJSON *reply)
{
    write_health(out, reply);
    write_inputs(out, reply);
    write_outputs(out, json_get(reply, "outputs"));
    write_models(out, reply);
    write_gossip(out, reply);
    write_state(out, json_get(reply, "state"));
    JSON_EACH (name, json_get(reply, "shelved"))
        sheet_line(out, "  it keeps the evidence of an earlier definition of %s",
                   cJSON_IsString(name) ? name->valuestring : "a model");
}
