#include "client.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"

#include <math.h>

static void add_last_heard(struct sheet *sheet, const cJSON *item)
{
    double seconds = reply_number(item, "last_heard");
    if (isnan(seconds))
        sheet_cell(sheet, "never");
    else
        sheet_cell(sheet, "%s ago", figure_duration(seconds).text);
}

static void write_links(struct buffer *out, const cJSON *links)
{
    struct sheet sheet = {.layout = "llllrrr"};
    sheet_heading(&sheet, "address|direction|state|node|last heard|sent|received");
    JSON_EACH (link, links) {
        sheet_cell(&sheet, "%s", reply_text(link, "address"));
        sheet_cell(&sheet, "%s", reply_text(link, "direction"));
        sheet_cell(&sheet, "%s", reply_text(link, "state"));
        sheet_cell(&sheet, "%s", *reply_text(link, "node") ? reply_text(link, "node") : "-");
        add_last_heard(&sheet, link);
        sheet_cell(&sheet, "%s", figure_bytes(reply_number(link, "bytes_sent")).text);
        sheet_cell(&sheet, "%s", figure_bytes(reply_number(link, "bytes_received")).text);
    }
    sheet_finish(&sheet, out);
}

static void add_remarks(struct sheet *sheet, const cJSON *node)
{
    double skew = reply_number(node, "skew");
    bool distrusted = cJSON_IsFalse(json_get(node, "trusted"));
    if (fabs(skew) > 0)
        sheet_cell(sheet, "%sclock %s %s", distrusted ? "not trusted, " : "",
                   figure_duration(fabs(skew)).text, skew > 0 ? "ahead" : "behind");
    else
        sheet_cell(sheet, "%s", distrusted ? "not trusted" : "");
}

static void write_nodes(struct buffer *out, const cJSON *nodes)
{
    struct sheet sheet = {.layout = "llrrrrl"};
    sheet_heading(&sheet, "node|state|last heard|hops|records|received|");
    JSON_EACH (node, nodes) {
        sheet_cell(&sheet, "%s", reply_text(node, "node"));
        sheet_cell(&sheet, "%s", reply_text(node, "state"));
        add_last_heard(&sheet, node);
        sheet_cell(&sheet, "%s", figure_count(reply_number(node, "hops")).text);
        sheet_cell(&sheet, "%s", figure_count(reply_number(node, "records")).text);
        sheet_cell(&sheet, "%s", figure_bytes(reply_number(node, "bytes")).text);
        add_remarks(&sheet, node);
    }
    sheet_finish(&sheet, out);
}

void render_peers(struct buffer *out, const cJSON *reply)
{
    const cJSON *links = json_get(reply, "links"), *nodes = json_get(reply, "nodes");
    sheet_line(out, "Links of %s%s", reply_text(reply, "node"),
               cJSON_GetArraySize(links) ? "" : ": none");
    if (cJSON_GetArraySize(links))
        write_links(out, links);
    buffer_format(out, "\nKnown nodes%s\n", cJSON_GetArraySize(nodes) ? "" : ": none");
    if (cJSON_GetArraySize(nodes))
        write_nodes(out, nodes);
}
