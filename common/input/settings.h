/* How to read an input, as the configuration says. */
#ifndef INPUT_SETTINGS_H
#define INPUT_SETTINGS_H

#include "base/arena.h"
#include "model/spec.h"

/* FORMAT_AUTO: JSON, labelled values or a table, as the lines show. */
enum line_format { FORMAT_AUTO, FORMAT_JSON, FORMAT_CSV, FORMAT_INFLUX };
/* DECIMAL_AUTO: as the other numbers of a table show. */
enum decimal_mark { DECIMAL_AUTO, DECIMAL_POINT, DECIMAL_COMMA };

enum { TIME_PARTS = 8 }; /* fields that one time may be spread over */

/* All zeros are the defaults. */
struct line_settings {
    enum line_format format;
    enum decimal_mark decimal;
    char *encoding;       /* as iconv names it; NULL: UTF-8 */
    struct names columns; /* of a table with no header */
    struct names time;    /* joined with spaces; none: age by arrival */
    char *time_format;    /* as strptime() reads it; NULL: ISO 8601 or Unix time */
    char *timezone;       /* NULL: UTC */
    struct zone *zone;    /* its rules, once a program has read them */
    double repeats;       /* seconds within which identical lines count once; 0: never */
    char *narrow_field, *narrow_value; /* both or neither */
    char *wide_by, *wide_field;        /* both or neither */
    struct names sources;              /* the path or the topics as written, if any has a {name} */
};

struct line_settings line_settings_copy(const struct line_settings *settings, struct arena *arena);
/* Appends text that is the same for settings that read alike. */
void line_settings_fingerprint(const struct line_settings *settings, struct buffer *out);

/* One entry under `fields`. */
struct field_settings {
    char *name;
    struct numbers missing; /* sentinels */
    struct numbers range;   /* empty, or the lowest and highest value allowed */
    struct names from;      /* shell patterns of its other names, best first */
};

#endif
