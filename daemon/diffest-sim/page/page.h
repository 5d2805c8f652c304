/* One self-contained HTML page, with no script. Every text passed in is shown as text. */
#ifndef SIM_PAGE_H
#define SIM_PAGE_H

#include "../console.h"
#include "report/sheet.h"

/* <tag>text</tag>; the tag may carry attributes. */
void page_element(struct buffer *page, const char *tag, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void page_begin(struct buffer *page, const char *title);
/* A heading, and a line on how to read what follows. */
void page_section(struct buffer *page, const char *heading, const char *note);
/* Empties the sheet. Its first row is the heading. */
void page_table(struct buffer *page, const char *id, struct sheet *sheet);
/* Ends the page, writes it and frees it. */
enum status page_save(struct buffer *page, const char *path);

/* Opens an <svg> that also stands alone as a file. */
void page_begin_drawing(struct buffer *page, const char *title, int width, int height);
/* Text in a drawing. `anchor` is "start", "middle" or "end". */
void page_label(struct buffer *page, double x, double y, const char *anchor, const char *text);

/* Distinct with any common kind of colour blindness, for the first eight. */
const char *page_colour(size_t index);
#define PAGE_GREY "#98a1ab"
#define PAGE_INK "#1f2933"

#endif
