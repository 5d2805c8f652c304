#include "input/prefix.h"

#include "input/timestamp.h"

enum { DATE_WORDS = 3 }; /* that may come before the time of day, as in "Sat Feb 1" */

/* A semicolon ends a word too, and so does a comma that opens no fraction of a second. */
static struct span take_word(struct span *text)
{
    const char *end = span_end(*text);
    struct span word = span_take_word(text);
    for (size_t i = 0; i + 1 < word.length; i++)
        if (word.at[i] == ';' || (word.at[i] == ',' && !is_digit(word.at[i + 1])))
            word.length = i + 1;
    *text = span_between(span_end(word), end);
    return word;
}

static bool is_suffix(struct span word)
{
    static const char *const words[] = {"am", "pm", "z", "utc", "gmt", NULL};
    bool offset = word.length >= 5 && (*word.at == '+' || *word.at == '-') && is_digit(word.at[1]);
    return offset || span_among(word, words);
}

static struct span without_marks(struct span word)
{
    span_skip(&word, word.length && *word.at == '[');
    while (word.length && strchr("]:,;>", word.at[word.length - 1]))
        word.length--;
    return word;
}

static bool is_numeric(struct span word)
{
    for (size_t i = 0; i < word.length; i++)
        if (!is_digit(word.at[i]) && !strchr("./-", word.at[i]))
            return false;
    return word.length && is_digit(*word.at);
}

struct span prefix_take_time(struct span *text)
{
    struct span rest = *text, after = rest, first = without_marks(take_word(&after));
    bool numeric = is_numeric(first);
    struct span time = {first.at, numeric ? first.length : 0};
    if (numeric)
        *text = after;
    for (size_t count = 0; count <= DATE_WORDS; count++) {
        struct span whole = take_word(&rest), word = without_marks(whole);
        if (word.length && is_digit(*word.at) && span_holds(word, ':') &&
            timestamp_is_evident(word)) {
            do {
                time = span_between(first.at, span_end(word));
                *text = rest;
            } while (is_suffix(word = without_marks(take_word(&rest))));
            break;
        }
        if (span_holds(whole, ':') || span_holds(whole, '='))
            break;
    }
    rest = *text;
    if (time.length && span_equal(take_word(&rest), span_of("->")))
        *text = rest;
    return time;
}

void prefix_supply_time(struct observation *observation, struct span time)
{
    const char *name = observation->time_count == 1
                           ? observation->fields[observation->time_fields[0]].name
                           : "time";
    observation_supply(observation, span_of(name), time);
}
