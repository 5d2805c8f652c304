/* Reads text as an input would, and reports what came of it in a line that tests can compare. */
#ifndef TESTS_INPUT_READING_H
#define TESTS_INPUT_READING_H

#include "../unit.h"
#include "input/reader.h"

struct test_reading {
    struct schema schema;
    struct line_settings settings;
    struct tally tally;
    struct ledger ledger;
    struct reader *reader;
    struct buffer seen; /* "1 2|3 <missing value>|", then "!too long" for each line rejected */
    char names[128];
};

/* `fields` are parted by "|". One that starts with "$" is read as text; the others, or if there
 * are none then all, make a model. */
void reading_start(struct test_reading *reading, const char *fields,
                   const struct line_settings *settings);
void reading_note(struct test_reading *reading, const struct observation *observation);
void reading_feed(struct test_reading *reading, const char *bytes, size_t length);
void reading_message(struct test_reading *reading, const char *topic, const char *text);
/* Saves the reader, and goes on with one loaded from that. */
void reading_restart(struct test_reading *reading);
/* Ends the input, checks the outcome, and frees everything. */
void reading_expect(struct test_reading *reading, const char *expected);

struct example {
    const char *fields;
    struct span text;
    const char *expected;
};

#define EXAMPLE(fields, text, expected)                                                            \
    {                                                                                              \
        fields, {text, sizeof(text) - 1}, expected                                                 \
    }

#define NAMES(...)                                                                                 \
    {                                                                                              \
        (char *[]){__VA_ARGS__}, sizeof((char *[]){__VA_ARGS__}) / sizeof(char *)                  \
    }

/* Checks the example whole, and byte by byte with a restart after each. */
void example_check(const struct example *example, const struct line_settings *settings);

void add_number_tests(TCase *tests);
void add_table_tests(TCase *tests);
void add_shape_tests(TCase *tests);
void add_zone_tests(TCase *tests);
void add_format_tests(TCase *tests);

#endif
