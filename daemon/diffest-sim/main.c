/* diffest-sim: many nodes in one process, in virtual time. */
#include "commands.h"

#include "base/arena.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "files.h"

#include <getopt.h>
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
    "  --output FILE       write every node's expected and corrected readings as CSV\n"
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
    {"json", no_argument, NULL, 'j'},
    {"report", required_argument, NULL, 'o'},
    {"config", required_argument, NULL, 'c'},
    {"topology", required_argument, NULL, 't'},
    {"seed", required_argument, NULL, 's'},
    {"runs", required_argument, NULL, 'n'},
    {"set", required_argument, NULL, 'e'},
    {"rule", required_argument, NULL, 'r'},
    {"jobs", required_argument, NULL, 'p'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {"output", required_argument, NULL, 'w'},
    {0},
};

static const struct sim_command {
    const char *name;
    const char *options; /* the letters above */
    enum status (*run)(const struct arguments *arguments);
} COMMANDS[] = {
    {"replay", "joctw", replay_command},
    {"run", "josnerp", run_command},
};

static enum status print_text(const char *text)
{
    struct buffer out = {0};
    buffer_text(&out, text);
    return console_print(&out);
}

/* Of an option given more than once, the last counts. */
static const char *last(struct names values)
{
    return values.count ? values.items[values.count - 1] : NULL;
}

/* `given` holds the values of each option, under its letter. */
static const struct sim_command *find_command(const char *name, const struct names *given,
                                              struct error *error)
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
        if (given[OPTIONS[i].val].count && !strchr(command->options, OPTIONS[i].val)) {
            error_set(error, "%s does not take --%s", name, OPTIONS[i].name);
            return NULL;
        }
    return command;
}

static enum status dispatch(int count, char **words, struct arena *arena)
{
    struct names given['z' + 1] = {0};
    for (int letter; (letter = getopt_long(count, words, "h", OPTIONS, NULL)) != -1;) {
        if (letter == 'h')
            return print_text(HELP);
        if (letter == 'V')
            return print_text("diffest-sim " PACKAGE_VERSION "\n");
        if (letter == '?') {
            console_message("see --help");
            return STATUS_USAGE;
        }
        struct names *values = &given[letter];
        values->items = arena_grow(arena, values->items, values->count, sizeof optarg);
        values->items[values->count++] = optarg;
    }
    struct arguments arguments = {.json = given['j'].count,
                                  .report = last(given['o']),
                                  .topology = last(given['t']),
                                  .output = last(given['w']),
                                  .seed = last(given['s']),
                                  .runs = last(given['n']),
                                  .jobs = last(given['p']),
                                  .configs = given['c'],
                                  .settings = given['e'],
                                  .rules = given['r']};
    struct error error;
    const struct sim_command *command = find_command(words[optind], given, &error);
    if (!command || (arguments.report && !files_check_page(arguments.report, &error))) {
        console_message("%s", error.text);
        return STATUS_USAGE;
    }
    arguments.operands = (struct names){words + optind + 1, (size_t)(count - optind - 1)};
    return command->run(&arguments);
}

int main(int count, char **words)
{
    struct arena arena = {0};
    enum status status = dispatch(count, words, &arena);
    arena_free(&arena);
    return (int)status;
}
