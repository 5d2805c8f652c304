/* The outcomes of all runs summed up, as docs/simulator.md describes. */
#ifndef SIM_SUMMARY_H
#define SIM_SUMMARY_H

#include "../console.h"
#include "outcome.h"
#include "report/sheet.h"

/* Of one kind of parameter under one rule. */
struct accuracy {
    const char *kind;
    double rmse, median_rmse, sd, coverage, missing;
    double sharers_found, strangers_joined, gap_to_central, disagreement;
    double *median, *lower_quartile, *upper_quartile, *least_sd, *covers; /* per checkpoint */
};

struct rule_summary {
    const char *name;
    struct accuracy kinds[MOST_KINDS];
    /* The central estimator has none of the rest. */
    double predictive_coverage, bytes_per_node, busiest_node_bytes, packets_per_node;
    double joined, left, left_unchanged; /* events per node */
    bool changed;                        /* whether there was a change to notice */
    double noticed, median_delay, delay_95, rejoined, pull;
    struct fault_count {
        const char *fault;
        double count;
    } audit[3];
};

struct run_summary {
    const struct scenario *scenario;
    double *checkpoints; /* in readings per node */
    struct rule_summary *rules;
    const struct rule_summary *central, *end; /* the last rule or, if left out, `end`: all zeros */
    size_t kind_count;
    struct arena arena;
};

/* The caller frees its arena. */
struct run_summary summary_of(const struct scenario *scenario, const struct outcomes *outcomes);
/* Appends one line. */
void summary_write_json(const struct run_summary *summary, struct buffer *out);

/* Each fills a zeroed sheet, headings first. The last returns false if nothing changed. */
void summary_accuracy(const struct run_summary *summary, struct sheet *sheet);
void summary_costs(const struct run_summary *summary, struct sheet *sheet);
bool summary_changes(const struct run_summary *summary, struct sheet *sheet);
/* All of them as text, with whatever the audit found. */
void summary_print(const struct run_summary *summary, struct buffer *out);

struct first_run;
enum status run_page_save(const char *path, const struct run_summary *summary,
                          const struct first_run *first_run);

#endif
