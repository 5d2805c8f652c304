/* A mixture's own evidence from an endless stream. The newest rows wait in a window and are
 * reassigned at each fit; when it fills, the older half retires into the components' sums. */
#ifndef MODEL_MIXTURE_MEMORY_H
#define MODEL_MIXTURE_MEMORY_H

#include "model/mixture/fit.h"
#include "model/type.h"

extern const struct model_memory mixture_memory;

void mixture_summarise(const struct model *model, struct evidence *evidence);

/* Makes the first fit of a window: from the prior's means if it has them, else by search. */
void mixture_first_fit(struct mixture_fit *fit, const struct model_spec *spec,
                       const struct mixture_data *data);

#endif
