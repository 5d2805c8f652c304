/* A set of whole numbers in constant memory. All zeros is empty. */
#ifndef ROW_RUNS_H
#define ROW_RUNS_H

#include "base/archive.h"

enum { RUNS_MOST = 8 };

struct runs {
    struct run {
        double first, last;
    } items[RUNS_MOST + 1]; /* in order */
    size_t count;
};

/* When there are too many runs, the smallest gap between two joins the set too. */
void runs_add(struct runs *runs, double number);
bool runs_hold(const struct runs *runs, double number);
void runs_archive(struct runs *runs, struct archive *archive);

#endif
