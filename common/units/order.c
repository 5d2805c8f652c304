/* The order in which to go through a table. */
#include "units/state.h"

#include "base/memory.h"

#include <stdlib.h>

static int by_circle(const void *left, const void *right, void *context)
{
    const struct units *units = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    size_t first = instance_circle(units->slots[a]->unit.instance),
           second = instance_circle(units->slots[b]->unit.instance);
    return first != second ? COMPARE(first, second) : COMPARE(a, b);
}

size_t *units_in_turn(const struct units *units, size_t *count)
{
    *count = units->values.count;
    size_t *order = memory_resize(NULL, *count, sizeof *order);
    for (size_t i = 0; i < *count; i++)
        order[i] = i;
    qsort_r(order, *count, sizeof *order, by_circle, (void *)units);
    return order;
}
