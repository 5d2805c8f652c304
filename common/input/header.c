#include "input/header.h"

#include "base/memory.h"

#include <stdlib.h>

static void pick(struct header *header, size_t field, const char *name)
{
    bool twice = false;
    size_t column = lookup_find_alike(&header->names, span_of(name), &twice);
    if (column != LOOKUP_NONE)
        header->picks[header->pick_count++] = (struct pick){field, column};
    if (twice)
        header->twice = name;
}

static bool names_set(const struct header *header, const struct schema *schema,
                      const struct field_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        if (lookup_find_alike(&header->names, schema->lookup.names[set->fields[i]], NULL) ==
            LOOKUP_NONE)
            return false;
    return true;
}

void header_map(struct header *header, const struct observation *observation)
{
    const struct schema *schema = observation->schema;
    size_t count = schema->lookup.count;
    header->picks = memory_resize(header->picks, count + 1, sizeof *header->picks);
    header->pick_count = 0;
    header->complete = header->numeric = false;
    header->twice = NULL;
    for (size_t field = 0; field < count; field++)
        pick(header, field, schema->fields[field].name);
    for (size_t i = 0; i < header->pick_count; i++)
        header->numeric |= schema->fields[header->picks[i].field].numeric;
    for (size_t i = 0; i < schema->set_count && !header->complete; i++)
        header->complete = names_set(header, schema, &schema->sets[i]);
    if (observation->time_name.at && observation->time_field == count)
        pick(header, count, observation->time_name.at);
}

/* NumPy and gnuplot write the header as a comment, but "#" may also name a column. */
static struct span uncomment(struct span line, char separator)
{
    struct span rest = span_trim(line);
    if (rest.length < 2 || *rest.at != '#' ||
        (rest.at[1] == separator && separator != SEPARATOR_BLANKS))
        return line;
    span_skip(&rest, 1);
    return rest;
}

/* Spreadsheets and web pages pad with no-break spaces too. */
static void split_names(struct cells *cells, struct span line, char separator)
{
    cells_split(cells, uncomment(line, separator), separator);
    for (struct span *name = cells->items; name < cells->items + cells->count; name++) {
        while (name->length >= 2 && !memcmp(name->at, "\xc2\xa0", 2))
            span_skip(name, 2);
        while (name->length >= 2 && !memcmp(span_end(*name) - 2, "\xc2\xa0", 2))
            name->length -= 2;
        *name = span_trim(*name);
    }
}

void header_from_line(struct header *header, struct span line, char separator,
                      const struct observation *observation)
{
    buffer_clear(&header->line);
    buffer_append(&header->line, line.at, line.length);
    split_names(&header->cells, (struct span){header->line.data, line.length}, separator);
    lookup_clear(&header->names);
    for (size_t i = 0, named = cells_filled(&header->cells); i < named; i++)
        lookup_add(&header->names, header->cells.items[i]);
    header->width = header->cells.count;
    header->separator = header->width == 1 ? SEPARATOR_NONE : separator;
    header_map(header, observation);
}

void header_from_names(struct header *header, const struct names *names,
                       const struct observation *observation)
{
    buffer_clear(&header->line);
    lookup_clear(&header->names);
    for (size_t i = 0; i < names->count; i++)
        lookup_add(&header->names, span_of(names->items[i]));
    header->width = names->count;
    header_map(header, observation);
}

/* How many cells name a wanted field: a quick test, before any mapping. */
static size_t count_wanted(struct cells *cells, struct span line, char separator,
                           const struct schema *schema)
{
    size_t count = 0;
    split_names(cells, line, separator);
    for (size_t i = 0; i < cells->count; i++)
        count += lookup_find_alike(&schema->lookup, cells->items[i], NULL) != LOOKUP_NONE;
    return count;
}

bool header_detect(struct header *header, struct span line, char otherwise,
                   const struct observation *observation)
{
    size_t most = 0;
    char best = otherwise;
    for (const char *separator = HEADER_SEPARATORS; *separator; separator++) {
        size_t count = count_wanted(&header->cells, line, *separator, observation->schema);
        if (count <= most)
            continue;
        header_from_line(header, line, *separator, observation);
        if (header->complete) {
            most = count;
            best = *separator;
        }
    }
    header_from_line(header, line, best, observation);
    return header->complete;
}

void header_free(struct header *header)
{
    buffer_free(&header->line);
    cells_free(&header->cells);
    lookup_free(&header->names);
    free(header->picks);
    *header = (struct header){0};
}
