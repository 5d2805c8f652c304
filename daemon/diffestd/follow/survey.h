/* One look at the folders: the files that the patterns take, and those with names made from theirs.
 */
#ifndef DIFFESTD_FOLLOW_SURVEY_H
#define DIFFESTD_FOLLOW_SURVEY_H

#include "follow/pattern.h"

struct file_facts {
    uint64_t device, inode;
    uint64_t born; /* tells a reused inode from the first; 0 where the file system does not say */
    uint64_t size, modified;
};

/* Of a path, or of an open file if the path is "". False, with errno, unless a regular file. */
bool file_facts_read(struct file_facts *facts, int file, const char *path);
bool file_facts_same(const struct file_facts *left, const struct file_facts *right);
/* Opens a path for reading. Fails with ENOENT if it now names another file. */
int file_facts_open(const struct file_facts *facts, const char *path);

struct sighting {
    char *path;
    const char *folder; /* the pattern's, with its links unresolved, and a slash; the survey's */
    size_t home;        /* the length of the pattern's folder in it */
    struct file_facts facts;
    struct pattern *pattern;
    bool matched;      /* by the pattern, and not merely by an origin */
    struct tail *tail; /* for the caller */
};

/* A zeroed survey is empty. */
struct survey {
    struct sighting *sightings;
    size_t count, capacity;
    struct arena folders;
    const char *folder; /* that is being listed */
    bool deep; /* it takes in the folders one level down, where a rotator may keep old files */
};

/* Adds a pattern's files, and notes any problem in it. Its folders are added to the inotify
 * instance `notifier` before they are listed. */
void survey_add(struct survey *survey, struct pattern *pattern, int notifier);
/* Sorts by inode and keeps one sighting of a file that has several names or patterns. */
void survey_finish(struct survey *survey);
/* The index of the first sighting with that inode or a higher one; it may be the count. */
size_t survey_seek(const struct survey *survey, uint64_t inode);
void survey_free(struct survey *survey);

/* The path, which the caller frees, of an inode in the same folder as `path`. Or NULL. */
char *survey_find_renamed(const char *path, uint64_t inode);

#endif
