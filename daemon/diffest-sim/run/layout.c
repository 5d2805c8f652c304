#include "layout.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

static size_t kind_index(struct arena *arena, struct names *kinds, const char *kind)
{
    size_t index = names_find(kinds, kind);
    if (index < kinds->count)
        return index;
    kinds->items = arena_grow(arena, kinds->items, kinds->count, sizeof(char *));
    kinds->items[kinds->count] = arena_text(arena, kind);
    return kinds->count++;
}

struct parameter *layout_add(struct layout *layout, const char *kind, size_t component,
                             enum domain domain, size_t size)
{
    layout->parameters =
        arena_grow(layout->arena, layout->parameters, layout->count, sizeof *layout->parameters);
    struct parameter *parameter = &layout->parameters[layout->count++];
    *parameter = (struct parameter){
        .name = arena_keep(layout->arena, component ? memory_format("%s.%zu", kind, component)
                                                    : memory_text(kind)),
        .kind = kind_index(layout->arena, &layout->kinds, kind),
        .component = component,
        .domain = domain,
        .offset = layout->width,
        .size = domain == DOMAIN_COVARIANCE ? size * size : size,
        .side = size,
        .standard = domain == DOMAIN_COVARIANCE ? 1 : NAN,
    };
    layout->width += parameter->size;
    return parameter;
}

bool layout_names(const struct layout *layout, const struct parameter *parameter, const char *name)
{
    return strcmp(name, parameter->name) == 0 ||
           strcmp(name, layout->kinds.items[parameter->kind]) == 0;
}

bool parameter_equal(const struct parameter *parameter, const double *a, const double *b)
{
    for (size_t i = parameter->offset; i < parameter->offset + parameter->size; i++)
        if (a[i] != b[i])
            return false;
    return true;
}
