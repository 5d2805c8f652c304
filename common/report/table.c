#include "report/table.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *__attribute__((format(printf, 1, 0))) printable(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return memory_text("?");
    text_make_printable(text);
    return text;
}

void table_cell(struct table *table, const char *format, ...)
{
    if (table->count == table->capacity) {
        table->capacity = 2 * table->capacity + 32;
        table->cells = memory_resize(table->cells, table->capacity, sizeof *table->cells);
    }
    va_list arguments;
    va_start(arguments, format);
    table->cells[table->count++] = printable(format, arguments);
    va_end(arguments);
}

void table_heading(struct table *table, const char *titles)
{
    do {
        size_t length = strcspn(titles, "|");
        table_cell(table, "%.*s", (int)length, titles);
        titles += length;
    } while (*titles++);
}

/* In characters: the bytes that do not continue one. */
static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += ((unsigned char)*text & 0xc0) != 0x80;
    return width;
}

static void write_row(const struct table *table, char *const *cells, const int *widths,
                      struct buffer *out)
{
    int spaces = 0; /* held back, so that no line ends in them */
    for (size_t i = 0; table->layout[i]; i++) {
        int padding = widths[i] - width_of(cells[i]);
        bool right = table->layout[i] == 'r';
        spaces += (widths[i] ? 2 : 0) + (right ? padding : 0);
        if (*cells[i]) {
            buffer_format(out, "%*s%s", spaces, "", cells[i]);
            spaces = 0;
        }
        spaces += right ? 0 : padding;
    }
    buffer_text(out, "\n");
}

void table_finish(struct table *table, struct buffer *out)
{
    size_t columns = strlen(table->layout);
    int *widths = memory_new(columns, sizeof *widths);
    for (size_t row = 0; row + columns <= table->count; row += columns)
        for (size_t i = 0; i < columns; i++)
            if (width_of(table->cells[row + i]) > widths[i])
                widths[i] = width_of(table->cells[row + i]);
    for (size_t row = 0; row + columns <= table->count; row += columns)
        write_row(table, table->cells + row, widths, out);
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i]);
    free(table->cells);
    free(widths);
    *table = (struct table){.layout = table->layout};
}

void table_line(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = printable(format, arguments);
    va_end(arguments);
    buffer_format(out, "%s\n", text);
    free(text);
}
