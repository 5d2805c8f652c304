/* Finds the position of a name in a list, in constant time. All zeros is empty. */
#ifndef INPUT_LOOKUP_H
#define INPUT_LOOKUP_H

#include "input/span.h"

#define LOOKUP_NONE SIZE_MAX

struct lookup {
    struct span *names; /* borrowed, in the order added */
    size_t count;
    uint32_t *buckets;   /* a position plus one, or 0 */
    size_t size;         /* of buckets: a power of two, at least twice the count */
    uint32_t lengths;    /* a bit for each name's length modulo 32, which spares most hashing */
    size_t last, stride; /* for lookup_follow() */
};

/* The same for names that differ only in letter case. Snapshots hold it, so it must not change. */
uint32_t lookup_hash(struct span name);
/* Returns the position. A name may be added more than once. */
size_t lookup_add(struct lookup *lookup, struct span name);
/* Later names move up by one. Only where no name is added twice. */
void lookup_remove(struct lookup *lookup, size_t position);
size_t lookup_find(const struct lookup *lookup, struct span name);
/* The same where no name is added twice, and quicker if names come in runs or in the list's order,
 * as the units of a log do. */
size_t lookup_follow(struct lookup *lookup, struct span name);
/* Finds the name itself or, failing that, in another letter case. Sets *twice, unless it is NULL,
 * if two fit equally well. */
size_t lookup_find_alike(const struct lookup *lookup, struct span name, bool *twice);
void lookup_clear(struct lookup *lookup);
void lookup_free(struct lookup *lookup);

#endif
