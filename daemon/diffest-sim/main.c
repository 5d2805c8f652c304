/* diffest-sim: many nodes in one process, in virtual time. */
#include "commands.h"

#include "base/memory.h"
#include "config/suggest.h"
#include "files.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "Usage: diffest-sim replay [OPTION...] --config FILE NAME=FILE...\n"
    "       diffest-sim run [OPTION...] SCENARIO.yaml\n"
    "\n"
    "Runs many diffestd nodes in one process, in virtual time.\n"
    "\n"
    "replay gives each named node its own file of readings.\n"
    "  --config FILE       the daemon's configuration, for all nodes\n"
    "  --config NAME=FILE  one node's own configuration\n"
    "  --topology T        full (default), ring, line, star, grid, geometric,\n"
    "                      or a file with a link on each line: a -- b, or a -> b\n"
    "\n"
    "run generates readings from a known truth and compares the rules on them.\n"
    "  --seed N            the seed, in place of the scenario's\n"
    "  --runs N            how many runs, in place of the scenario's\n"
    "  --set 'KEY: VALUE'  replace any top-level key of the scenario\n"
    "  --rule NAME         run only this rule; may be repeated\n"
    "  --jobs N            processes to use (default: one for each core)\n"
    "\n"
    "Both:\n"
    "  --json              print JSON, not tables\n"
    "  --report FILE.html  also write a page with plots\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 done, 1 failed, 2 wrong usage or a bad file.\n";

static const struct option OPTIONS[] = {
    {"json", no_argument, NULL, 'j'},         {"report", required_argument, NULL, 'o'},
    {"config", required_argument, NULL, 'c'}, {"topology", required_argument, NULL, 't'},
    {"seed", required_argument, NULL, 's'},   {"runs", required_argument, NULL, 'n'},
    {"set", required_argument, NULL, 'e'},    {"rule", required_argument, NULL, 'r'},
    {"jobs", required_argument, NULL, 'p'},   {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},      {0},
};

static const struct sim_command {
    const char *name;
    const char *options; /* the letters above */
    enum status (*run)(const struct arguments *arguments);
} COMMANDS[] = {
    {"replay", "joct", replay_command},
    {"run", "josnerp", run_command},
};

static enum status print_text(const char *text)
{
    struct buffer out = {0};
    buffer_text(&out, text);
    enum status status = console_print(&out);
    buffer_free(&out);
    return status;
}

static void add_text(struct names *list, char *text)
{
    list->items = memory_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = text;
}

static void take_option(struct arguments *arguments, int letter)
{
    switch (letter) {
    case 'j':
        arguments->json = true;
        break;
    case 'o':
        arguments->report = optarg;
        break;
    case 'c':
        add_text(&arguments->configs, optarg);
        break;
    case 't':
        arguments->topology = optarg;
        break;
    case 's':
        arguments->seed = optarg;
        break;
    case 'n':
        arguments->runs = optarg;
        break;
    case 'e':
        add_text(&arguments->settings, optarg);
        break;
    case 'r':
        add_text(&arguments->rules, optarg);
        break;
    default:
        arguments->jobs = optarg;
        break;
    }
}

/* `given` has a bit for each of OPTIONS. */
static const struct sim_command *find_command(const char *name, unsigned given, struct error *error)
{
    const char *names[COUNT_OF(COMMANDS)];
    const struct sim_command *command = NULL;
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        names[i] = COMMANDS[i].name;
        if (name && strcmp(name, names[i]) == 0)
            command = &COMMANDS[i];
    }
    if (!name)
        error_set(error, "give a command, replay or run; see --help");
    else if (!command)
        suggest_unknown(error, "command", name, names, COUNT_OF(names));
    for (size_t i = 0; command && OPTIONS[i].name; i++)
        if ((given >> i & 1) && !strchr(command->options, OPTIONS[i].val)) {
            error_set(error, "%s does not take --%s", name, OPTIONS[i].name);
            return NULL;
        }
    return command;
}

static enum status dispatch(int count, char **words, struct arguments *arguments)
{
    unsigned given = 0;
    for (int letter, at = 0; (letter = getopt_long(count, words, "h", OPTIONS, &at)) != -1;) {
        if (letter == 'h')
            return print_text(HELP);
        if (letter == 'V')
            return print_text("diffest-sim " PACKAGE_VERSION "\n");
        if (letter == '?') {
            console_message("see --help");
            return STATUS_USAGE;
        }
        given |= 1U << at;
        take_option(arguments, letter);
    }
    struct error error;
    const struct sim_command *command = find_command(words[optind], given, &error);
    if (!command || (arguments->report && !files_check_page(arguments->report, &error))) {
        console_message("%s", error.text);
        return STATUS_USAGE;
    }
    arguments->operands = (struct names){words + optind + 1, (size_t)(count - optind - 1)};
    return command->run(arguments);
}

int main(int count, char **words)
{
    struct arguments arguments = {0};
    enum status status = dispatch(count, words, &arguments);
    free(arguments.configs.items);
    free(arguments.settings.items);
    free(arguments.rules.items);
    return (int)status;
}
