#include "family/family.h"

#include "math/vector.h"

#include <math.h>

const struct family *const FAMILIES[] = {&family_normal, &family_wishart, &family_dirichlet,
                                         &family_beta,   &family_gamma,   NULL};

const struct family *family_named(const char *name)
{
    for (size_t i = 0; FAMILIES[i]; i++)
        if (!strcmp(FAMILIES[i]->name, name))
            return FAMILIES[i];
    return NULL;
}

void family_scale(const struct family *family, double *h, double weight, size_t d)
{
    double old[FAMILY_SIZE];
    size_t size = family->size(d);
    vector_copy(old, h, size);
    vector_clear(h, size);
    family->add(h, old, weight, d);
}

double family_conflict(const struct family *family, const double *a, const double *b, size_t d)
{
    double both[FAMILY_SIZE];
    vector_copy(both, a, family->size(d));
    family->add(both, b, 1, d);
    return family->peak(a, d) + family->peak(b, d) - family->peak(both, d);
}

size_t family_one(size_t d)
{
    (void)d;
    return 1;
}

size_t family_each(size_t d)
{
    return d;
}

double family_euclidean(const double *a, const double *b, size_t d)
{
    double sum = 0;
    for (size_t i = 0; i < d; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(sum);
}

double family_narrowing(const struct family *family, const double *h, const double *unit, size_t d)
{
    return 0.5 * (double)family->freedom(d) * log(1 + fmax(family->amount(h, unit, d), 0));
}

/* A power of the likelihood has the variance of the blurred one and stays in the family. */
double family_discount(const struct family *family, double *h, const double *unit, double spread,
                       size_t d)
{
    double weight = 1 / (1 + spread * fmax(family->amount(h, unit, d), 0));
    vector_scale(h, weight, family->size(d));
    return 0.5 * (double)family->freedom(d) * log(weight);
}

size_t family_pack_counts(double *packed, const double *h, size_t d)
{
    vector_copy(packed, h, d);
    return d;
}

bool family_unpack_counts(double *h, const double *packed, size_t count, size_t d)
{
    if (count != d)
        return false;
    for (size_t i = 0; i < d; i++)
        if ((h[i] = packed[i]) < 0)
            return false;
    return true;
}
