/* What an input's settings, and the shapes that loggers write, make of lines. */
#include "reading.h"

#include "base/memory.h"
#include "base/random.h"
#include "input/capture.h"

#include <fnmatch.h>
#include <stdlib.h>

#define BAD "!malformed"

static const struct example labelled[] = {
    EXAMPLE("x|y", "x:1.5,y:2\r\nX: -3 , Y = 40\r\n", "1.5 2|-3 40|"),
    EXAMPLE("x|y", "x=1,5;y=2\nx=3\ty=4\nx:5 y:6\nx:7|y:8\n", "1.5 2|3 4|5 6|7 8|"),
    EXAMPLE("x|dew point", "x: 4 hPa Dew point: 3 C\nx: 5 hPa  Dew point: 2 C  35 F\n", "4 3|5 2|"),
    EXAMPLE("x", "y: 1 Max x: 9 x: 2\n10:00:00.1 -> x = 3\n", "2|3|"),
    EXAMPLE("x", "x sensor ready\nx: 1\nx: 2\nbooting\nx: nan\nx: y: 3\n",
            "1|2|<missing value>|<missing value>|" BAD),
    EXAMPLE("x", "x: 1\n", "1|"),
    EXAMPLE("x", "x:1 x:2\n", "<ambiguous>|"),
    EXAMPLE("x|y", "x: 25\ny: 40\nt,x,y\n9,1,2\n", "1 2|"),
    EXAMPLE("x", "x: inside\nt x\n9 1\n", "1|"),
};

START_TEST(labelled_values_are_read_but_not_as_titles)
{
    example_check(&labelled[_i], NULL);
}
END_TEST

static const struct example timed[] = {
    EXAMPLE("x|$topic", "1970-01-02T00:00:00+0100 a/living room {\"x\":1}\n",
            "1 a/living room @82800|"),
    EXAMPLE("x|$topic", "[1970-01-01 00:01:00 +0000] a: [{\"x\":1},{\"x\":2,\"at\":7}]\n",
            "1 a @60|2 a @7|"),
    EXAMPLE("x|$topic", "5;a/b;{\"x\":1}\n[]\n1970-01-01 00:00:06,5,c,{\"x\":2}\n",
            "1 a/b @5|2 c @6.5|"),
    EXAMPLE("x", "5 {\"x\":1}\na {\"x\":2}\n", "1 @5|!bad time"),
    EXAMPLE("x", "1970-01-01 00:00:05 x: 1\nat=1970-01-01 00:00:06 x=2\n", "1 @5|2 @6|"),
    EXAMPLE("x", "at\tx\tnote\n5\t1\t{\"x\":2}\n", "1 @5|"),
    EXAMPLE("x", "x,at,y,z\n1,1970-01-02\n1970-01-02,7\n2\n",
            "1 @86400|!wrong number of columns!wrong number of columns"),
};

START_TEST(a_time_may_stand_before_a_reading)
{
    example_check(&timed[_i], &(struct line_settings){.time = NAMES("at")});
}
END_TEST

START_TEST(a_time_may_be_spread_over_fields)
{
    example_check(
        &(struct example)EXAMPLE("x", "h;x;d\n0:01;1;2.1.1970\n;2;2.1.1970\n",
                                 "1 @86460|!bad time"),
        &(struct line_settings){.time = NAMES("d", "h"), .time_format = "%d.%m.%Y %H:%M"});
}
END_TEST

START_TEST(senml_records_take_their_base_fields)
{
    example_check(
        &(struct example)EXAMPLE(
            "$bn|$u|v",
            "[{\"bn\":\"a\",\"bt\":100,\"bu\":\"C\",\"bv\":20,\"v\":1},{\"t\":-5,\"v\":2},"
            "{\"bn\":\"b\",\"u\":\"K\",\"v\":3}]\n[{\"v\":4,\"t\":1}]\n",
            "a C 21 @100|a C 22 @95|b K 23 @100|<missing field> <missing field> 4 @1|"),
        &(struct line_settings){.time = NAMES("t")});
}
END_TEST

START_TEST(a_narrow_line_gives_the_field_that_it_names)
{
    example_check(
        &(struct example)EXAMPLE(
            "x|y", "id;state\nx;1,5 V\ny;off\nx;unavailable\nz;3\n{\"id\":\"y\",\"state\":2}\n{}",
            "1.5 <missing field>|<missing field> 0|<not a number> <missing field>|"
            "<missing field> <missing field>|<missing field> 2|!missing field"),
        &(struct line_settings){.narrow_field = "id", .narrow_value = "state"});
}
END_TEST

static const struct example wide[] = {
    EXAMPLE("$id|x", "Day;a, b;c;\nke 1 tammi 00:00;1,5;;\n;;;\nke 1 tammi 01:00;NaN;2;\n",
            "a, b 1.5|c 2|"),
    EXAMPLE("$id|x", "time,101,102\ns,V,V\n9,1,2\ntime,102,103\n9,3,4\n",
            "101 1|102 2|102 3|103 4|"),
    EXAMPLE("$id|x", "Two probes\na b c\n1 2 3\n4 5\n", "a 1|b 2|c 3|!wrong number of columns"),
    EXAMPLE("$id|x", "time,a,a\n9,1,2\n", "!ambiguous"),
    EXAMPLE("$id|x", "time,a,b\n9,1,2\nlink,no,reply\n9,3,4\n", "a 1|b 2|" BAD "!no header"),
    EXAMPLE("$id|x", "time,a,b\n9,1,2\nERROR,no,reply\n9,3,4\n", "a 1|b 2|a 3|b 4|" BAD),
    EXAMPLE("$id|x", "{\"time\":9,\"a\":1,\"b\":2}\n", "!malformed"),
};

START_TEST(each_cell_of_a_wide_row_is_a_reading)
{
    example_check(&wide[_i], &(struct line_settings){.wide_by = "id", .wide_field = "x"});
}
END_TEST

START_TEST(repeats_count_once_from_the_first)
{
    example_check(&(struct example)EXAMPLE("x",
                                           "t,id,x\n9,a,1\n9,b,1\n10,a,1\n11,a,1\n12,a,1\n12,a,2\n",
                                           "1 @9|1 @9|1 @12|2 @12|"),
                  &(struct line_settings){.time = NAMES("t"), .repeats = 2});
    struct test_reading reading;
    reading_start(&reading, "x", &(struct line_settings){.repeats = 2});
    for (int second = 0; second < 4; second++) {
        reader_set_arrival(reading.reader, second);
        reading_message(&reading, "a/x", "1");
        reading_message(&reading, "b/x", "1");
    }
    reading_expect(&reading, "1|1|1|1|");
}
END_TEST

static const struct {
    char *encoding;
    struct example example;
} encoded[] = {
    {"windows-1252", EXAMPLE("\xc2\xb0", "\xb0\n1\n\x81\n2", "1|2|!not text")},
    {"UTF-16", EXAMPLE("x", "\xff\xfex\0\r\0\n\0001\0002\0\n\0003\0", "12|3|")},
    {"UTF-16",
     EXAMPLE("x", "\xfe\xff\0x\0\n\0001\0\n\xdc\0\0\n\0002\0\n\0", "1|2|!not text!not text")},
    {"SHIFT_JIS", EXAMPLE("\xe6\xb8\xa9", "\x89\xb7\n1\n", "1|")},
};

START_TEST(other_encodings_are_read_in_any_pieces)
{
    example_check(&encoded[_i].example, &(struct line_settings){.encoding = encoded[_i].encoding});
}
END_TEST

static const struct example aliased[] = {
    EXAMPLE("x", "t,\"TEMP, C (S/N 1)\"\n9,1\n", "1|"),
    EXAMPLE("x", "t [C],temp_a,x\n1,2,3\n", "3|"),
    EXAMPLE("x", "t [C],temp_a\n1,2\n", "2|"),
    EXAMPLE("x", "u,t [C]\n1,2\n", "2|"),
    EXAMPLE("x", "temp_a,temp_b\n1,2\n", "!ambiguous"),
    EXAMPLE(
        "x",
        "{\"temp\":1,\"x\":2}\n{\"x\":3,\"temp\":1}\n{\"a\":{\"t\":4}}\n{\"temp\":1,\"temp2\":2}",
        "2|3|4|<ambiguous>|"),
};

START_TEST(a_field_may_go_by_other_names)
{
    struct field_settings settings = {.name = "x", .from = NAMES("temp*", "t [C]", "?.t")};
    struct test_reading reading;
    reading_start(&reading, "x", NULL);
    schema_apply(&reading.schema, &settings, 1);
    reader_bind(reading.reader, &reading.schema);
    reading_feed(&reading, aliased[_i].text.at, aliased[_i].text.length);
    reading_expect(&reading, aliased[_i].expected);
}
END_TEST

START_TEST(topics_and_paths_give_fields)
{
    struct test_reading reading;
    reading_start(&reading, "$room|x",
                  &(struct line_settings){
                      .sources = NAMES("$share/g/home/{room}/{field}/state", "+/{room}/#")});
    reading_message(&reading, "home/hall/x/state", "1");
    reading_message(&reading, "tele/attic", "{\"x\":2,\"room\":\"other\"}");
    reading_message(&reading, "lone", "{\"x\":3}");
    reading_expect(&reading, "hall 1|attic 2|<missing field> 3|");

    reading_start(&reading, "$probe|x",
                  &(struct line_settings){.sources = NAMES("/log/[a-c]*/{probe}_{field}.txt")});
    ck_assert(!reader_set_path(reading.reader, "/log/a/b/p_x.txt"));
    ck_assert(reader_set_path(reading.reader, "/log/b1/p.1_x.txt"));
    reading_feed(&reading, "4\n5\n", 4);
    reading_expect(&reading, "p.1 4|p.1 5|");
}
END_TEST

START_TEST(a_name_in_braces_matches_as_the_shell_s_star)
{
    static const char *const pieces[] = {"a", "b", "/", "?", "[ab]", "\\b", "*"};
    struct random random = {6};
    for (int trial = 0; trial < 20000; trial++) {
        struct buffer pattern = {0};
        char path[8] = "";
        for (size_t i = 0, named = random_below(&random, 5); i < 5; i++)
            buffer_text(&pattern,
                        i == named ? "{n}" : pieces[random_below(&random, COUNT_OF(pieces))]);
        for (size_t i = random_below(&random, sizeof path); i--;)
            path[i] = "aabb/"[random_below(&random, 5)];
        struct captures captures;
        char *plain = capture_wildcards(pattern.data, CAPTURE_PATH, &(struct error){0});
        if (capture_match(pattern.data, CAPTURE_PATH, span_of(path), &captures) !=
            !fnmatch(plain, path, FNM_PATHNAME))
            ck_abort_msg("%s and %s", pattern.data, path);
        free(plain);
        buffer_free(&pattern);
    }
}
END_TEST

void add_shape_tests(TCase *tests)
{
    tcase_add_loop_test(tests, labelled_values_are_read_but_not_as_titles, 0, COUNT_OF(labelled));
    tcase_add_loop_test(tests, a_time_may_stand_before_a_reading, 0, COUNT_OF(timed));
    tcase_add_test(tests, a_time_may_be_spread_over_fields);
    tcase_add_test(tests, senml_records_take_their_base_fields);
    tcase_add_test(tests, a_narrow_line_gives_the_field_that_it_names);
    tcase_add_loop_test(tests, each_cell_of_a_wide_row_is_a_reading, 0, COUNT_OF(wide));
    tcase_add_test(tests, repeats_count_once_from_the_first);
    tcase_add_loop_test(tests, other_encodings_are_read_in_any_pieces, 0, COUNT_OF(encoded));
    tcase_add_loop_test(tests, a_field_may_go_by_other_names, 0, COUNT_OF(aliased));
    tcase_add_test(tests, topics_and_paths_give_fields);
    tcase_add_test(tests, a_name_in_braces_matches_as_the_shell_s_star);
}
