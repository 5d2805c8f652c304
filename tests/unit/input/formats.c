#include "reading.h"

#include "base/memory.h"
#include "base/random.h"

#include <cjson/cJSON.h>
#include <stdlib.h>

#define BAD "!malformed"

static const struct example objects[] = {
    EXAMPLE("x|y", "{\"x\":1.5,\"y\":-2e1}\n \t{ \"y\" : \" 4\" , \"X\" : 9 }\r\n",
            "1.5 -20|<missing field> 4|"),
    EXAMPLE("a.b.c|a.d|v.1", "{\"a\":{\"b\":{\"c\":1},\"d\":2},\"v\":[7,3,{}]}", "1 2 3|"),
    EXAMPLE("a.b", "{\"a.b\":1}\n{\"z\":{\"a\":{\"b\":2}}}", "1|<missing field>|"),
    EXAMPLE("x", "{\"x\":1,\"n\":{\"x\":2},\"s\":\"\\\"x\\\":3}\"}", "1|"),
    EXAMPLE("x", "{\"x\":null}\n{\"x\":NaN}\n{\"x\":true}\n{\"x\":[1]}\n{\"x\":1e999}",
            "<missing value>|<missing value>|1|<not a number>|<out of range>|"),
    EXAMPLE("$k", "{\"\\u006b\":\"\\u00fc\\u20ac\\ud83d\\ude00\\/\"}",
            "\xc3\xbc\xe2\x82\xac\xf0\x9f\x98\x80/|"),
    EXAMPLE("x",
            "{\"x\":1\n{\"x\":1}{\"x\":2}\n{\"x\":1,}\n{x:1}\n{\"x\":1,\"y{\"x\":2}\n{\"x\":"
            "\"\\q\"}\n{\"x\":3}",
            "3|" BAD BAD BAD BAD BAD BAD),
    EXAMPLE("x",
            "{\"x\":1,\"a\":[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]}\n"
            "{\"x\":2,\"a\":[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]}",
            "1|" BAD),
    EXAMPLE("x", "{\"x\":\"21,5\"}\n{\"x\":21.375}\n{\"x\":\"1,050\"}\nt;x\n9;1,5\n{\"x\":1.125}",
            "21.5|21.375|<ambiguous>|1.5|1.125|"),
    EXAMPLE("x", "[{\"x\":1}, {\"y\":[{}]},{\"x\":2}]\n[{\"x\":3},{\"x\":]\n[{\"x\":4},5]\n",
            "1|<missing field>|2|" BAD BAD),
    EXAMPLE("x", "{\"x\":1}\0\n{\"x\":2}\0\r\n{\"x\":3}\0", "1|2|3|"),
    EXAMPLE("x", "x\n1\n{\"x\":2}\n3\n", "1|2|3|"),
};

START_TEST(json_is_read)
{
    example_check(&objects[_i], NULL);
}
END_TEST

/* Adds random members, some with the wanted names but in the wrong place. */
static void add_clutter(cJSON *container, struct random *random, int depth)
{
    static const char *const keys[] = {"a", "x", "\"", "\\", "}", "\xc3\xbc", "\x01"};
    for (size_t count = random_below(random, 4); count; count--) {
        const char *key = keys[random_below(random, COUNT_OF(keys))];
        size_t kind = random_below(random, depth ? 5 : 3);
        cJSON *item = kind == 0   ? cJSON_CreateNumber(random_normal(random))
                      : kind == 1 ? cJSON_CreateString(key)
                      : kind == 2 ? cJSON_CreateNull()
                      : kind == 3 ? cJSON_CreateArray()
                                  : cJSON_CreateObject();
        if (kind > 2)
            add_clutter(item, random, depth - 1);
        cJSON_AddItemToObject(container, key, item);
    }
}

START_TEST(values_are_found_in_whatever_cjson_writes)
{
    struct random random = {5};
    struct test_reading reading;
    struct buffer expected = {0};
    reading_start(&reading, "b.x", NULL);
    for (int i = 0; i < 1000; i++) {
        cJSON *root = cJSON_CreateObject();
        add_clutter(root, &random, 4);
        cJSON_AddNumberToObject(cJSON_AddObjectToObject(root, "b"), "x", i);
        add_clutter(root, &random, 4);
        char *text = i % 2 ? cJSON_Print(root) : cJSON_PrintUnformatted(root);
        struct span payload = span_of(text);
        const struct observation *observation =
            reader_message(reading.reader, span_of("t"), &payload);
        ck_assert_msg(observation, "%s", text);
        reading_note(&reading, observation);
        buffer_format(&expected, "%d|", i);
        free(text);
        cJSON_Delete(root);
    }
    reading_expect(&reading, expected.data);
    buffer_free(&expected);
}
END_TEST

static const struct example points[] = {
    EXAMPLE("$measurement|$id|x|y", "# note\nair,id=a x=1.5,y=2i 17\nair,id=b y=t,x=\"3\"\n",
            "air a 1.5 2|air b 3 1|"),
    EXAMPLE("$measurement|$a b|$s|x", "m\\ 1,a\\ b=c\\,d\\=e s=\"p, \\\"q\\\" x=9\",x=4u",
            "m 1 c,d=e p, \"q\" x=9 4|"),
    EXAMPLE("$measurement|$ok", "air,measurement=a ok=True\nair ok=FALSE\n", "air true|air false|"),
    EXAMPLE("$s|x", "m s=\"a\nm x=9\n\n# b\",x=1\nm x=\"2,5\"\nm x=1.125",
            "a\nm x=9\n\n# b 1|<missing field> 2.5|<missing field> 1.125|"),
    EXAMPLE("x", "m s=\"torn\nm x=1\nm s=\"a\nb\",x=2\n", "1|2|" BAD),
    EXAMPLE("x", "air\nair x\nair x=\nair,id x=1\nair x=1 soon\nair s=\"open\nair x=1",
            "1|" BAD BAD BAD BAD BAD BAD),
};

START_TEST(line_protocol_is_read)
{
    example_check(&points[_i], &(struct line_settings){.format = FORMAT_INFLUX});
}
END_TEST

START_TEST(a_line_gives_its_own_time)
{
    example_check(&(struct example)EXAMPLE(
                      "x", "Time,x\n1970-01-02,1\nsoon,2\n{\"x\":3,\"time\":5}\n{\"x\":4}",
                      "1 @86400|3 @5|!bad time!bad time"),
                  &(struct line_settings){.time = NAMES("time")});
    example_check(&(struct example)EXAMPLE("time", "time\n1970-01-02\n", "86400 @86400|"),
                  &(struct line_settings){.time = NAMES("time")});
    example_check(&(struct example)EXAMPLE("x", "air x=1 1700000000500000000", "1 @1700000000.5|"),
                  &(struct line_settings){.format = FORMAT_INFLUX, .time = NAMES("time")});
}
END_TEST

START_TEST(a_date_written_as_a_number_is_not_taken_for_seconds)
{
    struct line_settings settings = {.time = NAMES("t")};
    example_check(&(struct example)EXAMPLE("x",
                                           "t,x\n45351.5,1\n45352,2\n20240229,3\n"
                                           "202402291230,4\n20240229123015,5\n20249999,6\n",
                                           "6 @20249999|!ambiguous!ambiguous!ambiguous"
                                           "!ambiguous!ambiguous"),
                  &settings);

    struct test_reading counting_up;
    reading_start(&counting_up, "x", &settings);
    reading_feed(&counting_up, "t,x\n60,1\n", 9);
    ledger_accept(&counting_up.ledger);
    reading_feed(&counting_up, "45351,2\n", 8);
    reading_expect(&counting_up, "1 @60|2 @45351|");
}
END_TEST

START_TEST(sentinels_and_ranges_are_per_field)
{
    double missing[] = {85, -127}, range[] = {-40, 90};
    struct field_settings settings = {.name = "x", .missing = {missing, 2}, .range = {range, 2}};
    struct test_reading reading;
    reading_start(&reading, "x|y", NULL);
    schema_apply(&reading.schema, &settings, 1);
    reader_bind(reading.reader, &reading.schema);
    const char *text = "x,y\n85.0,85\n-127,1\n91,91\n90,1\n";
    reading_feed(&reading, text, strlen(text));
    reading_expect(&reading, "<missing value> 85|<missing value> 1|<out of range> 91|90 1|");
}
END_TEST

START_TEST(a_message_carries_its_topic)
{
    struct test_reading reading;
    reading_start(&reading, "$topic|x|value", NULL);
    reading_message(&reading, "a/x", " 21.5\n");
    reading_message(&reading, "b", "{\n \"x\": 2,\n \"value\": 3\n}");
    reading_message(&reading, "b", "");
    reading_message(&reading, "b", "{");
    reading_expect(&reading, "a/x 21.5 21.5|b 2 3|" BAD);

    reading_start(&reading, "$topic|x", &(struct line_settings){.format = FORMAT_INFLUX});
    reading_message(&reading, "a", "m x=1\nm x=2");
    reading_message(&reading, "b", "m x=3");
    reading_expect(&reading, "a 1|a 2|b 3|");
}
END_TEST

START_TEST(one_topic_s_numbers_do_not_bear_on_another_s)
{
    struct test_reading reading;
    reading_start(&reading, "x", &(struct line_settings){.columns = {(char *[]){"x"}, (size_t)_i}});
    reading_message(&reading, "a/x", "21,5");
    reading_message(&reading, "b/x", "21.375");
    reading_message(&reading, "c/x", "1,050");
    reading_message(&reading, "a/x", "21,5");
    reading_expect(&reading, "21.5|21.375|<ambiguous>|21.5|");
}
END_TEST

START_TEST(a_rejected_line_is_kept_as_plain_text)
{
    struct test_reading reading;
    reading_start(&reading, "x", NULL);
    const char *text = "{\"x\":1}\r\n\r\n{\x1b[2J\xff\t\xc3\xbc\r\n";
    reading_feed(&reading, text, strlen(text));
    ck_assert_str_eq(reading.tally.kinds[REJECT_MALFORMED].line, "{?[2J? \xc3\xbc");
    ck_assert_uint_eq(reading.tally.kinds[REJECT_MALFORMED].line_number, 3);
    reading_expect(&reading, "1|" BAD);
}
END_TEST

void add_format_tests(TCase *tests)
{
    tcase_add_loop_test(tests, json_is_read, 0, COUNT_OF(objects));
    tcase_add_test(tests, values_are_found_in_whatever_cjson_writes);
    tcase_add_loop_test(tests, line_protocol_is_read, 0, COUNT_OF(points));
    tcase_add_test(tests, a_line_gives_its_own_time);
    tcase_add_test(tests, a_date_written_as_a_number_is_not_taken_for_seconds);
    tcase_add_test(tests, sentinels_and_ranges_are_per_field);
    tcase_add_test(tests, a_message_carries_its_topic);
    tcase_add_loop_test(tests, one_topic_s_numbers_do_not_bear_on_another_s, 0, 2);
    tcase_add_test(tests, a_rejected_line_is_kept_as_plain_text);
}
