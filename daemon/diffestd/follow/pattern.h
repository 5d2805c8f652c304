/* One `file` input: which names it takes, and what it has to report. */
#ifndef DIFFESTD_FOLLOW_PATTERN_H
#define DIFFESTD_FOLLOW_PATTERN_H

#include "config/config.h"
#include "input/tally.h"
#include "system/scheduler.h"

#include <limits.h>

struct pattern {
    char *text;  /* absolute */
    char *named; /* the same with each {name} in place of its *, or NULL if it has none */
    const struct input_config *config;
    struct follower *follower;
    struct job job;
    bool surveyed; /* in this run or an earlier one; `start` applies only until then */
    bool rotated;  /* so a save is due once its files are read */
    struct line_counts counts;
    uint64_t gaps;
    char *last_gap;
    struct error problem; /* empty if there is none */
    bool troubled;        /* as the log was last told */
};

static inline bool pattern_is_timed(const struct pattern *pattern)
{
    return pattern->config->reader.time.count;
}

/* Whether the pattern takes a name in one of its folders. Compressed files are never taken. */
bool pattern_matches(const struct pattern *pattern, const char *name);

/* Whether two paths, as the pattern spells them, give their lines the same fields. */
bool pattern_same_fields(const struct pattern *pattern, const char *left, const char *right);

/* A name from which another may have been made by adding to it. That is only a reason to compare
 * the two files. */
struct origin {
    char name[NAME_MAX + 1];
    bool extended;       /* past its extension, as in data.log.bak, which is no sensor's name */
    bool rotated;        /* by a number or a date */
    unsigned generation; /* one more than that number, or 0 */
    size_t tried;
};

/* Steps a zeroed origin through those that the pattern takes. */
bool pattern_next_origin(const struct pattern *pattern, const char *name, struct origin *origin);
/* Whether a path is made from the other, to judge by their names, and by a rotator if so asked. */
bool pattern_derives(const struct pattern *pattern, const char *from, const char *to, bool rotated);
/* Whether the pattern takes the name or an origin of it. */
bool pattern_concerns(const struct pattern *pattern, const char *name);

/* Counts and logs lines that may be lost for good, or counted twice. */
void pattern_report_gap(struct pattern *pattern, const char *path, const char *what);

#endif
