/* Which of another's parameters is each of ours: by name, by label, and in mixtures by content. */
#ifndef COMBINE_MATCH_H
#define COMBINE_MATCH_H

#include "combine/estimator.h"
#include "model/mixture/components.h"

struct match {
    const struct block *block;  /* theirs, or NULL */
    uint8_t order[MATRIX_SIDE]; /* our element k is their element order[k] */
};

/* Fills one match per block of ours. `mismatch` may be NULL. */
enum hearing match_evidence(const struct evidence *ours, const struct evidence *theirs,
                            struct match *matches, struct error *mismatch);

/* Their components over our fields. There are none if the fields differ. */
void match_outlines(const struct evidence *ours, const struct evidence *theirs,
                    struct outlines *outlines);

/* Carries `h`, the values of one of their factors, to the layout of one of ours, through all the
 * blocks that match. `matches` is for our whole evidence. */
void match_project(double *out, const struct factor *ours, const double *anchor,
                   const struct match *matches, const struct factor *theirs, const double *h);

/* Places a block's values in a factor's layout, saying nothing of the other elements. */
void match_embed(double *out, const struct block *block, const uint8_t *order, const double *anchor,
                 const double *h);

/* Whether two mixtures' components pair off number for number. */
bool match_aligned(const struct evidence *ours, const struct evidence *theirs);

#endif
