#include "follow/fingerprint.h"

#include "base/digest.h"

#include <string.h>

static bool is_break(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* Those of a hole in the file, or the second half of a line break in UTF-16. */
static void skip_nuls(struct span *bytes)
{
    while (bytes->length && !*bytes->at)
        span_skip(bytes, 1);
}

static void keep(struct cutter *cutter, struct span piece)
{
    if (!cutter->partial.length)
        skip_nuls(&piece);
    size_t room = cutter->partial.length < ROW_BYTES ? ROW_BYTES - cutter->partial.length : 0;
    if (piece.length)
        buffer_append(&cutter->partial, piece.at, piece.length < room ? piece.length : room);
}

bool cutter_next(struct cutter *cutter, struct span *bytes, struct span *row)
{
    if (cutter->given)
        buffer_clear(&cutter->partial);
    cutter->given = false;
    while (bytes->length) {
        if (!cutter->partial.length)
            skip_nuls(bytes);
        size_t length = 0;
        while (length < bytes->length && !is_break(bytes->at[length]))
            length++;
        bool ended = length < bytes->length;
        *row = (struct span){bytes->at, length < ROW_BYTES ? length : ROW_BYTES};
        span_skip(bytes, length + ended);
        skip_nuls(bytes);
        if (!ended || cutter->partial.length) {
            keep(cutter, *row);
            *row = (struct span){cutter->partial.data, cutter->partial.length};
            cutter->given = ended && row->length;
        }
        if (ended && row->length)
            return true;
    }
    return false;
}

size_t whole_rows_length(struct span bytes)
{
    while (bytes.length && !is_break(bytes.at[bytes.length - 1]))
        bytes.length--;
    return bytes.length;
}

void cutter_pass(struct cutter *cutter, struct span bytes)
{
    size_t whole = whole_rows_length(bytes);
    if (whole || cutter->given)
        buffer_clear(&cutter->partial);
    cutter->given = false;
    span_skip(&bytes, whole);
    keep(cutter, bytes);
}

uint64_t fingerprint_content(struct span row)
{
    return digest_of(row.at, row.length);
}

/* Digits and what joins them, such as 21.5, 10:00:00 or 2024-01-31T10:00. */
struct numeral_shape {
    struct span text;
    bool date, clock;
};

static bool is_joint(char byte)
{
    return byte == '.' || byte == '-' || byte == '/' || byte == ':' || byte == 'T';
}

static struct numeral_shape take_figure(struct span *row)
{
    const char *at = row->at, *end = span_end(*row);
    while (at < end && !is_digit(*at))
        at++;
    struct numeral_shape figure = {.text.at = at};
    size_t groups = 0;
    bool year = false;
    for (bool more = at < end; more; at += more) {
        const char *group = at;
        while (at < end && is_digit(*at))
            at++;
        size_t digits = (size_t)(at - group);
        /* Unix time in seconds or their thousandths, or 20240131100000. */
        if (!groups++ && (*group == '1' || *group == '2') &&
            (digits == 14 || (digits >= 10 && digits % 3 == 1)))
            figure.date = figure.clock = true;
        year |= digits == 4 && groups <= 3;
        more = end - at > 1 && is_joint(*at) && is_digit(at[1]);
        figure.clock |= more && *at == ':';
    }
    figure.date |= year && groups >= 3;
    figure.text.length = (size_t)(at - figure.text.at);
    *row = span_between(at, end);
    return figure;
}

uint32_t fingerprint_label(struct span row)
{
    struct span rest = row;
    struct numeral_shape figure = take_figure(&rest), first = figure;
    size_t count = 0;
    uint64_t digest = 0;
    bool date = false, clock = false;
    for (; figure.text.length && !(date && clock); figure = take_figure(&rest), count++) {
        if (figure.date || figure.clock)
            digest = 31 * digest + digest_of(figure.text.at, figure.text.length);
        date |= figure.date;
        clock |= figure.clock;
    }
    if (!date && !clock) {
        /* A counter, or seconds since boot, comes first and has values after it. */
        if (count < 2 || first.text.at != row.at)
            return 0;
        digest = digest_of(first.text.at, first.text.length);
    }
    return (uint32_t)digest << 2 | 2 | (date && clock);
}
