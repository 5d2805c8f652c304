#include "input/json_line.h"

#include "base/number.h"

/* The length of a path that leads to no wanted field. */
#define UNWANTED SIZE_MAX

struct json_scanner {
    const char *at, *end;
    struct observation *observation;
    bool escapes; /* the line has a backslash somewhere */
    char *spare;  /* room for the whole line, if so */
    unsigned depth;
    char path[LIMIT_NAME + 1]; /* the keys above this value, each followed by a dot */
};

/* The next byte that is not white space, or 0 at the end. */
static inline char peek(struct json_scanner *scanner)
{
    for (; scanner->at < scanner->end; scanner->at++) {
        char byte = *scanner->at;
        if ((unsigned char)byte > ' ' || !(is_blank(byte) || byte == '\n' || byte == '\r'))
            return byte;
    }
    return 0;
}

static inline bool take(struct json_scanner *scanner, char byte)
{
    bool found = peek(scanner) == byte;
    scanner->at += found;
    return found;
}

static bool take_hex(struct json_scanner *scanner, uint32_t *code)
{
    *code = 0;
    for (int i = 0; i < 4; i++, scanner->at++) {
        if (scanner->at == scanner->end)
            return false;
        char byte = *scanner->at, letter = (char)(byte | 0x20);
        if (!is_digit(byte) && (letter < 'a' || letter > 'f'))
            return false;
        *code = *code << 4 | (uint32_t)(is_digit(byte) ? byte - '0' : letter - 'a' + 10);
    }
    return true;
}

/* Turns what follows \u into UTF-8. */
static bool unescape_code(struct json_scanner *scanner)
{
    uint32_t code, low;
    if (!take_hex(scanner, &code))
        return false;
    if (code >> 10 == 0x36 && scanner->end - scanner->at >= 2 && !memcmp(scanner->at, "\\u", 2)) {
        scanner->at += 2;
        if (!take_hex(scanner, &low) || low >> 10 != 0x37)
            return false;
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    }
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *scanner->spare++ = (char)(more ? 0xff80U >> more | code >> 6 * more : code);
    while (more--)
        *scanner->spare++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return true;
}

static bool unescape_text(struct json_scanner *scanner, struct span *text)
{
    static const char written[] = "\"\\/bfnrt", meant[] = "\"\\/\b\f\n\r\t";
    const char *start = scanner->spare;
    while (scanner->at < scanner->end) {
        char byte = *scanner->at++;
        if (byte == '"') {
            *text = span_between(start, scanner->spare);
            return true;
        }
        if (byte != '\\' || scanner->at == scanner->end) {
            *scanner->spare++ = byte;
            continue;
        }
        byte = *scanner->at++;
        const char *known = memchr(written, byte, sizeof written - 1);
        if (known)
            *scanner->spare++ = meant[known - written];
        else if (byte != 'u' || !unescape_code(scanner))
            return false;
    }
    return false;
}

static inline bool take_text(struct json_scanner *scanner, struct span *text)
{
    if (!take(scanner, '"'))
        return false;
    if (scanner->escapes)
        return unescape_text(scanner, text);
    const char *quote = scan_for(span_between(scanner->at, scanner->end), scanner->at, '"');
    if (quote == scanner->end)
        return false;
    *text = span_between(scanner->at, quote);
    scanner->at = quote + 1;
    return true;
}

/* A number, or a word such as true, null or NaN. */
static inline bool take_bare(struct json_scanner *scanner, struct span *text)
{
    static const bool allowed[256] = {['0' ... '9'] = true, ['A' ... 'Z'] = true,
                                      ['a' ... 'z'] = true, ['+'] = true,
                                      ['-'] = true,         ['.'] = true};
    const char *at = scanner->at;
    while (at < scanner->end && allowed[(unsigned char)*at])
        at++;
    *text = span_between(scanner->at, at);
    scanner->at = at;
    return text->length;
}

/* Puts the key after the path so far, and returns the new length. */
static size_t extend(struct json_scanner *scanner, size_t path, struct span key)
{
    if (path == UNWANTED || path + key.length > LIMIT_NAME)
        return UNWANTED;
    memcpy(scanner->path + path, key.at, key.length);
    scanner->path[path + key.length] = '.';
    return path + key.length;
}

static bool take_container(struct json_scanner *scanner, size_t path);

static inline bool take_value(struct json_scanner *scanner, size_t path, struct span key)
{
    struct span name = key, text;
    size_t length = UNWANTED;
    char first = peek(scanner);
    bool container = first == '{' || first == '[';
    if (path || container) {
        length = extend(scanner, path, key);
        name = (struct span){scanner->path, length};
    }
    if (container) {
        const char *opening = scanner->at;
        bool deeper = length != UNWANTED && scanner->observation->nested;
        if (!take_container(scanner, deeper ? length + 1 : UNWANTED))
            return false;
        text = span_between(opening, scanner->at);
    } else if (first == '"' ? !take_text(scanner, &text) : !take_bare(scanner, &text)) {
        return false;
    }
    if (name.length != UNWANTED)
        observation_offer(scanner->observation, name, text);
    return true;
}

/* An object, or an array, whose keys are 0, 1 and so on. */
static bool take_container(struct json_scanner *scanner, size_t path)
{
    char closing = *scanner->at++ == '{' ? '}' : ']', digits[NUMBER_TEXT];
    if (++scanner->depth > LIMIT_LINE_NESTING)
        return false;
    for (size_t index = 0; !take(scanner, closing); index++) {
        struct span key = {digits, 0};
        if (index && !take(scanner, ','))
            return false;
        if (closing == '}' && !(take_text(scanner, &key) && take(scanner, ':')))
            return false;
        if (closing == ']' && path != UNWANTED)
            key.length = number_format(digits, (double)index, 9);
        if (!take_value(scanner, path, key))
            return false;
    }
    scanner->depth--;
    return true;
}

static inline void start_scanner(struct json_scanner *scanner, struct span line, bool escapes,
                                 struct buffer *scratch, struct observation *observation)
{
    scanner->at = line.at;
    scanner->end = span_end(line);
    scanner->observation = observation;
    scanner->escapes = escapes;
    scanner->spare = escapes ? buffer_reserve(scratch, line.length) : NULL;
    scanner->depth = 0;
}

const char *json_line_read(struct span line, struct buffer *scratch,
                           struct observation *observation)
{
    struct json_scanner scanner;
    start_scanner(&scanner, line, span_holds(line, '\\'), scratch, observation);
    if (peek(&scanner) != '{')
        return "not a JSON object; write one object on each line";
    bool whole = take_container(&scanner, 0);
    _Static_assert(LIMIT_LINE_NESTING == 32, "the message names the limit");
    if (scanner.depth > LIMIT_LINE_NESTING)
        return "JSON nested deeper than the limit of 32";
    peek(&scanner);
    if (scanner.at == scanner.end)
        return whole ? NULL : "the JSON object does not end; write one object on each line";
    return whole ? "text follows the JSON object; write one object on each line" : "not valid JSON";
}

const char *json_array_check(struct span array, struct buffer *scratch)
{
    struct json_scanner scanner;
    start_scanner(&scanner, array, true, scratch, NULL);
    bool sound = take(&scanner, '[');
    for (size_t index = 0; sound && !take(&scanner, ']'); index++)
        sound = (!index || take(&scanner, ',')) && peek(&scanner) == '{' &&
                take_container(&scanner, UNWANTED);
    peek(&scanner);
    return sound && scanner.at == scanner.end ? NULL
                                              : "not a whole JSON array of objects on one line";
}

bool json_array_next(struct span *rest, struct buffer *scratch, struct observation *observation)
{
    struct json_scanner scanner;
    start_scanner(&scanner, *rest, true, scratch, observation);
    if (!(take(&scanner, '[') || take(&scanner, ',')) || peek(&scanner) != '{')
        return false;
    const char *element = scanner.at;
    take_container(&scanner, 0);
    observation->line = span_between(element, scanner.at);
    *rest = span_between(scanner.at, scanner.end);
    return true;
}
