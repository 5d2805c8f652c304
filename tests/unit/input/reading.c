#include "reading.h"

#include <stdio.h>

void reading_start(struct test_reading *reading, const char *fields,
                   const struct line_settings *settings)
{
    *reading = (struct test_reading){.ledger.tally = &reading->tally};
    if (settings)
        reading->settings = *settings;
    snprintf(reading->names, sizeof reading->names, "%s", fields);
    struct field_set numbers = {0}, texts = {0};
    for (char *rest = reading->names, *name; (name = strsep(&rest, "|"));) {
        bool text = *name == '$';
        struct field_set *set = text ? &texts : &numbers;
        set->fields[set->count++] = schema_want(&reading->schema, name + text, !text);
    }
    schema_add_set(&reading->schema, numbers.count ? &numbers : &texts);
    reading->reader = reader_new(settings, &reading->schema, &reading->ledger);
}

void reading_note(struct test_reading *reading, const struct observation *observation)
{
    for (size_t i = 0; i < reading->schema.lookup.count; i++) {
        const struct value *value = &observation->values[i];
        buffer_text(&reading->seen, i ? " " : "");
        if (value->refusal && value->refusal != &value_is_flag)
            buffer_format(&reading->seen, "<%s>", rejection_name(value->refusal->kind));
        else if (reading->schema.fields[i].numeric)
            buffer_format(&reading->seen, "%.15g", value->number);
        else
            buffer_append(&reading->seen, value->text.at, value->text.length);
    }
    if (reading->settings.time.count)
        buffer_format(&reading->seen, " @%.13g", observation->time);
    buffer_text(&reading->seen, "|");
}

static void feed(struct test_reading *reading, struct span input, bool last)
{
    for (const struct observation *next; (next = reader_next(reading->reader, &input, last));)
        reading_note(reading, next);
}

void reading_feed(struct test_reading *reading, const char *bytes, size_t length)
{
    feed(reading, (struct span){bytes, length}, false);
}

void reading_message(struct test_reading *reading, const char *topic, const char *text)
{
    struct span payload = span_of(text);
    for (const struct observation *next;
         (next = reader_message(reading->reader, span_of(topic), &payload));)
        reading_note(reading, next);
}

void reading_restart(struct test_reading *reading)
{
    struct buffer saved = {0};
    reader_archive(reading->reader, &(struct archive){.out = &saved});
    reader_free(reading->reader);
    reading->reader = reader_new(&reading->settings, &reading->schema, &reading->ledger);
    struct archive archive = {.in = saved.data, .left = saved.length};
    reader_archive(reading->reader, &archive);
    if (archive.failed || archive.left)
        ck_abort_msg("the saved reader does not load");
    buffer_free(&saved);
}

void reading_expect(struct test_reading *reading, const char *expected)
{
    feed(reading, span_of(""), true);
    buffer_text(&reading->seen, "");
    for (enum rejection kind = 0; kind < REJECTION_KINDS; kind++)
        for (uint64_t i = 0; i < reading->tally.kinds[kind].count; i++)
            buffer_format(&reading->seen, "!%s", rejection_name(kind));
    ck_assert_str_eq(reading->seen.data, expected);
    reader_free(reading->reader);
    schema_free(&reading->schema);
    buffer_free(&reading->seen);
}

void example_check(const struct example *example, const struct line_settings *settings)
{
    struct test_reading reading;
    reading_start(&reading, example->fields, settings);
    reading_feed(&reading, example->text.at, example->text.length);
    reading_expect(&reading, example->expected);

    reading_start(&reading, example->fields, settings);
    for (size_t i = 0; i < example->text.length; i++) {
        reading_feed(&reading, example->text.at + i, 1);
        reading_restart(&reading);
    }
    reading_expect(&reading, example->expected);
}

void unit_add(Suite *suite)
{
    TCase *tests = tcase_create("input");
    tcase_set_timeout(tests, 120);
    add_number_tests(tests);
    add_table_tests(tests);
    add_format_tests(tests);
    add_shape_tests(tests);
    add_zone_tests(tests);
    suite_add_tcase(suite, tests);
}
