#include "output/written.h"

#include "base/digest.h"
#include "base/limits.h"
#include "base/memory.h"
#include "report/rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Rows go on coming while a save is under way, and each has two keys. */
enum { MOST_KEYS = 8 * LIMIT_UNSAVED_ROWS };

struct written_key {
    uint64_t digest, rows;
};

/* A row counts under its unit, and under its unit and time. */
struct row_digests {
    uint64_t unit, dated;
};

static struct row_digests digests_of(struct span line, enum rows_format format)
{
    struct row_identity identity = report_row_identity(line, format);
    uint64_t unit = digest_of(identity.names.at, identity.names.length);
    return (struct row_digests){unit, unit + digest_of(identity.time.at, identity.time.length)};
}

static int compare_keys(const void *left, const void *right)
{
    return COMPARE(((const struct written_key *)left)->digest,
                   ((const struct written_key *)right)->digest);
}

static struct written_key *add_key(struct written *written, uint64_t digest)
{
    written->keys =
        memory_grow(written->keys, written->count, &written->capacity, sizeof *written->keys);
    written->keys[written->count] = (struct written_key){digest, 1};
    return &written->keys[written->count++];
}

static void merge_keys(struct written *written)
{
    size_t kept = 0;
    if (!written->count)
        return;
    qsort(written->keys, written->count, sizeof *written->keys, compare_keys);
    for (size_t i = 0; i < written->count; i++)
        if (kept && written->keys[kept - 1].digest == written->keys[i].digest)
            written->keys[kept - 1].rows += written->keys[i].rows;
        else if (written->keys[i].rows)
            written->keys[kept++] = written->keys[i];
    written->count = kept;
    if (!kept)
        written_free(written);
}

void written_free(struct written *written)
{
    free(written->keys);
    *written = (struct written){0};
}

uint64_t written_read(struct written *written, int file, uint64_t offset, enum rows_format format)
{
    FILE *stream = fdopen(file, "r");
    if (!stream) {
        close(file);
        return UINT64_MAX;
    }
    char *line = NULL;
    size_t size = 0;
    fseeko(stream, (off_t)offset, SEEK_SET);
    for (ssize_t length;
         (length = getline(&line, &size, stream)) > 0 && line[length - 1] == '\n';) {
        offset += (uint64_t)length;
        if (written->count >= MOST_KEYS || strcmp(line, report_row_header(format)) == 0)
            continue;
        struct row_digests digests = digests_of((struct span){line, (size_t)length}, format);
        add_key(written, digests.unit);
        add_key(written, digests.dated);
    }
    offset = ferror(stream) ? UINT64_MAX : offset;
    free(line);
    fclose(stream);
    merge_keys(written);
    return offset;
}

static bool take_key(struct written *written, uint64_t digest)
{
    struct written_key *key = bsearch(&(struct written_key){.digest = digest}, written->keys,
                                      written->count, sizeof *key, compare_keys);
    return key && key->rows && key->rows--;
}

bool written_take(struct written *written, struct span line, enum rows_format format, bool undated)
{
    if (!written->count)
        return false;
    struct row_digests digests = digests_of(line, format);
    bool dated = !undated && take_key(written, digests.dated);
    return ((dated || undated) && take_key(written, digests.unit)) || dated;
}

void written_archive(struct written *written, struct archive *archive)
{
    merge_keys(written);
    size_t count = written->count;
    archive_size(archive, &count, MOST_KEYS + 1);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        struct written_key *key =
            archive_loading(archive) ? add_key(written, 0) : &written->keys[i];
        archive_integer(archive, &key->digest);
        archive_integer(archive, &key->rows);
    }
}
