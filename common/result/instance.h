/* All that `get`, `why`, the page and the metrics say of one instance. A result owns its memory,
 * so it outlasts the node. */
#ifndef RESULT_INSTANCE_H
#define RESULT_INSTANCE_H

#include "base/arena.h"

#include <stdbool.h>

enum verdict { VERDICT_UNDECIDED, VERDICT_SHARED, VERDICT_DIFFERS, VERDICTS };

const char *verdict_name(enum verdict verdict);

/* A number for each element of a parameter. An array that is not known is all NAN. */
struct marginals {
    double *estimate, *sd, *low, *high;
};

/* How another source stands to one parameter. */
struct comparison {
    const char *name; /* NODE or NODE/VALUE */
    double probability;
    enum verdict verdict; /* this alone says whether the parameter is shared */
    double seconds;       /* for which the verdict has stood */
    size_t group;         /* from 0 */

    /* Whether the source was asked about and has the parameter. If not, the rest is unset. */
    bool explained;
    struct marginals own; /* only if the fleet was asked for */
    double *difference;   /* its own estimate less ours */
    double standard_errors;
};

struct parameter_result {
    const char *name, **labels;
    size_t count; /* of elements */
    size_t side;  /* of a covariance, whose elements are its rows in turn; else 0 */
    struct marginals pooled, alone;
    double *spread;
    double *with_set_aside; /* what `alone` would be with the wild rows; NULL if there are none */

    /* On belonging to any group. */
    enum verdict verdict;
    double seconds;
    size_t group;

    struct comparison *others;
    size_t compared, sharing; /* how many there are, and how many of them are shared */
};

/* A `signal` unit's last period. What is not known is NAN. */
struct latest_result {
    double time, value, expected, low, high;
    struct followed_unit {
        const char *name; /* NODE or NODE/VALUE */
        double share;     /* in `expected` */
    } * follows;
    size_t count;
};

/* What stands behind the fleet's line, where a unit goes by that. Otherwise all are 0. */
struct fleet_basis {
    size_t units, makes;
    size_t left_out; /* units that are like no other */
};

struct instance_result {
    const char *name;   /* MODEL or MODEL/VALUE */
    const char *source; /* NODE or NODE/VALUE, as other nodes know it */
    const char *type;
    double observations, effective_observations, set_aside;
    bool has_alone; /* a posterior under `diffusion` cannot be taken apart */
    bool abridged;  /* no source is explained, because the model has too many instances */
    struct fleet_basis fleet;
    struct parameter_result *parameters;
    size_t count;
    struct latest_result *latest; /* NULL unless it is a `signal` */
    struct arena arena;
};

/* Takes NULL. */
void result_free(struct instance_result *result);
/* A copy that the result owns: all NAN if `values` is NULL or any of them is not finite. */
double *result_numbers(struct instance_result *result, const double *values, size_t count);
/* Each takes NULL, and returns it if there is no such name. */
struct parameter_result *result_parameter(const struct instance_result *result, const char *name);
/* Such as "mean.2". */
const struct parameter_result *result_component(const struct instance_result *result,
                                                const char *kind, size_t number);
const struct comparison *result_comparison(const struct parameter_result *parameter,
                                           const char *name);

/* The element that the rows set aside would move by the most standard errors. */
struct set_aside_effect {
    const char *parameter, *label; /* NULL if there is none */
    double without, with;
};

struct set_aside_effect result_set_aside_effect(const struct instance_result *result);
/* Appends to `others`, which has room. */
struct comparison *result_compare(struct parameter_result *parameter, const char *name,
                                  double probability, enum verdict verdict);

/* Results that are kept together. A zeroed list is empty. */
struct result_list {
    struct instance_result **items;
    size_t count, capacity;
};

/* Takes over the result. */
void result_list_add(struct result_list *list, struct instance_result *result);
void result_list_free(struct result_list *list);

#endif
