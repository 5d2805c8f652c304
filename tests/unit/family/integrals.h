/* Integrals over each family, by which the tests judge its operations. */
#ifndef TESTS_FAMILY_INTEGRALS_H
#define TESTS_FAMILY_INTEGRALS_H

#include "family/family.h"

struct integrals {
    const struct family *family;
    /* log of the integral of h's unnormalised density, and that log density's mean under q. */
    double (*log_partition)(const double *h, size_t d);
    double (*expect)(const double *q, const double *h, size_t d);
};

const struct integrals *family_integrals(const struct family *family);
/* Kullback-Leibler divergence D(q || p). An improper p is left unnormalised. */
double family_divergence(const struct family *family, const double *q, const double *p, size_t d);

#endif
