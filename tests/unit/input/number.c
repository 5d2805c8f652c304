#include "reading.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "input/lookup.h"
#include "input/timestamp.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TRIALS = 50000 };

/* Any finite double, an everyday one, or one of few binary digits, among which ties are common. */
static double any_number(struct random *random)
{
    uint64_t bits = random_bits(random);
    double value;
    memcpy(&value, &bits, sizeof value);
    size_t kind = random_below(random, 4);
    if (!kind && isfinite(value))
        return value;
    if (kind == 1)
        return ldexp((double)random_below(random, 100000), (int)random_below(random, 80) - 20);
    double size = pow(10, (double)random_below(random, 40) - 20);
    return kind == 2 ? nextafter(size, bits & 1 ? 0 : size) : random_normal(random) * size;
}

static void check_parse(const char *text)
{
    double value, expected = strtod(text, NULL);
    if (!number_parse(text, strlen(text), &value) || value != expected ||
        !signbit(value) != !signbit(expected))
        ck_abort_msg("%s is misread", text);
}

START_TEST(parsing_agrees_with_strtod)
{
    static const char *const hard[] = {"-0",
                                       "+.5",
                                       "5.",
                                       "1E+3",
                                       "9007199254740993",
                                       "1e23",
                                       "1e999",
                                       "4.9e-324",
                                       "0e999999999999",
                                       "1e-0000000002",
                                       "18446744073709551616",
                                       "9999999999999999999",
                                       "0.000000000000000000000000012345",
                                       "2.2250738585072011e-308"};
    for (size_t i = 0; i < COUNT_OF(hard); i++)
        check_parse(hard[i]);
    struct random random = {1};
    for (int i = 0; i < TRIALS; i++) {
        char text[64];
        snprintf(text, sizeof text, "%.*g", 1 + (int)random_below(&random, 22),
                 any_number(&random));
        check_parse(text);
        snprintf(text, sizeof text, "%llu",
                 (unsigned long long)(random_bits(&random) >> random_below(&random, 64)));
        check_parse(text);
        text[random_below(&random, strlen(text))] = "/:"[i % 2];
        if (number_parse(text, strlen(text), &(double){0}))
            ck_abort_msg("%s passes for a number", text);
    }
}
END_TEST

START_TEST(parsing_takes_only_whole_decimal_numbers)
{
    static const char *const bad[] = {"",      "-",     ".",     "e5",    "1e",      "1e+",
                                      "1.2.3", "0x10",  " 1",    "1 ",    "nan",     "1,5",
                                      "--1",   "12/34", "1./23", "12:30", "12\2605", "...."};
    double value;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!number_parse(bad[i], strlen(bad[i]), &value), "%s", bad[i]);
}
END_TEST

START_TEST(formatting_agrees_with_printf_and_reads_back)
{
    struct random random = {2};
    for (int i = 0; i < TRIALS; i++) {
        char text[NUMBER_TEXT], expected[64];
        double value = i < 2 ? i * -0.0 : any_number(&random);
        int digits = 1 + (int)random_below(&random, 16);
        size_t length = number_format(text, value, digits);
        snprintf(expected, sizeof expected, "%.*g", digits, value);
        if (strcmp(text, expected) || length != strlen(text))
            ck_abort_msg("%s is written as %s", expected, text);
        number_format(text, value, NUMBER_EXACT);
        if (strtod(text, NULL) != value)
            ck_abort_msg("%.17g is written as %s", value, text);
    }
}
END_TEST

static const struct {
    const char *text, *format;
    double time; /* NAN: refused */
} times[] = {
    {"2024-02-29T12:30:15Z", NULL, 1709209815},
    {"2024-02-29 12:30:15.25", NULL, 1709209815.25},
    {"2024-02-29T18:00:15+05:30", NULL, 1709209815},
    {"2024-02-29 07:30:15 -0500", NULL, 1709209815},
    {"20240229T123015Z", NULL, 1709209815},
    {"2024/02/29 12:30 UTC", NULL, 1709209800},
    {"2100-03-01", NULL, 4107542400},
    {"1709209815", NULL, 1709209815},
    {"1709209815250", NULL, 1709209815.25},
    {"1709209815250000000", NULL, 1709209815.25},
    {"29/02/2024 12:30:15", "%d/%m/%Y %H:%M:%S", 1709209815},
    {"02/29/24 12:30:15 PM", "%m/%d/%y %I:%M:%S %p", 1709209815},
    {"29.02.2024 13:30:15.25+0100", "%d.%m.%Y %H:%M:%S.%f%z", 1709209815.25},
    {"45351.5", "spreadsheet", 1709208000},
    {"45351,5", "spreadsheet", 1709208000},
    {"45351.5", "%s", 45351.5},
    {"2024/2/29 9:05", NULL, 1709197500},
    {"2024-2-29 9:5:3", NULL, 1709197503},
    {"2024.02.29 12:30 GMT+1", NULL, 1709206200},
    {"02/29/24 01:30:15.25 PM", "%m/%d/%y %I:%M:%S.%f %p", 1709213415.25},
    {"02/29/24 12:30:15 AM", "%m/%d/%y %I:%M:%S.%f %p", 1709166615},
    {"PM 1:30:15,5 2024-02-29", "%p %I:%M:%S,%f %F", 1709213415.5},
    {"2024 12:30:15.25 060", "%Y %H:%M:%S.%f %j", 1709209815.25},
    {"Thu 060 2024", "%a %j %Y", 1709164800},
    {"2024-02-29 12:30:15:250", "%F %T:%f", 1709209815.25},
    {"Thu Feb 29 12:30:15 UTC 2024", "%a %b %d %T %Z %Y", 1709209815},
    {"Thu Feb 29 15:30:15 +03 2024", "%a %b %d %T %Z %Y", 1709209815},
    {"61 1 1", "%y %m %d", -283996800},
    {"29/02/24", "%d/%m/%Y", NAN},
    {"2023-02-29", NULL, NAN},
    {"2024-02-29 12:30:15 CET", "%F %T %Z", NAN},
    {"01/02/2024", NULL, NAN},
    {"2024-13-01", NULL, NAN},
    {"2024-02-30", NULL, NAN},
    {"2024-02-29 12:30:15 PM", NULL, NAN},
    {"1e30", NULL, NAN},
    {"29/02/2024 and more", "%d/%m/%Y", NAN},
};

START_TEST(times_are_read_or_refused)
{
    struct timestamp stamp;
    bool read =
        timestamp_parse(span_of(times[_i].text), times[_i].format, 0, &stamp) && !*stamp.zone;
    ck_assert_int_eq(read, !isnan(times[_i].time));
    if (read)
        ck_assert_double_eq_tol(stamp.clock - stamp.offset, times[_i].time, 1e-5);
}
END_TEST

START_TEST(dates_agree_with_gmtime)
{
    struct random random = {3};
    for (int i = 0; i < 2000; i++) {
        time_t moment = (time_t)random_below(&random, INT32_MAX) * (i % 2 ? 1 : -1);
        char text[32];
        struct tm date;
        strftime(text, sizeof text, "%FT%T", gmtime_r(&moment, &date));
        struct timestamp stamp;
        if (!timestamp_parse(span_of(text), NULL, 0, &stamp) || stamp.clock != (double)moment)
            ck_abort_msg("%s is misread", text);
    }
}
END_TEST

START_TEST(a_date_with_no_year_is_the_latest_such)
{
    static const char *const cases[][2] = {{"Dec 31 10:00", "2026-12-31 10:00"},
                                           {"Jan  1 09:00", "2027-01-01 09:00"},
                                           {"Jan  5 00:00", "2026-01-05 00:00"},
                                           {"Feb 29 00:00", "2024-02-29 00:00"}};
    struct timestamp now, read, meant;
    ck_assert(timestamp_parse(span_of("2026-12-31 22:00"), NULL, 0, &now));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert(timestamp_parse(span_of(cases[i][0]), "%b %d %R", now.clock, &read));
        ck_assert(timestamp_parse(span_of(cases[i][1]), NULL, 0, &meant));
        ck_assert_double_eq(read.clock, meant.clock);
    }
}
END_TEST

/* A space at the end sends a time the general way. */
START_TEST(the_usual_time_is_read_as_any_other)
{
    struct random random = {3};
    size_t taken = 0;
    for (int i = 0; i < TRIALS; i++) {
        char text[] = "2024-02-29T12:30:15 ";
        text[random_below(&random, 19)] = (char)('0' + random_below(&random, 10));
        text[random_below(&random, 19)] = (char)random_below(&random, 256);
        double clock;
        struct timestamp stamp;
        if (!timestamp_parse_usual((struct span){text, 19}, &clock))
            continue;
        taken++;
        if (!timestamp_parse((struct span){text, 20}, NULL, 0, &stamp) || stamp.clock != clock)
            ck_abort_msg("%s is misread", text);
    }
    ck_assert_uint_gt(taken, 100);
}
END_TEST

START_TEST(names_are_followed_to_where_they_are_found)
{
    enum { NAMES = 200, LONGEST = 24 };
    struct random random = {4};
    struct lookup lookup = {0};
    char texts[NAMES][LONGEST];
    struct span names[NAMES];
    for (size_t i = 0; i < NAMES; i++) {
        names[i] = (struct span){memset(texts[i], 'a', LONGEST), random_below(&random, LONGEST)};
        texts[i][random_below(&random, names[i].length + 1)] = "Ab"[i % 2];
        if (i < NAMES / 2 && lookup_find(&lookup, names[i]) == LOOKUP_NONE)
            lookup_add(&lookup, names[i]);
    }
    for (size_t i = 0, at = 0; i < TRIALS; i++, at += random_below(&random, 3)) {
        struct span name = names[at % NAMES];
        size_t expected = LOOKUP_NONE;
        for (size_t k = 0; k < lookup.count; k++)
            expected = span_equal(lookup.names[k], name) ? k : expected;
        if (lookup_find(&lookup, name) != expected || lookup_follow(&lookup, name) != expected)
            ck_abort_msg("%.*s is misplaced", (int)name.length, name.at);
    }
    lookup_free(&lookup);
}
END_TEST

void add_number_tests(TCase *tests)
{
    tcase_add_test(tests, a_date_with_no_year_is_the_latest_such);
    tcase_add_test(tests, parsing_agrees_with_strtod);
    tcase_add_test(tests, parsing_takes_only_whole_decimal_numbers);
    tcase_add_test(tests, formatting_agrees_with_printf_and_reads_back);
    tcase_add_loop_test(tests, times_are_read_or_refused, 0, COUNT_OF(times));
    tcase_add_test(tests, the_usual_time_is_read_as_any_other);
    tcase_add_test(tests, names_are_followed_to_where_they_are_found);
    tcase_add_test(tests, dates_agree_with_gmtime);
}
