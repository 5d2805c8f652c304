#include "node/snapshot.h"

#include "base/memory.h"
#include "node/internal.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MAGIC "diffestd"
enum { MAGIC_BYTES = sizeof MAGIC - 1 };

struct contents {
    char *node;
    struct buffer extra;
    struct tally tally;
    struct shelf shelved, in_use;
    struct archive alerts, borrowed;
    uint64_t session;
    struct former_names formers;
};

/* To save, it takes the node, whose alerts and borrowed records go straight to the archive. */
static void contents_archive(struct contents *contents, const struct node *node,
                             struct archive *archive)
{
    archive_text(archive, &contents->node);
    archive_buffer(archive, &contents->extra);
    tally_archive(&contents->tally, archive);
    shelf_archive(&contents->shelved, contents->node, archive);
    shelf_archive(&contents->in_use, contents->node, archive);
    if (archive_since(archive, 2)) {
        archive_integer(archive, &contents->session);
        formers_archive(&contents->formers, archive);
        if (archive_loading(archive)) {
            contents->alerts = archive_load_part(archive);
            contents->borrowed = archive_load_part(archive);
        } else {
            archive_save_part(archive, alerts_save, node);
            archive_save_part(archive, borrowed_save, node);
        }
    }
}

struct summing {
    crypto_generichash_state state;
    const struct archive_sink *sink;
};

static void sum_and_pass(void *context, const void *bytes, size_t length)
{
    struct summing *summing = context;
    crypto_generichash_update(&summing->state, bytes, length);
    summing->sink->put(summing->sink->context, bytes, length);
}

void node_write(const struct node *node, const struct buffer *extra,
                const struct archive_sink *sink)
{
    struct contents contents = {.node = node->name,
                                .extra = extra ? *extra : (struct buffer){0},
                                .tally = *router_tally(node->router),
                                .shelved = node->shelf,
                                .session = node->gossip ? gossip_session(node->gossip) : 0,
                                .formers = node->formers};
    for (size_t i = 0; i < node->model_count; i++)
        configured_shelve(&node->models[i], &contents.in_use);
    struct summing summing = {.sink = sink};
    crypto_generichash_init(&summing.state, NULL, 0, SNAPSHOT_CHECKSUM);
    struct buffer piece = {0};
    struct archive archive = {.out = &piece,
                              .sink = &(struct archive_sink){sum_and_pass, &summing}};
    archive_bytes(&archive, (char[]){MAGIC}, MAGIC_BYTES);
    archive_integer(&archive, &(uint64_t){SNAPSHOT_FORMAT});
    contents_archive(&contents, node, &archive);
    archive_flush(&archive);
    unsigned char sum[SNAPSHOT_CHECKSUM];
    crypto_generichash_final(&summing.state, sum, sizeof sum);
    sink->put(sink->context, sum, sizeof sum);
    buffer_free(&piece);
    shelf_free(&contents.in_use);
}

static void append(void *buffer, const void *bytes, size_t length)
{
    buffer_append(buffer, bytes, length);
}

void node_save(const struct node *node, const struct buffer *extra, struct buffer *out)
{
    node_write(node, extra, &(struct archive_sink){append, out});
}

static bool checksum_holds(struct archive archive)
{
    unsigned char piece[4096], sum[SNAPSHOT_CHECKSUM];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof sum);
    while (archive.left > sizeof sum && !archive.failed) {
        size_t length = MIN(archive.left - sizeof sum, sizeof piece);
        archive_bytes(&archive, piece, length);
        crypto_generichash_update(&state, piece, length);
    }
    crypto_generichash_final(&state, sum, sizeof sum);
    archive_bytes(&archive, piece, sizeof sum);
    return !archive.failed && memcmp(sum, piece, sizeof sum) == 0;
}

/* Leaves the archive with the contents to load, and their format. */
static bool envelope_open(struct archive *archive, struct error *error)
{
    struct archive whole = *archive;
    char magic[MAGIC_BYTES];
    archive_bytes(archive, magic, sizeof magic);
    archive_integer(archive, &archive->format);
    if (archive->failed || archive->left < SNAPSHOT_CHECKSUM)
        return error_set(error, whole.left ? "it is cut short" : "it is empty");
    archive->left -= SNAPSHOT_CHECKSUM;
    if (memcmp(magic, MAGIC, sizeof magic) != 0)
        return error_set(error, "it is not a diffestd snapshot");
    return checksum_holds(whole) ||
           error_set(error, "its checksum is wrong, so it was cut short or corrupted");
}

static enum restore contents_read(struct contents *contents, struct archive *archive,
                                  struct error *error)
{
    if (!envelope_open(archive, error))
        return RESTORE_DAMAGED;
    if (archive->format > SNAPSHOT_FORMAT) {
        error_set(error, "a newer release wrote it in format %" PRIu64 ", and this one reads %d",
                  archive->format, SNAPSHOT_FORMAT);
        return RESTORE_NEWER;
    }
    contents_archive(contents, NULL, archive);
    if (!archive->format || archive->failed || archive->left) {
        error_set(error, "its contents are malformed");
        return RESTORE_DAMAGED;
    }
    return RESTORE_DONE;
}

static enum restore contents_take(struct node *node, struct contents *contents, double now,
                                  struct error *error)
{
    bool known = true;
    if (strcmp(contents->node, node->name) != 0) {
        struct former_name left = {memory_text(contents->node), .session = contents->session};
        known = formers_switch(&contents->formers, left, node->name, &contents->tally);
        node->wants_save = true;
        node->revision++;
        if (known)
            event_notice(node, NOTICE_INFO,
                         "this node is %s again, and has the lines that it read as %s", node->name,
                         contents->node);
        if (known && node->gossip)
            gossip_disown(node->gossip, contents->node, contents->session);
    }
    node->formers = contents->formers;
    contents->formers.count = 0;
    *router_tally(node->router) = contents->tally;
    shelf_move(&node->shelf, &contents->shelved);
    shelf_move(&node->shelf, &contents->in_use);
    bool whole = node_rebuild(node, now, error);
    if (known)
        return whole ? RESTORE_DONE : RESTORE_PARTIAL;
    error_set(error, "it belongs to node %s, and this is %s; the evidence returns with the name",
              contents->node, node->name);
    return RESTORE_FOREIGN;
}

enum restore node_read(struct node *node, struct archive *archive, struct buffer *extra, double now,
                       struct error *error)
{
    struct contents contents = {0};
    enum restore result = contents_read(&contents, archive, error);
    if (result == RESTORE_DONE) {
        if (extra) {
            buffer_clear(extra);
            buffer_append(extra, contents.extra.data, contents.extra.length);
        }
        bool own = strcmp(contents.node, node->name) == 0;
        result = contents_take(node, &contents, now, error);
        if (own)
            alerts_restore(node, &contents.alerts);
        if (result != RESTORE_FOREIGN)
            borrowed_restore(node, &contents.borrowed);
        /* The caller moves such a file aside, which leaves no current one. */
        node->wants_save |= result != RESTORE_DONE;
    }
    free(contents.node);
    formers_free(&contents.formers);
    buffer_free(&contents.extra);
    shelf_free(&contents.shelved);
    shelf_free(&contents.in_use);
    return result;
}

enum restore node_restore(struct node *node, const void *bytes, size_t length, struct buffer *extra,
                          double now, struct error *error)
{
    return node_read(node, &(struct archive){.in = bytes, .left = length}, extra, now, error);
}
