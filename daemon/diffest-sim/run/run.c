/* `run`: the rules compared on generated readings. */
#include "../commands.h"

#include "summary.h"
#include "workers.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>

enum { MOST_PROCESSES = 256 };

/* Leaves the value alone if the option was not given. */
static bool read_option(const char *name, const char *text, uint64_t least, uint64_t most,
                        uint64_t *value, struct error *error)
{
    if (!text)
        return true;
    char *end = NULL;
    errno = 0;
    *value = strtoumax(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && !errno && least <= *value &&
            *value <= most) ||
           error_set(error, "--%s %s: expected a whole number from %" PRIu64 " to %" PRIu64, name,
                     text, least, most);
}

static uint64_t count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
}

static bool prepare(struct scenario *scenario, const struct arguments *arguments,
                    uint64_t *processes, struct error *error)
{
    if (arguments->operands.count != 1)
        return error_set(error, "run takes one scenario file; see --help");
    if (!scenario_load(scenario, arguments->operands.items[0], &arguments->settings, error))
        return false;
    uint64_t runs = scenario->runs;
    if (!read_option("seed", arguments->seed, 0, UINT32_MAX, &scenario->seed, error) ||
        !read_option("runs", arguments->runs, 1, MOST_RUNS, &runs, error) ||
        !read_option("jobs", arguments->jobs, 1, MOST_PROCESSES, processes, error) ||
        !scenario_select(scenario, &arguments->rules, error))
        return false;
    scenario->runs = (size_t)runs;
    return true;
}

enum status run_command(const struct arguments *arguments)
{
    struct error error;
    uint64_t processes = count_cores();
    struct scenario scenario = {0};
    if (!prepare(&scenario, arguments, &processes, &error)) {
        arena_free(&scenario.arena);
        console_message("%s", error.text);
        return STATUS_USAGE;
    }
    enum status status = STATUS_FAILED;
    struct first_run first_run = {0};
    struct outcomes *outcomes = outcomes_new(&scenario, &error);
    if (outcomes && workers_play(&scenario, (size_t)processes, outcomes,
                                 arguments->report ? &first_run : NULL, &error)) {
        struct run_summary summary = summary_of(&scenario, outcomes);
        struct buffer text = {0};
        (arguments->json ? summary_write_json : summary_print)(&summary, &text);
        status = console_print(&text);
        if (arguments->report &&
            run_page_save(arguments->report, &summary, &first_run) != STATUS_DONE)
            status = STATUS_FAILED;
        arena_free(&summary.arena);
    } else {
        console_message("%s", error.text);
    }
    first_run_free(&first_run);
    outcomes_free(outcomes);
    arena_free(&scenario.arena);
    return status;
}
