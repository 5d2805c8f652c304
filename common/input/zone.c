#include "input/zone.h"

#include "base/memory.h"
#include "input/calendar.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { HEAD = 44, TYPE = 6, NAME = 8, HOUR = 3600, FIRST_YEAR = 1970, LAST_YEAR = 2100 };

/* A stretch of time under one offset. */
struct era {
    double start;
    int offset;
    char name[NAME];
};

struct zone {
    size_t count;
    struct era eras[]; /* in order; the first starts at minus infinity */
};

static void add_era(struct zone *zone, struct era era)
{
    if (zone->count && era.start <= zone->eras[zone->count - 1].start)
        return;
    zone->eras[zone->count++] = era;
}

/* The rule that ends the file, for the years after its table: CET-1CEST,M3.5.0,M10.5.0/3. */

struct zone_change {
    struct era era;
    long month, week, weekday; /* week 5 is the last; weekday 0 is Sunday */
    int clock;                 /* as clocks show it before the change */
};

static void take_name(char **at, char name[NAME])
{
    bool bracketed = **at == '<';
    *at += bracketed;
    size_t length = strcspn(*at, bracketed ? ">" : "+-0123456789,");
    snprintf(name, NAME, "%.*s", (int)length, *at);
    *at += length + ((*at)[length] == '>');
}

static int take_clock(char **at)
{
    int sign = **at == '-' ? -1 : 1, seconds = 0;
    *at += **at == '-';
    for (int unit = HOUR; unit && (unit == HOUR || **at == ':'); unit /= 60)
        seconds += unit * (int)(strtoul(*at + (unit < HOUR), at, 10) % 1000);
    return sign * seconds;
}

static bool take_after(char **at, const char *prefix, long most, long *number)
{
    if (strncmp(*at, prefix, strlen(prefix)) != 0)
        return false;
    *number = strtol(*at + strlen(prefix), at, 10);
    return *number >= 0 && *number <= most;
}

static bool take_change(char **at, struct zone_change *change)
{
    if (!take_after(at, ",M", 12, &change->month) || !take_after(at, ".", 5, &change->week) ||
        !take_after(at, ".", 6, &change->weekday))
        return false;
    bool stated = **at == '/';
    *at += stated;
    change->clock = stated ? take_clock(at) : 2 * HOUR;
    return true;
}

static void add_change(struct zone *zone, const struct zone_change *change, int year, int before)
{
    int64_t first = calendar_days(year, (int)change->month, 1); /* day 0 was a Thursday */
    int64_t day = first + (change->weekday + 7 - (first + 4) % 7) % 7 + 7 * (change->week - 1);
    if (day >= calendar_days(year, (int)change->month + 1, 1))
        day -= 7;
    struct era era = change->era;
    era.start = (double)(day * CALENDAR_DAY + change->clock - before);
    add_era(zone, era);
}

/* A rule of another form says that the last offset stays. */
static void follow_rule(struct zone *zone, char *at)
{
    struct zone_change winter = {0}, summer = {0};
    take_name(&at, winter.era.name);
    winter.era.offset = -take_clock(&at);
    take_name(&at, summer.era.name);
    summer.era.offset = *at == ',' ? winter.era.offset + HOUR : -take_clock(&at);
    if (!take_change(&at, &summer) || !take_change(&at, &winter))
        return;
    const struct zone_change *first = summer.month < winter.month ? &summer : &winter;
    const struct zone_change *second = first == &summer ? &winter : &summer;
    for (int year = FIRST_YEAR; year <= LAST_YEAR; year++) {
        add_change(zone, first, year, second->era.offset);
        add_change(zone, second, year, first->era.offset);
    }
}

/* The table. */

static uint64_t big_endian(const char *at, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | (unsigned char)at[i];
    return number;
}

struct zone_block {
    size_t changes, types, letters, leaps;
    const char *data;
};

/* Moves past a head and its data, in which a time has `width` bytes. */
static bool take_block(struct span *file, size_t width, struct zone_block *block)
{
    if (file->length < HEAD || memcmp(file->at, "TZif", 4) != 0)
        return false;
    const uint64_t sizes[] = {1, 1, width + 4, width + 1, TYPE, 1};
    uint64_t counts[COUNT_OF(sizes)], length = HEAD;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        counts[i] = big_endian(file->at + 20 + 4 * i, 4);
        length += counts[i] * sizes[i];
    }
    if (length > file->length)
        return false;
    *block = (struct zone_block){(size_t)counts[3], (size_t)counts[4], (size_t)counts[5],
                                 (size_t)counts[2], file->at + HEAD};
    span_skip(file, (size_t)length);
    return true;
}

static bool add_typed(struct zone *zone, const struct zone_block *block, double start, size_t type)
{
    if (type >= block->types)
        return false;
    const char *types = block->data + 9 * block->changes, *letters = types + TYPE * block->types;
    size_t name = (unsigned char)types[TYPE * type + 5];
    struct era era = {start, (int32_t)big_endian(types + TYPE * type, 4), ""};
    for (size_t i = 0; i + 1 < NAME && name + i < block->letters; i++)
        era.name[i] = letters[name + i];
    add_era(zone, era);
    return true;
}

struct zone *zone_parse(struct span file)
{
    /* The first block has times of 32 bits, for old programs. Unix time has no leap seconds. */
    struct zone_block block;
    if (!take_block(&file, 4, &block) || !take_block(&file, 8, &block) || block.leaps)
        return NULL;
    size_t most = 1 + block.changes + (size_t)2 * (LAST_YEAR + 1 - FIRST_YEAR);
    struct zone *zone = memory_new(1, sizeof *zone + most * sizeof *zone->eras);
    bool sound = add_typed(zone, &block, -INFINITY, 0);
    for (size_t i = 0; sound && i < block.changes; i++)
        sound = add_typed(zone, &block, (double)(int64_t)big_endian(block.data + 8 * i, 8),
                          (unsigned char)block.data[8 * block.changes + i]);
    if (!sound) {
        free(zone);
        return NULL;
    }
    char rule[128] = "";
    if (file.length > 2 && file.length < sizeof rule)
        memcpy(rule, file.at + 1, file.length - 2);
    follow_rule(zone, rule);
    return zone;
}

struct zone *zone_copy(const struct zone *zone)
{
    return memory_copy(zone, 1, sizeof *zone + zone->count * sizeof *zone->eras);
}

/* The last era that has started by that time, which is Unix time or else as its clocks show it. */
static inline const struct era *find(const struct zone *zone, double time, bool local)
{
    const struct era *era = zone->eras;
    for (size_t left = zone->count; left > 1; left -= left / 2)
        if (era[left / 2].start + (local ? era[left / 2].offset : 0) <= time)
            era += left / 2;
    return era;
}

int zone_offset(const struct zone *zone, double time)
{
    return find(zone, time, false)->offset;
}

void zone_local_offsets(const struct zone *zone, double local, int *first, int *second)
{
    const struct era *era = find(zone, local, true);
    bool twice = era > zone->eras && local - era[-1].offset < era->start;
    *first = era[-twice].offset;
    *second = era->offset;
}

bool zone_named_offset(const struct zone *zone, struct span name, double local, int *offset)
{
    size_t now = (size_t)(find(zone, local, true) - zone->eras);
    const size_t nearest[] = {now, now - 1, now + 1};
    for (size_t i = 0; i < COUNT_OF(nearest); i++)
        if (nearest[i] < zone->count && span_equal(span_of(zone->eras[nearest[i]].name), name)) {
            *offset = zone->eras[nearest[i]].offset;
            return true;
        }
    return false;
}
