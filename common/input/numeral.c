#include "input/numeral.h"

#include "base/number.h"

#include <math.h>

enum { LONGEST = 64 };

const struct refusal value_missing = {REJECT_MISSING_VALUE, NULL, "has no value"};
const struct refusal value_is_flag = {REJECT_NOT_A_NUMBER, NULL,
                                      "a yes or no where a quantity is needed"};
static const struct refusal not_a_number = {REJECT_NOT_A_NUMBER, NULL, "not a number"};
static const struct refusal unclear_comma = {
    REJECT_AMBIGUOUS, NULL,
    "its comma could mark decimals or thousands; give the input `decimal: comma` or `decimal: "
    "point`"};
static const struct refusal unclear_point = {
    REJECT_AMBIGUOUS, NULL,
    "its point could mark decimals or thousands; give the input `decimal: point` or `decimal: "
    "comma`"};
static const struct refusal unclear_earlier = {
    REJECT_AMBIGUOUS, NULL,
    "beside it, earlier values such as 1,050 or 1.050 look like thousands, yet were read as 1.05; "
    "give the input `decimal`, and `rebuild` the model"};
static const struct refusal unclear_columns = {
    REJECT_AMBIGUOUS, NULL, "its comma could separate columns, as other numbers have points"};

/* A number with its marks taken out, and what they were. */
struct marked {
    char plain[LONGEST]; /* as number_parse() reads it */
    size_t length;
    char decimal;    /* the decimal mark, or 0 */
    char grouping;   /* the mark between thousands, or 0 */
    bool either_way; /* as in 1,234: that mark may separate thousands instead */
};

static inline bool take(struct span *text, const char *prefix)
{
    size_t length = strlen(prefix);
    bool found = text->length >= length && !memcmp(text->at, prefix, length);
    span_skip(text, found ? length : 0);
    return found;
}

/* A no-break space of either width counts as a space. */
static inline char take_mark(struct span *text)
{
    char mark = text->length ? *text->at : 0;
    if (mark == ',' || mark == '.' || mark == ' ' || mark == '\'') {
        span_skip(text, 1);
        return mark;
    }
    return take(text, "\xc2\xa0") || take(text, "\xe2\x80\xaf") ? ' ' : 0;
}

static inline size_t take_digits(struct span *text, struct marked *marked)
{
    size_t count = 0;
    for (; text->length && is_digit(*text->at); count++, span_skip(text, 1))
        marked->plain[marked->length++] = *text->at;
    return count;
}

/* Reads groups of three digits under one mark, and then decimals under another. */
static bool unmark(struct span text, struct marked *marked, double *number)
{
    *marked = (struct marked){0};
    if (text.length >= LONGEST)
        return false;
    if (take(&text, "-") || take(&text, "\xe2\x88\x92"))
        marked->plain[marked->length++] = '-';
    else
        take(&text, "+");
    bool zero = text.length && *text.at == '0';
    size_t leading = take_digits(&text, marked);
    bool may_group = leading >= 1 && leading <= 3 && !zero;
    for (char mark; (mark = take_mark(&text));) {
        size_t count = take_digits(&text, marked);
        bool group = may_group && count == 3 && (!marked->grouping || mark == marked->grouping);
        bool decimal = (mark == ',' || mark == '.') && mark != marked->grouping;
        bool last = !text.length || (*text.at | 0x20) == 'e';
        if (decimal && last && count) {
            char *fraction = marked->plain + marked->length++ - count;
            memmove(fraction + 1, fraction, count);
            *fraction = '.';
            marked->decimal = mark;
            marked->either_way = group && !text.length;
        } else if (group) {
            marked->grouping = mark;
        } else {
            return false;
        }
    }
    memcpy(marked->plain + marked->length, text.at, text.length);
    return number_parse(marked->plain, marked->length + text.length, number);
}

static void learn(struct notation *notation, const struct marked *marked)
{
    notation->decimal_comma |= !marked->either_way && marked->decimal == ',';
    notation->decimal_point |= !marked->either_way && marked->decimal == '.';
    notation->decimal_point |= marked->grouping == ',';
}

void notation_note(struct notation *notation, struct span text)
{
    struct marked marked;
    double number;
    if (text.length && unmark(text, &marked, &number))
        learn(notation, &marked);
}

/* Beside a number such as 987, a mark before three digits may well separate thousands. */
static bool is_hundreds(const struct marked *marked)
{
    return marked->length == 3 && !marked->decimal && *marked->plain > '0';
}

static const struct refusal *doubt(const struct notation *notation, const struct marked *marked)
{
    bool comma = marked->decimal == ',';
    if (comma && notation->one_column && notation->decimal_point && !notation->stated)
        return &unclear_columns;
    if (notation->guessed && is_hundreds(marked) && notation_is_open(notation))
        return &unclear_earlier;
    if (!marked->either_way || notation->stated)
        return NULL;
    /* Among semicolons a mark is for decimals, unless the field also has whole numbers. */
    if (comma)
        return notation->decimal_comma ||
                       (notation->semicolons && !notation->whole && !notation->decimal_point)
                   ? NULL
                   : &unclear_comma;
    return notation->decimal_comma || (notation->hundreds && notation_is_open(notation))
               ? &unclear_point
               : NULL;
}

bool numeral_missing(struct span text)
{
    static const char *const words[] = {"nan",  "-nan", "na", "n/a", "#n/a", "null",
                                        "none", "-",    "--", "---", "?",    NULL};
    return !text.length || (!is_digit(*text.at) && span_among(text, words));
}

static const struct refusal *read_word(struct span text, double *number)
{
    static const char *const ones[] = {"true", "on", "yes", NULL};
    static const char *const zeros[] = {"false", "off", "no", NULL};
    static const char *const endless[] = {"inf", "+inf", "-inf", "infinity", "-infinity", NULL};
    if (span_among(text, endless)) {
        *number = INFINITY;
        return NULL;
    }
    *number = span_among(text, ones);
    return *number || span_among(text, zeros) ? &value_is_flag : &not_a_number;
}

const struct refusal *numeral_read(struct span text, struct notation *notation, double *number)
{
    if (numeral_missing(text))
        return &value_missing;
    struct marked marked;
    if (!unmark(text, &marked, number))
        return number_parse(text.at, text.length, number) ? NULL : read_word(text, number);
    const struct refusal *refusal = doubt(notation, &marked);
    if (marked.either_way &&
        notation->stated == (marked.decimal == ',' ? DECIMAL_POINT : DECIMAL_COMMA))
        *number = round(*number * 1000);
    if (refusal)
        return refusal;
    learn(notation, &marked);
    notation->whole |= !marked.decimal;
    notation->hundreds |= is_hundreds(&marked);
    notation->guessed |= marked.either_way && notation_is_open(notation);
    return NULL;
}

/* A letter or a sign such as % or °, then no spaces, and no digits but that of m2 or m3. */
static bool is_unit(struct span unit)
{
    if (!unit.length || unit.length > NUMERAL_UNIT ||
        !(is_letter(*unit.at) || *unit.at == '%' || *unit.at == '*' || *unit.at & 0x80))
        return false;
    for (size_t i = 1; i < unit.length; i++) {
        char byte = unit.at[i];
        bool power = (byte == '2' || byte == '3') && strchr("ms", unit.at[i - 1]);
        if (!is_letter(byte) && !(byte & 0x80) && !strchr("/%()", byte) && !power)
            return false;
    }
    return true;
}

struct span numeral_take_unit(struct span *text)
{
    struct span none = {text->at, 0}, unit = *text, digits = none;
    if (text->length < 2 ||
        (is_digit(text->at[text->length - 1]) && !is_letter(text->at[text->length - 2])))
        return none;
    /* The number ends at the last digit before the first letter that opens no exponent. */
    for (take(&unit, "\xe2\x88\x92"); unit.length;) {
        bool exponent = digits.length && span_end(digits) == unit.at && unit.length > 1 &&
                        (*unit.at | 0x20) == 'e' && strchr("+-0123456789", unit.at[1]);
        if (is_digit(*unit.at))
            digits.length = (size_t)(unit.at + 1 - text->at);
        if (is_digit(*unit.at) || *unit.at == '-' || *unit.at == '+' || exponent)
            span_skip(&unit, 1);
        else if (!take_mark(&unit))
            break;
    }
    struct span gap = span_between(span_end(digits), unit.at);
    bool spaced = !gap.length || (take_mark(&gap) == ' ' && !span_trim(gap).length);
    bool cut_short = unit.length == 1 && (*unit.at | 0x20) == 'e';
    bool hex = unit.length && span_equal(digits, span_of("0")) && (*unit.at | 0x20) == 'x';
    if (!digits.length || !spaced || cut_short || hex || !is_unit(unit))
        return none;
    *text = digits;
    return unit;
}

struct span numeral_comparable(struct span text)
{
    if (text.length == 4 && span_alike(text, span_of("true")))
        return span_of("true");
    if (text.length == 5 && span_alike(text, span_of("false")))
        return span_of("false");
    return numeral_plain(text);
}
