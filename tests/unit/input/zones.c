/* Time zones, against the C library's reading of the same files. */
#include "reading.h"

#include "base/memory.h"
#include "base/random.h"
#include "input/zone.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char *const names[] = {"Europe/Berlin",    "America/New_York",  "Australia/Lord_Howe",
                                    "Europe/Dublin",    "America/Nuuk",      "Asia/Kathmandu",
                                    "America/Santiago", "Africa/Casablanca", "UTC"};

/* Also makes it the process's zone. */
static struct zone *load(const char *name)
{
    static char path[64], bytes[1 << 16];
    snprintf(path, sizeof path, "/usr/share/zoneinfo/%s", name);
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "install tzdata");
    size_t length = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    setenv("TZ", name, 1);
    tzset();
    for (size_t cut = 0; cut < length; cut += 7)
        free(zone_parse((struct span){bytes, cut}));
    return zone_parse((struct span){bytes, length});
}

START_TEST(offsets_agree_with_localtime)
{
    struct zone *zone = load(names[_i]);
    struct random random = {7};
    for (int i = 0; i < 20000; i++) {
        size_t hours = (sizeof(time_t) > 4 ? 130 : 68) * (size_t)8760;
        time_t moment = (time_t)random_below(&random, hours) * 3600 - i % 2;
        struct tm date;
        if (zone_offset(zone, (double)moment) != localtime_r(&moment, &date)->tm_gmtoff)
            ck_abort_msg("%s at %lld", names[_i], (long long)moment);
    }
    free(zone);
}
END_TEST

/* A year at each pace, from one sensor and from three, as clock times and with the zone's name. */
START_TEST(a_log_in_order_keeps_its_times_through_both_changes)
{
    static const int steps[] = {900, 1800, 2700, 3600};
    struct zone *zone = load(names[_i]);
    for (size_t trial = 0; trial < COUNT_OF(steps); trial++) {
        for (int variant = 0; variant < 3; variant++) {
            struct test_reading reading;
            reading_start(&reading, "x", &(struct line_settings){.time = NAMES("t"), .zone = zone});
            reading_feed(&reading, "t,x\n", 4);
            for (time_t now = 1735689600, then = now; now < 1767225600; now += steps[trial]) {
                struct tm date, later;
                char line[64];
                /* Only the hours around a change. */
                time_t soon = now + 4 * 3600;
                if (localtime_r(&soon, &later)->tm_gmtoff != localtime_r(&now, &date)->tm_gmtoff)
                    then = soon;
                size_t length =
                    strftime(line, sizeof line, variant == 2 ? "%F %T %Z,1\n" : "%F %T,1\n", &date);
                /* Half an hour that comes twice, in an hourly log, could be either. */
                bool plain = steps[trial] > 1800 && variant < 2 && strstr(names[_i], "Howe");
                for (int sensor = 0; now <= then && sensor < (variant == 1 ? 3 : 1); sensor++) {
                    struct span input = {line, length};
                    double time = reader_next(reading.reader, &input, false)->time;
                    ck_assert_msg(time == (double)now || plain, "%s: %s", names[_i], line);
                    reading_restart(&reading);
                }
            }
            reading_expect(&reading, "");
        }
    }
    free(zone);
}
END_TEST

START_TEST(lines_a_little_out_of_order_stay_in_their_hour)
{
    struct zone *zone = load("Europe/Berlin");
    example_check(&(struct example)EXAMPLE("x",
                                           "t,x\n2025-10-26 02:10,1\n2025-10-26 02:20,2\n"
                                           "2025-10-26 02:15,3\n2025-10-26 02:15 EST,4\n"
                                           "2025-10-26T00:00Z,5\n",
                                           "1 @1761437400|2 @1761438000|3 @1761437700|"
                                           "5 @1761436800|!bad time"),
                  &(struct line_settings){.time = NAMES("t"), .zone = zone});
    free(zone);
}
END_TEST

void add_zone_tests(TCase *tests)
{
    tcase_add_loop_test(tests, offsets_agree_with_localtime, 0, COUNT_OF(names));
    tcase_add_loop_test(tests, a_log_in_order_keeps_its_times_through_both_changes, 0,
                        COUNT_OF(names));
    tcase_add_test(tests, lines_a_little_out_of_order_stay_in_their_hour);
}
