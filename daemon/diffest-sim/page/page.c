#include "page.h"

#include "../files.h"

void page_begin_report(struct buffer *page, const char *title)
{
    page_begin(page, title, NULL);
    page_element(page, "h1", "%s", title);
}

enum status page_save(struct buffer *page, const char *path)
{
    page_element(page, "footer", "Made by diffest-sim %s.", PACKAGE_VERSION);
    page_end(page);
    struct error error;
    bool saved = files_write(path, page, &error);
    if (!saved)
        console_message("%s", error.text);
    buffer_free(page);
    return saved ? STATUS_DONE : STATUS_FAILED;
}
