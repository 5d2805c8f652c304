/* Keys, seals and messages. */
#include "network.h"

#include "base/memory.h"
#include "gossip/seal.h"

#include <string.h>

#define KEY_A "AQIDBAUGBwgJCgsMDQ4PEBESExQVFhcYGRobHB0eHyA="
#define KEY_B "ICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj8="
#define HEAD "{\"v\":1,\"node\":\"x\","

static struct keys keys_of(const char *text)
{
    struct keys keys;
    struct error error;
    ck_assert_msg(keys_parse(&keys, text, strlen(text), &error), "%s", error.text);
    return keys;
}

START_TEST(key_files_as_people_save_them)
{
    struct keys clean = keys_of(KEY_A "\n" KEY_B "\n");
    struct keys saved = keys_of("\xEF\xBB\xBF# new\r\n  " KEY_A " \r\n\r\n\t# old\r\n" KEY_B);
    ck_assert_uint_eq(saved.count, 2);
    ck_assert_mem_eq(clean.key, saved.key, sizeof clean.key);
    ck_assert_int_eq(clean.key[1][0], 0x20);
    char first[KEY_TEXT], second[KEY_TEXT];
    keys_generate(first);
    keys_generate(second);
    ck_assert_str_ne(first, second);
    ck_assert_uint_eq(keys_of(first).count, 1);
}
END_TEST

static const char *const bad_key_files[][2] = {
    {"", "no key"},
    {"# none\n\n", "no key"},
    {"hunter2\n", "line 1: not a key"},
    {KEY_A "\nAQID\n", "line 2: not a key"},
    {KEY_A KEY_B, "line 1: not a key"},
    {"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=", "all zeros"},
    {KEY_A "\n" KEY_A "\n" KEY_A "\n" KEY_A "\n" KEY_A "\n" KEY_A "\n" KEY_A "\n" KEY_A "\n" KEY_A,
     "more than 8"},
};

START_TEST(bad_key_files_name_the_cause)
{
    struct keys keys;
    struct error error;
    ck_assert(!keys_parse(&keys, bad_key_files[_i][0], strlen(bad_key_files[_i][0]), &error));
    ck_assert_ptr_nonnull(strstr(error.text, bad_key_files[_i][1]));
    ck_assert_ptr_null(strstr(error.text, "hunter2"));
}
END_TEST

START_TEST(only_a_seed_repeats_a_session)
{
    struct nonce a, b;
    seal_start(&a, 0, "n");
    seal_start(&b, 0, "n");
    ck_assert_mem_ne(a.session, b.session, SEAL_SESSION);
    seal_start(&a, 7, "n");
    seal_start(&b, 7, "n");
    ck_assert_mem_eq(a.session, b.session, SEAL_SESSION);
    seal_start(&b, 7, "m");
    ck_assert_mem_ne(a.session, b.session, SEAL_SESSION);
}
END_TEST

START_TEST(a_seal_opens_only_whole_and_with_its_key)
{
    struct keys a = keys_of(KEY_A), b = keys_of(KEY_B), both = keys_of(KEY_B "\n" KEY_A);
    struct nonce nonce, read;
    seal_start(&nonce, 1, "n");
    nonce.sequence = 5;
    struct buffer plain = {0}, sealed = {0};
    buffer_text(&plain, "roof-3");
    seal_close(&a, &nonce, &plain, &sealed);
    ck_assert(!seal_open(&b, sealed.data, sealed.length, &read, &plain));
    for (size_t i = 0; i < sealed.length; i++) {
        ck_assert(!seal_open(&a, sealed.data, i, &read, &plain));
        sealed.data[i] ^= 1;
        ck_assert(!seal_open(&a, sealed.data, sealed.length, &read, &plain));
        sealed.data[i] ^= 1;
    }
    ck_assert(seal_open(&both, sealed.data, sealed.length, &read, &plain));
    ck_assert_str_eq(plain.data, "roof-3");
    ck_assert_uint_eq(read.sequence, 5);
    buffer_free(&plain);
    buffer_free(&sealed);
}
END_TEST

START_TEST(a_message_reads_back)
{
    struct message sent = {.protocol = 1, .node = "a \"é\"", .news = 9, .heartbeat = true},
                   read = {0};
    list_add_pair(&sent.hears, (UINT64_C(1) << 48) - 1, 3);
    list_add(&sent.repair, 4);
    list_add_pair(&sent.held, UINT64_MAX, UINT64_MAX - 1);
    sent.twins[sent.twin_count++] = "pi";
    *message_add_entry(&sent) =
        (struct entry){"b", "m", "", UINT64_MAX, 2, 1.5, 60, .body = "{}", .length = 2};
    *message_add_entry(&sent) = (struct entry){"b", "m", "x", 1U << 24, .life = 60};
    struct buffer first = {0}, second = {0};
    struct error error;
    message_write(&sent, &first);
    ck_assert_msg(message_read(&read, first.data, first.length, &error), "%s", error.text);
    ck_assert_str_eq(read.node, sent.node);
    ck_assert_uint_eq(read.entries[0].stamp, UINT64_MAX);
    ck_assert_uint_eq(*list_lookup(&read.held, UINT64_MAX), UINT64_MAX - 1);
    ck_assert_ptr_null(read.entries[1].body);
    message_write(&read, &second);
    ck_assert_str_eq(first.data, second.data);
    message_free(&sent);
    message_free(&read);
    buffer_free(&first);
    buffer_free(&second);
}
END_TEST

static const char *const malformed[] = {
    "",
    "[1]",
    "{\"v\":1}",
    "{\"v\":1,\"node\":\"x\"} junk",
    "{\"v\":1,\"node\":\"\\u001b[2J\"}",
    HEAD "\"news\":-1}",
    HEAD "\"news\":1e999}",
    HEAD "\"news\":1.5}",
    HEAD "\"hears\":[1]}",
    HEAD "\"hears\":[2,1,1,1]}",
    HEAD "\"held\":\"AAAA\"}",
    HEAD "\"twins\":[\"a\",\"b\",\"c\",\"d\",\"e\"]}",
    HEAD "\"news\":1}\n{}",
    HEAD "\"records\":[[\"x\",\"m\",\"\",1,1,0,0,60]]}",
    HEAD "\"records\":[[\"x\",\"m\",\"\",1,1,0,0,60]]}\n",
    HEAD "\"records\":[[\"x\",\"m\",\"\",0,1,0,0,60]]}\n{}",
    "\x10x\"}\x7f",
    "\x10x\"}\x7f~",
    HEAD "\"records\":[[\"x\",\"m\",\"\",1,1,255,0,60]]}\n{}",
    HEAD "\"records\":[[\"y\",\"m\",\"\",1,1,0,0,0]]}\n{}",
    HEAD "\"records\":[[\"x\",\"m\",\"\",1,1,0,0,60,49154,0]]}\n{}",
    HEAD "\"records\":[[\"x\",\"m\",\"\",1,1,0,0,60,49154,2]]}\n{}",
};

static struct station *credulous_station(struct nonce *stranger)
{
    struct test_network *network = network_new(1, 1);
    network->stations[0].settings.one_way = true;
    network_start(network);
    seal_start(stranger, 1, "x");
    return network->stations;
}

START_TEST(a_malformed_message_is_counted_and_changes_nothing)
{
    struct nonce nonce;
    struct station *station = credulous_station(&nonce);
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        station_inject(station, &nonce, malformed[i]);
        ck_assert_msg(station_status(station, "malformed") == i + 1, "took %s", malformed[i]);
    }
    ck_assert_uint_eq(gossip_degree(station->gossip), 0);
    ck_assert_uint_eq(station->events[GOSSIP_REFUSED], 1);
    network_free(station->network);
}
END_TEST

START_TEST(one_bad_body_refuses_its_whole_message)
{
    struct nonce nonce;
    struct station *station = credulous_station(&nonce);
    station_inject(station, &nonce,
                   HEAD "\"records\":[[\"x\",\"m\",\"\",1,1,0,0,60],[\"y\",\"m\",\"\",1,1,1,0,60],"
                        "[\"z\",\"m\",\"\",1,1,1,0,60]]}\n{\"names\":\"a\",\"value\":4}\n{}\n{}");
    ck_assert_double_eq(station_status(station, "bad_record"), 1);
    ck_assert_double_eq(station_status(station, "records"), 0);
    ck_assert_uint_eq(gossip_degree(station->gossip), 0);

    station_inject(station, &nonce,
                   HEAD "\"later\":true,\"records\":[[\"x\",\"m\",\"\",1,1,0,2500,60]]}\n"
                        "{\"names\":\"a\",\"value\":4}");
    ck_assert_double_eq(station_heard(station, "x")->age, 2.5);
    station_inject(station, &nonce,
                   HEAD
                   "\"records\":[[\"x\",\"m\",\"\",2,1,0,0,60],[\"y\",\"m\",\"\",1,1,1,0,60]]}\n"
                   "null\n{}");
    ck_assert_double_eq(station_status(station, "bad_record"), 2);
    ck_assert_int_eq(station_value(station, "x"), 4);
    network_free(station->network);
}
END_TEST

/* As when a later release sends a family that this one lacks. */
START_TEST(records_that_travel_with_a_bad_one_arrive_by_repair)
{
    struct test_network *network = network_new(5, 1);
    struct station *all = network->stations, *old = all + 1;
    old->unreadable = 7;
    all[2].reading.padding = _i ? MESSAGE_PIECE : 0;
    for (size_t i = 1; i < 5; i++)
        network_link(network, 0, i, true);
    network_start(network);
    for (int round = 0; round < 3; round++) {
        station_set(all + 2, round == 1 ? 6 : 7, GOSSIP_LARGE);
        station_set(all + 3, 10 + round, GOSSIP_LARGE);
        station_set(all + 4, 20 + round, GOSSIP_LARGE);
        network_run(network, 60);
        ck_assert_int_eq(station_value(old, "n2"), round ? 6 : NOT_HEARD);
        ck_assert_int_eq(station_value(old, "n3"), 10 + round);
        ck_assert_int_eq(station_value(old, "n4"), 20 + round);
        ck_assert(gossip_settled(old->gossip));
    }
    ck_assert_double_ge(station_status(old, "bad_record"), 2);
    ck_assert_uint_eq(old->events[GOSSIP_PEER_WENT], 0);
    network_free(network);
}
END_TEST

START_TEST(a_node_never_sends_a_body_that_it_would_refuse)
{
    struct test_network *network = network_new(2, 1);
    struct station *a = network->stations, *b = a + 1;
    a->unreadable = b->unreadable = 7;
    network_line(network);
    network_start(network);
    network_run(network, 5);
    a->reading.source =
        gossip_source_new(a->gossip, "m", "", _i ? GOSSIP_ONE_HOP : GOSSIP_RELAYED, &a->reading);
    station_set(a, 7, GOSSIP_LARGE);
    network_run(network, 5);
    ck_assert(station_has_problem(a, "cannot be shared"));
    ck_assert_double_eq(station_status(b, "rejected"), 0);
    network_free(network);
}
END_TEST

START_TEST(a_newer_protocol_is_refused_visibly)
{
    struct nonce nonce;
    struct station *station = credulous_station(&nonce);
    station_inject(station, &nonce, "{\"v\":2,\"node\":\"x\",\"records\":7}\nanything");
    ck_assert(station_sees(station, "x", "incompatible"));
    ck_assert(station_has_problem(station, "x speaks protocol 2"));
    ck_assert_double_eq(station_status(station, "other_protocol"), 1);
    ck_assert_uint_eq(gossip_degree(station->gossip), 0);
    network_run(station->network, 91);
    ck_assert(!station_has_problem(station, ""));
    network_free(station->network);
}
END_TEST

START_TEST(neighbours_are_limited)
{
    struct nonce nonce;
    struct station *station = credulous_station(&nonce);
    for (uint64_t i = 1; i <= GOSSIP_PEERS + 1; i++) {
        struct buffer text = {0};
        buffer_format(&text, "{\"v\":1,\"node\":\"x%u\"}", (unsigned)i);
        seal_start(&nonce, i, "x");
        station_inject(station, &nonce, text.data);
        buffer_free(&text);
    }
    ck_assert_uint_eq(gossip_degree(station->gossip), GOSSIP_PEERS);
    ck_assert_double_eq(station_status(station, "too_many_peers"), 1);
    network_run(station->network, 91);
    station_inject(station, &nonce, HEAD "\"news\":0}");
    ck_assert(station_sees(station, "x", "alive"));
    network_free(station->network);
}
END_TEST

START_TEST(keys_rotate_without_losing_a_message)
{
    struct test_network *network = network_new(3, 1);
    network_line(network);
    for (size_t i = 0; i < 3; i++)
        network->stations[i].settings.keys = keys_of(KEY_A);
    network_start(network);
    const char *const stages[] = {KEY_A "\n" KEY_B, KEY_B "\n" KEY_A, KEY_B};
    for (int step = 0; step < 9; step++) {
        network->stations[step % 3].settings.keys = keys_of(stages[step / 3]);
        station_configure(&network->stations[step % 3]);
        station_set(&network->stations[0], step, GOSSIP_LARGE);
        network_run(network, 5);
        ck_assert_int_eq(station_value(&network->stations[2], "n0"), step);
    }
    for (size_t i = 0; i < 3; i++)
        ck_assert_double_eq(station_status(&network->stations[i], "rejected"), 0);
    network->stations[0].settings.keys = keys_of(KEY_A);
    station_configure(&network->stations[0]);
    station_set(&network->stations[0], 99, GOSSIP_LARGE);
    network_run(network, 5);
    ck_assert_int_eq(station_value(&network->stations[1], "n0"), 8);
    ck_assert_double_gt(station_status(&network->stations[1], "wrong_key"), 0);
    network_free(network);
}
END_TEST

TCase *format_cases(void)
{
    TCase *cases = tcase_create("format");
    tcase_add_test(cases, key_files_as_people_save_them);
    tcase_add_loop_test(cases, bad_key_files_name_the_cause, 0, COUNT_OF(bad_key_files));
    tcase_add_test(cases, only_a_seed_repeats_a_session);
    tcase_add_test(cases, a_seal_opens_only_whole_and_with_its_key);
    tcase_add_test(cases, a_message_reads_back);
    tcase_add_test(cases, a_malformed_message_is_counted_and_changes_nothing);
    tcase_add_test(cases, one_bad_body_refuses_its_whole_message);
    tcase_add_loop_test(cases, records_that_travel_with_a_bad_one_arrive_by_repair, 0, 2);
    tcase_add_loop_test(cases, a_node_never_sends_a_body_that_it_would_refuse, 0, 2);
    tcase_add_test(cases, a_newer_protocol_is_refused_visibly);
    tcase_add_test(cases, neighbours_are_limited);
    tcase_add_test(cases, keys_rotate_without_losing_a_message);
    return cases;
}
