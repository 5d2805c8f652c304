#include "page/page.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char page_style[] = {
#include "common/page/style.css.inc"
    0};

void page_text(struct buffer *page, const char *text)
{
    char *copy = memory_text(text);
    text_make_printable(copy);
    for (const char *at = copy; *at; at++)
        if (strchr("<>&\"'", *at))
            buffer_format(page, "&#%d;", *at);
        else
            buffer_append(page, at, 1);
    free(copy);
}

void page_query_text(struct buffer *page, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        buffer_format(page, isalnum(*at) || strchr("/-_.", *at) ? "%c" : "%%%02X", *at);
}

void page_element(struct buffer *page, const char *tag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vformat(format, arguments);
    va_end(arguments);
    buffer_format(page, "<%s>", tag);
    page_text(page, text);
    buffer_format(page, "</%.*s>", (int)strcspn(tag, " "), tag);
    free(text);
}

const char *page_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

void page_begin(struct buffer *page, const char *title, const char *head)
{
    buffer_text(page, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
                      "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">");
    page_element(page, "title", "%s", title);
    buffer_format(page, head ? "%s" : "<style>%s</style>", head ? head : page_style);
    buffer_text(page, "</head>\n<body><main>");
}

void page_end(struct buffer *page)
{
    buffer_text(page, "</main></body></html>\n");
}

void page_section(struct buffer *page, const char *heading, const char *note)
{
    buffer_text(page, "\n");
    page_element(page, "h2", "%s", heading);
    page_element(page, "p class=\"note\"", "%s", note);
}

void page_table(struct buffer *page, const char *id, struct sheet *sheet)
{
    size_t columns = strlen(sheet->layout);
    buffer_format(page, "\n<div class=\"table\" tabindex=\"0\"><table id=\"%s\"><thead>", id);
    for (size_t at = 0; at + columns <= sheet->count; at += columns) {
        buffer_text(page, at && *sheet->cells[at] ? "<tr class=\"first\">" : "<tr>");
        for (size_t i = 0; i < columns; i++) {
            char tag[16];
            snprintf(tag, sizeof tag, "t%c class=\"%c\"", at ? 'd' : 'h', sheet->layout[i]);
            page_element(page, tag, "%s", sheet->cells[at + i]);
        }
        buffer_text(page, at ? "</tr>\n" : "</tr></thead><tbody>\n");
    }
    buffer_text(page, "</tbody></table></div>\n");
    sheet_clear(sheet);
}

const char *page_colour(size_t index)
{
    /* After Okabe and Ito's palette. */
    static const char *const colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                          "#56b4e9", "#d55e00", "#6f4e9c", "#8c7a00"};
    return colours[index % COUNT_OF(colours)];
}
