#include "node/shelf.h"

#include "base/limits.h"
#include "base/memory.h"
#include "model/order.h"
#include "node/snapshot.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_ENTRY_BYTES = 32 };

static void shelved_free(struct shelved *item)
{
    free(item->model);
    free(item->owner);
    buffer_free(&item->fingerprint);
    buffer_free(&item->bytes);
    buffer_free(&item->watch);
}

void shelf_free(struct shelf *shelf)
{
    for (size_t i = 0; i < shelf->count; i++)
        shelved_free(&shelf->items[i]);
    free(shelf->items);
    *shelf = (struct shelf){0};
}

static void shelf_add(struct shelf *shelf, struct shelved item)
{
    shelf->items = memory_resize(shelf->items, shelf->count + 1, sizeof item);
    shelf->items[shelf->count++] = item;
}

void shelf_move(struct shelf *shelf, struct shelf *from)
{
    for (size_t i = 0; i < from->count; i++)
        shelf_add(shelf, from->items[i]);
    from->count = 0;
    shelf_free(from);
}

static bool has_rows(const struct units *units)
{
    const struct unit *unit;
    for (size_t i = 0; (unit = units_at(units, i)); i++)
        if (unit->instance && instance_rows(unit->instance))
            return true;
    return false;
}

void shelf_put(struct shelf *shelf, struct units *units, const char *owner, archive_writer *held,
               const void *context)
{
    /* A node with no rows may still hold what its neighbours taught it. */
    if (!has_rows(units) && !rule_blends(units_spec(units)) && !held)
        return;
    struct shelved item = {.model = memory_text(units_spec(units)->name),
                           .owner = memory_text(owner),
                           .format = SNAPSHOT_FORMAT,
                           .in_use = true,
                           .units = units,
                           .held = held,
                           .context = context};
    model_spec_fingerprint(units_spec(units), &item.fingerprint);
    shelf_add(shelf, item);
}

static void save_evidence(const void *context, struct archive *archive)
{
    const struct shelved *item = context;
    if (!item->units) {
        archive_bytes(archive, item->bytes.data, item->bytes.length);
        return;
    }
    units_archive(item->units, archive);
    if (item->held)
        archive_save_part(archive, item->held, item->context);
    else if (units_spec(item->units)->recipe)
        archive_buffer(archive, &(struct buffer){0});
}

void shelf_settle(struct shelf *shelf)
{
    for (size_t i = 0; i < shelf->count; i++) {
        struct shelved *item = &shelf->items[i];
        if (item->units)
            save_evidence(item, &(struct archive){.out = &item->bytes});
        else if (item->saved.left)
            archive_take_rest(&item->saved, &item->bytes);
        item->units = NULL;
        item->saved = (struct archive){0};
    }
}

struct archive shelved_open(const struct shelved *item)
{
    struct archive archive =
        item->saved.left ? item->saved
                         : (struct archive){.in = item->bytes.data, .left = item->bytes.length};
    archive.format = item->format;
    return archive;
}

struct shelved *shelf_find(const struct shelf *shelf, const struct model_spec *spec,
                           const char *owner)
{
    size_t from[MATRIX_SIDE];
    struct shelved *found = NULL;
    for (size_t i = 0; i < shelf->count; i++) {
        struct shelved *item = &shelf->items[i];
        if (strcmp(item->model, spec->name) == 0 && strcmp(item->owner, owner) == 0 &&
            order_fits(spec, &item->fingerprint, from))
            found = item;
    }
    return found;
}

void shelf_remove(struct shelf *shelf, struct shelved *item)
{
    shelved_free(item);
    shelf->count--;
    memmove(item, item + 1, (shelf->count - (size_t)(item - shelf->items)) * sizeof *item);
}

void shelf_discard(struct shelf *shelf, const char *model)
{
    for (size_t i = shelf->count; i-- > 0;)
        if (strcmp(shelf->items[i].model, model) == 0)
            shelf_remove(shelf, &shelf->items[i]);
}

void shelf_trim(struct shelf *shelf)
{
    size_t bytes = 0, kept = 0;
    for (size_t i = shelf->count; i-- > 0;) {
        size_t length = shelf->items[i].bytes.length + shelf->items[i].watch.length;
        if (kept == LIMIT_SHELVED || length > LIMIT_SHELVED_BYTES - bytes) {
            shelf_remove(shelf, &shelf->items[i]);
        } else {
            bytes += length;
            kept++;
        }
    }
}

void shelf_archive(struct shelf *shelf, const char *node, struct archive *archive)
{
    archive_size(archive, &shelf->count, archive->left / LEAST_ENTRY_BYTES);
    if (archive_loading(archive))
        shelf->items = memory_new(shelf->count, sizeof *shelf->items);
    for (size_t i = 0; i < shelf->count; i++) {
        struct shelved *item = &shelf->items[i];
        archive_text(archive, &item->model);
        archive_flag(archive, &item->in_use);
        archive_buffer(archive, &item->fingerprint);
        if (archive_loading(archive))
            item->saved = archive_load_part(archive);
        else
            archive_save_part(archive, save_evidence, item);
        if (archive_since(archive, 2)) {
            archive_size(archive, &item->format, SNAPSHOT_FORMAT);
            archive_text(archive, &item->owner);
        } else {
            item->format = 1;
            item->owner = memory_text(node);
        }
    }
}
