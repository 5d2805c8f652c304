/* Conjugate families. A family's hyperparameters are a flat vector `h` for dimension `d`. Such
 * vectors add and scale, and zeros mean "nothing known", so one form serves for a prior, for
 * evidence and for a posterior. */
#ifndef FAMILY_FAMILY_H
#define FAMILY_FAMILY_H

#include "family/prior.h"
#include "math/matrix.h"

/* The longest vector of any family. */
enum { FAMILY_SIZE = 1 + 2 * MATRIX_SIDE + MATRIX_CELLS };

struct interval {
    double low, high;
};

/* What an interval needs beyond a mean and a variance. */
struct small_sample {
    double dof; /* behind the variance of a location */
    double pad; /* added to a count, since intervals from bare small counts are too short */
};

struct family {
    const char *name;
    /* Counts that agree closely say nothing about noise in common: all may have seen nothing. */
    bool discrete;
    /* A position in the readings' units. h has a centre and a precision (see normal.h), which rests
     * on the noise, not on the value or the count. Any of its elements can be shared apart. */
    bool location;
    /* The scatter about a location, whose factor comes just before. */
    bool noise;
    /* The d elements sum to one. */
    bool simplex;

    size_t (*size)(size_t d);     /* numbers in h */
    size_t (*elements)(size_t d); /* numbers in an estimate */
    size_t (*freedom)(size_t d);  /* free parameters */

    /* Sets a zeroed h from the configuration, or says what the parameter's prior should be. */
    bool (*prior)(double *h, size_t d, const struct prior_spec *given, const char *parameter,
                  struct error *error);
    /* total += weight * h: Bayes' rule, and with weights that sum to one the paper's equation 11.
     */
    void (*add)(double *total, const double *h, double weight, size_t d);
    /* Puts the d elements in another order: out's element k is h's element from[k]. */
    void (*reorder)(double *out, const double *h, const size_t *from, size_t d);

    /* Only where one density has many forms: takes that whose peak is 0. Returns the rank. */
    size_t (*settle)(double *h, size_t d);

    /* Only where elements covary: the estimate and its covariance. Returns the rank. */
    size_t (*solve)(const double *h, size_t d, double *mean, double *covariance);
    /* The estimate and its variance, element by element; false if h says too little. `posterior`
     * asks for the exact posterior mean where that differs from the usual estimate. */
    bool (*moments)(const double *h, size_t d, bool posterior, double *mean, double *variance);
    /* The 95% interval of the family's member that has these moments in this element. */
    struct interval (*interval)(size_t element, size_t d, double mean, double variance,
                                struct small_sample correction);
    /* Between two estimates, for the paper's tolerance. */
    double (*distance)(const double *a, const double *b, size_t d);

    /* The largest value of h's log density. */
    double (*peak)(const double *h, size_t d);
    /* How many times `unit` goes into h. */
    double (*amount)(const double *h, const double *unit, size_t d);
    /* Up to a constant, the log of how much h narrows a prior that is worth `unit`. */
    double (*narrowing)(const struct family *family, const double *h, const double *unit, size_t d);
    /* Blurs h by a difference whose variance is `spread` times that of an estimate from `unit`.
     * Returns the log of the factor by which that lowers the peak. */
    double (*widen)(const struct family *family, double *h, const double *unit, double spread,
                    size_t d);

    /* The numbers on the wire. Unpacking refuses any that no node could hold. */
    size_t (*pack)(double *packed, const double *h, size_t d);
    bool (*unpack)(double *h, const double *packed, size_t count, size_t d);
};

extern const struct family family_normal, family_wishart, family_dirichlet, family_beta,
    family_gamma;

extern const struct family *const FAMILIES[]; /* ends with NULL */
/* NULL for an unknown name. */
const struct family *family_named(const char *name);

/* h *= weight */
void family_scale(const struct family *family, double *h, double weight, size_t d);
/* How much log likelihood is lost by taking two pieces of evidence to be about one value. */
double family_conflict(const struct family *family, const double *a, const double *b, size_t d);

/* Parts that several descriptors share. */
size_t family_one(size_t d);
size_t family_each(size_t d);
double family_euclidean(const double *a, const double *b, size_t d);
double family_narrowing(const struct family *family, const double *h, const double *unit, size_t d);
double family_discount(const struct family *family, double *h, const double *unit, double spread,
                       size_t d);
size_t family_pack_counts(double *packed, const double *h, size_t d);
bool family_unpack_counts(double *h, const double *packed, size_t count, size_t d);

#endif
