/* What `status` says. The node fills its part and the daemon the rest. Pointers that the arena does
 * not own last until the node's next event. An optional text is NULL or empty. */
#ifndef RESULT_STATUS_H
#define RESULT_STATUS_H

#include "base/arena.h"
#include "input/tally.h"
#include "model/spec.h"
#include "result/finding.h"
#include "result/gossip.h"
#include "result/instance.h"

struct model_status {
    const struct model_spec *spec;
    size_t instances;
    uint64_t observations, set_aside;
    /* The instance that has set most rows aside, if any has, and the last of those rows. */
    const char *wildest;
    const double *wild_row;
    struct set_aside_effect effect; /* in that instance */
    /* Another model may take the lines that this one refuses, so they may not count as rejected. */
    char last_refusal[TALLY_TEXT];
};

struct mismatch_status {
    const char *model, *node, *reason;
};

struct input_status {
    enum { SOURCE_SOCKET, SOURCE_FILE, SOURCE_MQTT } kind;
    const char *path, *problem;
    struct line_counts lines;
    size_t clients;               /* of a socket */
    uint64_t files, behind, gaps; /* of files */
    const char *last_gap, *note;
    bool connected; /* of a broker */
    uint64_t retained, published, dropped;
};

struct output_status {
    const char *kind, *path, *problem;
    uint64_t written, waiting, dropped; /* rows */
};

struct state_status {
    const char *path, *error, *note;
    double last_save; /* seconds ago */
    bool unsaved;
};

struct node_status {
    const char *node, **problems, **shelved;
    double now, uptime;
    const struct tally *tally;
    struct finding *findings;
    struct model_status *models;
    struct mismatch_status *mismatches;
    struct gossip_status gossip;

    struct input_status *inputs;
    struct output_status *outputs;
    size_t output_count;
    struct state_status state;
    const char *reload_error;

    size_t problem_count, finding_count, shelved_count, model_count, mismatch_count, input_count;
    struct arena arena;
};

/* Makes the node unhealthy, unless the text is NULL or empty. Copies it. */
void status_add_problem(struct node_status *status, const char *text);
/* A problem that has a kind and a subject. Words it, with the cause of the last refusal. */
void status_add_finding(struct node_status *status, struct finding finding, const char *cause);
/* Copies the path and the problem, which is the node's problem too. Judges its recent lines. */
void status_add_input(struct node_status *status, struct input_status input);
/* Copies the problem, which is the node's too. */
void status_add_output(struct node_status *status, struct output_status output);
void status_free(struct node_status *status);

#endif
