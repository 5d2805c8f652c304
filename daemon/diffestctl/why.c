/* `why`: node by node for one instance, or a line per parameter for a model with several. */
#include "parts.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <math.h>
#include <string.h>

enum { MOST_DIFFERENCES = 3 };

/* Every element if there are few, else the largest. */
static void add_difference(struct sheet *sheet, const cJSON *parameter, const cJSON *node)
{
    const cJSON *differences = json_get(node, "difference"), *largest = json_first(differences);
    int count = cJSON_GetArraySize(differences), index = 0;
    JSON_EACH (item, differences)
        if (fabs(item->valuedouble) > fabs(largest->valuedouble))
            largest = item;
    struct buffer text = {0};
    for (const cJSON *item = json_first(differences); item; item = item->next, index++) {
        double value = cJSON_GetNumberValue(item);
        if (count <= MOST_DIFFERENCES || item == largest)
            buffer_format(&text, "%s%s%s%s%s", text.length ? ", " : "",
                          count > 1 ? reply_element(parameter, "", index).label : "",
                          count > 1 ? " " : "", value > 0 ? "+" : "",
                          figure_value(value, fabs(value)).text);
    }
    sheet_cell(sheet, "%s%s", text.length ? text.data : "-",
               count > MOST_DIFFERENCES ? " (the largest)" : "");
    buffer_free(&text);
}

static void add_verdict(struct sheet *sheet, const cJSON *item)
{
    sheet_cell(sheet, "%s", reply_text(item, "verdict"));
    sheet_cell(sheet, "%s", figure_duration(reply_number(item, "seconds")).text);
}

static void write_parameter(struct buffer *out, const cJSON *model, const cJSON *parameter)
{
    const cJSON *first = reply_members(parameter, "nodes");
    if (!first) {
        sheet_line(out, "%s %s: nobody to compare with", model->string, parameter->string);
        return;
    }
    sheet_line(out, "%s %s: %s, for %s", model->string, parameter->string,
               reply_text(parameter, "verdict"),
               figure_duration(reply_number(parameter, "seconds")).text);
    struct sheet sheet = {.layout = "llrrrl"};
    sheet_heading(&sheet, "node|verdict|for|same group|standard errors|theirs less ours");
    for (const cJSON *node = first; node; node = node->next) {
        sheet_cell(&sheet, "%s", node->string);
        add_verdict(&sheet, node);
        double chance = reply_number(node, "probability");
        sheet_cell(&sheet, "%s%s", figure_value(100 * chance, 10).text, isnan(chance) ? "" : "%");
        sheet_cell(&sheet, "%s", figure_value(reply_number(node, "standard_errors"), 1).text);
        add_difference(&sheet, parameter, node);
    }
    sheet_finish(&sheet, out);
}

static void render_nodes(struct buffer *out, const struct reply_part *part)
{
    const cJSON *reply = part->json;
    for (const cJSON *model = reply_members(reply, "models"); model; model = model->next) {
        for (const cJSON *item = cJSON_IsObject(model) ? model->child : NULL; item;
             item = item->next) {
            buffer_text(out, out->length || !part->first ? "\n" : "");
            write_parameter(out, model, item);
        }
    }
    if (!out->length && part->first)
        sheet_line(out, "%s has no estimates yet", reply_text(reply, "node"));
}

static void add_summary(struct sheet *sheet, const cJSON *parameter)
{
    size_t heard = 0, sharing = 0;
    for (const cJSON *node = reply_members(parameter, "nodes"); node; node = node->next) {
        heard++;
        sharing += strcmp(reply_text(node, "verdict"), "shared") == 0;
    }
    /* For a model with many instances, the daemon sends the counts and no nodes. */
    if (reply_number(parameter, "compared") > 0) {
        heard = (size_t)reply_number(parameter, "compared");
        sharing = (size_t)reply_number(parameter, "sharing");
    }
    sheet_cell(sheet, "%s", parameter->string);
    add_verdict(sheet, parameter);
    sheet_cell(sheet, "%zu of %zu", sharing, heard);
}

/* The context is a sheet, whose columns can be aligned only at the end. */
static void render_overview(struct buffer *out, const struct reply_part *part)
{
    const cJSON *first = reply_members(part->json, "models");
    struct sheet *sheet = part->context;
    if (part->first && part->last && (!first || !first->next)) {
        render_nodes(out, part);
        return;
    }
    if (part->first)
        sheet_heading(sheet, "instance|parameter|verdict|for|shared with");
    for (const cJSON *model = first; model; model = model->next) {
        const cJSON *parameters = cJSON_IsObject(model) ? model->child : NULL;
        for (const cJSON *item = parameters; item; item = item->next) {
            sheet_cell(sheet, "%s", item == parameters ? model->string : "");
            add_summary(sheet, item);
        }
    }
    if (part->last) {
        sheet_finish(sheet, out);
        sheet_line(out, "Name one instance to see by how much it differs.");
    }
}

int command_why(const struct client *client)
{
    cJSON *request = client_request(client, "why");
    bool named = client->argument_count > 1;
    if (named)
        cJSON_AddStringToObject(request, "node", client->arguments[1]);
    struct sheet sheet = {.layout = "lllrl"};
    int status = parts_ask(client, request, named ? render_nodes : render_overview, &sheet);
    sheet_clear(&sheet);
    return status;
}
