/* One unit's open periods, and how far each of its fields has come. */
#ifndef ROW_MEMBER_H
#define ROW_MEMBER_H

#include "row/progress.h"
#include "row/roster.h"
#include "row/runs.h"

struct sum {
    double total, count;
};

/* What one unit has had in one period. */
struct cell {
    double index;      /* the period's start over its length */
    double due;        /* on the node's clock: when the grace has run out */
    double utc_offset; /* of its last line */
    bool stamped;      /* some line had a time of its own */
    bool unjudged;     /* some line could not be put to `when` by itself */
    bool answered;     /* the sink's `answer` has had its row, or is not to have it */
    struct sum sums[]; /* one for each term */
};

/* The values of one field of one unit, by whatever input they come. */
struct field_series {
    struct progress progress;
    double first; /* the earliest time */
    double pace;  /* the least time from one value to the next */
    size_t steps; /* on which that rests, counted no further than matters */
    bool stamped; /* its last line had a time of its own */
};

struct unit_periods {
    struct roster_entry entry;
    struct cell **cells; /* in order of time */
    size_t count, capacity;
    size_t passed; /* places in the allocation before `cells`, left by those that closed */
    struct runs closed;
    uint64_t known;               /* a bit for each field that it has had a value of */
    struct field_series series[]; /* one for each term; only those of fields are used */
};

/* For member_seek(). */
size_t member_search(const struct unit_periods *member, double index);

/* The place of the first cell from this period on, or the count. It is nearly always at an end. */
static inline size_t member_seek(const struct unit_periods *member, double index)
{
    if (!member->count || member->cells[0]->index >= index)
        return 0;
    double last = member->cells[member->count - 1]->index;
    return last <= index ? member->count - (last == index) : member_search(member, index);
}

/* NULL if the period is not open. */
static inline struct cell *member_cell(const struct unit_periods *member, double index)
{
    size_t at = member_seek(member, index);
    return at < member->count && member->cells[at]->index == index ? member->cells[at] : NULL;
}

struct cell *member_open(struct unit_periods *member, double index, size_t terms);
/* Frees the cells from place `from` to before `to`. */
void member_remove(struct unit_periods *member, size_t from, size_t to);
void member_clear(struct unit_periods *member);
/* Loaded cells are due at `due`, and the unit counts as just heard. */
void member_archive(struct unit_periods *member, struct archive *archive, size_t terms, double due);

void series_note(struct field_series *series, double time, bool stamped, double now, double period);
/* When its next value would be stamped, if its pace is known; otherwise the time of its last. */
double series_next(const struct field_series *series);

#endif
