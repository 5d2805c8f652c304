#include "check_files.h"
#include "check_state.h"
#include "daemon.h"
#include "settings.h"
#include "system/disk.h"
#include "system/log.h"

#include <getopt.h>
#include <sodium.h>
#include <stdlib.h>

static const char USAGE[] =
    "Usage: diffestd [--config FILE] [--check [DATA_FILE...]]\n"
    "Estimates from sensor readings, and pools what this node shares with its peers.\n"
    "Runs in the foreground. SIGHUP reloads; SIGTERM saves and stops.\n"
    "\n"
    "  -c, --config FILE  the configuration (default: " CONFIG_DEFAULT_FILE ")\n"
    "      --check        validate it and exit; with data files, show how each would be read\n"
    "  -h, --help         print this help\n"
    "  -V, --version      print the version\n";

static int run(const char *file, bool check, char *const *data_files, size_t count)
{
    struct settings settings;
    struct error error;
    int status = EXIT_SUCCESS;
    /* A unit that does not say otherwise is taken to keep its secrets beside the configuration. */
    char *folder = disk_folder_of(file);
    setenv(DISK_CREDENTIALS_SOURCE, folder, false);
    free(folder);
    /* Trying out a data file needs no key, which the user may not be allowed to read. */
    if (!settings_load(&settings, file, &error) ||
        (!count && !settings_load_secrets(&settings, &error))) {
        log_error("%s", error.text);
        status = EXIT_USAGE;
    } else if (!check) {
        status = daemon_run(file, &settings);
    } else if (count) {
        status = check_files(settings.config, data_files, count);
    } else {
        printf("%s is valid\n", file);
        check_state(settings.config);
    }
    settings_free(&settings);
    return status;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"config", required_argument, NULL, 'c'},
                                            {"check", no_argument, NULL, 'k'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    const char *file = CONFIG_DEFAULT_FILE;
    bool check = false;
    for (int option; (option = getopt_long(argc, argv, "c:hV", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            file = optarg;
            break;
        case 'k':
            check = true;
            break;
        case 'h':
            fputs(USAGE, stdout);
            return EXIT_SUCCESS;
        case 'V':
            puts("diffestd " PACKAGE_VERSION);
            return EXIT_SUCCESS;
        default:
            fputs("Try `diffestd --help`.\n", stderr);
            return EXIT_USAGE;
        }
    }
    if (optind < argc && !check) {
        log_error("unexpected argument %s; name a configuration with --config", argv[optind]);
        return EXIT_USAGE;
    }
    if (sodium_init() < 0) {
        log_error("cannot start libsodium");
        return EXIT_FAILURE;
    }
    return run(file, check, argv + optind, (size_t)(argc - optind));
}
