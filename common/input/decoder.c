#include "input/decoder.h"

#include "base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

enum { PIECE = 1024, OPENING = 4, GROWTH = 12 /* the most UTF-8 that one byte can give */ };

struct decoder {
    char *encoding;
    iconv_t converter;
    size_t unit;           /* bytes in the encoding's shortest character */
    struct buffer opening; /* the first bytes, which may give the byte order */
    struct buffer raw;     /* the start of a character */
    struct buffer text;
};

static bool is_open(iconv_t converter)
{
    return (intptr_t)converter != -1;
}

static size_t unit_of(const char *encoding)
{
    iconv_t encoder = iconv_open(encoding, "UTF-8");
    size_t unit = 1;
    /* The second character comes without a byte-order mark. */
    for (int i = 0; i < 2 && is_open(encoder); i++) {
        char letter = 'a', bytes[16], *in = &letter, *out = bytes;
        iconv(encoder, &in, &(size_t){1}, &out, &(size_t){sizeof bytes});
        unit = out > bytes ? (size_t)(out - bytes) : 1;
    }
    if (is_open(encoder))
        iconv_close(encoder);
    return unit;
}

struct decoder *decoder_new(const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (!is_open(converter))
        return NULL;
    struct decoder *decoder = memory_new(1, sizeof *decoder);
    *decoder = (struct decoder){
        .encoding = memory_text(encoding), .converter = converter, .unit = unit_of(encoding)};
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    if (!decoder)
        return;
    iconv_close(decoder->converter);
    buffer_free(&decoder->opening);
    buffer_free(&decoder->raw);
    buffer_free(&decoder->text);
    free(decoder->encoding);
    free(decoder);
}

/* glibc keeps a byte order through a reset, so we take a new converter. */
static void start_afresh(struct decoder *decoder)
{
    iconv_t fresh = iconv_open("UTF-8", decoder->encoding);
    if (is_open(fresh)) {
        iconv_close(decoder->converter);
        decoder->converter = fresh;
    }
    buffer_clear(&decoder->opening);
}

/* Returns how many bytes are left, as the start of a character. */
static size_t convert(struct decoder *decoder, struct buffer *bytes, bool last)
{
    size_t left = bytes->length, room = GROWTH * (left + 1);
    buffer_clear(&decoder->text);
    char *in = bytes->data, *out = buffer_reserve(&decoder->text, room);
    while (left && iconv(decoder->converter, &in, &left, &out, &room) == (size_t)-1 &&
           (errno != EINVAL || last) && room) {
        size_t skipped = left < decoder->unit ? left : decoder->unit;
        in += skipped;
        left -= skipped;
        *out++ = DECODER_INVALID;
        room--;
    }
    /* An encoding with combining marks holds a letter back. */
    if (last)
        iconv(decoder->converter, NULL, NULL, &out, &room);
    decoder->text.length = (size_t)(out - decoder->text.data);
    return left;
}

struct span decoder_take(struct decoder *decoder, struct span *input, bool last)
{
    struct buffer *raw = &decoder->raw;
    size_t count = input->length < PIECE ? input->length : PIECE;
    buffer_append(raw, input->at, count);
    span_skip(input, count);
    last = last && !input->length;
    size_t left = convert(decoder, raw, last), used = raw->length - left;
    size_t wanted = OPENING - decoder->opening.length;
    buffer_append(&decoder->opening, raw->data, used < wanted ? used : wanted);
    memmove(raw->data, raw->data + used, left);
    raw->length = left;
    if (last && decoder->opening.length)
        start_afresh(decoder);
    return span_held(&decoder->text);
}

void decoder_archive(struct decoder *decoder, struct archive *archive)
{
    struct buffer unused = {0};
    archive_buffer(archive, decoder ? &decoder->opening : &unused);
    archive_buffer(archive, decoder ? &decoder->raw : &unused);
    buffer_free(&unused);
    if (!decoder || !archive_loading(archive))
        return;
    if (decoder->opening.length > OPENING) {
        archive->failed = true;
        buffer_clear(&decoder->opening);
    }
    if (decoder->unit > 1)
        convert(decoder, &decoder->opening, false);
}
