#include "suite.h"

#include "config/config.h"

#include <string.h>

static struct config *parse(const char *text)
{
    struct error error = {""};
    struct config *config = config_parse(text, strlen(text), "site/node.yaml", &error);
    ck_assert_msg(config, "%s", error.text);
    return config;
}

START_TEST(the_defaults_open_no_port)
{
    struct config *config = parse("models: {m: {type: normal, fields: x}}");
    ck_assert(!config->node && !config->http_host && !config->gossip.enabled);
    ck_assert_str_eq(config->control, "/run/diffestd/control.sock");
    ck_assert_str_eq(config->state, "/var/lib/diffestd");
    ck_assert(config->interval == 1 && config->save_interval == 300);
    ck_assert_uint_eq(config->gossip.horizon, 64);
    ck_assert_uint_eq(config->input_count, 1);
    ck_assert_str_eq(config->inputs[0].path, "/run/diffestd/ingest.sock");
    ck_assert_uint_eq(config->inputs[0].mode, 0660);
    ck_assert(config->models[0].rule == RULE_POOL && !config->models[0].keep_outliers);
    ck_assert_str_eq(config->models[0].fields.items[0], "x");
    config_free(config);
}
END_TEST

START_TEST(a_hub_has_no_inputs_and_no_models)
{
    struct config *config =
        parse("{inputs: [], models: {}, gossip: {listen: 'ipc:///b', peers: []}}");
    ck_assert(!config->input_count && !config->model_count && config->gossip.enabled);
    config_free(config);
}
END_TEST

START_TEST(paths_are_relative_to_the_file)
{
    struct config *config = parse("state: /state\ncontrol: c.sock\nhttp: '[::1]:80'\nmodels: {}\n"
                                  "gossip:\n  listen: ipc://bus\n  peers: ['tcp://[::1]:7370']\n"
                                  "  key_file: ../key\n  trust: a\n  heartbeat: 2s\n");
    ck_assert_str_eq(config->state, "/state");
    ck_assert_str_eq(config->control, "site/c.sock");
    ck_assert_str_eq(config->gossip.listen, "ipc://site/bus");
    ck_assert_str_eq(config->gossip.peers.items[0], "tcp://[::1]:7370");
    ck_assert_str_eq(config->gossip.key_file, "site/../key");
    ck_assert(config->gossip.trust.count == 1 && config->gossip.heartbeat == 2);
    ck_assert_str_eq(config->http_host, "::1");
    ck_assert_uint_eq(config->http_port, 80);
    config_free(config);
}
END_TEST

START_TEST(each_kind_of_input_is_read)
{
    struct config *config =
        parse("models: {}\nfields: {t: {missing: 85, range: [-40, 60]}}\ninputs:\n"
              "- {socket: s, mode: 666, group: adm, format: influx}\n"
              "- {file: '*.log', start: end, columns: [at, t], time: at, time_format: '%s'}\n"
              "- mqtt: {broker: hub, topics: [a/+/b, '#'], ca_file: ca.pem}\n"
              "- mqtt: {broker: 'hub:99', publish: out, username: u, password_file: p}\n");
    const struct input_config *inputs = config->inputs;
    ck_assert(inputs[0].mode == 0666 && inputs[0].reader.format == FORMAT_INFLUX);
    ck_assert(inputs[1].kind == INPUT_FILE && inputs[1].start_at_end);
    ck_assert_str_eq(inputs[1].path, "site/*.log");
    ck_assert_str_eq(inputs[1].reader.columns.items[1], "t");
    ck_assert_str_eq(inputs[1].reader.time_format, "%s");
    ck_assert(inputs[2].mqtt.tls && inputs[2].mqtt.port == 8883 && inputs[2].mqtt.qos == 1);
    ck_assert(!inputs[3].mqtt.tls && inputs[3].mqtt.port == 99);
    ck_assert_str_eq(inputs[3].mqtt.host, "hub");
    ck_assert_str_eq(inputs[3].mqtt.password_file, "site/p");
    ck_assert(config->fields[0].missing.items[0] == 85 && config->fields[0].range.items[1] == 60);
    config_free(config);
}
END_TEST

START_TEST(a_mixture_takes_the_keys_of_diffusion)
{
    struct config *config =
        parse("models:\n m:\n  {type: mixture, fields: [x, y], components: 2, combine: diffusion,\n"
              "   combine_weights: evidence, window: 20, iterations: 3, parameters: {\n"
              "    mean: {tolerance: 0.5, prior: {mean: [[1, 2], [3, 4]], variance: 9}},\n"
              "    covariance: {share: always}, mean.2: {share: never, name: other}}}\n");
    const struct model_spec *spec = config->models;
    ck_assert(spec->rule == RULE_DIFFUSION && spec->weighting == WEIGHTING_EVIDENCE);
    ck_assert(spec->components == 2 && spec->window == 20 && spec->iterations == 3);
    const struct parameter_spec *parameters = spec->parameters;
    ck_assert(parameters[0].share == SHARE_UNSET && parameters[0].tolerance == 0.5);
    ck_assert(parameters[0].prior.mean.count == 4 && parameters[0].prior.mean.items[2] == 3);
    ck_assert(parameters[1].share == SHARE_ALWAYS && parameters[2].share == SHARE_NEVER);
    ck_assert_str_eq(parameters[2].name, "other");
    config_free(config);
}
END_TEST

START_TEST(a_regression_takes_blocks_and_filters)
{
    struct config *config =
        parse("models:\n"
              " a: &a {type: regression, response: z, fields: [x, y], blocks: {gain: x, rest: y},\n"
              "     half_life: 200 observations, where: {unit: [1, b]}, by: id, outliers: keep}\n"
              " b: {<<: *a, half_life: 2h, intercept: no, noise_variance: 4}\n");
    const struct model_spec *a = config->models, *b = a + 1;
    ck_assert(a->intercept && a->keep_outliers && a->noise_variance == 0);
    ck_assert(a->half_life_observations == 200 && a->half_life_seconds == 0);
    ck_assert_str_eq(a->blocks[1].fields.items[0], "y");
    ck_assert_str_eq(a->where[0].values.items[0], "1");
    ck_assert(!b->intercept && b->half_life_seconds == 7200 && b->noise_variance == 4);
    ck_assert_str_eq(b->by, "id");
    config_free(config);
}
END_TEST

TCase *settings_tests(void)
{
    TCase *tests = tcase_create("settings");
    tcase_add_test(tests, the_defaults_open_no_port);
    tcase_add_test(tests, a_hub_has_no_inputs_and_no_models);
    tcase_add_test(tests, paths_are_relative_to_the_file);
    tcase_add_test(tests, each_kind_of_input_is_read);
    tcase_add_test(tests, a_mixture_takes_the_keys_of_diffusion);
    tcase_add_test(tests, a_regression_takes_blocks_and_filters);
    return tests;
}
