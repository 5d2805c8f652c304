#include "node/snapshot.h"

#include "node/internal.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static const char magic[8] = {'d', 'i', 'f', 'f', 'e', 's', 't', 'd'};

/* Gossip has no part in it: a node gets its peers' records back from them. */
struct contents {
    char *node;
    struct buffer extra;
    struct tally tally;
    struct shelf shelved, in_use;
};

static void contents_archive(struct contents *contents, struct archive *archive)
{
    archive_text(archive, &contents->node);
    archive_buffer(archive, &contents->extra);
    tally_archive(&contents->tally, archive);
    shelf_archive(&contents->shelved, archive);
    shelf_archive(&contents->in_use, archive);
}

static void checksum(unsigned char sum[SNAPSHOT_CHECKSUM], const void *bytes, size_t length)
{
    crypto_generichash(sum, SNAPSHOT_CHECKSUM, bytes, length, NULL, 0);
}

size_t snapshot_begin(struct buffer *out, uint64_t format)
{
    size_t start = out->length;
    buffer_append(out, magic, sizeof magic);
    archive_integer(&(struct archive){.out = out}, &format);
    return start;
}

void snapshot_end(struct buffer *out, size_t start)
{
    unsigned char sum[SNAPSHOT_CHECKSUM];
    checksum(sum, out->data + start, out->length - start);
    buffer_append(out, sum, sizeof sum);
}

uint64_t snapshot_format(const void *head)
{
    uint64_t format = 0;
    struct archive archive = {.in = (const char *)head + sizeof magic, .left = sizeof format};
    archive_integer(&archive, &format);
    return format;
}

void node_save(struct node *node, const struct buffer *extra, struct buffer *out)
{
    struct contents contents = {.node = node->name,
                                .extra = extra ? *extra : (struct buffer){0},
                                .tally = *router_tally(node->router),
                                .shelved = node->shelf};
    for (size_t i = 0; i < node->model_count; i++)
        shelf_put(&contents.in_use, node->models[i].units);
    size_t start = snapshot_begin(out, SNAPSHOT_FORMAT);
    contents_archive(&contents, &(struct archive){.out = out});
    snapshot_end(out, start);
    shelf_free(&contents.in_use);
}

static bool envelope_check(const char *bytes, size_t length, struct error *error)
{
    if (length < SNAPSHOT_HEAD + SNAPSHOT_CHECKSUM)
        return error_set(error, length ? "it is cut short" : "it is empty");
    if (memcmp(bytes, magic, sizeof magic) != 0)
        return error_set(error, "it is not a diffestd snapshot");
    unsigned char sum[SNAPSHOT_CHECKSUM];
    checksum(sum, bytes, length - sizeof sum);
    if (memcmp(sum, bytes + length - sizeof sum, sizeof sum) != 0)
        return error_set(error, "its checksum is wrong, so it was cut short or corrupted");
    return true;
}

static enum restore contents_read(struct contents *contents, const char *bytes, size_t length,
                                  struct error *error)
{
    if (!envelope_check(bytes, length, error))
        return RESTORE_DAMAGED;
    uint64_t format = snapshot_format(bytes);
    struct archive archive = {.in = bytes + SNAPSHOT_HEAD,
                              .left = length - SNAPSHOT_HEAD - SNAPSHOT_CHECKSUM,
                              .format = format};
    if (format > SNAPSHOT_FORMAT) {
        error_set(error, "a newer release wrote it in format %" PRIu64 ", and this one reads %d",
                  format, SNAPSHOT_FORMAT);
        return RESTORE_NEWER;
    }
    contents_archive(contents, &archive);
    if (!format || archive.failed || archive.left) {
        error_set(error, "its contents are malformed");
        return RESTORE_DAMAGED;
    }
    return RESTORE_DONE;
}

static enum restore contents_take(struct node *node, struct contents *contents, double now,
                                  struct error *error)
{
    if (strcmp(contents->node, node->name) != 0) {
        error_set(error, "it belongs to node %s, and this is %s", contents->node, node->name);
        return RESTORE_FOREIGN;
    }
    *router_tally(node->router) = contents->tally;
    shelf_move(&node->shelf, &contents->shelved);
    shelf_move(&node->shelf, &contents->in_use);
    return node_rebuild(node, now, error) ? RESTORE_DONE : RESTORE_PARTIAL;
}

enum restore node_restore(struct node *node, const void *bytes, size_t length, struct buffer *extra,
                          double now, struct error *error)
{
    struct contents contents = {0};
    enum restore result = contents_read(&contents, bytes, length, error);
    if (result == RESTORE_DONE) {
        if (extra) {
            buffer_clear(extra);
            buffer_append(extra, contents.extra.data, contents.extra.length);
        }
        result = contents_take(node, &contents, now, error);
        /* The caller moves such a file aside, which leaves no current one. */
        node->wants_save = result != RESTORE_DONE;
    }
    free(contents.node);
    buffer_free(&contents.extra);
    shelf_free(&contents.shelved);
    shelf_free(&contents.in_use);
    return result;
}
