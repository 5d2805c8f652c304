#include "input/cells.h"

#include "base/limits.h"
#include "base/memory.h"

#include <stdlib.h>

static inline const char *skip_padding(const char *at, const char *end, char separator)
{
    while (at < end && is_blank(*at) && (*at == ' ' || separator != '\t'))
        at++;
    return at;
}

static inline const char *find_separator(struct span row, const char *at, char separator)
{
    if (separator != SEPARATOR_BLANKS)
        return scan_for(row, at, separator);
    while (at < span_end(row) && !is_blank(*at))
        at++;
    return at;
}

/* Rewrites a cell in which "" stands for a quote. */
static struct span undouble(struct cells *cells, struct span row, struct span cell)
{
    /* Room for the whole row at once, so that earlier cells do not move. */
    char *start = buffer_reserve(&cells->scratch, row.length - cells->scratch.length), *out = start;
    for (size_t i = 0; i < cell.length; i += 1 + (cell.at[i] == '"'))
        *out++ = cell.at[i];
    cells->scratch.length += (size_t)(out - start);
    return span_between(start, out);
}

/* From an opening quote; returns what follows the closing one, or NULL if there is none. */
static const char *read_quoted(struct cells *cells, struct span row, const char *opening,
                               struct span *cell)
{
    const char *end = span_end(row), *quote = scan_for(row, opening + 1, '"');
    bool doubled = false;
    for (; end - quote > 1 && quote[1] == '"'; doubled = true)
        quote = scan_for(row, quote + 2, '"');
    if (quote == end)
        return NULL;
    *cell = span_between(opening + 1, quote);
    if (doubled)
        *cell = undouble(cells, row, *cell);
    return quote + 1;
}

static bool grow(struct cells *cells)
{
    if (cells->capacity >= LIMIT_COLUMNS)
        return false;
    cells->capacity = cells->capacity ? 2 * cells->capacity : 8;
    cells->items = memory_resize(cells->items, cells->capacity, sizeof *cells->items);
    return true;
}

/* Moves *at to the separator after a cell that may open with padding or a quote. */
static __attribute__((noinline)) enum split
read_any(struct cells *cells, struct span row, char separator, const char **at, struct span *cell)
{
    const char *start = skip_padding(*at, span_end(row), separator);
    bool quoted = start < span_end(row) && *start == '"';
    if (quoted && !(start = read_quoted(cells, row, start, cell)))
        return SPLIT_OPEN_QUOTE;
    *at = find_separator(row, start, separator);
    struct span bare = span_trim(span_between(start, *at));
    *cell = quoted ? span_trim(*cell) : bare;
    return quoted && bare.length ? SPLIT_STRAY_QUOTE : SPLIT_DONE;
}

/* Goes on at `at`, with `count` cells already split. */
static __attribute__((noinline)) enum split split_rest(struct cells *cells, struct span row,
                                                       char separator, const char *at, size_t count)
{
    cells->count = cells->scratch.length = 0;
    for (const char *end = span_end(row);; at++) {
        if (count == cells->capacity && !grow(cells))
            return SPLIT_TOO_WIDE;
        struct span *cell = &cells->items[count++];
        if (at < end && (unsigned char)*at > '"') {
            const char *start = at;
            at = find_separator(row, at, separator);
            size_t length = (size_t)(at - start);
            while (length && is_blank(start[length - 1]))
                length--;
            *cell = (struct span){start, length};
        } else {
            const char *moved = at;
            enum split split = read_any(cells, row, separator, &moved, cell);
            if (split != SPLIT_DONE) {
                cells->unsound = count - 1;
                return split;
            }
            at = moved;
        }
        if (at == end) {
            cells->count = count;
            return SPLIT_DONE;
        }
    }
}

/* Most rows have no padding or quotes, and can do with a loop that calls nothing. */
enum split cells_split(struct cells *cells, struct span row, char separator)
{
    if (separator == SEPARATOR_BLANKS) {
        row = span_trim(row);
        return split_rest(cells, row, separator, row.at, 0);
    }
    const char *at = row.at, *end = span_end(row);
    size_t count = 0;
    while (count < cells->capacity && at < end && (unsigned char)*at > '"') {
        const char *stop = scan_for(row, at, separator);
        if (stop > at && is_blank(stop[-1]))
            break;
        cells->items[count++] = span_between(at, stop);
        if (stop == end) {
            cells->count = count;
            return SPLIT_DONE;
        }
        at = stop + 1;
    }
    return split_rest(cells, row, separator, at, count);
}

char cells_split_any(struct cells *cells, struct span row, enum split *split)
{
    char best = SEPARATOR_BLANKS;
    size_t most = 1;
    for (const char *separator = "\t;,"; *separator; separator++) {
        *split = cells_split(cells, row, *separator);
        size_t count = *split == SPLIT_TOO_WIDE     ? SIZE_MAX
                       : *split == SPLIT_OPEN_QUOTE ? cells->unsound + 1
                                                    : cells->count;
        if (count > most) {
            most = count;
            best = *separator;
        }
    }
    *split = cells_split(cells, row, best);
    return best;
}

void cells_pad(struct cells *cells, size_t count)
{
    while (cells->count < count && (cells->count < cells->capacity || grow(cells)))
        cells->items[cells->count++] = span_of("");
}

size_t cells_filled(const struct cells *cells)
{
    size_t count = cells->count;
    while (count && !cells->items[count - 1].length)
        count--;
    return count;
}

void cells_free(struct cells *cells)
{
    free(cells->items);
    buffer_free(&cells->scratch);
    *cells = (struct cells){0};
}
