#include "console.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };
static const double FIRST_SHOWN = 0.5, REDRAWN = 0.1; /* seconds */

static struct {
    bool begun, terminal, shown;
    double next;
} bar;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void console_progress(double fraction)
{
    if (!bar.begun) {
        bar.begun = true;
        bar.terminal = isatty(STDERR_FILENO);
        bar.next = seconds_now() + FIRST_SHOWN;
    }
    if (!bar.terminal || seconds_now() < bar.next)
        return;
    char cells[BAR_WIDTH + 1] = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        cells[i] = i < fraction * BAR_WIDTH ? '#' : '.';
    fprintf(stderr, "\r[%s] %3.0f%%", cells, 100 * fraction);
    bar.shown = true;
    bar.next = seconds_now() + REDRAWN;
}

void console_hide_progress(void)
{
    bar.begun = true;
}

static void erase_progress(void)
{
    if (bar.shown)
        fputs("\r\033[K", stderr);
    bar.shown = false;
}

void console_message(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    erase_progress();
    fprintf(stderr, "diffest-sim: %s\n", text);
}

enum status console_print(struct buffer *text)
{
    erase_progress();
    if (text->length)
        fwrite(text->data, 1, text->length, stdout);
    buffer_free(text);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return STATUS_DONE;
    console_message("cannot write the results: %s", strerror(errno));
    return STATUS_FAILED;
}
