/* Both directions scale by powers of ten in twice a double's precision. That settles the rounding
 * unless the result lies next to a tie, and only then do we pay for the C library. */
#include "base/number.h"

#include "base/memory.h"
#include "base/word.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXACT_POWER = 22,  /* the largest power of ten that a double holds */
    WHOLE_DIGITS = 19, /* that fit in 64 bits */
    SAFE_POWER = 250,  /* within this, neither half of a pair overflows or underflows */
};

static const double powers[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                               1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The unrounded sum of the two. */
struct pair {
    double high, low;
};

static struct pair scale(struct pair value, int exponent)
{
    for (int left = abs(exponent); left > 0; left -= EXACT_POWER) {
        double power = powers[left < EXACT_POWER ? left : EXACT_POWER];
        double high = exponent > 0 ? value.high * power : value.high / power;
        value.low = exponent > 0 ? fma(value.high, power, -high) + value.low * power
                                 : (fma(-high, power, value.high) + value.low) / power;
        value.high = high;
    }
    return value;
}

/* The double nearest to digits * 10^exponent, unless that is too close to call. */
static inline bool compose(uint64_t digits, int exponent, double *value)
{
    if (digits <= UINT64_C(1) << 53 && exponent >= -EXACT_POWER && exponent <= EXACT_POWER) {
        double whole = (double)(int64_t)digits;
        *value = exponent < 0 ? whole / powers[-exponent] : whole * powers[exponent];
        return true;
    }
    if (abs(exponent) > SAFE_POWER)
        return false;
    double high = (double)digits;
    struct pair exact =
        scale((struct pair){high, (double)(int64_t)(digits - (uint64_t)high)}, exponent);
    double doubt = exact.high * 0x1p-90;
    *value = exact.high + (exact.low + doubt);
    return *value == exact.high + (exact.low - doubt);
}

static inline const char *read_digits(const char *at, const char *end, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; at < end && (unsigned char)(*at - '0') < 10; at++)
        sum = 10 * sum + (unsigned char)(*at - '0');
    *digits = sum;
    return at;
}

static bool read_exponent(const char *at, const char *end, int *exponent)
{
    if ((*at++ | 0x20) != 'e')
        return false;
    bool negative = at < end && *at == '-';
    at += at < end && (negative || *at == '+');
    uint64_t size = 0;
    if (at == end || read_digits(at, end, &size) != end)
        return false;
    if (end - at > 6)
        size = 1000000;
    *exponent = negative ? -(int)size : (int)size;
    return true;
}

static size_t leading_zeros(const char *at, const char *end)
{
    size_t count = 0;
    for (; at < end && (*at == '0' || *at == '.'); at++)
        count += *at == '0';
    return count;
}

static __attribute__((cold)) double parse_slowly(const char *text, size_t length)
{
    char *copy = memcpy(memory_new(length + 1, 1), text, length);
    double value = strtod(copy, NULL);
    free(copy);
    return value;
}

static __attribute__((noinline)) bool parse_any(const char *text, size_t length, double *value)
{
    const char *end = text + length;
    const char *start = text + (*text == '-' || *text == '+');
    uint64_t digits = 0;
    const char *at = read_digits(start, end, &digits);
    size_t count = (size_t)(at - start), decimals = 0;
    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = read_digits(fraction, end, &digits);
        decimals = (size_t)(at - fraction);
        count += decimals;
    }
    int exponent = 0;
    if (!count || (at < end && !read_exponent(at, end, &exponent)))
        return false;

    bool fits = count <= WHOLE_DIGITS ||
                (count < SAFE_POWER && count - leading_zeros(start, at) <= WHOLE_DIGITS);
    double size;
    if (fits && compose(digits, exponent - (int)decimals, &size))
        *value = size * (1 - 2 * (*text == '-'));
    else
        *value = parse_slowly(text, length);
    return true;
}

/* Digits are worked on eight at a time, as the bytes of one word. That avoids loops, whose length
 * the processor cannot predict. */
static const uint64_t ones = UINT64_MAX / 255, zeros = UINT64_MAX / 255 * '0';

static inline bool are_digits(uint64_t word)
{
    return !((word | (word + ones * (128 - 10))) & ones << 7);
}

/* The last digit is the top byte. */
static inline int32_t join_digits(uint64_t word)
{
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (int32_t)((word & 0xffff) * 10000 + (word >> 32));
}

/* Four to eight bytes of digits with at most one point, as most readings are. */
static inline bool parse_short(const char *text, size_t length, double *size)
{
    /* Each byte becomes its digit, with the last at the top and zeros below the first. */
    uint64_t word = four_bytes(text) | four_bytes(text + length - 4) << 8 * (length - 4);
    word = (word ^ zeros) << 8 * (8 - length);

    uint64_t others = word ^ ones * ('.' ^ '0');
    uint64_t point = (others - ones) & ~others & ones << 7;
    uint64_t through_point = (point ^ (point - 1)) & -(uint64_t)(point != 0);
    word = (word & ~through_point) | (word << 8 & through_point);
    if (!are_digits(word))
        return false;
    *size = join_digits(word) / powers[7 - __builtin_ctzll(point | UINT64_C(1) << 63) / 8];
    return true;
}

/* Nine to WHOLE_DIGITS digits and nothing else, as Unix times are, or else any other number. */
static __attribute__((noinline)) bool parse_long(const char *text, size_t length, double *value)
{
    size_t at = (length - 1) % 8 + 1;
    uint64_t word = (eight_bytes(text) ^ zeros) << 8 * (8 - at), whole = 0;
    for (; are_digits(word); at += 8) {
        whole = whole * 100000000 + (uint64_t)join_digits(word);
        if (at == length) {
            *value = (double)whole;
            return true;
        }
        word = eight_bytes(text + at) ^ zeros;
    }
    return parse_any(text, length, value);
}

bool number_parse(const char *text, size_t length, double *value)
{
    if (!length)
        return false;
    size_t minus = *text == '-', rest = length - minus;
    if (rest > 8 && length <= WHOLE_DIGITS)
        return parse_long(text, length, value);
    double size;
    if (rest < 4 || rest > 8 || !parse_short(text + minus, rest, &size))
        return parse_any(text, length, value);
    *value = size * (1 - 2 * (int)minus);
    return true;
}

/* `count` significant digits, the first of which stands for 10^exponent. */
struct decimal {
    uint64_t digits;
    int count, exponent;
};

/* Rounds a positive value, unless that is too close to call. */
static bool decompose(double value, int count, struct decimal *decimal)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    /* floor(log10(2) * the binary exponent), which is right or one too low. */
    int exponent = (((int)(bits >> 52) - 1023) * 78913 + (400 << 18)) / (1 << 18) - 400;
    if (abs(exponent) > SAFE_POWER)
        return false;
    for (;; exponent++) {
        struct pair exact = scale((struct pair){value, 0}, count - 1 - exponent);
        int64_t whole = (int64_t)exact.high;
        /* The offset keeps the sum positive, so that truncation rounds down. */
        double rest = (exact.high - (double)whole) + exact.low + 4096.5;
        int64_t carry = (int64_t)rest;
        if (fabs(rest - (double)carry - 0.5) > 0.5 - 1e-9)
            return false;
        whole += carry - 4096;
        if (whole < (int64_t)powers[count]) {
            *decimal = (struct decimal){(uint64_t)whole, count, exponent};
            return true;
        }
    }
}

static void write_digits(char *text, uint64_t digits, int count)
{
    for (; count > 1; count -= 2, digits /= 100) {
        unsigned two = (unsigned)(digits % 100);
        text[count - 1] = (char)('0' + two % 10);
        text[count - 2] = (char)('0' + two / 10);
    }
    if (count)
        text[0] = (char)('0' + digits);
}

/* Lays the digits out as %g does. */
static char *write_decimal(char *at, struct decimal decimal)
{
    int exponent = decimal.exponent;
    bool scientific = exponent < -4 || exponent >= decimal.count;
    if (!scientific && exponent < 0) {
        memcpy(at, "0.000", sizeof "0.000");
        at += 1 - exponent;
        write_digits(at, decimal.digits, decimal.count);
        at += decimal.count;
    } else {
        int whole = scientific ? 1 : exponent + 1;
        write_digits(at + 1, decimal.digits, decimal.count);
        memmove(at, at + 1, (size_t)whole);
        at[whole] = '.';
        at += decimal.count + 1;
    }
    while (at[-1] == '0')
        at--;
    at -= at[-1] == '.';
    if (scientific) {
        int width = abs(exponent) < 100 ? 2 : 3;
        *at++ = 'e';
        *at++ = exponent < 0 ? '-' : '+';
        write_digits(at, (uint64_t)abs(exponent), width);
        at += width;
    }
    return at;
}

static size_t write_signed(char text[NUMBER_TEXT], double value, struct decimal decimal)
{
    text[0] = '-';
    char *end = write_decimal(text + (signbit(value) != 0), decimal);
    *end = '\0';
    return (size_t)(end - text);
}

static size_t format_rounded(char text[NUMBER_TEXT], double value, int digits)
{
    struct decimal decimal = {.count = 1};
    if (value != 0 && !decompose(fabs(value), digits, &decimal))
        return (size_t)snprintf(text, NUMBER_TEXT, "%.*g", digits, value);
    return write_signed(text, value, decimal);
}

size_t number_format(char text[NUMBER_TEXT], double value, int digits)
{
    if (digits < NUMBER_EXACT || value == 0)
        return format_rounded(text, value, digits < 1 ? 1 : digits);
    struct decimal decimal;
    double read;
    if (decompose(fabs(value), 15, &decimal) &&
        compose(decimal.digits, decimal.exponent - 14, &read))
        return read == fabs(value) ? write_signed(text, value, decimal)
                                   : format_rounded(text, value, NUMBER_EXACT);
    size_t length = format_rounded(text, value, 15);
    if (number_parse(text, length, &read) && read == value)
        return length;
    return format_rounded(text, value, NUMBER_EXACT);
}
