/* The short spelling of messages, and when it is used. */
#include "network.h"

#include "base/digest.h"
#include "gossip/shorthand.h"

#include <string.h>

#define OPENING "{\"v\":1,\"shorthand\":1,\"node\":\""

enum { LAST_PHRASE = 0x39 };

static const char typical[] =
    OPENING "roof-3\",\"news\":52,\"hears\":[91604427311207,870],\"records\":[[\"roof-1\",\"room\","
            "\"\",17,4410113,1,250,21600]]}\n{\"rule\":\"pool\",\"observations\":400,\"factors\":[{"
            "\"family\":\"normal\",\"name\":\"room.mean\",\"labels\":[\"t\"],\"values\":[400,1,1,"
            "-21.034,20]},{\"family\":\"inverse-wishart\",\"name\":\"room.covariance\",\"values\":["
            "399,1,1,399,9.9812345]}]}";

static size_t assert_reads_back(const struct buffer *text)
{
    struct buffer code = {0}, spelt = {0};
    shorthand_write(text, &code);
    ck_assert_ptr_null(shorthand_read(&code, text->length - 1, &spelt));
    ck_assert_ptr_eq(shorthand_read(&code, text->length, &spelt), &spelt);
    ck_assert_uint_eq(spelt.length, text->length);
    ck_assert_mem_eq(spelt.data, text->data, text->length + 1);
    size_t length = code.length;
    buffer_free(&code);
    buffer_free(&spelt);
    return length;
}

START_TEST(a_typical_message_takes_under_half_its_bytes)
{
    struct buffer text = {0};
    buffer_text(&text, typical);
    ck_assert_uint_lt(2 * assert_reads_back(&text), text.length);
    ck_assert_ptr_eq(shorthand_read(&text, text.length, NULL), &text);
    buffer_free(&text);
}
END_TEST

START_TEST(any_bytes_and_broken_phrases_read_back)
{
    struct random random = {1};
    for (int trial = 0; trial < 300; trial++) {
        struct buffer text = {0};
        buffer_text(&text, OPENING);
        for (size_t pieces = random_below(&random, 20); pieces > 0; pieces--) {
            size_t from = random_below(&random, sizeof typical);
            buffer_append(&text, typical + from, random_below(&random, sizeof typical - from));
            unsigned char byte = (unsigned char)random_bits(&random);
            buffer_append(&text, &byte, random_below(&random, 2));
        }
        assert_reads_back(&text);
        buffer_free(&text);
    }
}
END_TEST

/* Other builds read these bytes, so a changed table must not pass for the same shorthand. */
START_TEST(the_code_is_fixed)
{
    struct buffer code = {0}, text = {0};
    buffer_text(&code, "\x10-\x80\x0f\x8e\x7f\n\x7f ");
    ck_assert_str_eq(shorthand_read(&code, 1000, &text)->data,
                     OPENING "-00..12\n\n{\"rule\":\"diffusion\",\"observations\":");
    buffer_clear(&code);
    for (int phrase = 0x10; phrase <= LAST_PHRASE; phrase++) {
        buffer_text(&code, phrase < ' ' ? "" : "\x7f");
        buffer_append(&code, &(char){(char)phrase}, 1);
    }
    ck_assert_ptr_nonnull(shorthand_read(&code, 1000, &text));
    ck_assert_uint_eq(digest_of(text.data, text.length), UINT64_C(14528049745853779828));
    buffer_free(&code);
    buffer_free(&text);
}
END_TEST

/* Runs the network, and tells whether the first thing that the station sends is JSON. */
static bool sends_json(struct station *station, double seconds)
{
    buffer_clear(&station->tape);
    station->taped = true;
    network_run(station->network, seconds);
    size_t length;
    ck_assert_uint_gt(station->tape.length, 0);
    memcpy(&length, station->tape.data, sizeof length);
    struct buffer plain = {0};
    struct nonce nonce;
    ck_assert(seal_open(&station->settings.keys, station->tape.data + sizeof length, length, &nonce,
                        &plain));
    bool json = plain.data[0] == '{';
    buffer_free(&plain);
    return json;
}

START_TEST(shorthand_waits_until_every_listener_reads_it)
{
    struct test_network *network = network_new(2, 1);
    struct station *station = network->stations;
    network_line(network);
    network_start(network);
    ck_assert(sends_json(station, 90));
    ck_assert(!sends_json(station, 30));

    gossip_greet(station->gossip, network->now);
    ck_assert(sends_json(station, 90));
    ck_assert(!sends_json(station, 30));

    struct nonce older;
    seal_start(&older, 1, "older");
    for (int beat = 0; beat < 10; beat++) {
        station_inject(station, &older, "{\"v\":1,\"node\":\"older\",\"news\":0,\"hears\":[]}");
        ck_assert(sends_json(station, 30));
        ck_assert(sends_json(station, 30));
    }
    network_run(network, 30);
    ck_assert(!sends_json(station, 30));

    station_set(station, 7, GOSSIP_LARGE);
    network_run(network, 1);
    ck_assert_int_eq(station_value(station + 1, "n0"), 7);
    network_free(network);
}
END_TEST

TCase *shorthand_cases(void)
{
    TCase *cases = tcase_create("shorthand");
    tcase_add_test(cases, a_typical_message_takes_under_half_its_bytes);
    tcase_add_test(cases, any_bytes_and_broken_phrases_read_back);
    tcase_add_test(cases, the_code_is_fixed);
    tcase_add_test(cases, shorthand_waits_until_every_listener_reads_it);
    return cases;
}
