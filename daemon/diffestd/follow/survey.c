#include "follow/survey.h"

#include "base/limits.h"
#include "base/memory.h"
#include "system/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static uint64_t nanoseconds(struct statx_timestamp time)
{
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

bool file_facts_read(struct file_facts *facts, int file, const char *path)
{
    struct statx found;
    if (statx(file, path, AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &found) != 0)
        return false;
    if (!S_ISREG(found.stx_mode)) {
        errno = S_ISDIR(found.stx_mode) ? EISDIR : ESPIPE;
        return false;
    }
    *facts =
        (struct file_facts){.device = makedev(found.stx_dev_major, found.stx_dev_minor),
                            .inode = found.stx_ino,
                            .born = found.stx_mask & STATX_BTIME ? nanoseconds(found.stx_btime) : 0,
                            .size = found.stx_size,
                            .modified = nanoseconds(found.stx_mtime)};
    return true;
}

bool file_facts_same(const struct file_facts *left, const struct file_facts *right)
{
    return left->device == right->device && left->inode == right->inode &&
           (left->born == right->born || !left->born || !right->born);
}

int file_facts_open(const struct file_facts *facts, const char *path)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct file_facts opened;
    if (file < 0 || (file_facts_read(&opened, file, "") && file_facts_same(&opened, facts)))
        return file;
    close(file);
    errno = ENOENT;
    return -1;
}

static void note_unusable(struct pattern *pattern, const char *path)
{
    bool named = strcmp(disk_name_of(path), disk_name_of(pattern->text)) == 0;
    if (errno == ESPIPE)
        error_set(&pattern->problem,
                  "%s is not a regular file; feed it to a socket input with "
                  "`diffestctl send`",
                  path);
    else if (errno == EISDIR && named)
        error_set(&pattern->problem, "%s is a folder; follow its files with %s/*", path, path);
    else if (errno != ENOENT && errno != EISDIR)
        error_set(&pattern->problem, "cannot read %s: %s", path, strerror(errno));
}

static void add_name(struct survey *survey, struct pattern *pattern, const char *folder,
                     size_t home, const char *name)
{
    struct sighting sighting = {.path = memory_format("%s/%s", folder, name),
                                .folder = survey->folder,
                                .home = home,
                                .pattern = pattern,
                                .matched = !folder[home] && pattern_matches(pattern, name)};
    if (file_facts_read(&sighting.facts, AT_FDCWD, sighting.path)) {
        survey->sightings =
            memory_grow(survey->sightings, survey->count, &survey->capacity, sizeof sighting);
        survey->sightings[survey->count++] = sighting;
    } else {
        if (sighting.matched)
            note_unusable(pattern, sighting.path);
        free(sighting.path);
    }
}

static bool is_rotated_from(const struct pattern *pattern, DIR *home, const char *name)
{
    for (struct origin origin = {0}; pattern_next_origin(pattern, name, &origin);) {
        if (origin.rotated && (strcmp(origin.name, disk_name_of(pattern->text)) == 0 ||
                               faccessat(dirfd(home), origin.name, F_OK, 0) == 0))
            return true;
    }
    return false;
}

/* Without a watch, as on a network disk, the timer finds the changes. */
static void watch_folder(int notifier, const char *folder)
{
    inotify_add_watch(notifier, folder, IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR);
}

/* One that holds rotated files is watched, since the next may be the only sign of a rotation. */
static void add_subfolder(struct survey *survey, struct pattern *pattern, const char *prefix,
                          DIR *home, const char *name, int notifier)
{
    size_t before = survey->count;
    char *folder = memory_format("%s/%s", prefix, name);
    DIR *listing = opendir(folder);
    for (struct dirent *entry;
         listing && survey->count <= LIMIT_FILES && (entry = readdir(listing));) {
        if (!is_rotated_from(pattern, home, entry->d_name))
            continue;
        if (survey->count == before)
            watch_folder(notifier, folder);
        add_name(survey, pattern, folder, strlen(prefix), entry->d_name);
    }
    if (listing)
        closedir(listing);
    free(folder);
}

static void add_folder(struct survey *survey, struct pattern *pattern, const char *given,
                       int notifier)
{
    watch_folder(notifier, given);
    survey->folder = arena_keep(&survey->folders, memory_format("%s/", given[1] ? given : ""));
    char *folder = realpath(given, NULL);
    DIR *listing = folder ? opendir(folder) : NULL;
    if (listing) {
        const char *prefix = folder[1] ? folder : "";
        for (struct dirent *entry; survey->count <= LIMIT_FILES && (entry = readdir(listing));) {
            if (pattern_concerns(pattern, entry->d_name))
                add_name(survey, pattern, prefix, strlen(prefix), entry->d_name);
            if (survey->deep && entry->d_type != DT_REG && *entry->d_name != '.')
                add_subfolder(survey, pattern, prefix, listing, entry->d_name, notifier);
        }
        closedir(listing);
    } else if (folder && errno == EACCES && access(pattern->text, F_OK) == 0) {
        add_name(survey, pattern, folder, strlen(folder), disk_name_of(pattern->text));
    } else if (errno != ENOENT && errno != ENOTDIR) {
        error_set(&pattern->problem, "cannot look into %s: %s", given, strerror(errno));
    }
    free(folder);
}

void survey_add(struct survey *survey, struct pattern *pattern, int notifier)
{
    char *folders = disk_folder_of(pattern->text);
    glob_t found;
    if (!strpbrk(folders, "*?[") || access(folders, F_OK) == 0) {
        add_folder(survey, pattern, folders, notifier);
    } else if (glob(folders, GLOB_ONLYDIR, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_folder(survey, pattern, found.gl_pathv[i], notifier);
        globfree(&found);
    }
    free(folders);
    if (survey->count > LIMIT_FILES)
        error_set(&pattern->problem, "%s: at most %d files can be followed; remove old ones",
                  pattern->text, LIMIT_FILES);
}

/* Among one file's sightings: a match first, then the earlier input, then the shorter name. */
static int compare_sightings(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    int order[] = {COMPARE(a->facts.inode, b->facts.inode),
                   COMPARE(a->facts.device, b->facts.device), COMPARE(b->matched, a->matched),
                   COMPARE(a->pattern->config, b->pattern->config),
                   COMPARE(strlen(a->path), strlen(b->path))};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (order[i])
            return order[i];
    }
    return strcmp(a->path, b->path);
}

void survey_finish(struct survey *survey)
{
    if (!survey->count)
        return;
    struct sighting *all = survey->sightings;
    qsort(all, survey->count, sizeof *all, compare_sightings);
    size_t kept = 1;
    for (size_t i = 1; i < survey->count; i++) {
        if (file_facts_same(&all[i].facts, &all[kept - 1].facts))
            free(all[i].path);
        else
            all[kept++] = all[i];
    }
    survey->count = kept;
}

size_t survey_seek(const struct survey *survey, uint64_t inode)
{
    size_t low = 0, high = survey->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (survey->sightings[middle].facts.inode < inode)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++)
        free(survey->sightings[i].path);
    free(survey->sightings);
    arena_free(&survey->folders);
    *survey = (struct survey){0};
}

char *survey_find_renamed(const char *path, uint64_t inode)
{
    char *folder = disk_folder_of(path), *found = NULL;
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && !found && (entry = readdir(listing));) {
        if (entry->d_ino == inode)
            found = memory_format("%s/%s", folder, entry->d_name);
    }
    if (listing)
        closedir(listing);
    free(folder);
    return found;
}
