#include "http/view.h"

enum { MOST_PEERS = 200 };

static void write_peers(struct view *view)
{
    if (!view->peer_count)
        return;
    struct sheet sheet = {.layout = "wlrr"};
    sheet_heading(&sheet, "Node|Link|Hops|Last heard");
    for (size_t i = 0; i < view->peer_count && i < MOST_PEERS; i++) {
        const struct peer_status *peer = &view->peers[i];
        sheet_cell(&sheet, "%s%s", peer->node, peer->trusted ? "" : " (not trusted)");
        sheet_cell(&sheet, "%s", peer_state_name(peer->state));
        sheet_cell(&sheet, "%u", peer->hops);
        sheet_cell(&sheet, "%s", view_age(peer->last_heard).text);
    }
    page_element(view->page, "h2", "Other nodes");
    page_table(view->page, "peers", &sheet);
    if (view->peer_count > MOST_PEERS)
        page_element(view->page, "p class=\"note\"", "These are the nearest %d of %zu.", MOST_PEERS,
                     view->peer_count);
}

static void write_inputs(struct view *view)
{
    const struct node_status *status = view->status;
    if (!status->input_count)
        return;
    struct sheet sheet = {.layout = "wrr"};
    sheet_heading(&sheet, "Input|Lines used|Rejected");
    for (size_t i = 0; i < status->input_count; i++) {
        const struct input_status *input = &status->inputs[i];
        sheet_cell(&sheet, "%s", input->path);
        sheet_cell(&sheet, "%s", figure_count((double)input->lines.accepted).text);
        sheet_cell(&sheet, "%s", figure_count((double)input->lines.rejected).text);
    }
    page_element(view->page, "h2", "Inputs");
    page_table(view->page, "inputs", &sheet);
}

static void add_rejected(struct sheet *sheet, const struct rejected *rejected, const char *note)
{
    if (!rejected->count)
        return;
    sheet_cell(sheet, "%s", figure_count((double)rejected->count).text);
    sheet_cell(sheet, "%s%s", rejected->cause, note);
    sheet_cell(sheet, "%s", rejected->line);
}

static void write_rejections(struct view *view)
{
    const struct tally *tally = view->status->tally;
    if (!tally->lines.rejected && !tally->partly.count)
        return;
    struct sheet sheet = {.layout = "rww"};
    sheet_heading(&sheet, "Rejected|Because|The last such line");
    for (enum rejection kind = 0; kind < REJECTION_KINDS; kind++)
        add_rejected(&sheet, &tally->kinds[kind], "");
    add_rejected(&sheet, &tally->partly, " (another model took it)");
    page_table(view->page, "rejected", &sheet);
}

static void write_events(struct view *view)
{
    const struct view_events *events = view->events;
    if (!events->count)
        return;
    struct sheet sheet = {.layout = "lw"};
    sheet_heading(&sheet, "When|Event");
    for (size_t i = 1; i <= events->count && i <= VIEW_EVENTS; i++) {
        const struct view_event *event = &events->items[(events->count - i) % VIEW_EVENTS];
        sheet_cell(&sheet, "%s", view_age(view->now - event->time).text);
        sheet_cell(&sheet, "%s", event->message);
    }
    buffer_text(view->page,
                "<details id=\"log\"><summary>Events since the daemon started</summary>");
    page_table(view->page, "events", &sheet);
    buffer_text(view->page, "</details>");
}

void view_node(struct view *view)
{
    write_peers(view);
    write_inputs(view);
    write_rejections(view);
    write_events(view);
}
