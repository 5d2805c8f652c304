/* HTML for the status page and the simulator's reports. Every text passed in is shown as text. */
#ifndef PAGE_PAGE_H
#define PAGE_PAGE_H

#include "report/sheet.h"

#include <stddef.h>

/* The one style sheet. */
extern const char page_style[];

/* Fit for an element or a quoted attribute. */
void page_text(struct buffer *page, const char *text);
/* Fit for a value in a link's query. */
void page_query_text(struct buffer *page, const char *text);
/* <tag>text</tag>; the tag may carry attributes. */
void page_element(struct buffer *page, const char *tag, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* "s" unless the count is 1. */
const char *page_plural(size_t count);

/* `head` is markup for the head; with NULL the page holds its own style and needs no other file. */
void page_begin(struct buffer *page, const char *title, const char *head);
void page_end(struct buffer *page);
/* A heading, and a line on how to read what follows. */
void page_section(struct buffer *page, const char *heading, const char *note);
/* Empties the sheet. Its first row is the heading. A `w` in its layout is text that may wrap. */
void page_table(struct buffer *page, const char *id, struct sheet *sheet);

/* Distinct with any common kind of colour blindness, for the first eight. */
const char *page_colour(size_t index);
#define PAGE_GREY "#98a1ab"
#define PAGE_INK "currentColor"

#endif
