/* Records decoded lately. The nodes of one simulation share a memo, so that a record which
 * reaches many of them is parsed once. Decoded evidence never changes, so they can tell no
 * difference. */
#ifndef NODE_MEMO_H
#define NODE_MEMO_H

#include "combine/estimator.h"

struct memo;

struct memo *memo_new(size_t slots);
void memo_free(struct memo *memo);
/* As evidence_decode(), which is all that it does if the memo is NULL. */
struct evidence *memo_decode(struct memo *memo, const char *body, size_t length,
                             struct error *error);

#endif
