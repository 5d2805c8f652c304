/* A scenario file, checked. docs/simulator.md describes it. Times are seconds. */
#ifndef SIM_SCENARIO_H
#define SIM_SCENARIO_H

#include "../network/network.h"
#include "config/config.h"
#include "world.h"

enum { MOST_RULES = 8, MOST_EVENTS = 64, MOST_RUNS = 10000, MOST_CHECKPOINTS = 1000 };

/* The name under which the central estimator is reported, and that of the scenario's model. */
#define CENTRAL_NAME "central"
#define MODEL_NAME "model"

/* One of the things compared. */
struct contender {
    char *name;
    struct config *config; /* NULL for the central estimator */
    bool silent;           /* it shares nothing, so its nodes do not gossip */
};

enum event_type { EVENT_PARTITION, EVENT_RESTART, EVENT_JOIN, EVENT_CLOCK_JUMP, EVENT_CHANGE };
/* What a restarted node finds. Drawn afresh each time under STATE_ANY. */
enum restart_state { STATE_KEPT, STATE_STALE, STATE_LOST, STATE_ANY };

/* Each run draws a value between the two. */
struct step_range {
    double least, most;
};

struct event {
    enum event_type type;
    struct step_range at, length; /* a length may be INFINITY; a clock jump's is its size */
    size_t *nodes;                /* NULL: drawn in each run */
    size_t node_count;
    enum restart_state state;
    double *shift; /* of a change: a whole vector to add to the truth */
};

struct scenario {
    char *title, *description;
    struct names nodes;
    size_t runs, readings, checkpoints;
    uint64_t seed;
    double interval, period;
    double quiet; /* NAN unless given */
    bool faulty;  /* anything can fail */

    struct topology *links; /* NULL: each run builds the shape */
    enum shape shape;
    double shape_size;
    struct faults faults;
    struct event *events;
    size_t event_count;

    struct config *base; /* the model as given, which the layout describes */
    const struct world *world;
    struct layout layout;
    struct truth **truths; /* per parameter */
    size_t *sets;          /* per parameter: equal for those that one entry covers */
    struct data_settings data;

    struct contender contenders[MOST_RULES + 1];
    size_t contender_count;
    struct arena arena; /* owns all the above */
};

/* Fills a zeroed scenario. Each of `settings` is YAML that replaces top-level keys. Free the arena,
 * after a failure too. */
bool scenario_load(struct scenario *scenario, const char *path, const struct names *settings,
                   struct error *error);
/* Drops all contenders but the named ones, unless none is named. */
bool scenario_select(struct scenario *scenario, const struct names *names, struct error *error);

/* The round in which nodes take a reading, and how many they have been offered after a round. */
int64_t scenario_round(const struct scenario *scenario, size_t reading);
size_t scenario_due(const struct scenario *scenario, int64_t round);
/* The round after which a checkpoint is taken. The last is that of the last reading. */
int64_t scenario_checkpoint(const struct scenario *scenario, size_t checkpoint);
/* Seconds for which a rule's network runs on after the last reading and event, before it is left to
 * settle. NAN if it is judged at once. */
double scenario_quiet(const struct scenario *scenario, const struct model_spec *spec);

/* The sections, each in a file of its own, in the order in which they are read. */
bool scenario_read_model(struct scenario *scenario, const struct tree *root, struct error *error);
bool scenario_read_rules(struct scenario *scenario, const struct tree *root, struct error *error);
bool scenario_read_network(struct scenario *scenario, const struct tree *root, struct error *error);
bool scenario_read_events(struct scenario *scenario, const struct tree *root, struct error *error);

#endif
