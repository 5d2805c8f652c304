#include "page/unit.h"

#include "base/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OPEN_ALERTS = 12, MOST_ALERTS = 300, LONGEST_FIGURE = 16 };

const char *page_alert_word(const struct alert *alert)
{
    if (alert->kind == ALERT_OFF)
        return alert->size < 0 ? "off: low" : "off: high";
    return alert_kind_names[alert->kind];
}

char *page_subject(struct subject subject)
{
    bool member = subject.instance && *subject.instance;
    return memory_format("%s%s%s%s%s", subject.node, subject.model ? " " : "",
                         subject.model ? subject.model : "", member ? "/" : "",
                         member ? subject.instance : "");
}

struct plot_mark page_alert_mark(const struct alert *alert, double end)
{
    return (struct plot_mark){alert->raised, isnan(alert->cleared) ? end : alert->cleared,
                              alert->message};
}

void page_link(struct buffer *page, struct subject subject, page_linker *link, const void *context)
{
    struct buffer address = {0};
    char *name = page_subject(subject);
    if (link)
        link(context, subject, &address);
    if (address.length)
        buffer_format(page, "<a href=\"%s\">", address.data);
    page_element(page, "b", "%s", name);
    buffer_text(page, address.length ? "</a>" : "");
    buffer_free(&address);
    free(name);
}

/* A date or a figure is kept on one line. */
static void write_message(struct buffer *page, const char *text)
{
    while (*text) {
        int length = *text == ' ' ? 1 : (int)strcspn(text, " ");
        char *word = memory_format("%.*s", length, text);
        if (isdigit((unsigned char)*word) && length <= LONGEST_FIGURE)
            page_element(page, "span class=\"n\"", "%s", word);
        else
            page_text(page, word);
        free(word);
        text += length;
    }
}

void page_alert(struct buffer *page, const struct alert *alert, page_linker *link,
                const void *context)
{
    char *name = page_subject(alert->subject);
    size_t named = strncmp(alert->message, name, strlen(name)) == 0 ? strlen(name) : 0;
    buffer_text(page, "\n<li>");
    bool stands = isnan(alert->cleared);
    page_element(page, stands ? "span class=\"badge alert\"" : "span class=\"badge\"", "%s",
                 page_alert_word(alert));
    buffer_text(page, "<p>");
    page_link(page, alert->subject, link, context);
    buffer_text(page, named ? "" : " ");
    write_message(page, alert->message + named);
    if (!stands) {
        buffer_text(page, "; cleared ");
        write_message(page, figure_date(alert->cleared).text);
    }
    buffer_text(page, "</p></li>");
    free(name);
}

size_t page_standing(const struct alert_list *list)
{
    size_t count = 0;
    while (count < list->count && isnan(list->items[count]->cleared))
        count++;
    return count;
}

void page_alerts(struct buffer *page, const struct alert_list *list, page_linker *link,
                 const void *context)
{
    size_t standing = page_standing(list);
    size_t shown = standing < MOST_ALERTS ? standing : MOST_ALERTS;
    buffer_text(page, "<div id=\"alerts\"><ul class=\"alerts\">");
    for (size_t i = 0; i < shown; i++) {
        if (i == OPEN_ALERTS)
            buffer_format(page, "</ul><details><summary>%zu more</summary><ul class=\"alerts\">",
                          standing + list->unlisted - i);
        page_alert(page, list->items[i], link, context);
    }
    buffer_text(page, "</ul>");
    if (standing + list->unlisted > shown)
        page_element(page, "p class=\"note\"", "%zu more stand; their own nodes list them.",
                     standing + list->unlisted - shown);
    buffer_text(page, shown > OPEN_ALERTS ? "</details></div>" : "</div>");
}

void page_counts(struct buffer *page, const struct alert_list *list)
{
    size_t silent = 0;
    for (size_t i = 0; i < list->count; i++)
        silent += list->items[i]->kind == ALERT_SILENT && isnan(list->items[i]->cleared);
    page_element(page, "li", "%s unit%s watched", figure_count((double)list->units.watched).text,
                 page_plural(list->units.watched));
    page_element(page, "li", "%s learning", figure_count((double)list->units.learning).text);
    page_element(page, "li", "%s silent", figure_count((double)silent).text);
}
