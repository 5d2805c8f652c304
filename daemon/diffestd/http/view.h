/* The status page, as HTML. Its script only fetches it again.
 *
 *   view.c        the frame, and what needs attention
 *   view_units.c  the table of units
 *   view_unit.c   one unit's readings and parameters
 *   view_node.c   other nodes, inputs and events */
#ifndef DIFFESTD_HTTP_VIEW_H
#define DIFFESTD_HTTP_VIEW_H

#include "node/overview.h"
#include "node/query.h"
#include "page/unit.h"

enum { VIEW_EVENTS = 50 };

/* A ring of the latest. */
struct view_events {
    struct view_event {
        char *message;
        double time; /* on the node's clock */
    } items[VIEW_EVENTS];
    size_t count;
};

struct view {
    struct buffer *page;
    const struct node *node;
    double now;
    const struct node_status *status;
    const struct link_status *links;
    size_t link_count;
    const struct traces *traces;
    const struct view_events *events;
    /* From the address; each may be NULL. */
    const char *model, *span, *find, *sort, *skip;

    /* view_write() fills the rest. */
    double calendar;
    struct alert_list alerts; /* with the cleared ones */
    struct unit_overview *units;
    struct peer_status *peers;
    size_t unit_count, peer_count;
    struct arena arena;
};

/* Returns false if the page says that there is no such unit. */
bool view_write(struct view *view);

/* For the files above. */

/* MODEL or MODEL/VALUE. It lasts as long as the view. */
const char *view_unit_name(struct view *view, const struct unit_overview *unit);
void view_state(struct view *view, const struct unit_overview *unit);

struct last_reading {
    double age, value;    /* NAN if there is none */
    struct figure figure; /* empty for a category */
    const char *label;    /* the field, or the category */
};

struct last_reading view_last_reading(const struct view *view, const struct unit_overview *unit);
/* "3h 20m ago" */
struct figure view_age(double seconds);
page_linker view_address;

void view_units(struct view *view);
void view_unit(struct view *view, const struct unit_overview *unit);
void view_node(struct view *view);

#endif
