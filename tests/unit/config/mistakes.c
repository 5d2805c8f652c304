#include "suite.h"

#include "base/memory.h"
#include "config/config.h"

#include <string.h>

/* Each puts the mistake on line 2. */
#define NODE(line) "models: {}\n" line
#define MODEL(type, line) "models: {m: {type: " type ", fields: [x],\n" line "}}"

static const struct mistake mistakes[] = {
    {"", "f:1:1:", "\"models\" is required"},
    {"models:\n", "f:1:1:", "none is given"},
    {"just text", "f:1:1:", "key: value"},
    {NODE("intervall: 1s"), "f:2:1:", "did you mean \"interval\"?"},
    {NODE("interval: 5"), "f:2:11:", "expected a duration"},
    {NODE("interval: 0s"), "f:2:11:", "too small"},
    {NODE("node: a/b"), "f:2:7:", "\"/\""},
    {NODE("node: \"a\\nb\""), "f:2:7:", "control character"},
    {NODE("state: ~/state"), "f:2:8:", "not expanded"},
    {NODE("state:"), "f:2:7:", "no value"},
    {NODE("http: 7371"), "f:2:7:", "127.0.0.1:7371"},
    {NODE("http: 127.0.0.1:70000"), "f:2:7:", "port"},
    {NODE("inputs: {file: a}"), "f:2:9:", "expected a list"},
    {NODE("inputs: [{format: csv}]"), "f:2:10:", "needs \"socket\""},
    {NODE("inputs: [{socket: a, file: b}]"), "f:2:22:", "one source"},
    {NODE("inputs: [{file: a, mode: 0600}]"), "f:2:20:", "only a socket"},
    {NODE("inputs: [{socket: a, mode: 438}]"), "f:2:28:", "octal"},
    {NODE("inputs: [{file: a}, {file: a}]"), "f:2:28:", "already an input"},
    {NODE("inputs: [{socket: /run/diffestd/control.sock}]"), "f:2:19:", "control socket"},
    {NODE("inputs: [{file: a, format: json, columns: [x]}]"), "f:2:34:", "for tables"},
    {NODE("inputs: [{file: a, time_format: x}]"), "f:2:20:", "needs \"time\""},
    {NODE("inputs: [{file: a, time: t, time_format: '%I:%M'}]"), "f:2:42:", "needs %p"},
    {NODE("inputs: [{file: a, time: t, time_format: '%H %p'}]"), "f:2:42:", "with %I"},
    {NODE("inputs: [{file: a, time: t, time_format: DD.MM.YY}]"), "f:2:42:", "strptime"},
    {NODE("inputs: [{file: a, time: t, time_format: '%d.%m. %H:%m'}]"), "f:2:42:", "the minute"},
    {NODE("inputs: [{file: a, time: t, time_format: '%d.%M. %H:%M'}]"), "f:2:42:", "the minute"},
    {NODE("inputs: [{file: logs/{room}.csv}]"), "f:2:22:", "quote text"},
    {NODE("inputs: [{file: a, timezone: ../x}]"), "f:2:30:", "unknown time zone"},
    {NODE("inputs: [{file: a, encoding: klingon}]"), "f:2:30:", "unknown encoding"},
    {NODE("inputs: [{file: a, wide: {by: s}}]"), "f:2:20:", "\"field\" is required"},
    {NODE("inputs: [{file: a, narrow: {field: v, value: v}}]"), "f:2:28:", "different names"},
    {NODE("inputs: [{file: '{a}/{a}'}]"), "f:2:17:", "{a} comes twice"},
    {NODE("inputs: [{file: '{a}{b}'}]"), "f:2:17:", "where {a} ends"},
    {NODE("inputs: [{file: '*.csv'}, {file: '{a}.csv'}]"), "f:2:34:", "already an input"},
    {NODE("inputs: [mqtt: {broker: h, topics: ['a{b}']}]"), "f:2:37:", "whole level"},
    {NODE("inputs: [mqtt: {broker: h, topics: [+, '{b}']}]"), "f:2:40:", "same messages"},
    {NODE("inputs: [mqtt: {topics: a}]"), "f:2:10:", "\"broker\" is required"},
    {NODE("inputs: [mqtt: {broker: h}]"), "f:2:10:", "\"topics\""},
    {NODE("inputs: [mqtt: {broker: h, topics: [a+]}]"), "f:2:37:", "whole level"},
    {NODE("inputs: [mqtt: {broker: h, publish: a/+}]"), "f:2:37:", "no wildcards"},
    {NODE("inputs: [mqtt: {broker: 'mqtt://h', topics: a}]"), "f:2:25:", "HOST:PORT"},
    {NODE("inputs: [mqtt: {broker: h, password: x}]"), "f:2:28:", "\"password_file\"?"},
    {NODE("inputs: [mqtt: {broker: h, tls: no, ca_file: c}]"), "f:2:33:", "must be true"},
    {NODE("fields: {t: {range: [60, -40]}}"), "f:2:21:", "lowest"},
    {NODE("fields: {t: {missing: [.nan]}}"), "f:2:24:", "expected a number"},
    {NODE("gossip: {peers: [tcp://a:1]}"), "f:2:1:", "key_file"},
    {NODE("gossip: {peers: [roof:7370]}"), "f:2:18:", "tcp://"},
    {NODE("gossip: {listen: tcp://0.0.0.0}"), "f:2:18:", "tcp://0.0.0.0:7370"},
    {NODE("gossip: {trust: []}"), "f:2:17:", "at least one"},
    {NODE("gossip: {horizon: 1.5}"), "f:2:19:", "whole number"},
    {"models:\n m: {fields: x}", "f:2:2:", "\"type\" is required"},
    {"models:\n m: {tpye: normal}", "f:2:6:", "did you mean \"type\"?"},
    {"models:\n m: {type:normal}", "f:2:6:", "space after the colon"},
    {"models:\n m: {type: Normal}", "f:2:12:", "did you mean \"normal\"?"},
    {"models:\n m: {type: normal}", "f:2:2:", "field"},
    {"models:\n m: {type: normal, fields: [x, x]}", "f:2:", "listed twice"},
    {"models:\n m:\n  type: normal\n  fields: x, y", "f:4:11:", "[x, y]"},
    {MODEL("normal", "components: 2"), "f:2:1:", "normal has no \"components\""},
    {MODEL("mixture", "components: 33"), "f:2:13:", "limit is 32"},
    {MODEL("normal", "half_life: 200"), "f:2:12:", "200 observations"},
    {MODEL("normal", "combine: pooled"), "f:2:10:", "did you mean \"pool\"?"},
    {MODEL("normal", "parameters: {means: {}}"), "f:2:14:", "did you mean \"mean\"?"},
    {MODEL("normal", "parameters: {mean: {tolerance: 0}}"), "f:2:32:", "above 0"},
    {MODEL("normal", "parameters: {mean: {prior: {mean: [[1], [1, 2]]}}}"), "f:2:41:", "first row"},
    {MODEL("normal", "parameters: {mean: {prior: {mean: [1, 2], variance: 1}}}"), "f:2:", "mean"},
    {MODEL("normal", "combine: diffusion"), "f:2:1:", "tolerance"},
    {MODEL("regression", "response: y, intercept: flase"), "f:2:25:", "true or false"},
    {MODEL("regression", "response: y, blocks: {gain: [z]}"), "f:2:14:", "z"},
};

START_TEST(a_mistake_names_its_place_and_cause)
{
    struct error error;
    ck_assert_ptr_null(config_parse(mistakes[_i].text, strlen(mistakes[_i].text), "f", &error));
    assert_mistake(&mistakes[_i], error.text);
}
END_TEST

TCase *mistake_tests(void)
{
    TCase *tests = tcase_create("mistakes");
    tcase_add_loop_test(tests, a_mistake_names_its_place_and_cause, 0, COUNT_OF(mistakes));
    return tests;
}
