/* How far in its own time a source of lines has come. */
#ifndef ROW_PROGRESS_H
#define ROW_PROGRESS_H

#include <stdbool.h>

/* Seconds on the node's clock. A source of old lines that has paused for so long has ended. */
#define PROGRESS_QUIET 1.0

/* All zeros has had no line. */
struct progress {
    bool started;
    double reached; /* the time that counts */
    double last;    /* of the last line */
    double heard;   /* when that came, on the node's clock */
};

/* One wild stamp must not close the period in hand, so a leap of more than a period beyond the time
 * that has passed counts only once another line follows it. */
static inline void progress_note(struct progress *progress, double time, double now, double period)
{
    bool leap = progress->started && time - progress->last > now - progress->heard + period;
    *progress = (struct progress){true, leap ? progress->last : time, time, now};
}

#endif
