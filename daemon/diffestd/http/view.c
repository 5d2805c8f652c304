#include "http/view.h"

#include "base/memory.h"
#include "input/calendar.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PROBLEMS = 20 };

static const char HEAD[] = "<link rel=\"icon\" href=\"data:,\">"
                           "<link rel=\"stylesheet\" href=\"style.css\">"
                           "<script type=\"module\" src=\"status.js\"></script>";

const char *view_unit_name(struct view *view, const struct unit_overview *unit)
{
    return arena_keep(&view->arena, memory_format("%s%s%s", unit->spec->name,
                                                  unit->spec->by ? "/" : "", unit->value));
}

void view_state(struct view *view, const struct unit_overview *unit)
{
    page_element(view->page, unit->alert ? "span class=\"badge alert\"" : "span class=\"badge\"",
                 "%s",
                 unit->alert    ? page_alert_word(unit->alert)
                 : unit->judged ? "no alert"
                                : "learning");
}

struct last_reading view_last_reading(const struct view *view, const struct unit_overview *unit)
{
    const struct model_spec *spec = unit->spec;
    const struct trace *trace = traces_find(view->traces, spec->name, unit->value, 0);
    if (!trace || isnan(trace->last_time))
        return (struct last_reading){NAN, NAN, {"-"}, ""};
    struct last_reading last = {view->calendar - trace->last_time, trace->last_value,
                                .label = traces_field(spec, 0)};
    if (!spec->categories.count) {
        snprintf(last.figure.text, sizeof last.figure.text, "%g", last.value);
        return last;
    }
    last.label = "another category";
    for (size_t i = 0; traces_field(spec, i); i++)
        if ((trace = traces_find(view->traces, spec->name, unit->value, i)) &&
            trace->last_value == 1)
            last.label = traces_field(spec, i);
    return last;
}

struct figure view_age(double seconds)
{
    struct figure age = {"-"};
    seconds = seconds < 60 ? seconds : 60 * floor(seconds / 60);
    if (isfinite(seconds))
        snprintf(age.text, sizeof age.text, "%.40s %s", figure_duration(fabs(seconds)).text,
                 seconds > -60 ? "ago" : "ahead");
    return age;
}

void view_address(const void *context, struct subject subject, struct buffer *address)
{
    const struct view *view = context;
    if (!subject.model || strcmp(subject.node, view->status->node) != 0)
        return;
    for (size_t i = 0; i < view->status->model_count; i++) {
        const struct model_spec *spec = view->status->models[i].spec;
        if (strcmp(spec->name, subject.model) != 0 || (spec->by && !subject.instance))
            continue;
        buffer_text(address, "?model=");
        page_query_text(address, spec->name);
        buffer_text(address, spec->by ? "/" : "");
        page_query_text(address, spec->by ? subject.instance : "");
    }
}

/* What is wrong here that no alert says, or not yet. */

struct problems {
    struct buffer items;
    size_t count;
};

/* Frees the text. */
static void add_problem(struct problems *problems, char *text)
{
    if (problems->count++ < MOST_PROBLEMS) {
        buffer_text(&problems->items, "\n<li><span class=\"badge alert\">this node</span>");
        page_element(&problems->items, "p", "%s", text);
        buffer_text(&problems->items, "</li>");
    }
    free(text);
}

static bool is_alerted(const struct view *view, const char *node, const char *words)
{
    for (size_t i = 0, count = page_standing(&view->alerts); i < count; i++) {
        const struct alert *alert = view->alerts.items[i];
        if (strcmp(alert->subject.node, node) == 0 && strstr(alert->message, words))
            return true;
    }
    return false;
}

static bool is_down(const struct view *view, const char *node)
{
    for (size_t i = 0, count = page_standing(&view->alerts); node && i < count; i++) {
        const struct alert *alert = view->alerts.items[i];
        /* One alert stands for all the nodes that were lost together. */
        if (alert->kind == ALERT_DOWN && (!strcmp(alert->subject.node, node) || alert->size > 1))
            return true;
    }
    return false;
}

static void find_link_problems(const struct view *view, struct problems *problems)
{
    const struct gossip_status *gossip = &view->status->gossip;
    bool silent = false;
    for (size_t i = 0; i < view->link_count; i++) {
        const struct link_status *link = &view->links[i];
        bool dead = strcmp(link->state, "connecting") == 0 || strcmp(link->state, "silent") == 0;
        silent |= strcmp(link->state, "silent") == 0;
        if (!dead || !link->out || is_down(view, link->node))
            continue;
        add_problem(problems,
                    link->node
                        ? memory_format("the peer %s, at %s, was last heard %s", link->node,
                                        link->address, view_age(link->last_heard).text)
                        : memory_format("the peer at %s has not been reached", link->address));
    }
    if (gossip->last_rejection && (silent || !gossip->peers))
        add_problem(problems, memory_format("messages from other nodes are refused: %s",
                                            gossip->last_rejection));
}

static void find_problems(const struct view *view, struct problems *problems)
{
    const struct node_status *status = view->status;
    for (size_t i = 0; i < status->problem_count; i++)
        if (i >= MOST_PROBLEMS || !is_alerted(view, status->node, status->problems[i]))
            add_problem(problems, memory_text(status->problems[i]));
    for (size_t i = 0; i < status->input_count; i++) {
        const struct input_status *input = &status->inputs[i];
        if (input->kind == SOURCE_FILE && !input->files && !(input->problem && *input->problem))
            add_problem(problems, memory_format("there is no file %s to read", input->path));
    }
    /* Nothing mends this, so it is news for a day. */
    if (status->state.note && *status->state.note && status->uptime < CALENDAR_DAY)
        add_problem(problems,
                    memory_format("saved state was not used whole: %s", status->state.note));
    if (status->reload_error && *status->reload_error)
        add_problem(problems,
                    memory_format("a reload was refused, so the old configuration runs: %s",
                                  status->reload_error));
    find_link_problems(view, problems);
    for (size_t i = 0; i < status->mismatch_count; i++) {
        const struct mismatch_status *mismatch = &status->mismatches[i];
        add_problem(problems, memory_format("%s cannot be compared with %s: %s", mismatch->model,
                                            mismatch->node, mismatch->reason));
    }
}

static void write_attention(struct view *view, const struct problems *problems,
                            const struct alert_list *visits, size_t count)
{
    struct buffer *page = view->page;
    if (count)
        page_element(page, "h1 class=\"alert\"", "%s thing%s attention",
                     figure_count((double)count).text, count == 1 ? " needs" : "s need");
    else
        page_element(page, "h1", "%s",
                     view->alerts.units.watched ? "Nothing needs attention"
                                                : "No unit can be judged yet");
    buffer_text(page, "<ul class=\"facts\" id=\"counts\">");
    page_counts(page, visits);
    buffer_format(page, "</ul><ul class=\"alerts\" id=\"problems\">%s</ul>",
                  problems->count ? problems->items.data : "");
    page_alerts(page, visits, view_address, view);
}

/* The frame. */

static const struct unit_overview *find_unit(struct view *view)
{
    for (size_t i = 0; view->model && i < view->unit_count; i++)
        if (strcmp(view_unit_name(view, &view->units[i]), view->model) == 0)
            return &view->units[i];
    return NULL;
}

static void write_head(struct view *view, size_t count)
{
    struct buffer *page = view->page, title = {0};
    if (count)
        buffer_format(&title, "(%zu) ", count);
    buffer_format(&title, "%s · diffestd", view->model ? view->model : view->status->node);
    page_begin(page, title.data, HEAD);
    buffer_free(&title);
    buffer_text(page, "<header>");
    if (view->model)
        page_element(page, "a href=\"./\"", "← All of %s", view->status->node);
    else
        page_element(page, "span", "The fleet, from %s", view->status->node);
    page_element(page, "span", "%s UTC", figure_date(view->calendar).text);
    buffer_text(page, "</header>");
}

static void write_foot(struct view *view)
{
    static const char *const paths[] = {"alerts", "get", "why", "status", "peers", "metrics"};
    buffer_text(view->page, "<footer>");
    page_element(view->page, "span", "diffestd %s, up for %s", PACKAGE_VERSION,
                 figure_duration(view->status->uptime).text);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        buffer_format(view->page, "<a href=\"%s\">%s</a>", paths[i], paths[i]);
    buffer_text(view->page, "</footer>");
    page_end(view->page);
}

bool view_write(struct view *view)
{
    view->calendar = node_arrival(view->node, view->now);
    view->alerts = node_alerts(view->node, true);
    view->units = node_overview(view->node, &view->unit_count);
    view->peers = node_peers(view->node, view->now, &view->peer_count);
    struct problems problems = {0};
    find_problems(view, &problems);
    struct alert_list visits = alert_list_fold(&view->alerts, &view->arena);
    size_t count = problems.count + page_standing(&visits) + visits.unlisted;
    const struct unit_overview *unit = find_unit(view);
    write_head(view, count);
    if (unit) {
        view_unit(view, unit);
    } else if (view->model) {
        page_element(view->page, "h1", "This node has no unit %s", view->model);
    } else {
        write_attention(view, &problems, &visits, count);
        view_units(view);
        view_node(view);
    }
    write_foot(view);
    buffer_free(&problems.items);
    free(view->alerts.items);
    free(view->units);
    free(view->peers);
    arena_free(&view->arena);
    return unit || !view->model;
}
