/* Whether an input or a model is of use, judged by its latest lines.
 *
 * A line that is garbled, or has a bad value, is a fault. A line for no model, or with a value left
 * out, is ordinary traffic, until such lines run on for far longer than they ever did. */
#ifndef INPUT_INTAKE_H
#define INPUT_INTAKE_H

#include <stdbool.h>
#include <stdint.h>

enum { INTAKE_TEXT = 200 };
/* Lines in a row that lack a field; a radio may hear dozens of strangers before its own. */
enum { INTAKE_LEAST_MISSING = 50 };

/* All zeros has seen nothing. Only refusals touch it, so taking a line costs nothing. */
struct intake {
    uint64_t taken;        /* lines, up to the last refusal */
    uint64_t faults;       /* a bit for each of the last 64 lines that were faults or taken */
    uint64_t judged;       /* how many of those bits stand for a line */
    uint64_t run, longest; /* of lines refused with none taken, now and before */
    uint64_t run_faults;
    double time, gap; /* of the last refusal, and since the one before it */
    int kind;         /* an enum rejection */
    char cause[INTAKE_TEXT];
};

enum intake_verdict { INTAKE_SOUND, INTAKE_MOSTLY_REFUSED, INTAKE_ALL_REFUSED };

/* Notes a refusal. `taken` counts the lines taken so far. Returns whether the caller should write
 * this one's cause, which is when it is the best account of the trouble. */
bool intake_refuse(struct intake *intake, uint64_t taken, int kind, double now);
enum intake_verdict intake_judge(const struct intake *intake, uint64_t taken, double now);

#endif
