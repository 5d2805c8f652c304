/* Another node's summary of alerts. If it decodes, a census must take it, and go on to save itself
 * and list valid JSON. */
#include "alert/census.h"
#include "report/alerts.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_list(const struct book *book, const struct census *census)
{
    struct alert_list list = {0};
    struct buffer out = {0};
    book_list(book, true, &list);
    census_count(census, &list);
    json_open(&out, NULL, '{');
    report_alerts(&out, &list);
    buffer_text(&out, "}");
    cJSON *json = cJSON_Parse(out.data);
    if (!json)
        abort();
    cJSON_Delete(json);
    report_alert_table(&out, &list);
    buffer_free(&out);
    free(list.items);
}

static void check_saved(struct book *book, struct census *census)
{
    struct buffer saved = {0};
    book_archive(book, &(struct archive){.out = &saved});
    census_archive(census, &(struct archive){.out = &saved}, 0);
    struct archive archive = {.in = saved.data, .left = saved.length};
    struct book loaded = {0};
    struct census *again = census_new(&loaded, "here", 0);
    book_archive(&loaded, &archive);
    census_archive(again, &archive, 0);
    if (archive.failed || archive.left)
        abort();
    census_free(again);
    book_free(&loaded);
    buffer_free(&saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct summary *summary = summary_decode((const char *)data, size, &error);
    if (!summary)
        return 0;
    struct book book = {0};
    struct census *census = census_new(&book, "here", 0);
    for (int round = 0; round < 3; round++) {
        census_hear(census, "there", summary, 1e9);
        summary->sequence = 0;
        census_step(census, (struct census_time){1000.0 * round, 1e9, 30}, &(bool){false});
        check_list(&book, census);
    }
    check_saved(&book, census);
    census_free(census);
    book_free(&book);
    summary_free(summary);
    return 0;
}
