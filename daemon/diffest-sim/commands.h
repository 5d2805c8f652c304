/* The two commands, and their arguments as typed. */
#ifndef SIM_COMMANDS_H
#define SIM_COMMANDS_H

#include "console.h"
#include "model/spec.h"

struct arguments {
    bool json;
    const char *report; /* texts are NULL when not given */
    const char *topology, *output;
    const char *seed, *runs, *jobs;
    struct names configs, settings, rules; /* repeated options; the texts belong to argv */
    struct names operands;
};

enum status replay_command(const struct arguments *arguments);
enum status run_command(const struct arguments *arguments);

#endif
