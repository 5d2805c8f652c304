#include "report/rows.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NUMBERS = 4, TIME_TEXT = sizeof "2020-06-11T08:00:00.000Z" };
/* A reading comes back as it was typed, and an average without the last bits' noise. */
enum { VALUE_DIGITS = 15, FEWEST_DIGITS = 6 };

static const char *const number_names[NUMBERS] = {"value", "expected", "low", "high"};

struct row_numbers {
    double values[NUMBERS];
    int digits[NUMBERS];
};

/* An estimate has enough digits to show a thousandth of its interval, however far from zero. */
static struct row_numbers numbers_of(const struct output_row *row)
{
    double ratio = fabs(row->expected) / (row->high - row->low);
    int digits = ratio > 100 ? (int)fmin(VALUE_DIGITS, log10(ratio) + 5) : FEWEST_DIGITS;
    return (struct row_numbers){{row->value, row->expected, row->low, row->high},
                                {VALUE_DIGITS, digits, digits, digits}};
}

static char *write_digits(char *at, int64_t number, int count, char after)
{
    for (int i = count; i-- > 0; number /= 10)
        at[i] = (char)('0' + number % 10);
    at[count] = after;
    return at + count + 1;
}

/* ISO 8601, to the millisecond; empty outside the years 1 to 9999. gmtime() is several times
 * slower, and fails from 2038 where time_t has 32 bits. */
static const char *write_time(char text[TIME_TEXT], double time)
{
    const int64_t day = 86400000, march_of_year_0 = -719468 * day;
    if (!(time >= -62135596800 && time <= 253402300799))
        return "";
    int64_t since = llround(time * 1e3) - march_of_year_0, of_day = since % day;
    /* Years that start in March have their leap day last, and so do centuries. */
    int64_t quarters = 4 * (since / day) + 3, century = quarters / 146097;
    quarters = quarters % 146097 | 3;
    int64_t year = 100 * century + quarters / 1461, fifths = 5 * (quarters % 1461 / 4) + 2;
    int64_t month = fifths / 153 + 2;
    char *at = write_digits(text, year + month / 12, 4, '-');
    at = write_digits(at, month % 12 + 1, 2, '-');
    at = write_digits(at, fifths % 153 / 5 + 1, 2, 'T');
    at = write_digits(at, of_day / 3600000, 2, ':');
    at = write_digits(at, of_day / 60000 % 60, 2, ':');
    at = write_digits(at, of_day / 1000 % 60, 2, of_day % 1000 ? '.' : 'Z');
    if (of_day % 1000)
        at = write_digits(at, of_day % 1000, 3, 'Z');
    *at = '\0';
    return text;
}

static void write_letter(struct buffer *out, char letter)
{
    char *end = buffer_reserve(out, 1);
    end[0] = letter;
    end[1] = '\0';
    out->length++;
}

/* Puts `escape` before each of the `special` letters. */
static void write_escaped(struct buffer *out, const char *text, const char *special, char escape)
{
    for (;;) {
        size_t plain = strcspn(text, special);
        buffer_append(out, text, plain);
        if (!text[plain])
            return;
        write_letter(out, escape);
        write_letter(out, text[plain]);
        text += plain + 1;
    }
}

/* An apostrophe keeps a spreadsheet from running a name as a formula. */
static void write_cell(struct buffer *out, const char *text)
{
    double number;
    bool formula = *text && strchr("=+-@\t\r", *text) && !number_parse(text, strlen(text), &number);
    size_t plain = strcspn(text, ",;\"\t\r\n");
    if (!formula && !text[plain]) {
        buffer_append(out, text, plain);
        return;
    }
    buffer_text(out, formula ? "\"'" : "\"");
    write_escaped(out, text, "\"", '"');
    write_letter(out, '"');
}

static void write_csv(struct buffer *out, const struct output_row *row)
{
    char time[TIME_TEXT];
    const char *const texts[] = {row->node, row->model, row->instance, row->field};
    struct row_numbers numbers = numbers_of(row);
    buffer_text(out, write_time(time, row->time));
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        write_letter(out, ',');
        if (texts[i])
            write_cell(out, texts[i]);
    }
    for (size_t i = 0; i < NUMBERS; i++) {
        write_letter(out, ',');
        if (isfinite(numbers.values[i]))
            json_write_number(out, numbers.values[i], numbers.digits[i]);
    }
    write_letter(out, '\n');
}

static void write_json(struct buffer *out, const struct output_row *row)
{
    char time[TIME_TEXT];
    struct row_numbers numbers = numbers_of(row);
    write_letter(out, '{');
    json_put_text(out, "time", *write_time(time, row->time) ? time : NULL);
    json_put_text(out, "node", row->node);
    json_put_text(out, "model", row->model);
    json_put_text(out, "instance", row->instance);
    json_put_text(out, "field", row->field);
    for (size_t i = 0; i < NUMBERS; i++) {
        buffer_text(out, ",\"");
        buffer_text(out, number_names[i]);
        buffer_text(out, isfinite(numbers.values[i]) ? "\":" : "\":null");
        if (isfinite(numbers.values[i]))
            json_write_number(out, numbers.values[i], numbers.digits[i]);
    }
    buffer_text(out, "}\n");
}

/* The model is the measurement, the other names are tags, and the time is in nanoseconds. */
static void write_influx(struct buffer *out, const struct output_row *row)
{
    const char *const tags[][2] = {
        {",field=", row->field}, {",instance=", row->instance}, {",node=", row->node}};
    struct row_numbers numbers = numbers_of(row);
    if (!isfinite(row->value) && !isfinite(row->expected))
        return;
    write_escaped(out, row->model, ", \\", '\\');
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        if (!tags[i][1] || !*tags[i][1])
            continue;
        buffer_text(out, tags[i][0]);
        write_escaped(out, tags[i][1], ",= \\", '\\');
    }
    char separator = ' ';
    for (size_t i = 0; i < NUMBERS; i++) {
        if (!isfinite(numbers.values[i]))
            continue;
        write_letter(out, separator);
        buffer_text(out, number_names[i]);
        write_letter(out, '=');
        json_write_number(out, numbers.values[i], numbers.digits[i]);
        separator = ',';
    }
    if (fabs(row->time) < (double)INT64_MAX / 1e9 - 1)
        buffer_format(out, " %" PRId64, (int64_t)llround(row->time * 1e6) * 1000);
    write_letter(out, '\n');
}

const char *report_row_header(enum rows_format format)
{
    return format == ROWS_CSV ? "time,node,model,instance,field,value,expected,low,high\n" : "";
}

void report_row(struct buffer *out, enum rows_format format, const struct output_row *row)
{
    (format == ROWS_CSV ? write_csv : format == ROWS_JSON ? write_json : write_influx)(out, row);
}

/* Where the letter stands for the `count`th time from the end, or the start. */
static const char *find_back(const char *start, const char *at, char letter, int count)
{
    while (at > start && count)
        count -= *--at == letter;
    return at;
}

static struct span between(const char *start, const char *end)
{
    return (struct span){start, end > start ? (size_t)(end - start) : 0};
}

struct row_identity report_row_identity(struct span line, enum rows_format format)
{
    const char *start = line.at, *end = start + line.length;
    if (format == ROWS_INFLUX)
        return (struct row_identity){between(find_back(start, end, ' ', 1), end),
                                     between(start, find_back(start, end, ' ', 2))};
    const char *comma = memchr(start, ',', line.length), *names = comma ? comma : end;
    return (struct row_identity){between(start, names),
                                 between(names, find_back(start, end, ',', NUMBERS))};
}
