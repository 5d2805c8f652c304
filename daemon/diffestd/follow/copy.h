/* Finds the known files of which a new one, which is open, is a copy byte for byte. That holds for
 * a log of any kind, even one whose rows cannot be told apart. Each returns NULL if there is none.
 */
#ifndef DIFFESTD_FOLLOW_COPY_H
#define DIFFESTD_FOLLOW_COPY_H

#include "follow/tail.h"

/* A file of its log that begins with all of it. */
const struct tail *copy_find_original(const struct tails *tails, const struct tail *tail);
/* The file that was read furthest, of those with which it begins. */
struct tail *copy_find_forerunner(const struct tails *tails, size_t index);
/* The file of another log, with the same captured fields, that begins with all of it, or failing
 * that, with all of which it begins. *repeated says that it is the first kind and their rows are
 * dated, so that to count both would give the same instances the same readings twice. */
const struct tail *copy_find_twin(const struct tails *tails, size_t index, bool *repeated);

#endif
