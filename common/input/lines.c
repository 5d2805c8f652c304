#include "input/lines.h"

/* This many NULs are the hole that a power cut leaves, after which a new line starts. Fewer lie
 * within a line, as in UTF-16 or UTF-32, and what follows them is only a piece of it. */
enum { HOLE = 4 };

_Static_assert(LIMIT_LINE == 65536, "the message names the limit");
const struct refusal line_too_long = {REJECT_TOO_LONG, NULL, "the limit is 65536 bytes"};
static const struct refusal torn = {REJECT_NOT_TEXT, NULL,
                                    "cut short by NUL bytes, as a power cut leaves them"};
static const struct refusal wide = {
    REJECT_NOT_TEXT, NULL, "holds NUL bytes; if it is UTF-16, give the input `encoding: UTF-16`"};

static void abandon(struct lines *lines, struct ledger *ledger, struct refusal refusal)
{
    if (!lines->skipping) {
        ledger->line_number++;
        ledger_reject(ledger, refusal, span_held(&lines->partial));
    }
    buffer_free(&lines->partial);
    lines->nuls = 0;
    lines->skipping = true;
}

static void skip_nuls(struct lines *lines, struct span *input, struct ledger *ledger)
{
    size_t count = 0;
    while (count < input->length && !input->at[count])
        count++;
    span_skip(input, count);
    if (!lines->partial.length && !lines->skipping) {
        lines->after_nul = true;
        return;
    }
    lines->nuls += count;
    if (lines->nuls >= HOLE) {
        abandon(lines, ledger, torn);
        lines->skipping = false;
    }
}

/* In UTF-16 a line of one letter also ends in NUL, but it follows one, or a byte-order mark. */
static void judge_nuls(struct lines *lines, bool line_ends, struct ledger *ledger)
{
    if (lines->nuls && (!line_ends || lines->after_nul ||
                        (lines->partial.length && *lines->partial.data == '\xff')))
        abandon(lines, ledger, wide);
    lines->nuls = 0;
}

static void keep(struct lines *lines, struct span piece, struct ledger *ledger)
{
    if (lines->skipping)
        return;
    bool fits = piece.length <= LIMIT_LINE - lines->partial.length;
    buffer_append(&lines->partial, piece.at,
                  fits || piece.length < TALLY_TEXT ? piece.length : TALLY_TEXT);
    if (!fits)
        abandon(lines, ledger, line_too_long);
}

/* Returns whether `partial` is now a line to give. */
static bool finish(struct lines *lines, struct ledger *ledger)
{
    lines->given = !lines->skipping;
    lines->skipping = lines->after_nul = false;
    ledger->line_number += lines->given;
    return lines->given;
}

bool lines_gather(struct lines *lines, struct span *input, bool last, struct ledger *ledger)
{
    /* A thousand idle clients must not each keep room for their longest line. */
    if (lines->given && lines->partial.capacity > LIMIT_LINE / 64)
        buffer_free(&lines->partial);
    else if (lines->given)
        buffer_clear(&lines->partial);
    lines->given = false;
    while (input->length) {
        if (!*input->at) {
            skip_nuls(lines, input, ledger);
            continue;
        }
        judge_nuls(lines, *input->at == '\n' || *input->at == '\r', ledger);
        span_skip(input, lines->after_return && *input->at == '\n');
        lines->after_return = false;
        struct span piece = span_between(input->at, lines_find_break(input->at, span_end(*input)));
        keep(lines, piece, ledger);
        span_skip(input, piece.length);
        if (!input->length || !*input->at)
            continue;
        lines->after_return = *input->at == '\r';
        span_skip(input, 1);
        if (finish(lines, ledger))
            return true;
    }
    if (last)
        judge_nuls(lines, true, ledger);
    return last && (lines->partial.length || lines->skipping) && finish(lines, ledger);
}

void lines_archive(struct lines *lines, struct archive *archive, size_t version)
{
    if (lines->given)
        buffer_clear(&lines->partial);
    lines->given = false;
    archive_buffer(archive, &lines->partial);
    archive_size(archive, &lines->nuls, HOLE - 1);
    archive_flag(archive, &lines->skipping);
    archive_flag(archive, &lines->after_return);
    if (version)
        archive_flag(archive, &lines->after_nul);
    if (lines->partial.length > LIMIT_LINE) {
        archive->failed = true;
        buffer_clear(&lines->partial);
    }
}

bool lines_waiting(const struct lines *lines)
{
    return !lines->given && span_trim(span_held(&lines->partial)).length;
}

void lines_free(struct lines *lines)
{
    buffer_free(&lines->partial);
}
