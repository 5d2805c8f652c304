/* Numbers as people and spreadsheets write them, and the words for having none. */
#ifndef INPUT_NUMERAL_H
#define INPUT_NUMERAL_H

#include "input/settings.h"
#include "input/tally.h"

/* What a table has shown of its habits, by which 1,234 and 1.234 are judged. */
struct notation {
    bool decimal_comma, decimal_point; /* seen in a number that can be read only one way */
    enum decimal_mark stated;
    bool semicolons; /* they separate, which is done where commas mark decimals */
    bool tabs;       /* they do, which leaves either mark free */
    bool whole;      /* the field being read has had a whole number, */
    bool hundreds;   /* and one like 987 */
    bool guessed;    /* or one like 1.050, with nothing to show that its mark is for decimals */
    bool one_column; /* so a comma might be a separator that the header lacks */
};

/* Whether the table leaves open which mark is for decimals. */
static inline bool notation_is_open(const struct notation *notation)
{
    return (notation->semicolons || notation->tabs) && !notation->stated &&
           !notation->decimal_comma && !notation->decimal_point;
}

/* Learns from any cell. */
void notation_note(struct notation *notation, struct span text);

/* Whether the text is empty, NaN, NA, null or the like. */
bool numeral_missing(struct span text);
/* Reads a number. Returns NULL, or else why not. For true and false, on and off, yes and no that
 * is `value_is_flag`, with the number set to 1 or 0 for a caller who can use it. */
const struct refusal *numeral_read(struct span text, struct notation *notation, double *number);

enum { NUMERAL_UNIT = 16 }; /* bytes */
/* Takes a unit such as "°C" or "m/s" off the end of a number. Empty if there is none. */
struct span numeral_take_unit(struct span *text);

/* For comparing as text: 12.0, as a spreadsheet may save an id, is 12. */
static inline struct span numeral_plain(struct span text)
{
    size_t length = text.length;
    if (length < 3 || text.at[length - 1] != '0' || text.at[length - 2] != '.')
        return text;
    for (size_t i = *text.at == '-'; i < length - 2; i++)
        if (!is_digit(text.at[i]))
            return text;
    return (struct span){text.at, length - 2};
}

/* The same, and True and TRUE are true. */
struct span numeral_comparable(struct span text);

extern const struct refusal value_missing, value_is_flag;

#endif
