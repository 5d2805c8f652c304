/* A model's true parameters, laid end to end in one vector of numbers. */
#ifndef SIM_LAYOUT_H
#define SIM_LAYOUT_H

#include "base/arena.h"
#include "base/limits.h"
#include "model/spec.h"

/* A block per field, an intercept and the noise. */
enum { MOST_KINDS = LIMIT_FIELDS + 2 };

enum domain { DOMAIN_REAL, DOMAIN_POSITIVE, DOMAIN_PROBABILITY, DOMAIN_SIMPLEX, DOMAIN_COVARIANCE };

struct parameter {
    char *name;       /* as `get` reports it */
    size_t kind;      /* index in `kinds`: mean.1 and mean.2 are scored together as "mean" */
    size_t component; /* from 1; 0 outside a mixture's components */
    enum domain domain;
    size_t offset, size;
    size_t side;       /* of a covariance */
    double standard;   /* its value when a scenario gives none; NAN: required */
    bool known;        /* the model is told it, so it is not estimated */
    bool by_component; /* its elements follow the components, as a mixture's weights do */
};

struct layout {
    struct arena *arena; /* its owner */
    const struct model_spec *spec;
    struct parameter *parameters;
    size_t count;
    struct names kinds;
    size_t width;      /* numbers in the vector */
    size_t row_width;  /* numbers in a reading */
    size_t components; /* of a mixture, else 1 */
    /* Coefficients open the vector. Each multiplies a column of the row, or 1 past the fields. */
    size_t coefficients, columns[LIMIT_FIELDS + 1];
};

/* `size` is a covariance's side. The result is valid until the next call. */
struct parameter *layout_add(struct layout *layout, const char *kind, size_t component,
                             enum domain domain, size_t size);

/* Whether a name, whole or covering, stands for the parameter. */
bool layout_names(const struct layout *layout, const struct parameter *parameter, const char *name);
/* Whether two whole vectors agree on the parameter. */
bool parameter_equal(const struct parameter *parameter, const double *a, const double *b);

#endif
