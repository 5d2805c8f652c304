#include "follow/logbook.h"

#include "base/memory.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPENING_ROWS = 64, /* enough to reach past any titles */
    SPACING = 32,      /* landmarks lie at most SPACING / depth of their age apart */
    REPEAT_SHARE = 32, /* a log repeats if more than one row in this many does */
    ENDING_ROWS = 24,
    ENDING_CHANGES = 8,
};

static int compare_paths(const void *left, const void *right)
{
    return strcmp(((const struct logbook *)left)->path, ((const struct logbook *)right)->path);
}

struct logbook *logbooks_find(const struct logbooks *books, const char *path)
{
    struct logbook **found =
        tfind(&(struct logbook){.path = (char *)path}, &books->tree, compare_paths);
    return found ? *found : NULL;
}

struct logbook *logbooks_take(struct logbooks *books, const char *path)
{
    struct logbook *book = logbooks_find(books, path);
    if (!book) {
        book = memory_new(1, sizeof *book);
        book->path = memory_text(path);
        tsearch(book, &books->tree, compare_paths);
    }
    book->users++;
    return book;
}

void logbooks_release(struct logbooks *books, struct logbook *book)
{
    if (!book || --book->users)
        return;
    for (size_t i = 0; i < LOGBOOK_DEEP_LOGS; i++) {
        if (books->deep[i] == book)
            books->deep[i] = NULL;
    }
    tdelete(book, &books->tree, compare_paths);
    free(book->landmarks);
    free(book->path);
    free(book);
}

static void thin(struct logbook *book, size_t depth)
{
    size_t opening = depth < OPENING_ROWS ? depth : OPENING_ROWS, kept = 0;
    uint64_t age = 0;
    for (size_t i = 0; i < book->count; i++)
        age += book->landmarks[i].forgotten + 1ULL;
    uint64_t passed = 0;
    for (size_t i = 0; i < book->count; i++) {
        struct landmark landmark = book->landmarks[i];
        age -= landmark.forgotten + 1ULL;
        landmark.forgotten += (uint32_t)passed;
        passed = 0;
        if (i >= opening && age >= depth) {
            uint64_t merged = landmark.forgotten + 1ULL + book->landmarks[i + 1].forgotten;
            if (merged <= UINT32_MAX && merged * depth <= age * SPACING)
                passed = landmark.forgotten + 1ULL;
        }
        if (!passed)
            book->landmarks[kept++] = landmark;
    }
    book->count = kept;
}

static void deepen(struct logbooks *books, struct logbook *book)
{
    struct logbook *ousted = book;
    for (size_t i = 0; i < LOGBOOK_DEEP_LOGS; i++) {
        struct logbook *next = books->deep[i];
        books->deep[i] = ousted;
        ousted = next;
        if (!ousted || ousted == book)
            return;
    }
    thin(ousted, LOGBOOK_SHALLOW);
    ousted->capacity = ousted->count + 1;
    ousted->landmarks = memory_resize(ousted->landmarks, ousted->capacity, sizeof(struct landmark));
}

static void add_landmark(struct logbook *book, struct span row, uint32_t forgotten)
{
    if (book->count == book->capacity && book->count > 2 * (size_t)LOGBOOK_DEEP) {
        thin(book, LOGBOOK_DEEP);
        book->capacity = book->count + LOGBOOK_DEEP;
        book->landmarks = memory_resize(book->landmarks, book->capacity, sizeof(struct landmark));
    }
    book->landmarks =
        memory_grow(book->landmarks, book->count, &book->capacity, sizeof(struct landmark));
    book->landmarks[book->count++] =
        (struct landmark){fingerprint_content(row), fingerprint_label(row), forgotten};
    book->rows += forgotten + 1ULL;
}

/* In blocks of a fixed size, which the compiler turns into vector instructions. */
static uint32_t count_bytes(struct span bytes, char wanted)
{
    enum { BLOCK = 128 };
    uint32_t count = 0;
    for (; bytes.length >= BLOCK; span_skip(&bytes, BLOCK)) {
        uint8_t found = 0;
        for (size_t i = 0; i < BLOCK; i++)
            found += bytes.at[i] == wanted;
        count += found;
    }
    for (size_t i = 0; i < bytes.length; i++)
        count += bytes.at[i] == wanted;
    return count;
}

/* Passes whole rows within `most` bytes, though never the last, and returns how many. */
static uint32_t leap(struct span *bytes, uint64_t most)
{
    struct span passed = {bytes->at, whole_rows_length(*bytes)};
    while (passed.length && (unsigned char)passed.at[passed.length - 1] <= '\r')
        passed.length--;
    passed.length = whole_rows_length(
        (struct span){passed.at, most < passed.length ? (size_t)most : passed.length});
    span_skip(bytes, passed.length);
    uint32_t count = count_bytes(passed, '\n');
    return count ? count : count_bytes(passed, '\r');
}

void logbook_note(struct logbooks *books, struct logbook *book, struct cutter *cutter,
                  struct span bytes, uint64_t following)
{
    deepen(books, book);
    uint64_t depth = books->crowded ? LOGBOOK_SHALLOW : LOGBOOK_DEEP;
    uint32_t forgotten = 0;
    for (struct span row; cutter_next(cutter, &bytes, &row);) {
        add_landmark(book, row, forgotten);
        uint64_t left = bytes.length + following;
        bool far = book->rows >= OPENING_ROWS && left / (row.length + 2) > 2 * depth;
        forgotten = far ? leap(&bytes, left * SPACING / depth / 2) : 0;
    }
}

void logbook_move(struct logbook *to, struct logbook *from)
{
    free(to->landmarks);
    to->landmarks = from->landmarks;
    to->count = from->count;
    to->capacity = from->capacity;
    to->rows = from->rows;
    to->counted = from->counted;
    from->landmarks = NULL;
    from->count = from->capacity = 0;
}

static int compare_contents(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool logbook_repeats(const struct logbook *book)
{
    uint64_t contents[LOGBOOK_DEEP];
    size_t count = book->count < LOGBOOK_DEEP ? book->count : LOGBOOK_DEEP, repeats = 0, run = 0;
    size_t most = 0, dated = 0;
    for (size_t i = 0; i < count; i++) {
        const struct landmark *landmark = &book->landmarks[book->count - 1 - i];
        contents[i] = landmark->content;
        dated += label_is_dated(landmark->label);
    }
    qsort(contents, count, sizeof *contents, compare_contents);
    for (size_t i = 1; i < count; i++) {
        run = contents[i] == contents[i - 1] ? run + 1 : 0;
        repeats += run > 0;
        most = run > most ? run : most;
    }
    /* One row may be the header, which comes again with each file. */
    if (2 * most < count)
        repeats -= most;
    return 2 * dated < count && repeats * REPEAT_SHARE > count;
}

bool logbook_ends_distinctly(const struct logbook *book)
{
    if (book->count < ENDING_ROWS)
        return false;
    const struct landmark *ending = book->landmarks + book->count - ENDING_ROWS;
    size_t changes = 0;
    for (size_t i = 1; i < ENDING_ROWS; i++)
        changes += ending[i].content != ending[i - 1].content;
    for (const struct landmark *earlier = book->landmarks; earlier < ending; earlier++) {
        size_t same = 0;
        while (same < ENDING_ROWS && earlier[same].content == ending[same].content)
            same++;
        if (same == ENDING_ROWS)
            return false;
    }
    return changes >= ENDING_CHANGES;
}

void logbook_archive(struct logbooks *books, struct logbook *book, struct archive *archive)
{
    bool deep = false;
    for (size_t i = 0; i < LOGBOOK_DEEP_LOGS; i++)
        deep |= books->deep[i] == book;
    if (deep)
        thin(book, LOGBOOK_DEEP);
    archive_flag(archive, &deep);
    archive_flag(archive, &book->counted);
    archive_integer(archive, &book->rows);
    archive_size(archive, &book->count, archive->left / sizeof(struct landmark));
    if (archive_loading(archive)) {
        book->capacity = book->count + 1;
        book->landmarks = memory_resize(book->landmarks, book->capacity, sizeof(struct landmark));
        memset(book->landmarks, 0, book->capacity * sizeof(struct landmark));
    }
    for (size_t i = 0; i < book->count; i++) {
        struct landmark *landmark = &book->landmarks[i];
        uint64_t both = (uint64_t)landmark->label << 32 | landmark->forgotten;
        archive_integer(archive, &landmark->content);
        archive_integer(archive, &both);
        landmark->label = (uint32_t)(both >> 32);
        landmark->forgotten = (uint32_t)both;
    }
    if (deep && archive_loading(archive))
        deepen(books, book);
}
