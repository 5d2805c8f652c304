#include "input/timing.h"

#include "input/timestamp.h"
#include "input/zone.h"

enum { LONGEST = 128 };

/* Whether a clock time that comes twice is on its second pass. Lines may be a little out of order,
 * and several may share a time, so one that fails to advance is not enough: the later time must be
 * the nearer, or be about the log's usual step ahead. */
static bool is_second_pass(const struct log_timing *timing, double first, double second)
{
    double back = timing->last - first, ahead = second - timing->last;
    if (!timing->run || back < 0 || ahead < -(second - first))
        return false;
    return ahead <= back ||
           (ahead <= 1.5 * timing->step && (back > 0 || timing->run >= timing->full));
}

static void follow(struct log_timing *timing, double time)
{
    if (time == timing->last)
        timing->run++;
    else
        *timing = (struct log_timing){time, timing->run ? time - timing->last : 0, 1, timing->run};
}

static bool place(struct log_timing *timing, const struct zone *zone, struct timestamp *stamp,
                  struct observation *observation)
{
    int *offset = &stamp->offset, second;
    if (*stamp->zone) {
        if (!zone || !zone_named_offset(zone, span_of(stamp->zone), stamp->clock, offset))
            return false;
    } else if (zone && !stamp->zoned) {
        zone_local_offsets(zone, stamp->clock, offset, &second);
        if (*offset != second &&
            is_second_pass(timing, stamp->clock - *offset, stamp->clock - second))
            *offset = second;
    }
    observation->time = stamp->clock - *offset;
    observation->utc_offset = zone && stamp->zoned ? zone_offset(zone, observation->time) : *offset;
    if (zone)
        follow(timing, observation->time);
    return true;
}

static bool reject(const struct observation *observation, struct ledger *ledger, size_t part,
                   enum rejection kind, const char *cause)
{
    const char *field = observation->fields[observation->time_fields[part]].name;
    return ledger_reject(ledger, (struct refusal){kind, field, cause}, observation->line);
}

static __attribute__((noinline)) bool read_any(struct log_timing *timing,
                                               const struct line_settings *settings, double arrival,
                                               struct observation *observation,
                                               struct ledger *ledger)
{
    char joined[LONGEST];
    struct value *value = &observation->values[observation->time_fields[0]];
    struct span text = value->text;
    const char *format = settings->time_format;
    const char *unread = format ? "does not match `time_format`"
                                : "neither ISO 8601 nor Unix time; give the input a `time_format`";
    if (!text.length)
        return reject(observation, ledger, 0, REJECT_BAD_TIME, time_absent);
    for (size_t i = 1; i < settings->time.count; i++) {
        struct span part = observation->values[observation->time_fields[i]].text;
        if (!part.length || text.length + 1 + part.length > LONGEST)
            return reject(observation, ledger, i, REJECT_BAD_TIME,
                          part.length ? unread : time_absent);
        memmove(joined, text.at, text.length);
        joined[text.length] = ' ';
        memcpy(joined + text.length + 1, part.at, part.length);
        text = (struct span){joined, text.length + 1 + part.length};
    }
    /* Seconds since boot pass through such numbers too, but they start lower. */
    bool first = !ledger->own.accepted && !(ledger->input && ledger->input->accepted);
    const char *doubt = first && !format ? timestamp_doubt(text) : NULL;
    if (doubt)
        return reject(observation, ledger, 0, REJECT_AMBIGUOUS, doubt);
    struct timestamp stamp;
    if (!timestamp_parse(text, format, arrival, &stamp))
        return reject(observation, ledger, 0, REJECT_BAD_TIME, unread);
    if (!place(timing, settings->zone, &stamp, observation))
        return reject(observation, ledger, 0, REJECT_BAD_TIME,
                      "letters follow the time; for a zone's name give the input its `timezone`, "
                      "and for AM or PM a `time_format`");
    /* So that a date can be a regressor. */
    if (value->refusal && value->refusal->kind == REJECT_NOT_A_NUMBER)
        *value = (struct value){.text = value->text, .number = observation->time};
    return true;
}

bool timing_read(struct log_timing *timing, const struct line_settings *settings, double arrival,
                 struct observation *observation, struct ledger *ledger)
{
    /* Most inputs have one field in a standard form, and no zone. Only the first line is doubted.
     */
    const struct value *value = &observation->values[observation->time_fields[0]];
    bool plain = settings->time.count == 1 && !settings->time_format && !settings->zone &&
                 ledger->own.accepted && !value->refusal;
    if (!plain || !(timestamp_parse_unix(value->text, &observation->time) ||
                    timestamp_parse_usual(value->text, &observation->time)))
        return read_any(timing, settings, arrival, observation, ledger);
    observation->utc_offset = 0;
    return true;
}

void timing_archive(struct log_timing *timing, struct archive *archive)
{
    archive_numbers(archive, &timing->last, 1);
    archive_numbers(archive, &timing->step, 1);
    archive_integer(archive, &timing->run);
    archive_integer(archive, &timing->full);
}
