#include "rejections.h"

#include "base/memory.h"
#include "system/log.h"

#include <math.h>

static const double FIRST_GAP = 60, LAST_GAP = 86400;

struct told {
    uint64_t count;
    double next, gap;
};

struct rejections {
    const struct tally *tally;
    uint64_t seen;
    struct told kinds[REJECTION_KINDS], partly;
};

struct rejections *rejections_new(const struct tally *tally)
{
    struct rejections *rejections = memory_new(1, sizeof *rejections);
    rejections->tally = tally;
    for (size_t kind = 0; kind < REJECTION_KINDS; kind++)
        rejections->kinds[kind].count = tally->kinds[kind].count;
    return rejections;
}

static void tell(struct told *told, const char *verb, const struct rejected *rejected, double now)
{
    if (rejected->count <= told->count || now < told->next)
        return;
    uintmax_t count = rejected->count - told->count;
    log_warning("%s %ju line%s (%s): %s", verb, count, count == 1 ? "" : "s, the last",
                rejected->cause, rejected->line);
    told->count = rejected->count;
    told->gap = fmin(fmax(4 * told->gap, FIRST_GAP), LAST_GAP);
    told->next = now + told->gap;
}

void rejections_log(struct rejections *rejections, double now)
{
    const struct tally *tally = rejections->tally;
    if (rejections->seen == tally->lines.rejected + tally->partly.count)
        return;
    rejections->seen = tally->lines.rejected + tally->partly.count;
    for (size_t kind = 0; kind < REJECTION_KINDS; kind++)
        tell(&rejections->kinds[kind], "rejected", &tally->kinds[kind], now);
    tell(&rejections->partly, "some models could not use", &tally->partly, now);
}
