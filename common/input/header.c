#include "input/header.h"

#include "base/memory.h"
#include "input/timestamp.h"

#include <stdlib.h>

/* Its own name comes first, and then its patterns in their order. */
static size_t find_column(const struct header *header, const struct observation *observation,
                          size_t field, bool *twice)
{
    const struct lookup *names = &header->names;
    size_t column = lookup_find_alike(names, span_of(observation->fields[field].name), twice);
    if (column != LOOKUP_NONE || !observation->fields[field].from)
        return column;
    for (size_t i = 0, best = LOOKUP_NONE; i < names->count; i++) {
        size_t pattern = observation_alias(observation, field, names->names[i]);
        if (pattern != LOOKUP_NONE && pattern <= best) {
            *twice = pattern == best;
            best = pattern;
            column = i;
        }
    }
    return column;
}

size_t header_column(const struct header *header, size_t field)
{
    for (size_t i = 0; i < header->pick_count; i++)
        if (header->picks[i].field == field)
            return header->picks[i].column;
    return LOOKUP_NONE;
}

bool header_picks_column(const struct header *header, size_t column)
{
    for (size_t i = 0; i < header->pick_count; i++)
        if (header->picks[i].column == column)
            return true;
    return false;
}

struct span header_repeated_name(const struct header *header)
{
    for (size_t i = 0; i < header->names.count; i++) {
        struct span name = header->names.names[i];
        if (name.length && lookup_find(&header->names, name) != i)
            return name;
    }
    return (struct span){0};
}

bool cell_is_value(struct span cell)
{
    size_t sign = cell.length > 1 && (*cell.at == '-' || *cell.at == '+' || *cell.at == '.');
    double number;
    if (cell.length && is_digit(cell.at[sign]))
        return true;
    const struct refusal *refusal = numeral_read(cell, &(struct notation){0}, &number);
    return !refusal || refusal == &value_missing || timestamp_is_evident(cell);
}

static const char *first_absent(const struct header *header, const struct observation *observation,
                                const size_t *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!observation->fields[fields[i]].constant &&
            header_column(header, fields[i]) == LOOKUP_NONE)
            return observation->fields[fields[i]].name;
    return NULL;
}

const char *header_lacks(const struct header *header, const struct observation *observation)
{
    const struct schema *schema = observation->schema;
    if (observation->wide)
        return first_absent(header, observation, observation->time_fields, observation->time_count);
    if (observation->narrow)
        return first_absent(header, observation,
                            (size_t[]){observation->label_field, observation->value_field}, 2);
    const char *lacking = NULL;
    for (size_t i = schema->set_count; i--;)
        if (!(lacking =
                  first_absent(header, observation, schema->sets[i].fields, schema->sets[i].count)))
            break;
    return lacking;
}

/* With no time to look for, a wide table's header is a line of names. Units may go by numbers if
 * the first column is plainly the time. */
static bool names_units(const struct header *header)
{
    const struct lookup *names = &header->names;
    if (names->count < 2)
        return false;
    bool numbered = timestamp_is_named(names->names[0]);
    for (size_t i = 0; i < names->count && !numbered; i++)
        if (names->names[i].length && cell_is_value(names->names[i]))
            return false;
    return true;
}

void header_map(struct header *header, const struct observation *observation)
{
    header->picks =
        memory_resize(header->picks, observation->field_count + 1, sizeof *header->picks);
    header->pick_count = 0;
    header->numeric = false;
    header->twice = NULL;
    for (size_t field = 0; field < observation->field_count; field++) {
        const struct field_reading *reading = &observation->fields[field];
        if (reading->constant || (observation->wide && !observation_is_time(observation, field)))
            continue;
        bool twice = false;
        size_t column = find_column(header, observation, field, &twice);
        if (column == LOOKUP_NONE)
            continue;
        header->picks[header->pick_count++] = (struct pick){field, column};
        header->numeric |= reading->numeric;
        header->twice = twice ? reading->name : header->twice;
    }
    if (observation->wide && header_repeated_name(header).length)
        header->twice = observation->fields[observation->label_field].name;
    header->complete = observation->wide && !observation->time_count
                           ? names_units(header)
                           : header->pick_count && !header_lacks(header, observation) &&
                                 observation->schema->set_count;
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
                           const struct observation *observation)
{
    size_t count = 0;
    split_names(cells, line, separator);
    for (size_t i = 0; i < cells->count; i++)
        count += observation_wants(observation, cells->items[i]);
    return count;
}

bool header_detect(struct header *header, struct span line, char otherwise,
                   const struct observation *observation)
{
    size_t most = 0;
    char best = otherwise;
    if (observation->wide) {
        best = cells_split_any(&header->cells, line, &(enum split){0});
        header_from_line(header, line, best, observation);
        best = header->complete ? best : otherwise;
    }
    for (const char *separator = HEADER_SEPARATORS; *separator && !observation->wide; separator++) {
        size_t count = count_wanted(&header->cells, line, *separator, observation);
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
