/* A report: one self-contained HTML page, with no script. */
#ifndef SIM_PAGE_H
#define SIM_PAGE_H

#include "../console.h"
#include "page/page.h"

void page_begin_report(struct buffer *page, const char *title);
/* Ends the page, writes it and frees it. */
enum status page_save(struct buffer *page, const char *path);

#endif
