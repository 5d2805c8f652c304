/* What the files of this folder know of a node. Programs use node.h. */
#ifndef NODE_INTERNAL_H
#define NODE_INTERNAL_H

#include "alert/census.h"
#include "alert/watch.h"
#include "base/random.h"
#include "config/config.h"
#include "gossip/gossip.h"
#include "node/borrowed.h"
#include "node/former.h"
#include "node/node.h"
#include "node/shelf.h"
#include "row/binding.h"
#include "row/stream.h"
#include "signal/signal.h"

/* An instance as gossip knows it; or with no unit, a whole `signal`. */
struct publication {
    struct configured *model;
    const struct unit *unit;
    struct gossip_source *source;
    bool fresh; /* peers may hold an older body, so the next step sends it whatever has changed */
};

/* One model of the configuration, running. */
struct configured {
    struct node *node;
    const struct model_spec *spec;
    struct config *config; /* an earlier one that holds the spec, or NULL */
    enum { FATE_OPEN, FATE_UNCHANGED, FATE_RENEWED, FATE_SHELVED } fate; /* during a reload */
    struct estimator *estimator;
    struct units *units;
    bool resumed, redefined;     /* it found evidence that fits; it left some that does not */
    bool listened;               /* someone wants its output rows */
    struct model_traces *traces; /* NULL unless the node has traces */
    struct dormant { /* for each of the node's former names; `units` mirrors into them */
        struct estimator *estimator;
        struct units *units;
    } dormant[LIMIT_FORMER_NAMES];
    struct publication **publications;
    size_t publication_count;
    struct signal_model *signal; /* NULL unless its type is `over_time` */
    uint64_t published;          /* the closings of that which gossip has been told of */
    struct watch *watch;
    struct correction *correction; /* NULL unless it has a response and is `listened` */
    double compared;               /* when its units were last compared in a step */
    bool uncompared;               /* there has been evidence since */
};

/* A record that shares a name with one of our models, and does not fit it. */
struct mismatch {
    const struct configured *model;
    char *node, *their_model, *instance, *reason;
};

/* Oldest first. It owns their texts. */
struct orders {
    struct order *items;
    size_t count;
};

/* What fleet.c keeps. */
struct fleet_link {
    bool enabled;
    struct census *census;
    struct gossip_source *source;  /* of this node's summary; NULL until it is first sent */
    enum gossip_change change;     /* since it was */
    struct unit_counts units;      /* as last reviewed */
    double sizes;                  /* likewise, a rough sum over its alerts */
    struct orders given, received; /* the latter are yet to be obeyed */
    double due;                    /* of fleet_tick() */
};

/* A step, which may be done over several ticks. It holds only places, which a reload may shift: a
 * model that is passed over for that has its turn in the next step. */
struct stepping {
    bool open;
    bool heard, read;          /* records or lines, since the step before */
    struct step start, step;   /* as each estimator begins it, and as far as one has come */
    size_t estimated, watched; /* models that are through the first and the second half */
};

struct node {
    char *name;
    struct former_names formers;
    const struct config *config;
    struct node_outputs outputs;
    struct router *router;
    struct configured *models;
    size_t model_count;
    struct shelf shelf;
    struct traces *traces; /* the caller's, or NULL */
    struct book book;
    struct fleet_link fleet;
    double troubled; /* since when `status` has had a problem, or INFINITY */

    struct gossip *gossip; /* NULL if there is no one to talk to */
    bool networked;        /* else gossip only paces what the node's models tell each other */
    bool siblings;         /* two of the models may share a name */
    bool one_way, seeded, replayed;
    struct memo *memo;
    struct random random;
    struct borrowed borrowed;
    struct mismatch *mismatches;
    size_t mismatch_count;

    double started, now;
    double epoch;      /* the machine's calendar less `now` */
    double aged;       /* half-lives have been applied up to this time */
    double grain;      /* and are applied again so many seconds later */
    uint64_t skipping; /* lines accepted when a replay last skipped a silence */
    double next_step;  /* the start of the first interval that has had no step */
    double due;        /* when an estimator next has work of its own */
    bool iterating;    /* which is within an interval of the last step */
    bool news;         /* something was observed or heard since that step */
    uint64_t stepped;  /* the router's activity before it */
    struct stepping stepping;

    uint64_t revision; /* changes other than lines */
    bool wants_save;
};

/* node.c and models.c */

/* Adds the model's evidence under each of the node's names. */
void configured_shelve(const struct configured *model, struct shelf *shelf);
/* NULL if there is none. */
struct configured *node_model(const struct node *node, const char *name);
/* Replaces the models with the configuration's, which take what fits them from the shelf. Returns
 * false, and says why, if evidence that was in use has no model now. */
bool node_rebuild(struct node *node, double now, struct error *error);

/* sharing.c: between the estimators and gossip. */

/* Starts, stops or reconfigures gossip, for the models now in place. */
void sharing_configure(struct node *node, const struct keys *keys, double now);
/* Drops gossip and the mismatches. */
void sharing_stop(struct node *node);
/* Tells gossip of each established instance and how far it has moved. */
void sharing_update(struct configured *model, double now);
/* Moves publications to the model that succeeds theirs, which may be NULL; withdraws the rest. */
void sharing_hand_over(struct configured *from, struct configured *to);
units_retire sharing_retire;
/* Under the name that gossip knows the model by. */
void publication_open(struct configured *model, const char *name, const struct unit *unit);
/* One entry stands for all of a node's records that do not fit a model. */
void mismatch_add(const struct configured *model, const struct source *source, const char *reason);
void mismatch_remove(const struct configured *model, const struct source *source);

/* signals.c: for models with a `signal`. */

extern const struct gossip_kind signal_kind;
/* Gives the model a new one. */
void signals_start(struct configured *model);
/* Tells the one that it has of a new spec and a new address. */
void signals_resume(struct configured *model);
/* Has the sink, whose onlooker is the model, tell it of each period. */
void signals_connect(struct row_sink *sink);
/* Judges and publishes what is due. Returns when that is next. */
double signals_step(struct configured *model, bool last);
/* Completes an instance's result. */
void signals_describe(const struct configured *model, const char *instance,
                      struct instance_result *result);

/* alerts.c */

book_listener alerts_announce;
/* Gives the model a watch if it has none, and has the sink show it each reading. */
void alerts_watch(struct configured *model, struct row_sink *sink);
/* The work of a step, after which records were `heard` or lines `read`. Returns when it is next
 * due. */
double alerts_step(struct configured *model, bool heard, bool read, bool last);
/* Of this node's own units. */
struct unit_counts alerts_count(const struct node *node);
/* For this node's MODEL/VALUE, or for all of MODEL that are in alert. */
bool alerts_accept(struct node *node, const char *name, struct error *error);
void alerts_save_watches(const struct node *node, struct archive *archive);
/* Into watches that are empty. Clears the alerts of any whose watch is not there. */
void alerts_load_watches(struct node *node, struct archive *archive);
/* The book, the fleet and the watches, for a snapshot. */
void alerts_save(const void *node, struct archive *archive);
void alerts_restore(struct node *node, struct archive *archive);

/* fleet.c */

extern const struct gossip_kind fleet_kind;
/* Has fleet_tick() called soon, and says how far this node's summary has changed. */
void fleet_wake(struct node *node, enum gossip_change change);
/* Looks for changes in the summary that come with no event. */
void fleet_review(struct node *node);
void fleet_tick(struct node *node);
/* For NODE/MODEL[/VALUE] and for NODE, wherever in the fleet. */
bool fleet_accept(struct node *node, const char *name, struct error *error);
bool fleet_forget(struct node *node, const char *name, struct error *error);
void fleet_archive(struct node *node, struct archive *archive);
void fleet_stop(struct node *node);

/* correction.c. The last four take NULL. */

/* Has the sink give an output row for each of the model's rows, if anyone wants them. */
void correction_start(struct configured *model, struct row_sink *sink);
/* Gives a reading's forecast to the traces of a model that nobody listens to. Unlike a listener,
 * they must not change which lines it accepts. */
void correction_trace(struct configured *model, const struct row *row);
void correction_step(struct correction *correction);
/* Whether forecasts have been sought, and there was none for any unit. */
bool correction_is_blank(const struct correction *correction);
/* Evidence has been withdrawn, so no row may go by it any more. */
void correction_reset(struct correction *correction);
void correction_free(struct correction *correction);

/* event.c */

void event_notice(struct node *node, enum notice level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Adds the node and the message, and passes the event to `watch` and the log. */
void event_send(struct node *node, struct node_event event, enum notice level, const char *format,
                ...) __attribute__((format(printf, 4, 5)));
/* Adds the names of the node and the model, and passes the row on if the model is `listened`. */
void event_row(const struct configured *model, struct output_row row);

/* query.c */

/* A model, and one of its instances or with NULL all of them. */
struct selection {
    struct configured *model;
    const struct unit *unit;
};

/* Finds MODEL or MODEL/VALUE. */
bool query_select(const struct node *node, const char *name, struct selection *selection,
                  struct error *error);
/* Narrows a selection to one instance. */
bool query_unit(struct selection *selection, const char *value, struct error *error);
/* MODEL, or MODEL/VALUE under `by`. The caller frees it. */
char *query_name(const struct model_spec *spec, const char *value);

/* reading.c */

/* Predicts from the "values" of a request, or scores them, and appends the reply. */
bool reading_answer(const struct node *node, const char *name, enum row_use use,
                    struct span request, struct buffer *out, struct error *error);
/* For control_scorer(). */
struct scorer *scorer_new(const struct node *node, const char *name, enum row_use use,
                          struct buffer *out);

#endif
