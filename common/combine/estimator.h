/* One configured model under its rule: its instances, and what it has heard from other nodes.
 * Times are seconds on the caller's monotonic clock. */
#ifndef COMBINE_ESTIMATOR_H
#define COMBINE_ESTIMATOR_H

#include "base/archive.h"
#include "model/type.h"
#include "result/instance.h"

struct estimator;
struct instance;

/* Whether the rule blends neighbours' evidence into an instance's own. That then goes only one hop,
 * has value even with no rows, and gives no estimate `alone`. */
bool rule_blends(const struct model_spec *spec);

/* The spec has passed model_spec_check() and outlives the estimator. */
struct estimator *estimator_new(const struct model_spec *spec, const char *node);
void estimator_free(struct estimator *estimator);
/* Frees what queries have cached, which changes no answer. */
void estimator_drop_preview(struct estimator *estimator);

/* Instances. `value` is the value of the `by` field, or "" for a model's only instance. */

struct instance *instance_new(struct estimator *estimator, const char *value);
void instance_free(struct instance *instance);
/* Takes `count` checked rows, one after another. Batches of hundreds are far faster per row. */
void instance_observe(struct instance *instance, const double *rows, size_t count);
/* The same for rows that are `seconds` old already, and weigh accordingly. */
void instance_observe_late(struct instance *instance, const double *rows, size_t count,
                           double seconds);
/* Gives the Unix times, or NAN, of the first and last of the rows observed since the last call. */
void instance_stamp(struct instance *instance, double first, double last);
/* Lets time pass for a half-life given in time; call it before the rows that follow. */
void instance_age(struct instance *instance, double seconds);
/* Rows given so far, those set aside included. */
uint64_t instance_rows(const struct instance *instance);
/* Wild rows set aside. If there are any and `last` is not NULL, it points to the newest. */
uint64_t instance_set_aside(const struct instance *instance, const double **last);
/* Saves, or loads into a new instance whose spec has the same fingerprint. Saving changes
 * nothing, so a restored instance goes on exactly as the original would. */
void instance_archive(struct instance *instance, struct archive *archive);
/* For instances just loaded from another order of the fields; see model/order.h. */
void estimator_reorder(struct estimator *estimator, const size_t *from);

/* Talking to other nodes. A record's body is one line of JSON. */

enum change { CHANGE_NONE, CHANGE_SMALL, CHANGE_LARGE };

/* How far the evidence has moved since instance_publish(); current after estimator_step(). */
enum change instance_change(struct instance *instance);
/* Appends the body to send. Returns false, and appends nothing, if there is nothing to share. */
bool instance_publish(struct instance *instance, struct buffer *body);

/* Appends the factors that are shared, and those needed to read them. */
void record_encode(const struct evidence *evidence, struct buffer *out);
/* Validates a body whole. The result has one reference; NULL on error. */
struct evidence *evidence_decode(const char *body, size_t length, struct error *error);

struct source {
    const char *node, *model, *instance; /* the record's key; `instance` may be "" */
    struct evidence *evidence;
    double age;      /* seconds since its origin published it */
    unsigned degree; /* how many neighbours its origin hears, for Metropolis weights */
};

enum hearing { HEARING_UNRELATED, HEARING_USED, HEARING_MISMATCH };

/* Offers a record, which replaces any with its key. The estimator takes its own reference and
 * copies the names. HEARING_MISMATCH means that a name is shared but the models behind it
 * differ; `mismatch` says how, and only parameters that the user named are used. Records of this
 * node's other models may be offered too; its own instances already pool with each other. */
enum hearing estimator_hear(struct estimator *estimator, const struct source *source, double now,
                            struct error *mismatch);
/* Drops a record that was withdrawn, aged out or fell beyond the horizon. Unknown keys are fine. */
void estimator_forget(struct estimator *estimator, const char *node, const char *model,
                      const char *instance);

/* Whether it holds the record with this key. */
bool estimator_uses(const struct estimator *estimator, const char *node, const char *model,
                    const char *instance);

/* At a reload the records are offered again between these two calls. The rest are dropped. */
void estimator_doubt_records(struct estimator *estimator);
void estimator_forget_doubted(struct estimator *estimator);

/* Goes on under another spec that its evidence fits; `from` is of order_fits(). Each instance is
 * saved and loaded in its place, and keeps its verdicts. Returns false if one could not be. */
bool estimator_renew(struct estimator *estimator, const struct model_spec *spec,
                     const size_t *from);

/* A parameter of one of this node's instances joined or left a group. */
struct group_event {
    const char *instance, *parameter;
    bool joined;
    size_t others; /* the other members of that group */
};

struct step {
    double now, interval;
    unsigned degree; /* how many neighbours this node hears */
    bool last;       /* nothing more will come, so regroupings and verdicts do not wait */
    void (*on_event)(void *context, const struct group_event *event);
    void *context;
    /* How far it has come; zero at first. */
    size_t updated, visited; /* members, in the rule's first and second pass */
    uint64_t admissions;     /* under `pool`: the estimator's, when it began */
    size_t regrouped;        /* under `pool` */
    bool unused;             /* under `diffusion`: an instance has yet to average with something */
};

/* The work of one interval. Returns when it next has work even if nothing new is observed or
 * heard, or INFINITY. NAN means that it has stopped for work_yields(): call it again with the same
 * step. Anything may happen to the estimator meanwhile. */
double estimator_step(struct estimator *estimator, struct step *step);

/* Queries. They see every row and record given so far, as of the last step's time, and change no
 * later answer. Verdicts move only in steps. */

/* A large model's instances are brought up to date a circle at a time. To go through them all, sort
 * them by instance_circle(), and call instance_turn_to() before asking of each. That frees what was
 * cached for other circles. */
size_t instance_circle(const struct instance *instance);
void instance_turn_to(const struct instance *instance);
/* Whether it is among those cached, so that asking of it is quick. */
bool instance_is_previewed(const struct instance *instance);

/* Has no `name` yet. `only` names the one NODE or NODE/VALUE to explain; NULL means all, and ""
 * none. `fleet` adds their `own` estimates, whose intervals are slow to find. The caller frees it
 * with result_free(). */
struct instance_result *instance_result(const struct instance *instance, const char *only,
                                        bool fleet, double now);

/* Of the next reading. Values not given are NAN in the row: regressors are required, exposure
 * defaults to 1, and given fields of a `normal` or `mixture` model condition the others. */
bool instance_predict(const struct instance *instance, const double *row,
                      struct prediction *prediction, struct error *error);

/* For a whole checked row. */
bool instance_score(const struct instance *instance, const double *row, struct score *score,
                    struct error *error);

#endif
