#include "input/habits.h"

#include "base/digest.h"
#include "base/memory.h"

#include <stdlib.h>

static const struct refusal other_unit = {REJECT_NOT_A_NUMBER, NULL,
                                          "its unit is not that of the earlier values"};

size_t habits_find(struct habits *habits, const char *field)
{
    uint64_t digest = digest_of(field, strlen(field));
    for (size_t i = 0; i < habits->count; i++)
        if (habits->items[i].field == digest)
            return i;
    habits->items =
        memory_grow(habits->items, habits->count, &habits->capacity, sizeof *habits->items);
    habits->items[habits->count] = (struct field_habit){.field = digest};
    return habits->count++;
}

const struct refusal *habit_read(struct field_habit *habit, struct span text,
                                 struct notation *notation, double *number)
{
    struct span unit = numeral_take_unit(&text);
    notation->whole = habit->whole;
    notation->hundreds = habit->hundreds;
    notation->guessed = habit->guessed;
    const struct refusal *refusal = numeral_read(text, notation, number);
    if (refusal)
        return refusal;
    if (!span_equal(unit, span_of(habit->unit))) {
        /* One odd first value must not cost all the plain numbers after it. */
        if (habit->reads > !unit.length)
            return &other_unit;
        memcpy(habit->unit, unit.at, unit.length);
        habit->unit[unit.length] = '\0';
    }
    habit->reads += habit->reads < HABIT_READS;
    habit->whole = notation->whole;
    habit->hundreds = notation->hundreds;
    habit->guessed = notation->guessed;
    return NULL;
}

void habits_archive(struct habits *habits, struct archive *archive)
{
    archive_size(archive, &habits->count, archive->left / sizeof(uint64_t));
    if (archive_loading(archive)) {
        habits->capacity = habits->count;
        free(habits->items);
        habits->items = memory_new(habits->count, sizeof *habits->items);
    }
    for (size_t i = 0; i < habits->count; i++) {
        struct field_habit *habit = &habits->items[i];
        archive_integer(archive, &habit->field);
        archive_bytes(archive, habit->unit, NUMERAL_UNIT);
        archive_size(archive, &habit->reads, HABIT_READS);
        archive_flag(archive, &habit->whole);
        archive_flag(archive, &habit->hundreds);
        archive_flag(archive, &habit->guessed);
    }
}

void habits_free(struct habits *habits)
{
    free(habits->items);
    *habits = (struct habits){0};
}
