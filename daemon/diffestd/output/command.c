#include "output/command.h"

#include "base/memory.h"
#include "system/handle.h"

#include <errno.h>
#include <paths.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 30 };

struct command_run {
    uv_process_t *process;
    uv_timer_t *timer;
    bool overdue;
    command_finished *finished;
    void *context;
};

static void run_free(struct command_run *run)
{
    handle_close(run->process);
    handle_close(run->timer);
    free(run);
}

/* It leads a group of its own, so that the programs which a script has started end with it. */
static void on_timeout(uv_timer_t *timer)
{
    struct command_run *run = timer->data;
    run->overdue = true;
    kill(-run->process->pid, SIGKILL);
}

static void on_exit_of(uv_process_t *process, int64_t status, int signal)
{
    struct command_run *run = process->data;
    struct error failure;
    if (run->overdue)
        error_set(&failure, "the command took more than %d s", TIMEOUT_SECONDS);
    else if (signal)
        error_set(&failure, "the command was ended by signal %d", signal);
    else
        error_set(&failure, "the command exited with status %d", (int)status);
    run->finished(run->context, status || signal ? failure.text : NULL);
    run_free(run);
}

/* A file in memory holds any length, whether or not the program reads it. Sets errno. */
static int input_file(const struct buffer *input)
{
    int file = memfd_create("notify", MFD_CLOEXEC);
    if (file < 0 || pwrite(file, input->data, input->length, 0) == (ssize_t)input->length)
        return file;
    close(file);
    errno = ENOMEM;
    return -1;
}

bool command_check(const char *program, struct error *error)
{
    if (strchr(program, '/'))
        return access(program, X_OK) == 0 ||
               error_set(error, "cannot run %s: %s", program, uv_strerror(-errno));
    char *path = memory_text(getenv("PATH") ? getenv("PATH") : _PATH_DEFPATH), *rest = path;
    bool found = false;
    for (const char *folder; !found && (folder = strsep(&rest, ":"));) {
        char *file = memory_format("%s/%s", *folder ? folder : ".", program);
        found = access(file, X_OK) == 0;
        free(file);
    }
    free(path);
    return found || error_set(error, "cannot run %s: it is not in PATH; give its path", program);
}

struct command_run *command_start(uv_loop_t *loop, char **words, const struct buffer *input,
                                  command_finished *finished, void *context, struct error *error)
{
    int file = input_file(input);
    if (file < 0) {
        error_set(error, "cannot run %s: %s", *words, strerror(errno));
        return NULL;
    }
    uv_stdio_container_t streams[] = {{UV_INHERIT_FD, {.fd = file}},
                                      {.flags = UV_IGNORE},
                                      {UV_INHERIT_FD, {.fd = STDERR_FILENO}}};
    struct command_run *run = memory_new(1, sizeof *run);
    *run = (struct command_run){handle_new(UV_PROCESS, run), handle_new_timer(loop, run), false,
                                finished, context};
    int result = uv_spawn(loop, run->process,
                          &(uv_process_options_t){.exit_cb = on_exit_of,
                                                  .file = *words,
                                                  .args = words,
                                                  .flags = UV_PROCESS_DETACHED,
                                                  .stdio_count = COUNT_OF(streams),
                                                  .stdio = streams});
    close(file);
    if (result) {
        error_set(error, "cannot run %s: %s", *words, uv_strerror(result));
        run_free(run);
        return NULL;
    }
    uv_timer_start(run->timer, on_timeout, (uint64_t)TIMEOUT_SECONDS * 1000, 0);
    return run;
}

void command_abandon(struct command_run *run)
{
    if (!run)
        return;
    on_timeout(run->timer);
    run_free(run);
}
