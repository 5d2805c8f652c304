#include "follow/recall.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    NEARBY = 8,       /* rows that may be deleted or edited together without losing the thread */
    OPENING = 64,     /* rows of a file in which an edited one is looked for anywhere */
    FAINT_ROWS = 4,   /* known rows with which a file must open to raise a doubt */
    SURE_DIGITS = 24, /* in a run of rows, which chance then hardly repeats */
    LONG_DIGITS = 256,
};

#define NOWHERE SIZE_MAX

/* A row of the file that is a landmark. */
struct hit {
    struct range range;
    uint64_t row;
    size_t landmark;
    size_t digits; /* that speak for it */
    bool dated;    /* and the only such row in the logbook */
};

struct recall {
    struct landmark *landmarks;
    uint64_t *places; /* of each landmark among the log's rows */
    bool *found;
    size_t count;
    size_t *table, mask; /* landmarks by content, each plus one */
    uint64_t logged;
    bool repeats;
    struct buffer ending;

    struct cutter cutter;
    uint64_t offset, row_end, rows;
    uint64_t familiar;  /* rows at the start that are all in the logbook */
    uint64_t ending_at; /* the offset just past `ending`, or 0 */
    struct hit *hits;
    size_t hit_count;
};

struct recall *recall_new(const struct logbook *book, struct span ending)
{
    struct recall *recall = memory_new(1, sizeof *recall);
    size_t count = recall->count = book->count;
    recall->landmarks = memory_new(count + 1, sizeof *recall->landmarks);
    recall->places = memory_new(count + 1, sizeof *recall->places);
    recall->found = memory_new(count + 1, sizeof *recall->found);
    recall->hits = memory_new(count + 1, sizeof *recall->hits);
    while (recall->mask < 4 * count)
        recall->mask = 2 * recall->mask + 1;
    recall->table = memory_new(recall->mask + 1, sizeof *recall->table);
    recall->logged = book->rows;
    recall->repeats = logbook_repeats(book);
    for (size_t i = 0; i < count; i++) {
        struct landmark landmark = recall->landmarks[i] = book->landmarks[i];
        recall->places[i] = (i ? recall->places[i - 1] + 1 : 0) + landmark.forgotten;
        size_t slot = landmark.content & recall->mask;
        while (recall->table[slot])
            slot = (slot + 1) & recall->mask;
        recall->table[slot] = i + 1;
    }
    if (recall->repeats && ending.length && logbook_ends_distinctly(book))
        buffer_append(&recall->ending, ending.at, ending.length);
    return recall;
}

void recall_free(struct recall *recall)
{
    if (!recall)
        return;
    free(recall->landmarks);
    free(recall->places);
    free(recall->found);
    free(recall->table);
    free(recall->hits);
    buffer_free(&recall->ending);
    buffer_free(&recall->cutter.partial);
    free(recall);
}

bool recall_is_stale(const struct recall *recall, const struct logbook *book)
{
    return recall->logged != book->rows;
}

bool recall_may_come(const struct recall *recall, uint64_t size)
{
    if (recall->offset >= size || !recall->count)
        return false;
    if (recall->repeats)
        return recall->ending.length;
    if (recall->familiar == recall->rows &&
        (recall->landmarks[recall->count - 1].label || size > ROW_BYTES))
        return true;
    /* That file may have reached back among forgotten rows, which show nothing. */
    size_t remembered = 0;
    while (remembered < recall->count && !recall->landmarks[recall->count - ++remembered].forgotten)
        ;
    return recall->logged > recall->count &&
           size / (recall->offset / (recall->rows + 1) + 1) > remembered;
}

/* The landmark after the last one found. */
static size_t expected(const struct recall *recall)
{
    return recall->hit_count ? recall->hits[recall->hit_count - 1].landmark + 1 : 0;
}

/* Each landmark is found once, so a row that the log had twice is new the third time. */
static size_t find_content(const struct recall *recall, uint64_t content, size_t *equal)
{
    size_t best = NOWHERE, next = expected(recall);
    for (size_t slot = content & recall->mask; recall->table[slot];
         slot = (slot + 1) & recall->mask) {
        size_t i = recall->table[slot] - 1;
        if (recall->landmarks[i].content != content)
            continue;
        ++*equal;
        if (!recall->found[i] && (best == NOWHERE || (best < next && i >= next)))
            best = i;
    }
    return best;
}

/* An edited row has the time of a landmark that is due about here. */
static size_t find_edited(const struct recall *recall, struct span row)
{
    size_t next = expected(recall), only = NOWHERE;
    bool near = next && recall->rows - recall->hits[recall->hit_count - 1].row <= NEARBY;
    uint32_t label = near || recall->rows < OPENING ? fingerprint_label(row) : 0;
    for (size_t i = next; label && near && i < next + NEARBY && i < recall->count; i++) {
        if (!recall->found[i] && recall->landmarks[i].label == label)
            return i;
    }
    for (size_t i = 0; label && recall->rows < OPENING && i < recall->count; i++) {
        if (recall->landmarks[i].label != label)
            continue;
        if (only != NOWHERE || recall->found[i])
            return NOWHERE;
        only = i;
    }
    return only;
}

static void take_row(struct recall *recall, struct span row, struct range range)
{
    size_t equal = 0, i = find_content(recall, fingerprint_content(row), &equal);
    recall->familiar += equal && recall->familiar == recall->rows;
    if (!equal)
        i = find_edited(recall, row);
    if (i != NOWHERE && !recall->repeats) {
        struct hit hit = {.range = range, .row = recall->rows, .landmark = i};
        hit.dated = equal == 1 && label_is_dated(recall->landmarks[i].label);
        bool varied = !i || recall->landmarks[i].content != recall->landmarks[i - 1].content;
        for (size_t k = 0; equal && varied && k < row.length; k++)
            hit.digits += is_digit(row.at[k]);
        recall->found[i] = true;
        recall->hits[recall->hit_count++] = hit;
    }
    recall->rows++;
}

static void seek_ending(struct recall *recall, struct span bytes)
{
    size_t length = recall->ending.length;
    size_t back = recall->offset < length ? (size_t)recall->offset : length;
    const char *from = bytes.at - back;
    const char *at = memmem(from, back + bytes.length, recall->ending.data, length);
    if (at)
        recall->ending_at = recall->offset - back + (size_t)(at - from) + length;
}

void recall_feed(struct recall *recall, struct span bytes)
{
    if (recall->ending.length && !recall->ending_at)
        seek_ending(recall, bytes);
    recall->offset += bytes.length;
    for (struct span row; !(recall->repeats && recall->rows >= FAINT_ROWS) &&
                          cutter_next(&recall->cutter, &bytes, &row);) {
        struct range range = {recall->row_end, recall->offset - bytes.length};
        take_row(recall, row, range);
        recall->row_end = range.end;
    }
    if (recall->repeats)
        recall->row_end = recall->offset;
}

/* Whether two hits are as far apart in the file as they were in the log. */
static bool in_step(const struct recall *recall, const struct hit *before, const struct hit *hit)
{
    return hit->row - before->row ==
           recall->places[hit->landmark] - recall->places[before->landmark];
}

/* A lone row with no date that is out of order is a new one that happens to equal an old one. */
static bool is_chance(const struct recall *recall, const struct hit *before, const struct hit *hit)
{
    return before && hit->landmark < before->landmark &&
           !label_is_dated(recall->landmarks[hit->landmark].label) &&
           !(hit + 1 < recall->hits + recall->hit_count && in_step(recall, hit, hit + 1));
}

/* The rows forgotten among the landmarks from `first` to `last`. */
static uint64_t forgotten(const struct recall *recall, size_t first, size_t last)
{
    uint64_t rows = 0;
    for (size_t i = first; i <= last && i < recall->count; i++)
        rows += recall->landmarks[i].forgotten;
    return rows;
}

void ranges_add(struct ranges *ranges, struct range range)
{
    struct range *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;
    if (last && range.start <= last->end) {
        last->end = range.end > last->end ? range.end : last->end;
    } else if (range.start < range.end) {
        ranges->items = memory_grow(ranges->items, ranges->count, &ranges->capacity, sizeof range);
        ranges->items[ranges->count++] = range;
    }
}

/* Adds a hit, with the rows since the one before if they may be forgotten ones. */
static void add_hit(const struct recall *recall, const struct hit *before, const struct hit *hit,
                    struct recollection *result)
{
    struct range range = hit->range;
    size_t i = hit->landmark;
    if (forgotten(recall, i > NEARBY ? i - NEARBY : 0, i) ||
        (before && forgotten(recall, before->landmark + 1, before->landmark + NEARBY))) {
        range.start = before ? before->range.end : 0;
        result->crowded |=
            before && before->landmark < i &&
            hit->row - before->row > recall->places[i] - recall->places[before->landmark];
    }
    ranges_add(&result->counted, range);
}

/* After the last hit may come forgotten rows, but not so many as to pass two more landmarks. */
static void add_rest(const struct recall *recall, const struct hit *last, uint64_t known, bool live,
                     struct recollection *result)
{
    uint64_t rest = recall->rows - last->row - 1;
    uint64_t room = forgotten(recall, last->landmark + 1, last->landmark + 2);
    result->guessed = rest && room && recall->row_end > known;
    if (result->guessed && !(live && known > last->range.end) && rest <= room + 1)
        ranges_add(&result->counted, (struct range){last->range.end, recall->row_end});
}

static void weigh_hits(const struct recall *recall, uint64_t known, bool live,
                       struct recollection *result)
{
    const struct hit *before = NULL;
    size_t run = 0, longest = 0;
    bool dated = false;
    for (const struct hit *hit = recall->hits; hit < recall->hits + recall->hit_count; hit++) {
        if (is_chance(recall, before, hit))
            continue;
        add_hit(recall, before, hit, result);
        run = hit->digits + (before && in_step(recall, before, hit) ? run : 0);
        longest = run > longest ? run : longest;
        dated |= hit->dated;
        result->latest |= hit->landmark + NEARBY >= recall->count;
        before = hit;
    }
    if (!before)
        return;
    add_rest(recall, before, known, live, result);
    result->newest = recall->found[recall->count - 1];
    result->finished = before->landmark + 1 == recall->count;
    if (dated || (result->latest && longest >= SURE_DIGITS))
        result->likeness = LIKENESS_SURE;
    else if (longest >= LONG_DIGITS)
        result->likeness = LIKENESS_LIKELY;
}

struct recollection recall_conclude(const struct recall *recall, uint64_t known, bool live)
{
    struct recollection result = {0};
    if (recall->familiar >= FAINT_ROWS)
        result.likeness = LIKENESS_FAINT;
    ranges_add(&result.counted, (struct range){0, known});
    ranges_add(&result.counted, (struct range){0, recall->ending_at});
    if (recall->ending_at) {
        result.likeness = LIKENESS_SURE;
        result.latest = result.finished = true;
    }
    weigh_hits(recall, known, live, &result);
    result.blank = recall->hit_count == recall->rows && recall->count &&
                   recall->landmarks[recall->count - 1].label;
    for (size_t i = 0; i < recall->hit_count; i++)
        result.blank &= !recall->landmarks[recall->hits[i].landmark].label;
    const struct range *first = result.counted.items;
    result.news = !first || first->start || first->end < recall->row_end;
    return result;
}
