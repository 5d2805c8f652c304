#include "base/archive.h"

#include "base/work.h"

#include <assert.h>
#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Between pauses, and in each piece that a sink gets. */
enum { PIECE_BYTES = 1 << 18 };

static bool fetch(const struct archive *archive, void *bytes, size_t length)
{
    if (archive->failed || length > archive->left)
        return false;
    if (archive->source)
        return archive->source->get(archive->source->context, archive->at, bytes, length);
    memcpy(bytes, archive->in + archive->at, length);
    return true;
}

static void transfer(struct archive *archive, void *bytes, size_t length)
{
    if (archive->out) {
        if (!archive->measuring)
            buffer_append(archive->out, bytes, length);
    } else if (fetch(archive, bytes, length)) {
        archive->left -= length;
    } else {
        archive->failed = true;
        memset(bytes, 0, length);
    }
    archive->at += length;
}

void archive_flush(struct archive *archive)
{
    if (!archive->sink || !archive->out->length)
        return;
    archive->sink->put(archive->sink->context, archive->out->data, archive->out->length);
    buffer_clear(archive->out);
}

void archive_bytes(struct archive *archive, void *bytes, size_t length)
{
    for (size_t done = 0, part; done < length; done += part) {
        part = MIN(length - done, PIECE_BYTES - archive->at % PIECE_BYTES);
        transfer(archive, (char *)bytes + done, part);
        if (archive->at % PIECE_BYTES == 0) {
            archive_flush(archive);
            work_pause(archive->subject);
        }
    }
}

void archive_integer(struct archive *archive, uint64_t *value)
{
    uint64_t bytes = archive->out ? htole64(*value) : 0;
    archive_bytes(archive, &bytes, sizeof bytes);
    *value = le64toh(bytes);
}

void archive_size(struct archive *archive, size_t *value, size_t most)
{
    uint64_t wide = archive->out ? *value : 0;
    archive_integer(archive, &wide);
    if (archive_loading(archive) && wide > most) {
        archive->failed = true;
        wide = 0;
    }
    *value = (size_t)wide;
}

void archive_flag(struct archive *archive, bool *value)
{
    size_t wide = archive->out && *value;
    archive_size(archive, &wide, 1);
    *value = wide;
}

void archive_readings(struct archive *archive, double *values, size_t count)
{
    if (BYTE_ORDER == LITTLE_ENDIAN) {
        archive_bytes(archive, values, count * sizeof *values);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        archive_integer(archive, &bits);
        memcpy(&values[i], &bits, sizeof bits);
    }
}

void archive_numbers(struct archive *archive, double *values, size_t count)
{
    archive_readings(archive, values, count);
    for (size_t i = 0; archive_loading(archive) && i < count; i++) {
        if (isnan(values[i])) {
            archive->failed = true;
            values[i] = 0;
        }
    }
}

void archive_record(struct archive *archive, void *record, size_t size)
{
    archive_numbers(archive, record, size / sizeof(double));
}

void archive_save_part(struct archive *archive, archive_writer *write, const void *context)
{
    struct archive measure = {.out = archive->out, .measuring = true, .subject = archive->subject};
    if (!archive->measuring)
        write(context, &measure);
    archive_size(archive, &measure.at, SIZE_MAX);
    size_t start = archive->at;
    write(context, archive);
    assert(archive->measuring || archive->at - start == measure.at);
}

struct archive archive_load_part(struct archive *archive)
{
    size_t length = 0;
    archive_size(archive, &length, archive->left < 8 ? 0 : archive->left - 8);
    struct archive part = *archive;
    part.left = length;
    archive->at += length;
    archive->left -= length;
    return part;
}

void archive_take_rest(struct archive *archive, struct buffer *out)
{
    size_t length = archive->left;
    archive_bytes(archive, buffer_reserve(out, length), length);
    out->length += length;
    out->data[out->length] = '\0';
}

void archive_buffer(struct archive *archive, struct buffer *buffer)
{
    if (archive_loading(archive)) {
        struct archive part = archive_load_part(archive);
        buffer->length = 0;
        archive_take_rest(&part, buffer);
        archive->failed |= part.failed;
    } else {
        archive_integer(archive, &(uint64_t){buffer->length});
        archive_bytes(archive, buffer->data, buffer->length);
    }
}

void archive_text(struct archive *archive, char **text)
{
    struct buffer buffer = {0};
    if (archive->out && *text)
        buffer = (struct buffer){.data = *text, .length = strlen(*text)};
    archive_buffer(archive, &buffer);
    if (archive_loading(archive)) {
        free(*text);
        *text = buffer.data;
    }
}
