#include "overlay.h"

/* A shallow copy, with room for `items` of its own if that is not 0. */
static struct tree *make(const struct tree *like, size_t items)
{
    struct tree *tree = arena_new(like->arena, 1, sizeof *tree + items * sizeof(struct tree *));
    *tree = *like;
    if (items) {
        tree->items = (struct tree **)(tree + 1);
        tree->count = 0;
    }
    return tree;
}

const struct tree *overlay_merge(const struct tree *bottom, const struct tree *top, unsigned depth)
{
    if (!top || !bottom)
        return top ? top : bottom;
    if (depth == 0 || bottom->kind != TREE_MAP || top->kind != TREE_MAP)
        return top;
    struct tree *map = make(bottom, bottom->count + top->count + 1);
    for (size_t i = 0; i < bottom->count; i++)
        map->items[map->count++] = (struct tree *)overlay_merge(
            bottom->items[i], tree_get(top, bottom->items[i]->key), depth - 1);
    for (size_t i = 0; i < top->count; i++)
        if (!tree_get(bottom, top->items[i]->key))
            map->items[map->count++] = top->items[i];
    return map;
}

const struct tree *overlay_wrap(const char *key, const struct tree *value)
{
    struct tree *item = make(value, 0);
    item->key = (char *)key;
    if (!value->key)
        item->key_place = value->place;
    struct tree *map = make(
        &(struct tree){
            .kind = TREE_MAP, .text = "", .place = item->key_place, .arena = value->arena},
        1);
    map->items[map->count++] = item;
    return map;
}

const struct tree *overlay_scalar(const char *text, const struct tree *at)
{
    return make(&(struct tree){.kind = TREE_SCALAR,
                               .text = (char *)text,
                               .place = at->key ? at->key_place : at->place,
                               .arena = at->arena},
                0);
}
