/* What the parts of a reader share. reader.c moves the bytes along, reader_line.c reads one line in
 * its format, reader_shape.c applies the input's settings to what that gave, and reader_describe.c
 * explains it all to people. */
#ifndef INPUT_READER_STATE_H
#define INPUT_READER_STATE_H

#include "input/batch.h"
#include "input/capture.h"
#include "input/decoder.h"
#include "input/lines.h"
#include "input/reader.h"
#include "input/repeats.h"
#include "input/table.h"
#include "input/timing.h"

/* Where the observation came from. */
enum line_form { FORM_ROW, FORM_JSON, FORM_LABELLED, FORM_INFLUX, FORM_BARE };

struct reader {
    struct line_settings settings;
    struct arena arena; /* of the settings */
    struct ledger *ledger;
    struct observation observation;
    enum line_form form;
    bool shaped; /* reader_shape() has something to do */
    bool busy;   /* there may be more to give than the input's next line */

    struct decoder *decoder; /* or NULL */
    struct span decoded;     /* what is left of its last piece */
    struct lines lines;
    bool left_waiting;
    struct buffer open; /* lines so far of a reading that has a line break within quotes */
    size_t open_count;
    struct buffer joined; /* the same once complete */
    struct buffer again;  /* lines that were held, and are to be read after all */
    struct span again_left;

    struct table table;
    struct buffer scratch;
    bool json_seen, labels_seen;
    struct buffer labelled; /* the first labelled lines, which may yet be a table's titles */
    uint64_t labelled_fields;
    struct span prefix; /* before the JSON on its line */
    struct batch batch;
    size_t column; /* the next of a wide row, plus one; 0 if none is under way */

    struct buffer source; /* the path or the topic */
    struct captures captures;
    bool topical; /* it is a topic */
    double arrival;
    struct log_timing timing;
    struct repeats repeats;

    struct buffer hint; /* the cause of the last rejection for a field that was not found */
    const char *hint_field;
    uint64_t hints;
};

/* Each of these returns whether there is now an observation. */
bool reader_any_line(struct reader *reader, struct span line);
bool reader_hold_open(struct reader *reader, struct span line);
bool reader_whole_message(struct reader *reader, struct span text);
bool reader_next_element(struct reader *reader);
/* Adds the source's fields and the time, and applies `repeats`, `narrow` and `wide`. */
bool reader_shape(struct reader *reader);
bool reader_next_cell(struct reader *reader);

static inline bool reader_row(struct reader *reader, struct span line)
{
    reader->form = FORM_ROW;
    enum table_result result = table_read(&reader->table, line);
    return result == TABLE_OPEN ? reader_hold_open(reader, line) : result == TABLE_ROW;
}

/* At the end of the input: returns whether lines that were held are now to be read. */
bool reader_release(struct reader *reader);
/* The name of a bare value: that of {field}, or else a topic's last level. Or empty. */
struct span reader_bare_name(const struct reader *reader);
/* The ledger's `explain`. */
const char *reader_explain(void *reader, const struct refusal *refusal, struct span line);

#endif
