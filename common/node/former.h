/* The names under which a node's state has been saved before.
 *
 * Evidence belongs to a name, or a cloned card would count it twice. But a host may start once as
 * localhost. So each former name keeps its evidence, unpublished, and that goes on taking every
 * row. Whichever name returns has every line once. */
#ifndef NODE_FORMER_H
#define NODE_FORMER_H

#include "base/limits.h"
#include "input/tally.h"

struct former_name {
    char *name;
    uint64_t session;            /* its last, as gossip_session() gave it */
    uint64_t accepted, rejected; /* its counts of lines less the present name's, modulo 2^64 */
};

/* The latest first. All zeros is empty. */
struct former_names {
    struct former_name items[LIMIT_FORMER_NAMES];
    size_t count;
};

void formers_free(struct former_names *formers);
/* Changes from the name `left`, whose text it takes, to `name`. Turns the tally into that name's,
 * and returns whether it was among the former ones. */
bool formers_switch(struct former_names *formers, struct former_name left, const char *name,
                    struct tally *tally);
void formers_archive(struct former_names *formers, struct archive *archive);

#endif
