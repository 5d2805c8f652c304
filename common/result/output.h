/* A reading beside what its model expected: a row of `outputs`. */
#ifndef RESULT_OUTPUT_H
#define RESULT_OUTPUT_H

#include <stdbool.h>

/* A number that is not known is NAN. */
struct output_row {
    double time; /* Unix seconds; of a period, its start */
    const char *node, *model;
    const char *instance; /* NULL without `by` */
    const char *field;
    double value;
    double expected, low, high;
    /* Its line is a file's and has no time, so that to read it again would give another. */
    bool undated;
};

enum rows_format { ROWS_CSV, ROWS_JSON, ROWS_INFLUX };

#endif
