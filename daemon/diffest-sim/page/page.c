#include "page.h"

#include "../files.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char STYLE[] =
    "body{margin:0;background:#f4f6f8;color:#1f2933;font:15px/1.5 system-ui,sans-serif}"
    "main{max-width:1120px;margin:auto;padding:32px 16px;overflow-wrap:break-word}"
    "h1{font-size:28px;line-height:1.2;margin:0 0 8px}"
    "h2{font-size:20px;margin:40px 0 4px}h3{font-size:16px;margin:20px 0 8px}"
    "p{margin:0 0 12px;max-width:80ch;color:#52606d}"
    "footer{margin-top:40px;font-size:13px;color:#616e7c}"
    ".facts{display:flex;flex-wrap:wrap;gap:6px;margin:12px 0 20px;padding:0;list-style:none}"
    ".facts li{background:#e4e9ee;border-radius:12px;padding:2px 12px;font-size:13px}"
    ".cards,.plots,.maps{display:grid;gap:12px;margin-bottom:12px}"
    ".cards{grid-template-columns:repeat(auto-fit,minmax(220px,1fr))}"
    ".plots{grid-template-columns:repeat(auto-fit,minmax(min(340px,100%),1fr))}"
    ".maps{grid-template-columns:repeat(auto-fill,minmax(min(200px,100%),1fr))}"
    ".card,.table,svg{background:#fff;border:1px solid #dde3e9;border-radius:8px;"
    "box-sizing:border-box}"
    "svg{width:100%;max-width:560px;height:auto}"
    ".card{padding:12px 16px;border-top-width:4px}.card h3{margin:0}"
    ".card strong{display:block;font-size:30px;line-height:1.3}.card p{margin:0;font-size:13px}"
    ".table{overflow-x:auto;margin-bottom:12px}"
    "table{border-collapse:collapse;width:100%;font-size:14px;font-variant-numeric:tabular-nums}"
    "th,td{padding:5px 14px;text-align:left;vertical-align:top}"
    "td{white-space:nowrap}#estimates td{white-space:normal}"
    "th{color:#52606d;font-weight:600;white-space:normal;vertical-align:bottom;padding-top:10px}"
    ".r{text-align:right}.first td{border-top:1px solid #dde3e9}td:first-child{font-weight:600}"
    "tbody tr:hover{background:#f4f6f8}"
    "@media print{body{background:none}svg,.card{break-inside:avoid}}";

static void write_text(struct buffer *page, const char *text)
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

void page_element(struct buffer *page, const char *tag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vformat(format, arguments);
    va_end(arguments);
    buffer_format(page, "<%s>", tag);
    write_text(page, text);
    buffer_format(page, "</%.*s>", (int)strcspn(tag, " "), tag);
    free(text);
}

void page_begin(struct buffer *page, const char *title)
{
    buffer_text(page, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
                      "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">");
    page_element(page, "title", "%s", title);
    buffer_format(page, "<style>%s</style></head>\n<body><main>", STYLE);
    page_element(page, "h1", "%s", title);
}

void page_section(struct buffer *page, const char *heading, const char *note)
{
    buffer_text(page, "\n");
    page_element(page, "h2", "%s", heading);
    page_element(page, "p", "%s", note);
}

void page_table(struct buffer *page, const char *id, struct sheet *sheet)
{
    size_t columns = strlen(sheet->layout);
    buffer_format(page, "\n<div class=\"table\"><table id=\"%s\"><thead>", id);
    for (size_t at = 0; at + columns <= sheet->count; at += columns) {
        buffer_text(page, at && *sheet->cells[at] ? "<tr class=\"first\">" : "<tr>");
        for (size_t i = 0; i < columns; i++) {
            bool right = sheet->layout[i] == 'r';
            const char *heading = right ? "th class=\"r\"" : "th";
            page_element(page,
                         !at     ? heading
                         : right ? "td class=\"r\""
                                 : "td",
                         "%s", sheet->cells[at + i]);
        }
        buffer_text(page, at ? "</tr>\n" : "</tr></thead><tbody>\n");
    }
    buffer_text(page, "</tbody></table></div>\n");
    struct buffer unused = {0};
    sheet_finish(sheet, &unused);
    buffer_free(&unused);
}

enum status page_save(struct buffer *page, const char *path)
{
    page_element(page, "footer", "Made by diffest-sim %s.", PACKAGE_VERSION);
    buffer_text(page, "</main></body></html>\n");
    struct error error;
    bool saved = files_write(path, page, &error);
    if (!saved)
        console_message("%s", error.text);
    buffer_free(page);
    return saved ? STATUS_DONE : STATUS_FAILED;
}

void page_begin_drawing(struct buffer *page, const char *title, int width, int height)
{
    buffer_format(page,
                  "\n<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" role=\"img\" "
                  "font-family=\"system-ui,sans-serif\" font-size=\"12\" fill=\"#52606d\">",
                  width, height);
    page_element(page, "title", "%s", title);
    buffer_text(page, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>");
    page_element(page,
                 "text x=\"14\" y=\"24\" font-size=\"14\" font-weight=\"600\" fill=\"#1f2933\"",
                 "%s", title);
}

void page_label(struct buffer *page, double x, double y, const char *anchor, const char *text)
{
    char tag[96];
    snprintf(tag, sizeof tag, "text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"", x, y, anchor);
    page_element(page, tag, "%s", text);
}

const char *page_colour(size_t index)
{
    /* After Okabe and Ito's palette. */
    static const char *const colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                          "#56b4e9", "#d55e00", "#6f4e9c", "#8c7a00"};
    return colours[index % COUNT_OF(colours)];
}
