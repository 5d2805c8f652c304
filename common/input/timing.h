/* Gives the lines of one input their Unix times. All zeros is the start of an input. */
#ifndef INPUT_TIMING_H
#define INPUT_TIMING_H

#include "input/observation.h"

/* How the log has moved lately, which places a time in the hour that comes twice. */
struct log_timing {
    double last, step;  /* the latest time, and how far that was from the one before */
    uint64_t run, full; /* how many lines have had each of those two times */
};

/* Sets the observation's time and offset from its `time` fields, or rejects the line. */
bool timing_read(struct log_timing *timing, const struct line_settings *settings, double arrival,
                 struct observation *observation, struct ledger *ledger);
void timing_archive(struct log_timing *timing, struct archive *archive);

#endif
