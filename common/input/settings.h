/* How to read an input, as the configuration says. Whoever fills these owns their memory. */
#ifndef INPUT_SETTINGS_H
#define INPUT_SETTINGS_H

#include "model/spec.h"

/* FORMAT_AUTO: JSON if a line opens with {, else a row of a table. */
enum line_format { FORMAT_AUTO, FORMAT_JSON, FORMAT_CSV, FORMAT_INFLUX };

/* All zeros are the defaults. */
struct line_settings {
    enum line_format format;
    struct names columns; /* of a table with no header */
    char *time;           /* NULL: age by arrival */
    char *time_format;    /* as strptime() reads it; NULL: ISO 8601 or Unix time */
};

/* One entry under `fields`. */
struct field_settings {
    char *name;
    struct numbers missing; /* sentinels */
    struct numbers range;   /* empty, or the lowest and highest value allowed */
};

#endif
