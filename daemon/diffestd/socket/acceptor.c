#include "socket/acceptor.h"

#include "system/disk.h"
#include "system/handle.h"
#include "system/log.h"
#include "system/service.h"

#include <errno.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { ACCEPT_BATCH = 64, PAUSE_MILLISECONDS = 250 };

struct acceptor {
    char *path;
    int socket;
    bool passed; /* by systemd, which owns the path */
    ino_t inode; /* of the path, lest we remove a successor's */
    uv_poll_t *poll;
    uv_timer_t *pause;
    acceptor_accepted *accepted;
    void *context;
};

static bool find_group(const char *name, gid_t *id, struct error *error)
{
    *id = getegid();
    if (!name)
        return true;
    const struct group *group = getgrnam(name);
    char *end;
    *id = group ? group->gr_gid : (gid_t)strtoul(name, &end, 10);
    return group || (*name && !*end) || error_set(error, "there is no group named %s", name);
}

bool acceptor_check(const char *path, const char *group, struct error *error)
{
    struct sockaddr_un address;
    if (strlen(path) >= sizeof address.sun_path)
        return error_set(error, "a socket's path has at most %zu bytes, and this one has %zu: %s",
                         sizeof address.sun_path - 1, strlen(path), path);
    gid_t id;
    return find_group(group, &id, error) || error_prefix(error, "%s", path);
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool remove_stale(const struct sockaddr_un *address, struct error *error)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0)
        return true;
    if (!S_ISSOCK(file.st_mode))
        return error_set(error, "it exists and is not a socket");
    int probe = new_socket();
    int cause = connect(probe, (const struct sockaddr *)address, sizeof *address) ? errno : 0;
    close(probe);
    if (!cause || cause == EAGAIN)
        return error_set(error, "it is in use; is another diffestd running?");
    if (cause != ECONNREFUSED || unlink(address->sun_path) != 0)
        return error_set(error, "%s", strerror(cause == ECONNREFUSED ? errno : cause));
    return true;
}

static bool set_access(const char *path, struct acceptor_access access, struct error *error)
{
    gid_t group;
    struct stat file;
    if (!find_group(access.group, &group, error))
        return false;
    if (stat(path, &file) != 0)
        return error_set(error, "%s", strerror(errno));
    if (file.st_gid != group && chown(path, (uid_t)-1, group) != 0)
        return error_set(error,
                         "cannot give it to the group %s, of which the daemon's user must "
                         "be a member: %s",
                         access.group ? access.group : "of the daemon", strerror(errno));
    if ((file.st_mode & 0777) != access.mode && chmod(path, access.mode) != 0)
        return error_set(error, "cannot set its mode: %s", strerror(errno));
    return true;
}

bool acceptor_permit(struct acceptor *acceptor, struct acceptor_access access, struct error *error)
{
    if (!acceptor->passed)
        return set_access(acceptor->path, access, error);
    /* The socket unit decides, unless the configuration names a group. */
    struct error refusal;
    if (access.group && !set_access(acceptor->path, access, &refusal))
        log_warning("%s: %s; set SocketGroup and SocketMode in its socket unit", acceptor->path,
                    refusal.text);
    return true;
}

/* Nobody can connect before listen(), so the mode is right from the first client on. */
static bool bind_path(struct acceptor *acceptor, struct acceptor_access access, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", acceptor->path);
    char *folder = disk_folder_of(acceptor->path);
    bool made = disk_make_folder(folder, 0755);
    free(folder);
    if (!made)
        return error_set(error, "cannot make its folder: %s", strerror(errno));
    if (!remove_stale(&address, error))
        return false;

    struct stat file;
    acceptor->socket = new_socket();
    if (acceptor->socket < 0 ||
        bind(acceptor->socket, (struct sockaddr *)&address, sizeof address) != 0 ||
        stat(acceptor->path, &file) != 0)
        return error_set(error, "%s", strerror(errno));
    acceptor->inode = file.st_ino;
    if (!set_access(acceptor->path, access, error))
        return false;
    return listen(acceptor->socket, SOMAXCONN) == 0 || error_set(error, "%s", strerror(errno));
}

/* Returns false if the system has no room for another client. */
static bool accept_some(struct acceptor *acceptor, size_t most)
{
    while (most--) {
        int client = accept4(acceptor->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (client < 0)
            return errno == EAGAIN || errno == EINTR || errno == ECONNABORTED;
        acceptor->accepted(acceptor->context, client);
    }
    return true;
}

static void on_client(uv_poll_t *poll, int status, int events);

static void resume(uv_timer_t *timer)
{
    struct acceptor *acceptor = timer->data;
    uv_poll_start(acceptor->poll, UV_READABLE, on_client);
}

static void on_client(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct acceptor *acceptor = poll->data;
    if (accept_some(acceptor, ACCEPT_BATCH) && status == 0)
        return;
    /* The client stays in the backlog, and polling for it would spin. */
    log_warning("%s: clients must wait: %s", acceptor->path, strerror(errno));
    uv_poll_stop(poll);
    uv_timer_start(acceptor->pause, resume, PAUSE_MILLISECONDS, 0);
}

struct acceptor *acceptor_open(struct daemon *daemon, const char *path,
                               struct acceptor_access access, acceptor_accepted *accepted,
                               void *context, struct error *error)
{
    struct acceptor *acceptor = memory_new(1, sizeof *acceptor);
    acceptor->path = memory_text(path);
    acceptor->accepted = accepted;
    acceptor->context = context;
    acceptor->socket = service_socket(daemon->service, path);
    acceptor->passed = acceptor->socket >= 0;
    if (!(acceptor->passed ? acceptor_permit : bind_path)(acceptor, access, error)) {
        error_prefix(error, "cannot listen on %s", path);
        acceptor_close(acceptor);
        return NULL;
    }
    acceptor->poll = handle_new(UV_POLL, acceptor);
    uv_poll_init(daemon->loop, acceptor->poll, acceptor->socket);
    acceptor->pause = handle_new_timer(daemon->loop, acceptor);
    resume(acceptor->pause);
    return acceptor;
}

void acceptor_catch_up(struct acceptor *acceptor)
{
    accept_some(acceptor, SOMAXCONN);
}

void acceptor_close(struct acceptor *acceptor)
{
    handle_close(acceptor->poll);
    handle_close(acceptor->pause);
    if (!acceptor->passed && acceptor->socket >= 0) {
        struct stat file;
        if (stat(acceptor->path, &file) == 0 && file.st_ino == acceptor->inode)
            unlink(acceptor->path);
        acceptor_catch_up(acceptor);
        close(acceptor->socket);
    }
    free(acceptor->path);
    free(acceptor);
}
