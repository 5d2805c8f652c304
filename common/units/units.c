#include "units/rows.h"

#include "base/memory.h"
#include "base/text.h"
#include "units/clock.h"

#include <math.h>
#include <stdlib.h>

enum {
    ESTABLISHED = 4, /* sightings, one more than radios usually repeat a message */
    STRANGERS = 4096,
    BATCH_ROWS = 256,
    SHARED_BATCH_NUMBERS = 8192, /* under `by`, where many instances share the batch */
};
static const double long_silence = 30 * 86400;

struct unit_slot {
    struct unit unit;
    size_t sightings; /* up to ESTABLISHED */
    double silence;   /* seconds on the node's clock since its last row */
    struct unit_clock clock;
    size_t first, last, queued; /* its rows in the batch */
};

/* A value that found the table full. Only its hash is kept, so a flood costs no memory. */
struct stranger {
    uint32_t hash, sightings;
};

struct route {
    const struct model_spec *spec;
    struct estimator *estimator;
    route_retire *retire;
    void *context;

    struct unit_slot **slots; /* as many as `values`, in the same order */
    struct lookup values;
    struct stranger *strangers; /* NULL until the table fills */
    bool closed;                /* no unit can make way, until time passes */
    struct lookup categories;

    size_t width, capacity, queued;
    double *rows;
    uint16_t *next; /* each row's successor for the same slot */
};

/* The table. */

static struct unit_slot *add_slot(struct route *route, struct span value)
{
    struct unit_slot *slot = memory_new(1, sizeof *slot);
    slot->unit.value = memcpy(memory_new(value.length + 1, 1), value.at, value.length);
    slot->unit.instance = instance_new(route->estimator, slot->unit.value);
    slot->unit.established = !route->spec->by;
    route->slots[lookup_add(&route->values, (struct span){slot->unit.value, value.length})] = slot;
    return slot;
}

static void free_slot(struct route *route, struct unit_slot *slot, bool retired)
{
    if (retired && route->retire)
        route->retire(route->context, &slot->unit);
    instance_free(slot->unit.instance);
    free(slot->unit.value);
    free(slot);
}

static void free_slots(struct route *route, bool retired)
{
    size_t count = route->values.count;
    lookup_clear(&route->values);
    for (size_t i = 0; i < count; i++)
        free_slot(route, route->slots[i], retired);
    free(route->strangers);
    route->strangers = NULL;
    route->closed = false;
}

static void retire_slot(struct route *route, size_t index)
{
    size_t count = route->values.count - 1;
    struct unit_slot *slot = route->slots[index];
    lookup_clear(&route->values);
    for (size_t i = 0; i < count; i++) {
        route->slots[i] = route->slots[i + (i >= index)];
        lookup_add(&route->values, span_of(route->slots[i]->unit.value));
    }
    free_slot(route, slot, true);
}

/* The unit to make way for a value seen so often: the oldest of those seen least, or else the
 * one silent longest. LOOKUP_NONE if all have the better claim. */
static size_t weakest(struct route *route, size_t sightings)
{
    size_t least = 0, quietest = 0;
    for (size_t i = 1; i < route->values.count; i++) {
        if (route->slots[i]->sightings < route->slots[least]->sightings)
            least = i;
        if (route->slots[i]->silence > route->slots[quietest]->silence)
            quietest = i;
    }
    if (route->slots[least]->sightings < sightings)
        return least;
    if (sightings < ESTABLISHED)
        return LOOKUP_NONE;
    route->closed = route->slots[quietest]->silence < long_silence;
    return route->closed ? LOOKUP_NONE : quietest;
}

/* Returns how often the value was seen before, if room was made for it, and otherwise 0. */
static size_t make_room(struct route *route, struct span value)
{
    if (!route->strangers)
        route->strangers = memory_new(STRANGERS, sizeof *route->strangers);
    uint32_t hash = lookup_hash(value);
    struct stranger *stranger = &route->strangers[hash / (UINT32_MAX / STRANGERS + 1)];
    if (stranger->hash != hash)
        *stranger = (struct stranger){.hash = hash};
    stranger->sightings += stranger->sightings < ESTABLISHED;
    size_t sightings = stranger->sightings;
    size_t index = sightings > 1 && !route->closed ? weakest(route, sightings) : LOOKUP_NONE;
    if (index == LOOKUP_NONE)
        return 0;
    route_flush(route);
    retire_slot(route, index);
    *stranger = (struct stranger){0};
    return sightings - 1;
}

static bool fit_name(struct span value)
{
    char text[LIMIT_NAME + 1];
    if (value.length > LIMIT_NAME || span_holds(value, '\0'))
        return false;
    memcpy(text, value.at, value.length);
    text[value.length] = '\0';
    return text_is_printable(text);
}

static struct unit_slot *admit(struct route *route, struct span value)
{
    size_t earlier = 0;
    if (!fit_name(value) ||
        (route->values.count == LIMIT_INSTANCES && !(earlier = make_room(route, value))))
        return NULL;
    struct unit_slot *slot = add_slot(route, value);
    slot->sightings = earlier;
    return slot;
}

/* The value's slot, noting that it has `rows` more. NULL if it can have none. */
static inline struct unit_slot *sight(struct route *route, struct span value, size_t rows)
{
    if (!route->spec->by)
        return route->slots[0];
    size_t index = lookup_find(&route->values, value);
    struct unit_slot *slot = index == LOOKUP_NONE ? admit(route, value) : route->slots[index];
    if (slot) {
        slot->silence = 0;
        slot->unit.established = slot->sightings + rows >= ESTABLISHED;
        slot->sightings = slot->unit.established ? ESTABLISHED : slot->sightings + rows;
    }
    return slot;
}

struct route *route_new(const struct model_spec *spec, struct estimator *estimator,
                        route_retire *retire, void *context)
{
    struct route *route = memory_new(1, sizeof *route);
    *route =
        (struct route){.spec = spec, .estimator = estimator, .retire = retire, .context = context};
    route->slots = memory_new(spec->by ? LIMIT_INSTANCES : 1, sizeof(struct unit_slot *));
    route->width = model_row_width(spec);
    route->capacity = spec->by ? SHARED_BATCH_NUMBERS / route->width : BATCH_ROWS;
    for (size_t i = 0; i < spec->categories.count; i++)
        lookup_add(&route->categories, numeral_plain(span_of(spec->categories.items[i])));
    route_reset(route);
    return route;
}

void route_free(struct route *route)
{
    if (!route)
        return;
    free_slots(route, false);
    free(route->slots);
    lookup_free(&route->values);
    lookup_free(&route->categories);
    free(route->rows);
    free(route->next);
    free(route);
}

void route_reset(struct route *route)
{
    free_slots(route, true);
    if (!route->spec->by)
        add_slot(route, span_of(""));
}

bool route_drop(struct route *route, const char *value)
{
    size_t index = lookup_find(&route->values, span_of(value));
    if (index == LOOKUP_NONE)
        return false;
    if (route->spec->by)
        retire_slot(route, index);
    else
        route_reset(route);
    return true;
}

const struct model_spec *route_spec(const struct route *route)
{
    return route->spec;
}

const struct unit *route_unit(const struct route *route, size_t index)
{
    return index < route->values.count ? &route->slots[index]->unit : NULL;
}

const struct unit *route_find(const struct route *route, const char *value)
{
    return route_unit(route, lookup_find(&route->values, span_of(value)));
}

void route_age(struct route *route, double seconds)
{
    route->closed = false;
    for (size_t i = 0; i < route->values.count; i++) {
        struct unit_slot *slot = route->slots[i];
        if (route->spec->by)
            slot->silence += seconds;
        if (route->spec->half_life_seconds > 0 && !slot->clock.running)
            instance_age(slot->unit.instance, seconds);
    }
}

/* Rows. */

bool route_observe(struct route *route, const char *value, const double *rows, size_t count)
{
    struct unit_slot *slot = sight(route, span_of(value), count);
    if (slot)
        instance_observe(slot->unit.instance, rows, count);
    return slot;
}

static void flush_slot(struct route *route, struct unit_slot *slot)
{
    size_t width = route->width, count = slot->queued;
    const double *rows = route->rows + slot->first * width;
    if (!count)
        return;
    if (slot->last - slot->first >= count) {
        /* Its rows lie among others': gather them in the space after the batch. */
        double *gathered = route->rows + route->capacity * width;
        for (size_t i = 0, row = slot->first; i < count; i++, row = route->next[row])
            for (size_t column = 0; column < width; column++)
                gathered[i * width + column] = route->rows[row * width + column];
        rows = gathered;
    }
    slot->queued = 0;
    instance_observe(slot->unit.instance, rows, count);
}

void route_flush(struct route *route)
{
    for (size_t i = 0; route->queued && i < route->values.count; i++)
        flush_slot(route, route->slots[i]);
    route->queued = 0;
}

double *route_row(struct route *route)
{
    if (!route->rows) {
        size_t rows = route->spec->by ? 2 * route->capacity : route->capacity;
        route->rows = memory_resize(NULL, rows * route->width, sizeof *route->rows);
        route->next = memory_new(route->capacity, sizeof *route->next);
    }
    return route->rows + route->queued * route->width;
}

const struct refusal *route_commit(struct route *route, struct span value, double time)
{
    _Static_assert(LIMIT_INSTANCES == 256 && LIMIT_NAME == 255, "the messages name the limits");
    static const struct refusal full = {REJECT_TOO_MANY_INSTANCES, NULL,
                                        "the model already has the limit of 256 values"};
    static const struct refusal unfit = {REJECT_INVALID_VALUE, NULL,
                                         "must be printable UTF-8 of at most 255 bytes"};
    size_t row = route->queued, width = route->width;
    struct unit_slot *slot = sight(route, value, 1);
    if (!slot)
        return fit_name(value) ? &full : &unfit;
    /* Making room empties the batch. */
    if (row != route->queued)
        memcpy(route->rows, route->rows + row * width, width * sizeof *route->rows);

    double half_life = route->spec->half_life_seconds;
    double passed = half_life > 0 ? unit_clock_advance(&slot->clock, time, half_life) : 0;
    if (passed > 0) {
        flush_slot(route, slot);
        instance_age(slot->unit.instance, passed);
    }
    if (slot->queued++)
        route->next[slot->last] = (uint16_t)route->queued;
    else
        slot->first = route->queued;
    slot->last = route->queued;
    if (++route->queued == route->capacity)
        route_flush(route);
    return NULL;
}

bool route_takes_flag(const struct route *route, size_t column)
{
    const struct model_spec *spec = route->spec;
    double row[LIMIT_FIELDS + 1];
    for (size_t i = 0; i < route->width; i++)
        row[i] = i == column ? 2 : 1;
    return (spec->response && column < spec->fields.count) || model_row_check(spec, row);
}

double route_category(const struct route *route, struct span text)
{
    size_t index = lookup_find_alike(&route->categories, numeral_plain(text), NULL);
    return index == LOOKUP_NONE ? NAN : (double)index;
}

double route_value(const struct route *route, size_t column, const char *text)
{
    struct span trimmed = span_trim(span_of(text));
    if (route->categories.count && !column)
        return route_category(route, trimmed);
    double number;
    struct notation notation = {.commas_separate = true};
    const struct refusal *refusal = numeral_read(trimmed, &notation, &number);
    bool read = !refusal || (refusal == &value_is_flag && route_takes_flag(route, column));
    return read && fabs(number) <= LIMIT_MAGNITUDE ? number : NAN;
}

/* Saved state. */

static struct unit_slot *load_slot(struct route *route, struct archive *archive)
{
    char *text = NULL;
    archive_text(archive, &text);
    struct span value = span_of(text);
    struct unit_slot *slot = NULL;
    if (!route->spec->by)
        slot = route->slots[0];
    else if (fit_name(value) && lookup_find(&route->values, value) == LOOKUP_NONE)
        slot = add_slot(route, value);
    archive->failed |= !slot;
    free(text);
    return slot;
}

/* Strangers are saved too, so that a restored route admits what the original would. */
static void archive_strangers(struct route *route, struct archive *archive)
{
    bool any = route->strangers;
    archive_flag(archive, &any);
    if (any && !route->strangers)
        route->strangers = memory_new(STRANGERS, sizeof *route->strangers);
    for (size_t i = 0; any && i < STRANGERS; i++) {
        struct stranger *stranger = &route->strangers[i];
        uint64_t both = (uint64_t)stranger->hash << 32 | stranger->sightings;
        archive_integer(archive, &both);
        *stranger = (struct stranger){(uint32_t)(both >> 32), (uint32_t)both};
        archive->failed |= stranger->sightings > ESTABLISHED;
    }
}

void route_archive(struct route *route, struct archive *archive)
{
    size_t count = route->values.count;
    archive_size(archive, &count, route->spec->by ? LIMIT_INSTANCES : 1);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        struct unit_slot *slot =
            archive_loading(archive) ? load_slot(route, archive) : route->slots[i];
        if (!slot)
            return;
        if (!archive_loading(archive))
            archive_text(archive, &slot->unit.value);
        archive_size(archive, &slot->sightings, ESTABLISHED);
        slot->unit.established = !route->spec->by || slot->sightings == ESTABLISHED;
        archive_numbers(archive, &slot->silence, 1);
        unit_clock_archive(&slot->clock, archive);
        instance_archive(slot->unit.instance, archive);
    }
    archive_strangers(route, archive);
}
