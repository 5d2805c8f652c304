#include "units/state.h"

#include "base/calendar.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/work.h"
#include "model/model.h"

#include <math.h>
#include <stdlib.h>

enum {
    BATCH_ROWS = 256,
    SHARED_BATCH_NUMBERS = 8192, /* under `by`, where many instances share the batch */
};
static const double long_silence = 30 * 86400;
/* A table counts as full for so long after it turned a unit away, which may report only hourly. */
static const double crowded_seconds = 2 * 3600;
/* In half-lives. Older rows weigh nothing, so they may as well share a batch. */
static const double latest = 64;

static void flush(void *context);

/* The table. */

static struct unit_slot *add_slot(struct units *units, struct span value)
{
    struct unit_slot *slot = memory_new(1, sizeof *slot);
    slot->unit.value = memcpy(memory_new(value.length + 1, 1), value.at, value.length);
    slot->unit.instance =
        units->estimator ? instance_new(units->estimator, slot->unit.value) : NULL;
    slot->unit.established = !units->spec->by;
    units->doorkeeper.bar = 0;
    units->slots[lookup_add(&units->values, (struct span){slot->unit.value, value.length})] = slot;
    return slot;
}

static void free_slot(struct units *units, struct unit_slot *slot, bool retired)
{
    if (retired && units->retire)
        units->retire(units->context, &slot->unit);
    if (slot->unit.instance)
        instance_free(slot->unit.instance);
    downtime_free(&slot->downtime);
    free(slot->unit.value);
    free(slot);
}

static void free_slots(struct units *units, bool retired)
{
    size_t count = units->values.count;
    lookup_clear(&units->values);
    units->waiting = NULL;
    units->queued = 0;
    for (size_t i = 0; i < count; i++) {
        free_slot(units, units->slots[i], retired);
        work_pause(units->spec);
    }
    doorkeeper_free(&units->doorkeeper);
    units->crowded = 0;
}

static void retire_slot(struct units *units, size_t index)
{
    struct unit_slot *slot = units->slots[index];
    flush(units);
    lookup_remove(&units->values, index);
    memmove(units->slots + index, units->slots + index + 1,
            (units->values.count - index) * sizeof(struct unit_slot *));
    free_slot(units, slot, true);
    units->crowded = 0;
}

static struct claim claim_at(const void *context, size_t index)
{
    const struct unit_slot *slot = ((const struct units *)context)->slots[index];
    return (struct claim){slot->sightings, slot->silence};
}

static bool all_established(const struct units *units)
{
    for (size_t i = units->values.count; i-- > 0;)
        if (!units->slots[i]->unit.established)
            return false;
    return true;
}

/* Returns how often the value was seen before, if room was made for it, and otherwise 0. */
static size_t make_room(struct units *units, struct span value)
{
    struct claims claims = {units->values.count, claim_at, units, long_silence};
    size_t earlier, index = doorkeeper_admit(&units->doorkeeper, value, &claims, &earlier);
    if (index == LOOKUP_NONE) {
        /* False decodes that crowd each other out are no loss. */
        if (units->crowded < crowded_seconds && all_established(units))
            units->crowded = crowded_seconds;
        return 0;
    }
    retire_slot(units, index);
    return earlier;
}

static __attribute__((noinline)) struct unit_slot *admit(struct units *units, struct span value)
{
    size_t earlier = 0;
    if (!row_unit_fits(value) ||
        (units->values.count == LIMIT_INSTANCES && !(earlier = make_room(units, value))))
        return NULL;
    struct unit_slot *slot = add_slot(units, value);
    slot->sightings = earlier;
    return slot;
}

/* The value's slot, noting that it has `rows` more. NULL if it can have none. */
static inline struct unit_slot *sight(struct units *units, struct span value, size_t rows)
{
    if (!units->spec->by)
        return units->slots[0];
    size_t index = lookup_follow(&units->values, value);
    struct unit_slot *slot = index == LOOKUP_NONE ? admit(units, value) : units->slots[index];
    if (slot) {
        slot->silence = 0;
        rows += slot->sightings;
        slot->unit.established = rows >= SIGHTINGS_ESTABLISHED;
        slot->sightings = rows < SIGHTINGS_PROVEN ? rows : SIGHTINGS_PROVEN;
    }
    return slot;
}

struct units *units_new(const struct model_spec *spec, struct estimator *estimator,
                        units_retire *retire, void *context)
{
    struct units *units = memory_new(1, sizeof *units);
    *units =
        (struct units){.spec = spec, .estimator = estimator, .retire = retire, .context = context};
    units->calendar = units->saved_at = NAN;
    units->slots = memory_new(spec->by ? LIMIT_INSTANCES : 1, sizeof(struct unit_slot *));
    units->width = model_row_width(spec);
    units->capacity = spec->by ? SHARED_BATCH_NUMBERS / units->width : BATCH_ROWS;
    units_reset(units);
    return units;
}

void units_free(struct units *units)
{
    if (!units)
        return;
    free_slots(units, false);
    free(units->slots);
    lookup_free(&units->values);
    free(units->rows);
    free(units->next);
    free(units);
}

void units_set_context(struct units *units, void *context)
{
    units->context = context;
}

void units_set_spec(struct units *units, const struct model_spec *spec)
{
    for (; units; units = units->mirror)
        units->spec = spec;
}

void units_reset(struct units *units)
{
    free_slots(units, true);
    if (!units->spec->by)
        add_slot(units, span_of(""));
    if (units->mirror)
        units_reset(units->mirror);
}

void units_mirror(struct units *units, struct units *mirror)
{
    mirror->mirror = units->mirror;
    units->mirror = mirror;
}

bool units_crowded(const struct units *units)
{
    return units->crowded > 0;
}

bool units_drop(struct units *units, const char *value)
{
    if (units->mirror)
        units_drop(units->mirror, value);
    size_t index = lookup_find(&units->values, span_of(value));
    if (index == LOOKUP_NONE)
        return false;
    if (units->spec->by)
        retire_slot(units, index);
    else
        units_reset(units);
    return true;
}

const struct model_spec *units_spec(const struct units *units)
{
    return units->spec;
}

const struct unit *units_at(const struct units *units, size_t index)
{
    return index < units->values.count ? &units->slots[index]->unit : NULL;
}

const struct unit *units_named(const struct units *units, struct span value)
{
    return units_at(units, lookup_find(&units->values, value));
}

const struct unit *units_find(const struct units *units, const char *value)
{
    return units_named(units, span_of(value));
}

/* Rows. */

static void flush_slot(struct units *units, struct unit_slot *slot)
{
    size_t width = units->width, count = slot->queued;
    const double *rows = units->rows + slot->first * width;
    if (!count)
        return;
    if (slot->last - slot->first >= count) {
        /* Its rows lie among others': gather them in the space after the batch. */
        double *gathered = units->rows + units->capacity * width;
        for (size_t i = 0, row = slot->first; i < count; i++, row = units->next[row])
            for (size_t column = 0; column < width; column++)
                gathered[i * width + column] = units->rows[row * width + column];
        rows = gathered;
    }
    slot->queued = 0;
    slot_observe(units, slot, rows, count);
}

static void flush(void *context)
{
    struct units *units = context;
    for (struct unit_slot *slot; (slot = units->waiting); slot->listed = false) {
        units->waiting = slot->waiting;
        flush_slot(units, slot);
        /* Units that report in step also refit in step, and so in one batch. */
        if (units->spec->type->memory)
            work_pause(NULL);
    }
    units->queued = 0;
    if (units->mirror)
        flush(units->mirror);
}

static __attribute__((noinline)) void read_clock(struct units *units, struct unit_slot *slot,
                                                 double time)
{
    double half_life = units->spec->half_life_seconds;
    struct lapse lapse = {0};
    if (half_life > 0 && !isnan(time)) {
        /* A period's row is as old as its end. */
        lapse =
            unit_clock_read(&slot->clock, time + units->spec->period, units->calendar, half_life);
        double step = MODEL_FADE_STEP * half_life;
        lapse.late =
            lapse.late < step ? 0 : step * round(fmin(lapse.late, latest * half_life) / step);
    }
    if (lapse.passed > 0 || lapse.late != slot->late) {
        flush_slot(units, slot);
        slot->late = lapse.late;
    }
    if (lapse.passed > 0)
        slot_age(slot, lapse.passed);
}

static inline void age_to(struct units *units, struct unit_slot *slot, double time)
{
    if ((units->spec->half_life_seconds > 0 && !isnan(time)) || slot->late != 0)
        read_clock(units, slot, time);
}

static const struct refusal *why_no_slot(struct span value)
{
    _Static_assert(LIMIT_INSTANCES == 4096, "the message names the limit");
    static const struct refusal full = {REJECT_TOO_MANY_INSTANCES, NULL,
                                        "the model already has the limit of 4096 values"};
    return row_unit_fits(value) ? &full : &row_unit_unfit;
}

const struct refusal *units_sight(struct units *units, struct span value, size_t rows)
{
    if (units->mirror)
        units_sight(units->mirror, value, rows);
    return sight(units, value, rows) ? NULL : why_no_slot(value);
}

/* In a table with no estimator. */
static const struct refusal *take_name(void *context, const struct row *row)
{
    return units_sight(context, row->unit, 1);
}

static const struct refusal *take(void *context, const struct row *row)
{
    struct units *units = context;
    if (units->mirror)
        take(units->mirror, row);
    struct unit_slot *slot = sight(units, row->unit, 1);
    if (!slot)
        return why_no_slot(row->unit);
    age_to(units, slot, row->time);
    if (!units->rows) {
        size_t rows = units->spec->by ? 2 * units->capacity : units->capacity;
        units->rows = memory_resize(NULL, rows * units->width, sizeof *units->rows);
        units->next = memory_new(units->capacity, sizeof *units->next);
    }
    double *numbers = units->rows + units->queued * units->width;
    for (size_t i = 0; i < units->width; i++)
        numbers[i] = row->numbers[i];
    if (slot->queued++) {
        units->next[slot->last] = (uint16_t)units->queued;
    } else {
        slot->first = units->queued;
        slot->began = row->time;
        if (!slot->listed) {
            slot->listed = true;
            slot->waiting = units->waiting;
            units->waiting = slot;
        }
    }
    slot->ended = row->time;
    slot->last = units->queued;
    if (++units->queued == units->capacity)
        flush(units);
    return NULL;
}

/* It is not counted as a sighting, so such a unit always makes way for one that has rows. */
static void meet(void *context, struct span value)
{
    struct units *units = context;
    if (units->values.count < LIMIT_INSTANCES)
        sight(units, value, 0);
}

struct row_sink units_sink(struct units *units)
{
    return (struct row_sink){units->spec, units->estimator ? take : take_name, flush,
                             .context = units,
                             .meet = units->spec->by && units->spec->response ? meet : NULL};
}

bool units_observe(struct units *units, const struct row *rows, size_t count)
{
    if (units->mirror)
        units_observe(units->mirror, rows, count);
    struct unit_slot *slot = sight(units, rows->unit, count);
    if (slot && units->estimator) {
        age_to(units, slot, rows->time);
        slot->began = slot->ended = rows->time;
        slot_observe(units, slot, rows->numbers, count);
    }
    return slot;
}

/* Saved state. */

static struct unit_slot *load_slot(struct units *units, struct archive *archive)
{
    char *text = NULL;
    archive_text(archive, &text);
    struct span value = span_of(text);
    struct unit_slot *slot = NULL;
    if (!units->spec->by)
        slot = units->slots[0];
    else if (row_unit_fits(value) && lookup_find(&units->values, value) == LOOKUP_NONE)
        slot = add_slot(units, value);
    archive->failed |= !slot;
    free(text);
    return slot;
}

void units_archive(struct units *units, struct archive *archive)
{
    size_t count = units->values.count;
    archive_size(archive, &count, units->spec->by ? LIMIT_INSTANCES : 1);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        struct unit_slot *slot =
            archive_loading(archive) ? load_slot(units, archive) : units->slots[i];
        if (!slot)
            return;
        if (!archive_loading(archive))
            archive_text(archive, &slot->unit.value);
        archive_size(archive, &slot->sightings, SIGHTINGS_PROVEN);
        slot->unit.established = !units->spec->by || slot->sightings >= SIGHTINGS_ESTABLISHED;
        if (!archive_since(archive, 2) && slot->unit.established)
            slot->sightings = SIGHTINGS_PROVEN; /* it counted no further than that */
        archive_numbers(archive, &slot->silence, 1);
        if (!units->estimator)
            continue;
        unit_clock_archive(&slot->clock, archive);
        if (archive_loading(archive) && units->spec->half_life_seconds > 0)
            downtime_load(&slot->downtime, slot->unit.instance, archive);
        else
            instance_archive(slot->unit.instance, archive);
    }
    doorkeeper_archive(&units->doorkeeper, archive);
    double calendar = calendar_is_set(units->calendar) ? units->calendar : 0;
    if (archive_since(archive, 2))
        archive_numbers(archive, &calendar, 1);
    if (archive_loading(archive))
        units->saved_at = calendar_is_set(calendar) ? calendar : NAN;
}
