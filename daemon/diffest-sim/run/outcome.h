/* What each run of each contender came to, in memory that worker processes share. */
#ifndef SIM_OUTCOME_H
#define SIM_OUTCOME_H

#include "scenario.h"

#include <math.h>

struct mean {
    double sum, count;
};

static inline void mean_add(struct mean *mean, double value)
{
    mean->sum += value;
    mean->count++;
}

/* NAN of nothing. */
static inline double mean_value(struct mean mean)
{
    return mean.count > 0 ? mean.sum / mean.count : NAN;
}

/* One kind of parameter at one moment, over all nodes and elements. */
struct error_sums {
    struct mean squared_error, variance, covered;
    struct mean squared_gap; /* from the central estimate, in reported sd */
    struct mean found;       /* of pairs that share the value: said so */
    struct mean confused;    /* of pairs that do not: said so all the same */
    struct mean pull;        /* error of unchanged nodes, as a share of the first change */
    double missing;          /* elements with no estimate */
    double narrowest;        /* the least reported sd */
    double disagreement;     /* the widest gap between nodes that share the value, in sd */
};

/* What is kept of a score at each checkpoint. NAN where there is nothing to say. */
struct moment {
    double rmse, narrowest, pull;
    struct mean covered;
};

struct outcome {
    struct traffic traffic;
    struct mean predicted; /* fresh readings inside their 95% predictive interval */
    double joined, left;
    double false_left;             /* on a node whose truth had not changed */
    struct mean noticed, rejoined; /* over changes: to `left`, and back once it had ended */
    double delay;                  /* seconds to the slowest notice; INFINITY if one was missed */
    double miscounted;             /* reports with a wrong count, or a source twice */
    double relapses;               /* estimates that a running node had, and lost */
    bool unsettled;
    struct error_sums *scores; /* per kind, at the end */
    struct moment *moments;    /* per checkpoint and kind */
};

struct outcomes;

/* NULL on error. */
struct outcomes *outcomes_new(const struct scenario *scenario, struct error *error);
void outcomes_free(struct outcomes *outcomes);
struct outcome *outcomes_at(const struct outcomes *outcomes, size_t job);

/* Hands each job, a run of one contender, to exactly one caller. Run 0 comes first. */
size_t outcomes_claim(struct outcomes *outcomes);

#endif
