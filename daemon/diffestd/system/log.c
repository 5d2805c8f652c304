#include "system/log.h"

#include "base/text.h"
#include "system/token_bucket.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KINDS = 64, LINE_BYTES = 1024 };

/* News comes in larger bursts than trouble: hundreds of instances may join groups at once. */
enum { INFO_BURST = 1000, INFO_GAP = 1, TROUBLE_BURST = 20, TROUBLE_GAP = 60 };

struct kind {
    const char *format;
    enum log_level level;
    struct token_bucket allowance;
    unsigned long held;
};

static struct kind *find_kind(enum log_level level, const char *format)
{
    static struct kind kinds[KINDS];
    struct kind *kind = kinds;
    while (kind < kinds + KINDS - 1 && kind->format &&
           (kind->format != format || kind->level != level))
        kind++;
    kind->format = format;
    kind->level = level;
    return kind;
}

/* systemd names the journal's stream, since a child's standard error may lead elsewhere. */
static bool writes_to_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat stream;
    if (!journal || fstat(STDERR_FILENO, &stream) != 0)
        return false;
    char own[64];
    snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    return strcmp(journal, own) == 0;
}

void log_write(enum log_level level, const char *format, ...)
{
    struct kind *kind = find_kind(level, format);
    if (!(level == LEVEL_INFO ? token_bucket_take(&kind->allowance, INFO_BURST, INFO_GAP)
                              : token_bucket_take(&kind->allowance, TROUBLE_BURST, TROUBLE_GAP))) {
        kind->held++;
        return;
    }

    char text[LINE_BYTES], held[64] = "";
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    if (kind->held)
        snprintf(held, sizeof held, " (%lu similar messages were left out)", kind->held);
    kind->held = 0;

    if (writes_to_journal())
        fprintf(stderr, "<%d>%s%s\n", (int)level, text, held);
    else
        fprintf(stderr, "diffestd: %s%s%s\n", level == LEVEL_WARNING ? "warning: " : "", text,
                held);
}
