#include "reading.h"

#include "base/memory.h"
#include "base/random.h"

#define TIMES_4(text) text text text text
#define TIMES_20(text) TIMES_4(text text text text text)
#define CLEAN "1.5 2|-3 40|"
#define MISFIT "!wrong number of columns"
#define DOUBT "!malformed!no header"
#define FOUR(text) text text text text
#define SIXTEEN(end) FOUR("1" end "2" end "1" end "2" end)

static const struct example tables[] = {
    /* The forms of one table. */
    EXAMPLE("x|y", "x,y\n1.5,2\n-3,40\n", CLEAN),
    EXAMPLE("x|y", "y;x\r\n2;1,5\r\n40;-3", CLEAN),
    EXAMPLE("x|y", "x\tz\ty\r1.5\t\t2\r-3\t\t40\r", CLEAN),
    EXAMPLE("x|y", "   x    y\n 1.5 \t 2\n  -3   40  \n", CLEAN),
    EXAMPLE("x|y", "\xef\xbb\xbf\"x\",\"y\"\n\"1,5\",\"2\"\n \"-3\" , \" 40\"\n", CLEAN),
    EXAMPLE("x|y", "Export 7\nsep=,\n\nx,y\n\xc2\xb0\x43,m/s\n,Avg\n1.5,2\n,\n \n-3,40\n,,,\n",
            CLEAN),
    EXAMPLE("x|y", " X , Y ,\n1.5,2,\n-3,40\n", CLEAN),
    EXAMPLE("x|y", "x\xc2\xa0,\xc2\xa0y\n1.5,2\n-3,40\n", CLEAN),
    EXAMPLE("x|y", "x,y\n1.5,2,,\n# a note\n\xe2\x88\x92\x33,4e1\n", CLEAN),
    EXAMPLE("x|y", "# x y\n1.5 2\n# paused\n-3 40\n", CLEAN),
    EXAMPLE("x|y", "#,x,y\n1,1.5,2\n2,-3,40\n", CLEAN),
    EXAMPLE("a, b|c d", "a, b;c d\n1.5;2\n-3;40\n", CLEAN),
    EXAMPLE("T|t", "t,T\n2,1.5\n40,-3\n", CLEAN),
    EXAMPLE("l\xc3\xa4mp\xc3\xb6", "L\xc3\x84MP\xc3\x96\n1\n", "1|"),
    EXAMPLE("x", "Log of x today\nt,x\n9,1\n", "1|"),
    EXAMPLE("x", "Fridge x\nt u x\n9 8 1\n", "1|"),
    EXAMPLE("x", "x,,\nt,u,x\n9,8,1\n", "1|"),
    EXAMPLE("x", "x,25\nt,x\n9,1\n", "1|"),
    EXAMPLE("x", "t,\"a\nb\",x\n9,8,1\n", "1|"),

    /* Headers that repeat or change. */
    EXAMPLE("x|y", "x,y\n1.5,2\nx,y\nC,m\n-3,40\n", CLEAN),
    EXAMPLE("x|y", "x,y\n1.5,2\nY;z;X\n40;0;-3\n", CLEAN),
    EXAMPLE("x", "t,x\n9,1\nx,t\n2,9\nx,u\n3,9\n", "1|2|3|"),
    EXAMPLE("x", "t,u,x\n9,8,1\nt,x,v\n9,2,7\n", "1|2|"),
    EXAMPLE("x", "t,x\n9,1\nt,u,x\ns,V,V\n9,8,2\n", "1|2|"),
    EXAMPLE("x", "x\n1\nt u x\n9 8 2\n", "1|2|"),
    EXAMPLE("x", "t,x\n9,1\nx\n2\n", "1|2|"),
    EXAMPLE("x", "t,x\n9,1\nt,volts\n9,12\nt,x\n9,2\n", "1|2|" DOUBT),
    EXAMPLE("$s", "t,s\n9,on\nt,s\ns,t\noff,9\n", "on|off|"),
    EXAMPLE("x|y", "x,y,x\n1,2,3\n", "!ambiguous"),

    /* Text among the rows never becomes the header, nor shifts a value. */
    EXAMPLE("x|y", "x,y\n1.5,2\n7\n7,8,9\nboot ok\n-3,40\n", CLEAN MISFIT MISFIT MISFIT),
    EXAMPLE("x", "t,x\n9,1\nretrying x sensor\n9,2\n", "1|2|!malformed"),
    EXAMPLE("x", "t x\n# x calibrated\n9 1\n# probe replaced\n9 2\n", "1|2|"),
    EXAMPLE("x", "t,x\n9,1\nerror,x,timeout\n9,2\n", "1|2|!malformed"),
    EXAMPLE("x", "t,x\n9,1\nerror,x,u\n0,2,9\n", "1|2|"),
    EXAMPLE("x", "x\n1\nno x yet\nERR\n2\n", "1|<not a number>|2|!malformed"),
    EXAMPLE("x", "t,x,y\n9,1,2\nretry,,\n9,ERR,ERR\n9,2,3\n",
            "1|<missing value>|<not a number>|2|"),
    EXAMPLE("x", "id,x\nhall,1\nhall,ERR\np1,2\np12,ERR\np1,3\n",
            "1|<not a number>|2|<not a number>|3|"),
    EXAMPLE("x", "t,n,x\n9,a,1\n9,x,NaN\n9,a,2\n", "1|<missing value>|2|"),
    EXAMPLE("x", "t,x\n9,1\n9,2\nTotal,3\n", "1|2|!malformed"),
    EXAMPLE("x", "time x\n 9 1\nretry 500\n#9 7\nNA 2\n", "1|2|!malformed"),
    EXAMPLE("x", "at,x\n2024-02-29,1\nMean,500\n1 Mar,2\nMar 2,3\n", "1|2|3|!malformed"),
    EXAMPLE("x", "probe,x\n9,1\noutside,2\n#3,3\n", "1|2|3|"),
    EXAMPLE("x", "t,u\n1,2\n3,4\n", "!no header!no header!no header"),
    EXAMPLE("x", "hello\n{\"x\":1}\nagain\n", "1|!no header!no header"),

    /* Text in the header's own shape may be a new header, so rows wait for one that is sure. */
    EXAMPLE("x", "t,x\n9,1\nat,humidity\n9,50\nt,x\n9,2\n", "1|2|" DOUBT),
    EXAMPLE("x", "t,x\n9,1\nt,28-0316a2\n9,50\n", "1|" DOUBT),
    EXAMPLE("x", "t,x\n9,1\nat,2m_rh\n9,50\n", "1|" DOUBT),
    EXAMPLE("x", "t,x\n1.2.2024,1\n1.2.2024,2?1\n1.2.2024,2\n", "1|<not a number>|2|"),
    EXAMPLE("x", "t x\n9 1\nat humidity\n9 50\nx t\n2 9\n", "1|2|" DOUBT),
    EXAMPLE("x", "t,x\n9,1\nat,rh\nretrying x sensor\n9,50\n", "1|!malformed" DOUBT),
    EXAMPLE("x", "id,x\na,1\nroom,rh\na,50\n", "1|" DOUBT),
    EXAMPLE("x", "id,x\nhall,1\nattic,ERR\nhall,2\nattic,3\nhall,4\n", "1|3|4|" DOUBT),
    EXAMPLE("$s", "t,s\n9,open\nat,mode\n9,auto\n", "open|" DOUBT),
    EXAMPLE("x", "Fridge x log\nt u x\n9 8 1\n", DOUBT),
    EXAMPLE("x", "t,x\n9,1\nx,u\n2,9\n", "1|" DOUBT),
    EXAMPLE("x", "t u x\n9 8 1\nretrying x sensor\n9 8 2\n", "1|" DOUBT),
    EXAMPLE("x", "t;h;x\n9:00;4,2;4,1\nretrying;x;later\n9:01;4,1;4,3\n", "4.1|" DOUBT),
    EXAMPLE("x|y", "t,x,y\n9,1.5,2\nERROR: sensor,x,timeout\n9,-3,40\n", "1.5 2|" DOUBT),
    EXAMPLE("x|y", "x,y,t\n1.5,2,9\nNOTE,x,y\n-3,40,9\n", "1.5 2|" DOUBT),

    /* A logger's error costs no rows. */
    EXAMPLE("x", "t,u,x\n9,8,1\nERROR,sensor,timeout\n9,8,2\n", "1|2|!malformed"),
    EXAMPLE("x", "t x\n9 1\n[Warn] retrying\n9 2\n", "1|2|!malformed"),
    EXAMPLE("x", "t,x\n9,1\nerror_code,rh\n9,50\n", "1|" DOUBT),

    /* In one column, a word is a new header if the values after it are of another size. */
    EXAMPLE("x", "x\n" SIXTEEN("\n") "rh\n50\n51\nx\n40\n",
            SIXTEEN("|") "<not a number>|40|!no header!no header"),
    EXAMPLE("x", "x\n" SIXTEEN("\n") "ovf\n2\n50\n", SIXTEEN("|") "<not a number>|2|50|"),
    EXAMPLE("x", "x\n" SIXTEEN("\n") "ERR\n50\n", SIXTEEN("|") "<not a number>|50|"),

    /* Short rows count only where no value can have shifted. */
    EXAMPLE("x", "id,x,last_changed,y\na,1,2025-02-01 10:00\na,2025-02-01 10:00,7\n", "1|" MISFIT),
    EXAMPLE("x", "t,x,u\n9,7\n9,1,door open\n9,2\n", "1|2|" MISFIT),
    EXAMPLE("x", "t,x,Note\n9,1\n9,2,7\n9,7\n", "1|2|" MISFIT),
    EXAMPLE("x", "t,x,y\n9,50\n9,1,50\n9,50\n", "1|" MISFIT MISFIT),

    /* Quotes. */
    EXAMPLE("x", "t,x,a\n9,1,\"p\n9,7,q\n\n{\"\"x\"\":7}\"\n9,2,r\n", "1|2|"),
    EXAMPLE("x", "t,x,a\n9,1,\"torn\n9,2,q\n9,3,\"r\"\n", "2|3|!malformed"),
    EXAMPLE("$a|x", "a,x\n\"p, \"\"q\"\"\",1\n5\" nail,2\n", "p, \"q\" 1|5\" nail 2|"),
    EXAMPLE("$a|x", "a,x\r\n\"p\r\nq\r\nr\",1\r\ns,2\r\n", "p\nq\nr 1|s 2|"),
    EXAMPLE("x", "t,x\n\"9\n\"9\",1\n\"9\n9,2\n\"9\"9,3\n\"9",
            "1|2|!malformed!malformed!malformed!malformed"),

    /* Values. */
    EXAMPLE("x|y", "x,y\n1,\nNaN,2\n3,NA\nnull,4\n",
            "1 <missing value>|<missing value> 2|3 <missing value>|<missing value> 4|"),
    EXAMPLE("x", "x\ntrue\nOFF\n1e999\ninf\n12 V\n",
            "1|0|<out of range>|<out of range>|<not a number>|"),
    EXAMPLE("x|y", "x,y\n\"1,234\",2\n\"1,234.5\",2\n1,234,2\n", "<ambiguous> 2|1234.5 2|" MISFIT),
    EXAMPLE("x|y", "x;y\n1,234;1.234,5\n1\xc2\xa0\x32\x33\x34,5;1.234\n",
            "1.234 1234.5|1234.5 <ambiguous>|"),
    EXAMPLE("x", "u\tx\n0.5\t1,234\n", "<ambiguous>|"),
    EXAMPLE("x", "u\tx\n9\t1,234,567\n9\t1,234\n", "1234567|<ambiguous>|"),
    EXAMPLE("x", "x\n1,234\n21,5\n1,234\n", "<ambiguous>|21.5|1.234|"),
    EXAMPLE("x", "x\n1.5\n1,2\n2.125\n", "1.5|<ambiguous>|2.125|"),

    EXAMPLE("x", "u\tx\n9\t987\n9\t1,050\n", "987|<ambiguous>|"),
    EXAMPLE("x", "u x\n9 1,050\n9 987\n", "<ambiguous>|987|"),
    EXAMPLE("x", "u;x\n9;987\n9;1,050\n9;1.050\n", "987|<ambiguous>|<ambiguous>|"),
    EXAMPLE("x", "u;x\n9;45\n9;1,050\n9;2,5\n9;1,050\n", "45|<ambiguous>|2.5|1.05|"),
    EXAMPLE("x", "u\tx\n9\t987\n9\t1.050\n9\t2.5\n9\t1.050\n", "987|<ambiguous>|2.5|1.05|"),
    EXAMPLE("x", "u;x\n9;1,050\n9;987\n9;2,5\n9;987\n", "1.05|<ambiguous>|2.5|987|"),
    EXAMPLE("x", "u,x\n9,1.050\n9,987\n9,1.050\n", "1.05|987|1.05|"),
    /* Also once the field has shown that it has no unit. */
    EXAMPLE("x", "u\tx\n" TIMES_20("9\t1.050\n") "9\t987\n9\t1.050\n9\t2.5\n9\t987\n",
            TIMES_20("1.05|") "<ambiguous>|1.05|2.5|987|"),
    EXAMPLE("x", "u\tx\n" TIMES_20("9\t987\n") "9\t1.050\n9\t2.5\n9\t1.050\n",
            TIMES_20("987|") "<ambiguous>|2.5|1.05|"),

    /* Units. */
    EXAMPLE("x|y", "x;y\n4,1 \xc2\xb0\x43;55%\n-1e1\xc2\xb0\x43;1 234 %\n39 F;7\n",
            "4.1 55|-10 1234|<not a number> <not a number>|"),
    EXAMPLE("x", "x\n3 ug/m3\n4ug/m3\n1 Jan 2\n0xF\n5e\n",
            "3|4|<not a number>|<not a number>|<not a number>|"),
    EXAMPLE("x", "x\n3V\n4\n5\n6V\n", "3|4|5|<not a number>|"),

    /* NUL bytes. */
    EXAMPLE("x", "x\0\n1\0\r\n23\0\n", "1|23|"),
    EXAMPLE("x", "\0x\0\n\0001\0\n", "!not text!not text"),
    EXAMPLE("x|y", "x,y\n1.5,2\n7,1\0\0\0\0\0\0-3,40\n", CLEAN "!not text"),
    EXAMPLE("x|y", "x,y\n1.5,2\n\0\0\0\0\0-3,40\n\0", CLEAN),
    EXAMPLE("x", "x\n1\0002\n3\n", "3|!not text"),
    EXAMPLE("x", "\xff\xfex\0\n\0001\0\n\0", "!not text!not text"),
};

START_TEST(tables_are_read)
{
    example_check(&tables[_i], NULL);
}
END_TEST

static const struct example headless[] = {
    EXAMPLE("x|y", "1 Jan;1,5;2\n2 Jan;-3;40\n", CLEAN),
    EXAMPLE("x|y", "9 1.5 2\n9 -3 40\n", CLEAN),
    EXAMPLE("x|y", "firmware version 2\n9,1.5,2\n9,-3,40\n", "<not a number> 2|" CLEAN),
    EXAMPLE("x|y", "t,x,y\n9,1.5,2\nt,y,x\n9,40,-3\n", CLEAN),
    EXAMPLE("x|y", "t;y;x\n9;1.5;2\nt;y;x\n9;-3;40\n", CLEAN),
    EXAMPLE("x|y", "t;x;y;u;v\n9;1.5;2\n9;-3;40\n", CLEAN),
    EXAMPLE("x|y", "9,1.5,2\nNOTE,x,y\n9,-3,40\n", CLEAN),
    EXAMPLE("x|y", "t,X (V),Y (A)\n9,1.5,2\n9,-3,40\n", CLEAN),
    EXAMPLE("x|y", "9;1,5;2\n9;-3;40\n9,1,5\n", CLEAN MISFIT),
};

START_TEST(columns_name_a_table_with_no_header)
{
    char *names[] = {"t", "x", "y"};
    example_check(&headless[_i], &(struct line_settings){.columns = {names, 3}});
}
END_TEST

START_TEST(a_decimal_comma_is_not_taken_for_the_separator)
{
    char *names[] = {"t", "x"};
    static const struct example examples[] = {
        EXAMPLE("x", "9;21,5\n9;22\n9;23,5\n", "21.5|22|23.5|"), EXAMPLE("x", "9\t21,5\n", "21.5|"),
        EXAMPLE("x", "a;b,21\na;b,22\n", "21|22|")};
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        example_check(&examples[i], &(struct line_settings){.columns = {names, 2}});
}
END_TEST

START_TEST(a_stated_decimal_mark_settles_thousands)
{
    example_check(&(struct example)EXAMPLE("x", "u\tx\n9\t1,050\n9\t1.050\n", "1050|1.05|"),
                  &(struct line_settings){.decimal = DECIMAL_POINT});
    example_check(&(struct example)EXAMPLE("x", "u\tx\n9\t1,050\n9\t1.050\n{\"x\":1.125}",
                                           "1.05|1050|1.125|"),
                  &(struct line_settings){.decimal = DECIMAL_COMMA});
}
END_TEST

START_TEST(a_quote_that_never_closes_costs_only_its_own_row)
{
    struct test_reading reading;
    struct buffer expected = {0};
    reading_start(&reading, "x", NULL);
    reading_feed(&reading, "x,a\n0,\"torn\n", 12);
    for (int i = 0; i < LIMIT_QUOTED_LINES; i++) {
        reading_feed(&reading, "1,b\n", 4);
        buffer_text(&expected, "1|");
    }
    ck_assert_str_eq(reading.seen.data, expected.data);
    buffer_text(&expected, "!malformed");
    reading_expect(&reading, expected.data);
    buffer_free(&expected);
}
END_TEST

static const struct example successors[] = {
    EXAMPLE("x|y", "2;1,5\n40;-3\n", CLEAN),
    EXAMPLE("x|y", "Title\nx;y\n1.5;2\n-3;40\n", CLEAN),
    EXAMPLE("x|y", "a;b\n1;2\n", "!no header!no header"),
};

START_TEST(a_successor_inherits_the_header_until_it_shows_its_own)
{
    struct test_reading old, fresh;
    reading_start(&old, "x|y", NULL);
    reading_feed(&old, "y;x\n7;8\n9", 9);
    reading_start(&fresh, "x|y", NULL);
    reader_inherit(fresh.reader, old.reader);
    reading_restart(&fresh);
    reading_feed(&fresh, successors[_i].text.at, successors[_i].text.length);
    reading_expect(&fresh, successors[_i].expected);
    reading_expect(&old, "8 7|" MISFIT);
}
END_TEST

START_TEST(a_header_that_no_model_knew_serves_a_later_one)
{
    struct test_reading before, after;
    reading_start(&before, "z", NULL);
    reading_start(&after, "y", NULL);
    reading_feed(&before, "x,y\n1,2\n", 8);
    reader_bind(before.reader, &after.schema);
    struct span input = span_of("3,4\n");
    reading_note(&after, reader_next(before.reader, &input, false));
    reading_expect(&before, "!no header!no header");
    reading_expect(&after, "4|");
}
END_TEST

START_TEST(lines_and_rows_past_the_limits_are_refused)
{
    struct buffer text = {0};
    buffer_format(&text, "x,y\n1,%*d\n2,%*d\n3", LIMIT_LINE - 2, 7, LIMIT_LINE - 1, 7);
    for (int i = 0; i < LIMIT_COLUMNS; i++)
        buffer_text(&text, ",0");
    buffer_format(&text, "\n%*d\n4,8\n", 5 * LIMIT_LINE, 7);
    size_t step = _i ? 1000 : text.length;
    struct test_reading reading;
    reading_start(&reading, "x|y", NULL);
    for (size_t at = 0; at < text.length; at += step) {
        reading_feed(&reading, text.data + at, at + step < text.length ? step : text.length - at);
        reading_restart(&reading);
    }
    reading_expect(&reading, "1 7|4 8|!too long!too long!too long");
    buffer_free(&text);
}
END_TEST

/* How one table is dressed. */
struct style {
    const char *separator, *ending, *quote;
    bool comma, trailing;
    size_t width, x, y;
};

static struct style any_style(struct random *random)
{
    static const char *const separators[] = {",", ", ", ";", "\t", "   "};
    static const char *const endings[] = {"\n", "\r\n", "\r", "\n\n"};
    struct style style = {.separator = separators[random_below(random, COUNT_OF(separators))],
                          .ending = endings[random_below(random, COUNT_OF(endings))]};
    style.quote = random_below(random, 2) ? "\"" : "";
    style.comma = (*style.separator != ',' || *style.quote) && random_below(random, 2);
    style.trailing = random_below(random, 2);
    style.width = 2 + random_below(random, 20);
    style.x = random_below(random, style.width);
    style.y = (style.x + 1 + random_below(random, style.width - 1)) % style.width;
    return style;
}

/* Writes a header if `values` is NULL. */
static void write_row(struct buffer *out, const struct style *style, const size_t *values)
{
    for (size_t i = 0; i < style->width; i++) {
        bool wanted = i == style->x || i == style->y;
        buffer_text(out, style->quote);
        if (values)
            buffer_format(out, "%zu%c25", wanted ? values[i == style->y] : i,
                          style->comma ? ',' : '.');
        else if (wanted)
            buffer_text(out, i == style->x ? "x" : "Y");
        else
            buffer_format(out, "c%zu", i - (i > style->x) - (i > style->y));
        buffer_text(out, style->quote);
        buffer_text(out, i + 1 < style->width || style->trailing ? style->separator : "");
    }
    buffer_text(out, style->ending);
}

START_TEST(any_tables_in_any_pieces_give_their_values)
{
    struct random random = {4};
    for (int trial = 0; trial < 300; trial++) {
        struct buffer text = {0}, expected = {0};
        for (int part = 0; part < 3; part++) {
            struct style style = any_style(&random);
            write_row(&text, &style, NULL);
            for (size_t rows = 1 + random_below(&random, 20); rows; rows--) {
                size_t values[] = {random_below(&random, 5000), random_below(&random, 50)};
                write_row(&text, &style, values);
                buffer_format(&expected, "%zu.25 %zu.25|", values[0], values[1]);
            }
        }
        struct test_reading reading;
        reading_start(&reading, "x|y", NULL);
        for (size_t at = 0, step; at < text.length; at += step) {
            step = 1 + random_below(&random, text.length - at < 300 ? text.length - at : 300);
            reading_feed(&reading, text.data + at, step);
            if (random_below(&random, 2))
                reading_restart(&reading);
        }
        reading_expect(&reading, expected.data);
        buffer_free(&text);
        buffer_free(&expected);
    }
}
END_TEST

void add_table_tests(TCase *tests)
{
    tcase_add_loop_test(tests, tables_are_read, 0, COUNT_OF(tables));
    tcase_add_loop_test(tests, columns_name_a_table_with_no_header, 0, COUNT_OF(headless));
    tcase_add_loop_test(tests, a_successor_inherits_the_header_until_it_shows_its_own, 0,
                        COUNT_OF(successors));
    tcase_add_test(tests, a_decimal_comma_is_not_taken_for_the_separator);
    tcase_add_test(tests, a_stated_decimal_mark_settles_thousands);
    tcase_add_test(tests, a_quote_that_never_closes_costs_only_its_own_row);
    tcase_add_test(tests, a_header_that_no_model_knew_serves_a_later_one);
    tcase_add_loop_test(tests, lines_and_rows_past_the_limits_are_refused, 0, 2);
    tcase_add_test(tests, any_tables_in_any_pieces_give_their_values);
}
