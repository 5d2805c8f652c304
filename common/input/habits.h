/* How one source writes each of its fields, which outlasts headers and reloads. All zeros is
 * empty. */
#ifndef INPUT_HABITS_H
#define INPUT_HABITS_H

#include "input/numeral.h"

enum { HABIT_READS = 16 }; /* after which a field's plain numbers are not looked at */

struct field_habit {
    uint64_t field;                /* a digest of its name */
    char unit[NUMERAL_UNIT + 1];   /* "" for plain numbers */
    size_t reads;                  /* with that unit, up to HABIT_READS */
    bool whole, hundreds, guessed; /* as in struct notation */
};

struct habits {
    struct field_habit *items;
    size_t count, capacity;
};

/* Adds the field if it is new, and returns its position. */
size_t habits_find(struct habits *habits, const char *field);
/* Reads a number, perhaps with a unit, as numeral_read() does. The unit must stay the same. */
const struct refusal *habit_read(struct field_habit *habit, struct span text,
                                 struct notation *notation, double *number);
void habits_archive(struct habits *habits, struct archive *archive);
void habits_free(struct habits *habits);

#endif
