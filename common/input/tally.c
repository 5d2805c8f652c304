#include "input/tally.h"

#include <stdlib.h>

const char when_unmet[] = "not as `when` asks";

const char *rejection_name(enum rejection kind)
{
    static const char *const names[REJECTION_KINDS] = {
        [REJECT_TOO_LONG] = "too long",
        [REJECT_NOT_TEXT] = "not text",
        [REJECT_MALFORMED] = "malformed",
        [REJECT_NO_HEADER] = "no header",
        [REJECT_COLUMN_COUNT] = "wrong number of columns",
        [REJECT_BAD_TIME] = "bad time",
        [REJECT_UNMATCHED] = "no matching model",
        [REJECT_MISSING_FIELD] = "missing field",
        [REJECT_MISSING_VALUE] = "missing value",
        [REJECT_NOT_A_NUMBER] = "not a number",
        [REJECT_AMBIGUOUS] = "ambiguous",
        [REJECT_OUT_OF_RANGE] = "out of range",
        [REJECT_UNKNOWN_CATEGORY] = "unknown category",
        [REJECT_INVALID_VALUE] = "invalid value",
        [REJECT_TOO_MANY_INSTANCES] = "too many instances",
        [REJECT_LATE] = "late",
    };
    return names[kind];
}

static void archive_shown(struct archive *archive, char text[TALLY_TEXT])
{
    char *saved = archive_loading(archive) ? NULL : text;
    archive_text(archive, &saved);
    if (archive_loading(archive)) {
        span_show(text, TALLY_TEXT, span_of(saved));
        free(saved);
    }
}

void tally_archive(struct tally *tally, struct archive *archive)
{
    archive_integer(archive, &tally->lines.accepted);
    archive_integer(archive, &tally->lines.rejected);
    size_t kinds = REJECTION_KINDS;
    archive_size(archive, &kinds, REJECTION_KINDS);
    for (struct rejected *kind = tally->kinds; kind < tally->kinds + kinds; kind++) {
        archive_integer(archive, &kind->count);
        archive_integer(archive, &kind->line_number);
        archive_shown(archive, kind->cause);
        archive_shown(archive, kind->line);
    }
}

void refusal_show(char out[TALLY_TEXT], const struct refusal *refusal)
{
    size_t used = 0;
    if (refusal->field) {
        used = span_show(out, TALLY_TEXT / 2, span_of(refusal->field));
        out[used++] = ':';
        out[used++] = ' ';
    }
    span_show(out + used, TALLY_TEXT - used, span_of(refusal->cause));
}

static void record(struct rejected *kind, const struct ledger *ledger,
                   const struct refusal *refusal, struct span line)
{
    kind->count++;
    kind->line_number = ledger->line_number;
    refusal_show(kind->cause, refusal);
    span_show(kind->line, TALLY_TEXT, line);
}

/* What the models refused before they changed says nothing of them now. */
static void note_input(struct line_counts *input, const struct tally *tally, enum rejection kind)
{
    if (input->recent.time < tally->configured)
        input->recent = (struct intake){0};
    if (intake_refuse(&input->recent, input->accepted, kind, tally->now))
        memcpy(input->recent.cause, tally->kinds[kind].cause, TALLY_TEXT);
}

static void note_feeding(struct line_counts *counts, size_t bytes)
{
    counts->feeding.bytes = bytes;
    counts->feeding.accepted = counts->accepted;
    counts->feeding.rejected = counts->rejected;
}

void ledger_feed(struct ledger *ledger, size_t bytes)
{
    note_feeding(ledger->input ? ledger->input : &ledger->own, bytes);
    note_feeding(&ledger->tally->lines, bytes);
}

bool ledger_reject(struct ledger *ledger, struct refusal refusal, struct span line)
{
    ledger->own.rejected++;
    ledger->tally->lines.rejected++;
    if (ledger->input)
        ledger->input->rejected++;
    if (ledger->explain)
        refusal.cause = ledger->explain(ledger->reader, &refusal, line);
    record(&ledger->tally->kinds[refusal.kind], ledger, &refusal, line);
    if (refusal.cause != when_unmet)
        note_input(ledger->input ? ledger->input : &ledger->own, ledger->tally, refusal.kind);
    if (ledger->on_reject)
        ledger->on_reject(ledger->context, &ledger->tally->kinds[refusal.kind]);
    return false;
}

void ledger_note_partly(struct ledger *ledger, const struct refusal *refusal, struct span line)
{
    record(&ledger->tally->partly, ledger, refusal, line);
}
