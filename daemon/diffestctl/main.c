#include "base/memory.h"
#include "base/suggest.h"
#include "base/text.h"
#include "client.h"
#include "config/config.h"

#include <getopt.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TIMEOUT = 60, LONGEST_TIMEOUT = 86400 };

static const struct client_command {
    const char *name, *arguments, *summary;
    size_t least, most;
    int (*run)(const struct client *client);
    renderer *render; /* in place of `run`, where the command is one plain request */
} commands[] = {
    {"get", "[MODEL]", "estimates, and who shares them (the default)", 0, 1, .run = command_get},
    {"alerts", "[--history]", "the units and nodes that need a visit", 0, 0, .run = command_alerts},
    {"accept", "NODE/MODEL[/VALUE]", "take a unit as normal, or a silent one as gone", 1, 2,
     .run = command_accept},
    {"forget", "NODE", "retire a node and its evidence, fleet-wide", 1, 1, .run = command_forget},
    {"status", "", "inputs, counts and problems; exit 1 if unhealthy", 0, 0,
     .render = render_status},
    {"peers", "", "each link and each known node", 0, 0, .render = render_peers},
    {"why", "MODEL [NODE]", "who differs, by how much and since when", 1, 2, .run = command_why},
    {"send", "[FILE]", "feed lines from a file or standard input", 0, 1, .run = command_send},
    {"predict", "MODEL [FIELD=VALUE...|FILE]", "the expected reading; - reads a stream", 1,
     SIZE_MAX, .run = command_predict},
    {"score", "MODEL FIELD=VALUE...|FILE", "how surprising a reading is; - reads a stream", 1,
     SIZE_MAX, .run = command_score},
    {"watch", "", "print events as they happen", 0, 0, .run = command_watch},
    {"save", "", "write the state now", 0, 0, .render = render_manage},
    {"reload", "", "read the configuration again", 0, 0, .render = render_manage},
    {"reset", "MODEL", "forget this node's evidence, and withdraw it", 1, 1,
     .render = render_manage},
    {"rebuild", "MODEL", "read the followed files again for this model alone", 1, 1,
     .render = render_rebuild},
    {"keygen", "", "print a new network key", 0, 0, .run = command_keygen},
};

static int print_help(void)
{
    puts("Usage: diffestctl [OPTION...] [COMMAND]\n"
         "Query and control a running diffestd.\n\nCommands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %s %-*s %s\n", commands[i].name, 31 - (int)strlen(commands[i].name),
               commands[i].arguments, commands[i].summary);
    printf("\nOptions:\n"
           "  -s, --socket PATH    the control socket; also set by DIFFESTD_SOCKET\n"
           "                       (default " CONFIG_DEFAULT_CONTROL ")\n"
           "  -j, --json           print the daemon's JSON, for programs\n"
           "      --format FORMAT  for get: table, json, csv or influx\n"
           "      --history        for alerts: also those that have cleared\n"
           "      --to SOCKET      for send: the ingest socket (default: the daemon's first)\n"
           "      --model MODEL    for send: feed only this model\n"
           "      --timeout N      give up after N seconds of silence (default %d)\n"
           "  -h, --help           print this help\n"
           "  -V, --version        print the version\n\n"
           "Exit status: 0 done, 1 failed, 2 wrong usage.\n",
           DEFAULT_TIMEOUT);
    return EXIT_DONE;
}

static _Noreturn void fail_usage(const char *message)
{
    client_say("%s", message);
    exit(EXIT_USAGE);
}

static _Noreturn void fail_unknown(const char *kind, const char *name, const char *const *valid,
                                   size_t count)
{
    struct error error;
    suggest_unknown(&error, kind, name, valid, count);
    fail_usage(error.text);
}

static void read_format(struct client *client, const char *text)
{
    static const char *const formats[] = {[OUTPUT_TABLE] = "table",
                                          [OUTPUT_JSON] = "json",
                                          [OUTPUT_CSV] = "csv",
                                          [OUTPUT_INFLUX] = "influx",
                                          NULL};
    int format = text_index(text, formats);
    if (format < 0)
        fail_unknown("format", text, formats, SIZE_MAX);
    client->output = (enum output)format;
}

static void read_timeout(struct client *client, const char *text)
{
    char *end;
    client->timeout = strtod(text, &end);
    if (*end || !(client->timeout >= 0.001 && client->timeout <= LONGEST_TIMEOUT))
        fail_usage("--timeout takes seconds, up to a day");
}

static void read_option(struct client *client, int option)
{
    switch (option) {
    case 's':
        client->socket = optarg;
        break;
    case 'j':
        client->output = OUTPUT_JSON;
        break;
    case 'f':
        read_format(client, optarg);
        break;
    case 'y':
        client->history = true;
        break;
    case 'o':
        client->to = optarg;
        break;
    case 'm':
        client->model = optarg;
        break;
    case 't':
        read_timeout(client, optarg);
        break;
    case 'h':
        exit(print_help());
    case 'V':
        puts("diffestctl " PACKAGE_VERSION);
        exit(EXIT_DONE);
    default:
        fail_usage("`diffestctl --help` lists the options");
    }
}

static int run(const struct client *client, const struct client_command *command)
{
    if (client->argument_count < command->least || client->argument_count > command->most) {
        client_say("usage: diffestctl %s %s", command->name, command->arguments);
        return EXIT_USAGE;
    }
    if (client->output > OUTPUT_JSON && command->run != command_get)
        fail_usage("only `get` writes csv or influx");
    if (client->history && command->run != command_alerts)
        fail_usage("only `alerts` takes --history");
    if ((client->to || client->model) && command->run != command_send)
        fail_usage(client->to ? "only `send` takes --to" : "only `send` takes --model");
    if (client->model && !text_is_printable(client->model))
        fail_usage("--model takes the name of a model");
    return command->run
               ? command->run(client)
               : client_ask(client, client_request(client, command->name), command->render);
}

static int dispatch(const struct client *client, const char *name)
{
    if (strcmp(name, "help") == 0)
        return print_help();
    const char *names[COUNT_OF(commands)];
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0)
            return run(client, &commands[i]);
        names[i] = commands[i].name;
    }
    fail_unknown("command", name, names, COUNT_OF(names));
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"socket", required_argument, NULL, 's'},  {"json", no_argument, NULL, 'j'},
        {"format", required_argument, NULL, 'f'},  {"to", required_argument, NULL, 'o'},
        {"timeout", required_argument, NULL, 't'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},       {"model", required_argument, NULL, 'm'},
        {"history", no_argument, NULL, 'y'},       {0}};
    struct client client = {.socket = getenv("DIFFESTD_SOCKET"), .timeout = DEFAULT_TIMEOUT};
    for (int option; (option = getopt_long(argc, argv, "s:jhV", options, NULL)) != -1;)
        read_option(&client, option);
    client.socket_given = client.socket && *client.socket;
    if (!client.socket_given)
        client.socket = CONFIG_DEFAULT_CONTROL;
    client.command = optind < argc ? argv[optind++] : "get";
    client.arguments = argv + optind;
    client.argument_count = (size_t)(argc - optind);
    return dispatch(&client, client.command);
}
