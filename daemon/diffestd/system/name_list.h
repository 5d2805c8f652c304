/* Lists of names that change, and so own their texts. A zeroed list is empty. */
#ifndef DIFFESTD_SYSTEM_NAME_LIST_H
#define DIFFESTD_SYSTEM_NAME_LIST_H

#include "base/memory.h"
#include "model/spec.h"

#include <stdlib.h>

/* Takes over the text. */
static inline void name_list_add(struct names *list, char *text)
{
    list->items = memory_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = text;
}

/* Leaves it empty. */
static inline void name_list_free(struct names *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct names){0};
}

#endif
