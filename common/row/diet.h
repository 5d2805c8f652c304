/* How one model fares with the lines that are meant for it, whatever other models make of them. */
#ifndef ROW_DIET_H
#define ROW_DIET_H

#include "row/binding.h"

/* All zeros has seen nothing. */
struct diet {
    uint64_t taken;
    struct intake recent;
    struct refusal refusal; /* that best accounts for `recent` */
};

/* Notes the binding's refusal of a line that passed `where`, unless it was for another model. */
void diet_refuse(struct diet *diet, const struct binding *binding,
                 const struct observation *observation, double now);

#endif
