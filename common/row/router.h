/* A node's one router binds all its streams to the models, and holds what lies between lines and
 * rows: counters and open periods. Models are numbered in the order added. */
#ifndef ROW_ROUTER_H
#define ROW_ROUTER_H

#include "input/settings.h"
#include "row/row.h"

struct diet;
struct router;

/* Free the streams first. */
struct router *router_new(void);
void router_free(struct router *router);
/* Forgets the models, as at a reload; open streams keep their place and header. `fields`, and the
 * sinks that are added next, must last until the next call. */
void router_restart(struct router *router, const struct field_settings *fields, size_t field_count);
void router_add(struct router *router, struct row_sink sink);
/* Gives a model another sink with the same spec, as when it was added with the spec alone. */
void router_connect(struct router *router, size_t model, struct row_sink sink);
/* Grows whenever the models change. */
uint64_t router_generation(const struct router *router);
/* The totals over all streams. */
struct tally *router_tally(struct router *router);
/* Grows with each accepted line and each closed period: there is then work to step and to save. */
uint64_t router_activity(const struct router *router);
/* Why a model last refused a line or a period, which another may have taken; NULL if never. */
const struct refusal *router_refusal(const struct router *router, size_t model);
/* Of the lines that the model is being fed. */
enum line_origin router_origin(const struct router *router, size_t model);
/* Whether its row of this time has been made before, as in a rebuild. */
bool router_repeats(const struct router *router, size_t model, double time);
/* How that model fares with the lines that are meant for it (row/diet.h). */
const struct diet *router_diet(const struct router *router, size_t model);

/* When the lines fed next arrive. */
void router_set_clock(struct router *router, struct row_clock clock);
const struct row_clock *router_clock(const struct router *router);
/* When, on the node's clock, router_tick() is next due, or INFINITY. */
double router_deadline(const struct router *router);
/* Closes the periods whose time has come. */
void router_tick(struct router *router);
/* Whether some model's open periods have passed half of a limit. */
bool router_crowded(const struct router *router);
/* No more lines will come, as at the end of a replay: closes every period. */
void router_finish(struct router *router);

/* Forgets a model's counters and periods, for one unit or with NULL for all. */
void router_forget(struct router *router, size_t model, const char *unit);
/* Whether it holds any for the model. */
bool router_holds(const struct router *router, size_t model);
/* Saves them, or loads them for a model that has none. No bytes for a model with no recipe. */
void router_archive(struct router *router, size_t model, struct archive *archive);

#endif
