#include "rejections.h"

#include "base/memory.h"
#include "log.h"

#include <math.h>

static const double FIRST_GAP = 60, LAST_GAP = 86400;

struct rejections {
    const struct tally *tally;
    uint64_t seen;
    struct told {
        uint64_t count;
        double next, gap;
    } told[REJECTION_KINDS];
};

struct rejections *rejections_new(const struct tally *tally)
{
    struct rejections *rejections = memory_new(1, sizeof *rejections);
    rejections->tally = tally;
    for (size_t kind = 0; kind < REJECTION_KINDS; kind++)
        rejections->told[kind].count = tally->kinds[kind].count;
    return rejections;
}

void rejections_log(struct rejections *rejections, double now)
{
    if (rejections->seen == rejections->tally->lines.rejected)
        return;
    rejections->seen = rejections->tally->lines.rejected;
    for (size_t kind = 0; kind < REJECTION_KINDS; kind++) {
        const struct rejected *rejected = &rejections->tally->kinds[kind];
        struct told *told = &rejections->told[kind];
        if (rejected->count <= told->count || now < told->next)
            continue;
        uintmax_t count = rejected->count - told->count;
        log_warning("rejected %ju line%s (%s): %s", count, count == 1 ? "" : "s, the last",
                    rejected->cause, rejected->line);
        told->count = rejected->count;
        told->gap = fmin(fmax(4 * told->gap, FIRST_GAP), LAST_GAP);
        told->next = now + told->gap;
    }
}
