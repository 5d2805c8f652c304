#include "report/sheet.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *__attribute__((format(printf, 1, 0))) printable(const char *format, va_list arguments)
{
    char *text = memory_vformat(format, arguments);
    text_make_printable(text);
    return text;
}

void sheet_cell(struct sheet *sheet, const char *format, ...)
{
    sheet->cells = memory_grow(sheet->cells, sheet->count, &sheet->capacity, sizeof *sheet->cells);
    va_list arguments;
    va_start(arguments, format);
    sheet->cells[sheet->count++] = printable(format, arguments);
    va_end(arguments);
}

void sheet_heading(struct sheet *sheet, const char *titles)
{
    do {
        size_t length = strcspn(titles, "|");
        sheet_cell(sheet, "%.*s", (int)length, titles);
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

static void write_row(const struct sheet *sheet, char *const *cells, const int *widths,
                      struct buffer *out)
{
    int spaces = 0; /* held back, so that no line ends in them */
    for (size_t i = 0; sheet->layout[i]; i++) {
        int padding = widths[i] - width_of(cells[i]);
        bool right = sheet->layout[i] == 'r';
        spaces += (widths[i] ? 2 : 0) + (right ? padding : 0);
        if (*cells[i]) {
            buffer_format(out, "%*s%s", spaces, "", cells[i]);
            spaces = 0;
        }
        spaces += right ? 0 : padding;
    }
    buffer_text(out, "\n");
}

void sheet_finish(struct sheet *sheet, struct buffer *out)
{
    size_t columns = strlen(sheet->layout);
    int *widths = memory_new(columns, sizeof *widths);
    for (size_t row = 0; row + columns <= sheet->count; row += columns)
        for (size_t i = 0; i < columns; i++)
            if (width_of(sheet->cells[row + i]) > widths[i])
                widths[i] = width_of(sheet->cells[row + i]);
    for (size_t row = 0; row + columns <= sheet->count; row += columns)
        write_row(sheet, sheet->cells + row, widths, out);
    free(widths);
    sheet_clear(sheet);
}

void sheet_clear(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->count; i++)
        free(sheet->cells[i]);
    free(sheet->cells);
    *sheet = (struct sheet){.layout = sheet->layout};
}

void sheet_line(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = printable(format, arguments);
    va_end(arguments);
    buffer_format(out, "%s\n", text);
    free(text);
}
