/* Seeded random numbers for simulations and restarts of a fit. Not for keys or nonces. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Any value is a good seed. */
struct random {
    uint64_t state;
};

uint64_t random_bits(struct random *random);
double random_uniform(struct random *random); /* strictly between 0 and 1 */
size_t random_below(struct random *random, size_t count);
double random_normal(struct random *random);

#endif
