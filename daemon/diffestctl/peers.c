#include "client.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/table.h"

#include <math.h>

static void add_last_heard(struct table *table, const cJSON *item)
{
    double seconds = reply_number(item, "last_heard");
    if (isnan(seconds))
        table_cell(table, "never");
    else
        table_cell(table, "%s ago", figure_duration(seconds).text);
}

static void write_links(struct buffer *out, const cJSON *links)
{
    struct table table = {.layout = "llllrrr"};
    table_heading(&table, "address|direction|state|node|last heard|sent|received");
    const cJSON *link;
    cJSON_ArrayForEach (link, links) {
        table_cell(&table, "%s", reply_text(link, "address"));
        table_cell(&table, "%s", reply_text(link, "direction"));
        table_cell(&table, "%s", reply_text(link, "state"));
        table_cell(&table, "%s", *reply_text(link, "node") ? reply_text(link, "node") : "-");
        add_last_heard(&table, link);
        table_cell(&table, "%s", figure_bytes(reply_number(link, "bytes_sent")).text);
        table_cell(&table, "%s", figure_bytes(reply_number(link, "bytes_received")).text);
    }
    table_finish(&table, out);
}

static void write_nodes(struct buffer *out, const cJSON *nodes)
{
    struct table table = {.layout = "llrrrrl"};
    table_heading(&table, "node|state|last heard|hops|records|received|");
    const cJSON *node;
    cJSON_ArrayForEach (node, nodes) {
        table_cell(&table, "%s", reply_text(node, "name"));
        table_cell(&table, "%s", reply_text(node, "state"));
        add_last_heard(&table, node);
        table_cell(&table, "%s", figure_count(reply_number(node, "hops")).text);
        table_cell(&table, "%s", figure_count(reply_number(node, "records")).text);
        table_cell(&table, "%s", figure_bytes(reply_number(node, "bytes")).text);
        table_cell(&table, "%s", cJSON_IsFalse(reply_item(node, "trusted")) ? "not trusted" : "");
    }
    table_finish(&table, out);
}

static void render(struct buffer *out, const cJSON *reply)
{
    const cJSON *links = reply_item(reply, "links"), *nodes = reply_item(reply, "nodes");
    table_line(out, "Links of %s%s", reply_text(reply, "node"),
               cJSON_GetArraySize(links) ? "" : ": none");
    if (cJSON_GetArraySize(links))
        write_links(out, links);
    buffer_format(out, "\nKnown nodes%s\n", cJSON_GetArraySize(nodes) ? "" : ": none");
    if (cJSON_GetArraySize(nodes))
        write_nodes(out, nodes);
}

int command_peers(const struct client *client)
{
    return client_ask(client, client_request(client, "peers"), render);
}
