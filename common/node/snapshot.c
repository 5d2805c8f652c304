#include "node/snapshot.h"

#include "base/memory.h"
#include "base/work.h"
#include "node/internal.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char magic[8] = {'d', 'i', 'f', 'f', 'e', 's', 't', 'd'};

struct contents {
    char *node;
    struct buffer extra;
    struct tally tally;
    struct shelf shelved, in_use;
    struct buffer alerts, borrowed;
    uint64_t session;
    struct former_names formers;
};

/* To save, it takes the node, whose alerts go straight to the archive. */
static void contents_archive(struct contents *contents, struct node *node, struct archive *archive)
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
            archive_buffer(archive, &contents->alerts);
        } else {
            size_t start = archive_begin_buffer(archive);
            alerts_save(node, archive->out);
            archive_end_buffer(archive, start);
        }
        archive_buffer(archive, &contents->borrowed);
    }
}

static void checksum(unsigned char sum[SNAPSHOT_CHECKSUM], const void *bytes, size_t length)
{
    enum { BLOCK = 1 << 20 };
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, SNAPSHOT_CHECKSUM);
    for (size_t done = 0; done < length; done += BLOCK) {
        crypto_generichash_update(&state, (const unsigned char *)bytes + done,
                                  MIN(length - done, BLOCK));
        work_pause(NULL);
    }
    crypto_generichash_final(&state, sum, SNAPSHOT_CHECKSUM);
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
                                .shelved = node->shelf,
                                .session = node->gossip ? gossip_session(node->gossip) : 0,
                                .formers = node->formers};
    for (size_t i = 0; i < node->model_count; i++)
        configured_shelve(&node->models[i], &contents.in_use);
    borrowed_save(node, &contents.borrowed);
    size_t start = snapshot_begin(out, SNAPSHOT_FORMAT);
    contents_archive(&contents, node, &(struct archive){.out = out});
    snapshot_end(out, start);
    shelf_free(&contents.in_use);
    buffer_free(&contents.borrowed);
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
    contents_archive(contents, NULL, &archive);
    if (!format || archive.failed || archive.left) {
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
    buffer_free(&contents.alerts);
    buffer_free(&contents.borrowed);
    return result;
}
