#include "input/numeral.h"

#include "base/number.h"

#include <math.h>

enum { LONGEST = 64 };

const struct refusal value_missing = {REJECT_MISSING_VALUE, NULL, "has no value"};
const struct refusal value_is_flag = {REJECT_NOT_A_NUMBER, NULL,
                                      "a yes or no where a quantity is needed"};
static const struct refusal not_a_number = {REJECT_NOT_A_NUMBER, NULL, "not a number"};
static const struct refusal unclear_comma = {
    REJECT_AMBIGUOUS, NULL, "its comma could mark decimals or separate thousands or columns"};
static const struct refusal unclear_point = {
    REJECT_AMBIGUOUS, NULL, "its point could separate thousands, as others have decimal commas"};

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

static const struct refusal *doubt(const struct notation *notation, const struct marked *marked)
{
    if (marked->decimal == '.')
        return marked->either_way && notation->decimal_comma ? &unclear_point : NULL;
    if (marked->decimal != ',')
        return NULL;
    if (notation->one_column && notation->decimal_point)
        return &unclear_comma;
    if (!marked->either_way || notation->decimal_comma)
        return NULL;
    return notation->commas_separate || notation->decimal_point ? &unclear_comma : NULL;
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
    if (!refusal && (marked.decimal == ',' || marked.grouping == ','))
        learn(notation, &marked);
    return refusal;
}
