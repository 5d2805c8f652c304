/* One `file` input: which names it takes, and what it has to report. */
#ifndef DIFFESTD_FOLLOW_PATTERN_H
#define DIFFESTD_FOLLOW_PATTERN_H

#include "config/config.h"
#include "input/tally.h"
#include "system/scheduler.h"

struct pattern {
    char *text; /* absolute */
    const struct input_config *config;
    struct follow *follow;
    struct job job;
    bool surveyed; /* in this run or an earlier one; `start` applies only until then */
    bool rotated;  /* so a save is due once its files are read */
    struct line_counts counts;
    uint64_t gaps;
    char *last_gap;
    struct error problem; /* empty if there is none */
    bool troubled;        /* as the log was last told */
};

/* Whether the pattern takes a name in one of its folders. Compressed files are never taken. */
bool pattern_matches(const struct pattern *pattern, const char *name);
/* If the name is what rotation makes of one that the pattern takes, returns that one, which the
 * caller frees, and the number it was given, if any. Otherwise NULL. */
char *pattern_origin(const struct pattern *pattern, const char *name, unsigned *generation);
/* Whether a name is either. */
bool pattern_concerns(const struct pattern *pattern, const char *name);

/* Counts and logs lines that may be lost for good. */
void pattern_report_gap(struct pattern *pattern, const char *path, const char *what);

#endif
