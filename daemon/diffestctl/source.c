#include "source.h"

#include "client.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int source_open(const char *path)
{
    if (strcmp(path, "-") == 0) {
        if (isatty(STDIN_FILENO))
            client_say("reading lines from the terminal; end with Ctrl-D");
        return STDIN_FILENO;
    }
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        client_say("%s: %s", path, strerror(errno));
    return descriptor;
}

bool source_read(int descriptor, const char *path, source_taker *take, void *context)
{
    char bytes[1 << 16];
    ssize_t length;
    bool ok = true;
    while (ok && (length = read(descriptor, bytes, sizeof bytes)) != 0) {
        if (length > 0)
            ok = take(context, bytes, (size_t)length);
        else if (errno != EINTR)
            ok = client_say("%s: %s", path, strerror(errno));
    }
    close(descriptor);
    return ok;
}
