/* Getting a mixture out of a local optimum: restart, merge, split, and open a new component. */
#ifndef MODEL_MIXTURE_SEARCH_H
#define MODEL_MIXTURE_SEARCH_H

#include "base/random.h"
#include "model/mixture/fit.h"

struct mixture_search {
    struct mixture_data data; /* with nothing pooled: a node's own rows decide its components */
    size_t components;        /* 0: as many as the rows support */
    bool fading;              /* so a mode with next to no rows is resting, not wrong */
    struct random *random;
    /* Told that component `gone` has no retired rows now, or has those of `moved` if they differ.
     */
    void (*vacated)(void *context, size_t gone, size_t moved);
    void *context;
};

/* Improves the fit, or makes the first. Components keep their numbers as far as they keep their
 * content. Returns whether it found a better arrangement. */
bool mixture_search(struct mixture_fit *fit, const struct mixture_search *search);

/* Starts from these means, `fit->count` rows of them. */
void mixture_seed(struct mixture_fit *fit, const struct mixture_data *data, const double *means);
/* Numbers the components by their first field. Nothing may have retired. */
void mixture_sort(struct mixture_fit *fit);

#endif
