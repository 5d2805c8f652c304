#include "base/archive.h"

#include "base/work.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { PAUSE_BYTES = 1 << 18 };

static void transfer(struct archive *archive, void *bytes, size_t length)
{
    if (archive->out) {
        buffer_append(archive->out, bytes, length);
    } else if (archive->failed || length > archive->left) {
        archive->failed = true;
        memset(bytes, 0, length);
    } else {
        memcpy(bytes, archive->in, length);
        archive->in += length;
        archive->left -= length;
    }
}

static size_t position(const struct archive *archive)
{
    return archive->out ? archive->out->length : archive->left;
}

void archive_bytes(struct archive *archive, void *bytes, size_t length)
{
    for (size_t done = 0; done < length; done += PAUSE_BYTES) {
        size_t block = position(archive) / PAUSE_BYTES;
        transfer(archive, (char *)bytes + done, MIN(length - done, PAUSE_BYTES));
        if (position(archive) / PAUSE_BYTES != block)
            work_pause(archive->subject);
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

void archive_buffer(struct archive *archive, struct buffer *buffer)
{
    size_t length = buffer->length;
    archive_size(archive, &length, archive->left < 8 ? 0 : archive->left - 8);
    if (archive_loading(archive)) {
        buffer->length = 0;
        buffer_reserve(buffer, length)[length] = '\0';
        buffer->length = length;
    }
    archive_bytes(archive, buffer->data, length);
}

size_t archive_begin_buffer(struct archive *archive)
{
    archive_integer(archive, &(uint64_t){0});
    return archive->out->length;
}

void archive_end_buffer(struct archive *archive, size_t start)
{
    uint64_t length = htole64(archive->out->length - start);
    memcpy(archive->out->data + start - sizeof length, &length, sizeof length);
}

void archive_move(struct archive *archive, struct buffer *buffer)
{
    archive_size(archive, &buffer->length, SIZE_MAX);
    buffer_move(archive->out, buffer);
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
