#include "alert/book.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void page_insert(struct book_page *page, size_t place, struct alert *alert)
{
    page->items = memory_grow(page->items, page->count, &page->capacity, sizeof(struct alert *));
    memmove(page->items + place + 1, page->items + place,
            (page->count++ - place) * sizeof(struct alert *));
    page->items[place] = alert;
}

static struct alert *page_remove(struct book_page *page, size_t place)
{
    struct alert *alert = page->items[place];
    memmove(page->items + place, page->items + place + 1,
            (--page->count - place) * sizeof(struct alert *));
    return alert;
}

static void page_free(struct book_page *page)
{
    for (size_t i = 0; i < page->count; i++)
        free(page->items[i]);
    free(page->items);
    *page = (struct book_page){0};
}

void book_free(struct book *book)
{
    page_free(&book->standing);
    page_free(&book->history);
}

/* Returns whether the alert stands; either way `place` is where it belongs. */
static bool locate(const struct book *book, struct subject subject, enum alert_kind kind,
                   size_t *place)
{
    size_t low = 0, high = book->standing.count;
    while (low < high) {
        *place = (low + high) / 2;
        const struct alert *alert = book->standing.items[*place];
        int order = subject_compare(&alert->subject, &subject);
        order = order ? order : COMPARE(alert->kind, kind);
        if (!order)
            return true;
        if (order < 0)
            low = *place + 1;
        else
            high = *place;
    }
    *place = low;
    return false;
}

const struct alert *book_find(const struct book *book, struct subject subject, enum alert_kind kind)
{
    size_t place;
    return locate(book, subject, kind, &place) ? book->standing.items[place] : NULL;
}

size_t book_seek(const struct book *book, struct subject subject)
{
    size_t place;
    locate(book, subject, ALERT_DOWN, &place);
    return place;
}

void book_raise(struct book *book, const struct alert *alert)
{
    size_t place;
    struct alert *copy = alert_copy(alert);
    copy->cleared = NAN;
    copy->cleared_sequence = 0;
    if (locate(book, alert->subject, alert->kind, &place)) {
        struct alert *old = book->standing.items[place];
        copy->raised = old->raised;
        copy->raised_sequence = old->raised_sequence;
        book->standing.items[place] = copy;
        free(old);
        return;
    }
    copy->raised_sequence = ++book->sequence;
    page_insert(&book->standing, place, copy);
    if (book->listener)
        book->listener(book->context, copy);
}

void book_clear(struct book *book, struct subject subject, enum alert_kind kind, double time)
{
    size_t place;
    if (!locate(book, subject, kind, &place))
        return;
    struct alert *alert = page_remove(&book->standing, place);
    alert->cleared = fmax(time, alert->raised);
    alert->cleared_sequence = ++book->sequence;
    if (book->history.count == BOOK_HISTORY)
        free(page_remove(&book->history, 0));
    page_insert(&book->history, book->history.count, alert);
    if (book->listener)
        book->listener(book->context, alert);
}

bool book_eclipses(const struct book *book, struct subject subject, enum alert_kind kind)
{
    bool symptom = kind == ALERT_OFF || kind == ALERT_NOISY;
    return ((symptom || kind == ALERT_STUCK) && book_find(book, subject, ALERT_SILENT)) ||
           (symptom && book_find(book, subject, ALERT_STUCK));
}

static const struct alert *entry(const struct book *book, size_t index)
{
    size_t standing = book->standing.count;
    return index < standing ? book->standing.items[index] : book->history.items[index - standing];
}

bool book_was_idle(const struct book *book, struct subject subject, double time)
{
    for (size_t i = 0; i < book->standing.count + book->history.count; i++) {
        const struct alert *alert = entry(book, i);
        if ((alert->kind == ALERT_SILENT || alert->kind == ALERT_STUCK) && alert->raised <= time &&
            !(alert->cleared <= time) && !subject_compare(&alert->subject, &subject))
            return true;
    }
    return false;
}

static bool overlap(const struct alert *a, const struct alert *b)
{
    return a->raised == b->raised || !(a->cleared <= b->raised || b->cleared <= a->raised);
}

/* Whether a later alert tells of the same spell, as when readings have been read again. */
static bool is_retold(const struct book *book, size_t index)
{
    const struct alert *old = book->history.items[index];
    for (size_t i = index + 1; i < book->history.count; i++) {
        const struct alert *later = book->history.items[i];
        if (overlap(old, later) && later->kind == old->kind &&
            !subject_compare(&later->subject, &old->subject))
            return true;
    }
    const struct alert *standing = book_find(book, old->subject, old->kind);
    return standing && overlap(old, standing);
}

void book_list(const struct book *book, bool history, struct alert_list *list)
{
    size_t count = book->standing.count;
    list->items = memory_new(count + book->history.count, sizeof(struct alert *));
    list->count = list->eclipsed = 0;
    for (size_t i = 0; history && i < book->history.count; i++)
        if (!is_retold(book, i))
            list->items[list->count++] = book->history.items[i];
    count += list->count;
    for (size_t i = 0; i < book->standing.count; i++) {
        const struct alert *alert = book->standing.items[i];
        if (book_eclipses(book, alert->subject, alert->kind))
            list->items[count - ++list->eclipsed] = alert;
        else
            list->items[list->count++] = alert;
    }
    alert_list_sort(list);
}

bool book_change_after(const struct book *book, uint64_t sequence, struct alert *change)
{
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; i < book->standing.count + book->history.count; i++) {
        const struct alert *alert = entry(book, i);
        bool raising = alert->raised_sequence > sequence;
        uint64_t number = raising ? alert->raised_sequence : alert->cleared_sequence;
        if (number <= sequence || number >= earliest)
            continue;
        earliest = number;
        *change = *alert;
        if (raising) {
            change->cleared = NAN;
            change->cleared_sequence = 0;
        }
    }
    return earliest != UINT64_MAX;
}

/* An archive takes no NAN. */
static void archive_optional(struct archive *archive, double *value)
{
    bool known = !isnan(*value);
    archive_flag(archive, &known);
    if (known)
        archive_numbers(archive, value, 1);
    else
        *value = NAN;
}

/* Returns what it has loaded, or NULL. */
static struct alert *archive_alert(struct alert alert, struct archive *archive)
{
    const char *kind = alert_kind_names[alert.kind];
    const char **texts[] = {&alert.subject.node, &alert.subject.model, &alert.subject.instance,
                            &alert.parameter,    &alert.message,       &kind};
    char *copies[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        copies[i] = memory_text(*texts[i] ? *texts[i] : "");
        archive_text(archive, &copies[i]);
        *texts[i] = copies[i];
    }
    archive_optional(archive, &alert.size);
    archive_numbers(archive, &alert.share, 1);
    archive_numbers(archive, &alert.raised, 1);
    archive_optional(archive, &alert.cleared);
    archive_integer(archive, &alert.raised_sequence);
    archive_integer(archive, &alert.cleared_sequence);
    int number = text_index(kind, alert_kind_names);
    archive->failed |= number < 0 || !*alert.subject.node || !*alert.message;
    alert.kind = archive->failed ? ALERT_DOWN : (enum alert_kind)number;
    struct alert *loaded = archive_loading(archive) && !archive->failed ? alert_copy(&alert) : NULL;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(copies[i]);
    return loaded;
}

static void archive_page(struct book_page *page, struct archive *archive, size_t most)
{
    size_t count = page->count;
    archive_size(archive, &count, most);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        struct alert *loaded =
            archive_alert(archive_loading(archive) ? (struct alert){0} : *page->items[i], archive);
        if (loaded)
            page_insert(page, i, loaded);
    }
}

void book_archive(struct book *book, struct archive *archive)
{
    archive_integer(archive, &book->sequence);
    archive_page(&book->standing, archive, SIZE_MAX);
    archive_page(&book->history, archive, BOOK_HISTORY);
}
