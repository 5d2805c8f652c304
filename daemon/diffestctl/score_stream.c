/* Reads lines as the daemon would, and asks it for each one's score. */
#include "base/json.h"
#include "base/memory.h"
#include "base/number.h"
#include "config/suggest.h"
#include "connection.h"
#include "input/reader.h"
#include "report/figure.h"
#include "report/reply.h"
#include "report/sheet.h"
#include "score.h"
#include "source.h"

#include <inttypes.h>
#include <stdlib.h>

/* Requests sent before their replies are read: few enough that the replies fit in the socket. */
enum { BATCH = 64, SHOWN = 120 };

struct pending {
    uint64_t number;
    char line[SHOWN];
};

struct scorer {
    const char *model;
    const char *instance; /* the value after MODEL/, or NULL */
    size_t by;            /* that field's number, or LOOKUP_NONE */
    bool json;
    struct daemon_link connection;
    struct schema schema;
    struct tally tally;
    struct ledger ledger;
    struct reader *reader;
    struct buffer requests, out;
    struct pending pending[BATCH];
    size_t pending_count;
    uint64_t scored, told[REJECTION_KINDS];
};

static const cJSON *find_model(const cJSON *status, const char *name)
{
    char *plain = memory_format("%.*s", (int)strcspn(name, "/"), name);
    const cJSON *model = reply_item(reply_item(status, "models"), plain);
    if (!model) {
        const char *names[LIMIT_MODELS];
        size_t count = 0;
        for (const cJSON *item = reply_members(status, "models"); item && count < LIMIT_MODELS;
             item = item->next)
            names[count++] = item->string;
        struct error error;
        suggest_unknown(&error, "model", plain, names, count);
        client_say("%s", error.text);
    }
    free(plain);
    return model;
}

static void want_fields(struct scorer *scorer, const cJSON *model)
{
    bool numeric = strcmp(reply_text(model, "type"), "categorical") != 0;
    struct field_set set = {0};
    const cJSON *field;
    scorer->by = LOOKUP_NONE;
    cJSON_ArrayForEach (field, reply_item(model, "fields")) {
        if (!cJSON_IsString(field))
            continue;
        if (strcmp(field->valuestring, reply_text(model, "by")) == 0)
            scorer->by = schema_want(&scorer->schema, field->valuestring, false);
        else if (set.count < COUNT_OF(set.fields))
            set.fields[set.count++] = schema_want(&scorer->schema, field->valuestring, numeric);
    }
    cJSON_ArrayForEach (field, reply_item(model, "where_fields"))
        if (cJSON_IsString(field))
            schema_want(&scorer->schema, field->valuestring, false);
    schema_add_set(&scorer->schema, &set);
}

static void write_score(struct scorer *scorer, const struct pending *pending, const cJSON *reply)
{
    bool failed = reply_item(reply, "error");
    double tail = reply_number(reply, "tail_probability");
    if (failed)
        client_say("line %" PRIu64 ": %s", pending->number, reply_text(reply, "error"));
    if (scorer->json) {
        buffer_format(&scorer->out, "{\"line\":%" PRIu64 ",%s", pending->number,
                      strchr(scorer->connection.line, '{') + 1);
    } else if (!failed) {
        if (!scorer->scored)
            sheet_line(&scorer->out, "   line  verdict    probability  component  reading");
        sheet_line(&scorer->out, "%7" PRIu64 "  %-9s  %11.2g  %9s  %s", pending->number,
                   score_verdict(tail), tail, figure_count(reply_number(reply, "component")).text,
                   pending->line);
    }
    scorer->scored += !failed;
}

/* Tells of lines that never reached the daemon. */
static void tell_rejections(struct scorer *scorer)
{
    for (size_t i = 0; i < REJECTION_KINDS; i++) {
        const struct rejected *kind = &scorer->tally.kinds[i];
        uint64_t fresh = kind->count - scorer->told[i];
        if (fresh == 1)
            client_say("line %" PRIu64 ": %s", kind->line_number, kind->cause);
        else if (fresh)
            client_say("line %" PRIu64 ": %s (and %" PRIu64 " earlier like it)", kind->line_number,
                       kind->cause, fresh - 1);
        scorer->told[i] = kind->count;
    }
}

static bool flush(struct scorer *scorer)
{
    bool ok = connection_write(&scorer->connection, scorer->requests.data, scorer->requests.length);
    for (size_t i = 0; ok && i < scorer->pending_count; i++) {
        cJSON *reply = connection_read(&scorer->connection);
        ok = reply != NULL;
        if (ok)
            write_score(scorer, &scorer->pending[i], reply);
        cJSON_Delete(reply);
    }
    scorer->pending_count = 0;
    buffer_clear(&scorer->requests);
    client_print(&scorer->out);
    return ok;
}

static void write_value(struct buffer *out, const struct wanted *field, const struct value *value)
{
    json_write_text(out, field->name);
    buffer_text(out, ":");
    if (field->numeric && !value->refusal) {
        json_write_number(out, value->number, NUMBER_EXACT);
    } else {
        char text[LIMIT_NAME + 2];
        span_show(text, sizeof text, value->text);
        json_write_text(out, text);
    }
}

static void add_request(struct scorer *scorer, const struct observation *observation)
{
    struct buffer *out = &scorer->requests;
    buffer_text(out, "{\"command\":\"score\",\"model\":");
    json_write_text(out, scorer->model);
    buffer_text(out, ",\"values\":{");
    for (size_t i = 0, written = 0; i < scorer->schema.lookup.count; i++) {
        if (observation->values[i].text.at) {
            buffer_text(out, written++ ? "," : "");
            write_value(out, &scorer->schema.fields[i], &observation->values[i]);
        }
    }
    buffer_text(out, "}}\n");
    struct pending *pending = &scorer->pending[scorer->pending_count++];
    pending->number = scorer->ledger.line_number;
    span_show(pending->line, sizeof pending->line, observation->line);
}

static bool is_scorable(struct scorer *scorer, const struct observation *observation)
{
    if (scorer->instance && scorer->by != LOOKUP_NONE) {
        struct span by = observation->values[scorer->by].text;
        if (by.at && !span_equal(by, span_of(scorer->instance)))
            return false;
    }
    for (size_t i = 0; i < scorer->schema.lookup.count; i++) {
        const struct value *value = &observation->values[i];
        /* The daemon knows which words its model takes for numbers. */
        if (value->text.at && value->refusal && value->refusal->kind != REJECT_NOT_A_NUMBER)
            return ledger_reject(&scorer->ledger,
                                 (struct refusal){value->refusal->kind,
                                                  scorer->schema.fields[i].name,
                                                  value->refusal->cause},
                                 observation->line);
    }
    return true;
}

/* No bytes at all mean the end of the input. */
static bool take(void *context, const char *bytes, size_t length)
{
    struct scorer *scorer = context;
    struct span input = {bytes, length};
    bool ok = true;
    for (const struct observation *observation;
         ok && (observation = reader_next(scorer->reader, &input, !length));) {
        if (is_scorable(scorer, observation))
            add_request(scorer, observation);
        ok = scorer->pending_count < BATCH || flush(scorer);
    }
    ok = ok && flush(scorer);
    tell_rejections(scorer);
    return ok;
}

static bool score_source(const struct client *client, const cJSON *model, const char *file)
{
    const char *slash = strchr(client->arguments[0], '/');
    struct scorer scorer = {.model = client->arguments[0],
                            .instance = slash ? slash + 1 : NULL,
                            .json = client->output == OUTPUT_JSON};
    scorer.ledger.tally = &scorer.tally;
    want_fields(&scorer, model);
    scorer.reader = reader_new(NULL, &scorer.schema, &scorer.ledger);
    int source = source_open(file);
    bool ok = source >= 0 && connection_open(&scorer.connection, client->socket, client->timeout) &&
              source_read(source, file, take, &scorer) && take(&scorer, "", 0) &&
              (scorer.scored || client_say("no reading could be scored"));
    connection_close(&scorer.connection);
    reader_free(scorer.reader);
    schema_free(&scorer.schema);
    buffer_free(&scorer.requests);
    buffer_free(&scorer.out);
    return ok;
}

int score_stream(const struct client *client, const char *file)
{
    cJSON *status = client_status(client);
    const cJSON *model = status ? find_model(status, client->arguments[0]) : NULL;
    bool ok = model && score_source(client, model, file);
    cJSON_Delete(status);
    return ok ? EXIT_DONE : EXIT_FAILED;
}
